"""The third step of a sync: an edit made here becomes a note, or a conflict if the note has changed too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from lorestone.core.entry import Entry, Lore, fields_of
from lorestone.core.settings.books import VaultSettings
from lorestone.core.vault import NoteConflict, SyncReport
from lorestone.formats.obsidian import FIELD_MAP, files, inline, prose, writing
from lorestone.formats.obsidian.conventions import Conventions
from lorestone.formats.obsidian.front_matter import BrokenFrontMatterError
from lorestone.formats.obsidian.reading import digest, read_note
from lorestone.store import entries, nodes, vaults
from lorestone.store.database import Database
from lorestone.store.entries import Origin
from lorestone.store.vaults import NoteRecord, NoteText, VaultRecord
from lorestone.vault import entries_from_notes, scan
from lorestone.vault.scan import NoteParser
from lorestone.vault.source import NoteError, NoteSource

# How far back an edit is looked for that the newest one undoes.
_LOOKED_BACK = 20


@dataclass(frozen=True, slots=True)
class NoteEdit:
    """What an entry's note is, and what the entry would make of it. `None` is no note."""

    entry: Entry
    note: NoteRecord
    old: str | None
    new: str | None
    # The note has changed too.
    in_conflict: bool = False
    # Why it can't be written.
    refusal: str = ""

    def as_conflict(self) -> NoteConflict:
        return NoteConflict(self.entry.id, self.entry.label, self.note.path, self.new, self.old, self.version)

    @property
    def version(self) -> str:
        return digest(repr((self.entry.version, self.old)))

    def failure(self, cause: object) -> str:
        return f"{self.entry.label} can't be written to {self.note.path}: {cause}."


def pending(connection: Connection, vault: VaultRecord, tags: VaultSettings) -> Iterator[NoteEdit]:
    conventions = scan.conventions_of(connection, vault, tags)
    notes = vaults.notes_of(connection, vault.book_id)
    by_entry = {note.entry_id: note for note in notes.values()}
    taken, folders = set(map(files.folded, notes)), nodes.paths(nodes.of_book(connection, vault.book_id))
    for entry_id in vaults.perhaps_edited(connection, vault.book_id):
        if (entry := entries_from_notes.settled_entry(connection, entry_id)) is None:
            continue
        if note := by_entry.get(entry_id):
            if edit := edit_of(connection, vault, conventions, entry, note):
                yield edit
        elif not entry.deleted:
            path = files.free_path(folders.get(entry.node_id or "", ()), entry.label, taken)
            taken.add(files.folded(path))
            text = writing.new_note(path, entry, conventions, tagged=not vault.whole)
            yield NoteEdit(entry, NoteRecord(vault.book_id, path), None, text)


def write(
    database: Database,
    place: NoteSource,
    vault: VaultRecord,
    tags: VaultSettings,
    edit: NoteEdit,
    report: SyncReport,
) -> bool:
    """False if the note is no longer what the edit was made from, or can't be written."""
    note = edit.note
    try:
        if edit.refusal:
            raise NoteError(edit.refusal)
        if edit.new != edit.old and not place.replace(note.path, edit.old, edit.new):
            return False
    except NoteError as error:
        report.warnings.append(f"{edit.failure(error)} The edit is kept here.")
        return False
    with database.write() as connection:
        if edit.new is None:
            note.gone, note.digest = True, ""
        else:
            scan.describe(note, edit.new, vault, scan.conventions_of(connection, vault, tags), NoteParser())
            vaults.remember(connection, edit.entry.id, NoteText(edit.entry.version, edit.new, ours=True))
        note.stamp, note.applied = "", "" if note.entry_id else entries_from_notes.JUST_WRITTEN
        note.entry_id, note.version, note.agreed = edit.entry.id, edit.entry.version, note.digest
        vaults.save_note(connection, note, edit.new)
    report.written.append(edit.entry.label)
    return True


def give_way(connection: Connection, edit: NoteEdit) -> None:
    """Let the note stand. The edit stays in the entry's history."""
    edit.note.version, edit.note.applied = edit.entry.version, ""
    vaults.save_note(connection, edit.note)


def overruling(connection: Connection, edit: NoteEdit, conventions: Conventions) -> NoteEdit:
    """Put the note's side in the entry's history, before the entry's side is written over it."""
    if not edit.in_conflict or edit.refusal or edit.old is None or edit.new is None:
        return edit
    ours, theirs = edit.entry, read_note(edit.note.path, edit.old, conventions).lore
    taken = {name: fields_of(theirs)[name] for name in writing.differences(ours, theirs)}
    # Marked as restores, so that each is a version even where only hidden text differs.
    filed = entries.revise(
        connection,
        ours,
        taken | entries_from_notes.restoring(ours, ours.version + 1),
        Origin("import", edit.note.path),
    )
    vaults.remember(connection, ours.id, NoteText(filed.version, edit.old, ours=False))
    back = fields_of(ours) | entries_from_notes.restoring(filed, filed.version + 1)
    kept = entries.revise(connection, filed, back, Origin(note=f"kept over {edit.note.path}"))
    vaults.remember(connection, ours.id, NoteText(kept.version, edit.new, ours=True))
    return replace(edit, entry=kept)


def edit_of(
    connection: Connection, vault: VaultRecord, conventions: Conventions, entry: Entry, note: NoteRecord
) -> NoteEdit | None:
    """`None` if the note has all that the entry has."""
    edited = entries_from_notes.edits_since(connection, entry, note.version)
    if not (edited or entries_from_notes.is_restored(entry, note)):
        return None
    text = vaults.text_of(connection, note)
    old, in_conflict = None if note.gone else text, note.digest != note.agreed
    if entry.deleted:
        return NoteEdit(entry, note, old, None, in_conflict)
    earlier = _returned_to(connection, entry, note, edited)
    version, text = (earlier.version, earlier.text) if earlier else (note.version, text)
    try:
        base = text if vault.whole else writing.with_tag(note.path, text, conventions)
        said = read_note(note.path, base, conventions).lore
        if earlier:
            edited = _edits_over(connection, entry, earlier, edited)
        elif in_conflict or "deleted" in edited:
            # The entry's side is all of it, but for links, which follow from the text.
            edited = [name for name in writing.differences(said, entry) if name != "links"]
        elif (
            conventions.tags.conflicts == "merge"
            and "content" in edited
            and entries.state_at(connection, entry, version)["content"] != said.content
        ):
            return NoteEdit(
                entry,
                note,
                old,
                old,
                refusal="its text is merged from several vaults, so edit it in Obsidian",
            )
        new = writing.edited_note(note.path, base, entry, edited, conventions)
        if "content" in edited and _strays(read_note(note.path, new, conventions).lore, entry):
            cause = "a stray %% or ``` in its text would change what the note hides. Close it, or take it out"
            return NoteEdit(entry, note, old, old, in_conflict, cause)
        return NoteEdit(entry, note, old, new, in_conflict)
    except BrokenFrontMatterError as error:
        return NoteEdit(entry, note, old, old, refusal=f"its front matter {error}")


def _returned_to(
    connection: Connection, entry: Entry, note: NoteRecord, edited: list[str]
) -> NoteText | None:
    """The note as it was at the version that was restored, or before the edits that have been undone."""
    if entries_from_notes.is_restored(entry, note):
        version = entry.extras[FIELD_MAP.name]["restores"]
        return next(iter(vaults.remembered(connection, entry.id, version, 1)), None)
    if note.digest == note.agreed:
        for earlier in vaults.remembered(connection, entry.id, note.version, _LOOKED_BACK):
            if not _edits_over(connection, entry, earlier, edited):
                return earlier
            if not earlier.ours:
                # Any older text lacks what was written in Obsidian.
                break
    return None


def _edits_over(connection: Connection, entry: Entry, earlier: NoteText, edited: list[str]) -> list[str]:
    """Links follow from the text, unless they were edited themselves."""
    since = entries_from_notes.edits_since(connection, entry, earlier.version)
    return [name for name in since if name != "deleted" and (name != "links" or name in edited)]


def _strays(written: Lore, entry: Entry) -> bool:
    """A stray `%%` or code fence hides the text after it, or turns comments into text and tags into none."""
    new_words = set(re.findall(r"\w+", written.content)) - set(re.findall(r"\w+", entry.content))
    unclosed = [
        any(
            line.kind == "text" and inline.leaves_open(line.source)
            for line in prose.source_lines(each.content)
        )
        for each in (written, entry)
    ]
    uncovered = written.visibility == "public" and entry.visibility != "public"
    return bool(new_words) or uncovered or unclosed == [False, True]
