"""The vaults that a codex follows: adding and removing one, its conflicts, and passing edits on to it."""

import os
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import PurePath
from typing import Any, get_args

from sqlalchemy import Connection

from lorestone import keyfile
from lorestone.core.book import Book, Permission
from lorestone.core.change import FeedEvent
from lorestone.core.entry import Entry
from lorestone.core.errors import InvalidError, LorestoneError
from lorestone.core.job import Progress, no_progress
from lorestone.core.vault import NoteConflict, Side, SyncReport, VaultStatus
from lorestone.formats.obsidian.conventions import Conventions
from lorestone.lore.writes import publish, writing
from lorestone.runtime import Runtime, checked_name
from lorestone.store import books, campaigns, entries, vaults
from lorestone.store.tables import as_datetime, new_id, now
from lorestone.store.vaults import VaultRecord
from lorestone.vault import entries_from_notes, scan, source, writeback
from lorestone.vault import sync as vault_sync
from lorestone.vault.scan import NoteParser


def add(
    runtime: Runtime,
    campaign_name: str | None,
    location: str | os.PathLike[str],
    *,
    name: str | None = None,
    key: str | None = None,
    writable: bool = False,
    whole: bool | None = None,
    progress: Progress = no_progress,
) -> SyncReport:
    """All or nothing. The campaign is made if it is missing."""
    location, tags = source.checked_location(os.fspath(location)), runtime.settings().vaults
    key = _checked_key(location, key)
    vault = VaultRecord(new_id(), location, source.certificate_of(location), changed_at=now())
    with closing(source.open_place(vault, key)) as place:
        found = scan.scan(place, location, {})
    reader = NoteParser()
    conventions = reader.read_ahead(found.texts, Conventions(tags))
    if whole is None:
        # Decided once, so that tagging one note later doesn't put all the others in the bin.
        whole = (
            bool(found.texts) and not found.failures and not scan.has_tagged_notes(found, conventions, reader)
        )
    vault = replace(vault, whole=whole)
    name = " ".join((name or ("Obsidian" if source.is_remote(location) else PurePath(location).name)).split())
    permission: Permission = "read-write" if writable else "read-only"
    with runtime.database.write() as connection:
        for other in vaults.every(connection).values():
            if other.location == location:
                taken = books.get(connection, other.book_id).name
                raise InvalidError(
                    f"{location} is the vault {taken} already. `lorestone book attach` shares it."
                )
        campaign = campaigns.named_or_default(connection, campaign_name and checked_name(campaign_name))
        _check_apart(connection, location, campaign.id)
        name = books.free_name(name or "Vault", books.every(connection))
        books.add(connection, Book(id=vault.book_id, name=name, permission=permission))
        books.attach(connection, campaign.id, vault.book_id)
        vaults.add(connection, vault)
        warnings = scan.store(connection, vault, found, tags, reader)
        report = entries_from_notes.settle(connection, tags, reader)[vault.book_id]
        report.warnings += [*warnings, *vaults.problems(connection, vault.book_id)]
        vaults.change(connection, vault.book_id, notice=report.notice)
        _keep_key(vault, key)
    if not report.added and not whole:
        report.warnings.append(f"No note has the tag {tags.tag} yet. Those that get it become entries.")
    written = FeedEvent("import", campaign.id, book_ids=[vault.book_id], progress=progress)
    report.warnings += publish(runtime, written)
    return report


def _check_apart(connection: Connection, location: str, campaign_id: str) -> None:
    """A campaign that followed both a folder and one within it would have those notes twice."""
    followed = vaults.every(connection)
    for book in books.of_campaign(connection, campaign_id):
        if book.id in followed and not source.is_remote(location):
            new, old = PurePath(location), PurePath(followed[book.id].location)
            if new.is_relative_to(old):
                raise InvalidError(
                    f"{location} is inside the vault {book.name}, which this campaign follows already."
                )
            if old.is_relative_to(new):
                raise InvalidError(f"{location} holds the vault {book.name}. Stop following that one first.")


def status(runtime: Runtime, book_id: str) -> VaultStatus:
    with runtime.database.read() as connection:
        vault, book = vaults.get(connection, book_id), books.get(connection, book_id)
        notes = [note for note in vaults.notes_of(connection, book_id).values() if not note.gone]
    edits = _edits(runtime, book_id)
    return VaultStatus(
        book.name,
        book.id,
        vault.location,
        book.permission,
        vault.whole,
        entries=sum(bool(note.card and note.entry_id) for note in notes),
        error=vault.error,
        notice=vault.notice,
        changed_at=as_datetime(vault.changed_at),
        problems=[note.problem for note in notes if note.problem]
        + [edit.failure(edit.refusal) for edit in edits if edit.refusal],
        conflicts=[edit.entry.label for edit in edits if edit.in_conflict],
    )


def count_notes(runtime: Runtime, book_id: str) -> int:
    listing = vault_sync.look_at(runtime.read(vaults.get, book_id))
    return sum(path.lower().endswith(".md") for path in listing.stamps)


def conflicts(runtime: Runtime, book_id: str) -> list[NoteConflict]:
    return [edit.as_conflict() for edit in _edits(runtime, book_id) if edit.in_conflict]


def resolve(runtime: Runtime, book_id: str, entry_id: str, keep: Side, version: str | None) -> SyncReport:
    if keep not in get_args(Side):
        raise InvalidError(f"A conflict ends by keeping the entry or the note, not {keep}.")
    report = vault_sync.resolve(runtime.database, book_id, runtime.settings().vaults, entry_id, keep, version)
    return _published(runtime, book_id, report)


def reconnect(
    runtime: Runtime, book: Book, location: str | os.PathLike[str] | None, key: str | None, dry_run: bool
) -> SyncReport:
    vault = runtime.read(vaults.get, book.id)
    moved = source.checked_location(os.fspath(location)) if location else vault.location
    # A key is only ever sent to the address that it was given for.
    known = keyfile.get_key(source.key_name(vault.book_id)) if moved == vault.location else None
    key = _checked_key(moved, key or known)
    vault = replace(vault, location=moved, certificate=source.certificate_of(moved))
    there = vault_sync.look_at(vault, key).stamps
    if dry_run:
        notes = runtime.read(vaults.notes_of, vault.book_id).values()
        titles = [note.card["title"] for note in notes if note.card and not (note.gone or note.path in there)]
        return SyncReport(book.name, removed=titles)
    _keep_key(vault, key)
    with runtime.database.write() as connection:
        vaults.change(connection, vault.book_id, location=moved, certificate=vault.certificate)
    return sync(runtime, book.id)


def remove(runtime: Runtime, book_id: str) -> None:
    with writing(runtime) as write:
        vault = vaults.get(connection := write.connection, book_id)
        write.announce_book(book_id)
        vaults.remove(connection, book_id)
        books.save(connection, books.get(connection, book_id).model_copy(update={"everywhere": False}))
        for campaign_id in books.campaign_ids(connection, book_id):
            books.detach(connection, campaign_id, book_id)
        entries_from_notes.settle(connection, runtime.settings().vaults, NoteParser())
    _keep_key(vault, None)


def sync(runtime: Runtime, book_id: str, *, look: bool = True) -> SyncReport:
    return _published(
        runtime, book_id, vault_sync.sync(runtime.database, book_id, runtime.settings().vaults, look=look)
    )


def follow(runtime: Runtime, written: FeedEvent) -> None:
    """What a reply wrote reaches a vault once the story has moved on."""
    for entry in {each.entry.book_id: each.entry for each in written.entries if not each.by_reply}.values():
        pass_on(runtime, entry)


def pass_on(runtime: Runtime, entry: Entry) -> None:
    """Write an edit to its vault now, unless a background does. What fails waits for the next sync."""
    if not runtime.jobs.running and has_note(runtime, entry):
        with suppress(LorestoneError):
            sync(runtime, entry.book_id, look=False)


def check_written(connection: Connection, entry: Entry) -> None:
    """In the transaction of an edit: refuse one that the entry's note can't take."""
    vault = vaults.every(connection).get(entry.book_id)
    if vault is None or (note := vaults.note_of(connection, entry.id)) is None or note.problem:
        return
    conventions = scan.conventions_of(connection, vault, scan.tags_of(connection))
    edit = writeback.edit_of(connection, vault, conventions, entry, note)
    if edit and edit.refusal:
        raise InvalidError(f"{edit.failure(edit.refusal)} Nothing was saved.")


def restoring(connection: Connection, entry: Entry, version: int) -> dict[str, Any]:
    """The fields that bring back a version, and the entry's note with it."""
    followed = entry.book_id in vaults.every(connection) and version != entry.version
    return entries.state_at(connection, entry, version) | (
        entries_from_notes.restoring(entry, version) if followed else {}
    )


def has_note(runtime: Runtime, entry: Entry) -> bool:
    return entry.book_id in runtime.cached("vaults", vaults.every)


def why_unwritten(runtime: Runtime, entry: Entry) -> str | None:
    """Write an edit to its vault now. Gives why that could not be done."""
    if not has_note(runtime, entry):
        return None
    try:
        report = sync(runtime, entry.book_id, look=False)
    except LorestoneError as error:
        return f"{error} The edit is written when the vault is back."
    if entry.label in report.conflicts:
        return (
            f"{entry.label} was changed in Obsidian too. Both stay as they are until you settle the conflict."
        )
    return next(
        (each for each in report.warnings if each.startswith(f"{entry.label} can't be written")), None
    )


def note_links(runtime: Runtime, some: Sequence[Entry]) -> dict[str, str]:
    """By id, the obsidian:// links of those that have notes."""
    wanted, links = {entry.id for entry in some}, {}
    with runtime.database.read() as connection:
        followed = vaults.every(connection)
        for book_id in followed.keys() & {entry.book_id for entry in some}:
            name = books.get(connection, book_id).name
            for note in vaults.notes_of(connection, book_id).values():
                if note.entry_id and note.entry_id in wanted and not note.gone:
                    links[note.entry_id] = source.note_link(followed[book_id], name, note.path)
    return links


def _edits(runtime: Runtime, book_id: str) -> list[writeback.NoteEdit]:
    tags = runtime.settings().vaults
    with runtime.database.read() as connection:
        return list(writeback.pending(connection, vaults.get(connection, book_id), tags))


def _checked_key(location: str, key: str | None) -> str | None:
    if not source.is_remote(location):
        return None
    # The plugin's settings show it with this word in front.
    key = (key or "").strip().removeprefix("Bearer ").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise InvalidError(
            f"{location} needs a key. Copy it from the plugin's settings, and give it with --ask-key."
        )
    return key


def _keep_key(vault: VaultRecord, key: str | None) -> None:
    if key or source.key_name(vault.book_id) in keyfile.key_names():
        keyfile.set_key(source.key_name(vault.book_id), key)


def _published(runtime: Runtime, book_id: str, report: SyncReport) -> SyncReport:
    if report.added or report.updated or report.removed:
        for campaign_id in runtime.read(books.campaign_ids, book_id)[:1]:
            written = FeedEvent(
                "sync" if report.added or report.updated else "book", campaign_id, book_ids=[book_id]
            )
            report.warnings += publish(runtime, written)
    return report
