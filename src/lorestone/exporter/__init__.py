"""A campaign's books out to a file."""

import filecmp
import os
import shutil
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lorestone import disk
from lorestone.core.book import CampaignRecord, pick_book
from lorestone.core.entry import Entry, filed_in
from lorestone.core.errors import FormatError, InvalidError, StorageError
from lorestone.core.reports import ExportReport
from lorestone.core.text import as_path
from lorestone.core.view import View
from lorestone.exporter import portable as exporter_portable
from lorestone.formats import obsidian, portable
from lorestone.formats.document import Bundle, WrittenFile
from lorestone.formats.obsidian.conventions import Conventions
from lorestone.formats.registry import WRITERS
from lorestone.formats.source import Source
from lorestone.importer import baseline
from lorestone.runtime import Runtime
from lorestone.store import books, entries, nodes, revisions, vaults

FORMATS = (*WRITERS, "obsidian", "campaign")


def export_file(
    runtime: Runtime,
    campaign: CampaignRecord,
    view: View,
    path: str | os.PathLike[str],
    *,
    format: str = "sillytavern",
    book: str | None = None,
    card: str | os.PathLike[str] | None = None,
) -> ExportReport:
    """Write all the campaign's books, or one. A file that is there is replaced whole, and a copy kept.

    The format `card` writes them into the PNG card at `card`, or else into the one at `path`.
    """
    target = as_path(path)
    if runtime.database.is_at(target):
        raise InvalidError(f"{target} is the codex itself. Export to another file.")
    if format in FORMATS and format != "card" and (card or target.suffix.lower() == ".png"):
        raise InvalidError(
            f"The format {format} is no picture. To write into a PNG card, use the format card."
        )
    kept = None
    if format == "campaign":
        count, (data, warnings) = render_campaign(runtime, campaign, view, book)
        kept = _save(target, data)
    else:
        into = Source.open(card or target) if format == "card" and (card or target.exists()) else None
        bundle = replace(gather(runtime, campaign, view, book), into=into)
        count = len(bundle.entries)
        if format == "obsidian" and target.suffix.lower() != ".zip":
            notes, warnings = _as_notes(runtime, bundle)
            _save_folder(target, notes)
        else:
            data, warnings = render(runtime, bundle, format)
            kept = _save(target, data)
        if format != "dynamodb":
            _note_edits(runtime, bundle, target)
    warnings = [*warnings, *left_out(runtime, view)]
    return ExportReport(str(target), format, count, [f"{target.name}: {each}" for each in warnings], kept)


def gather(runtime: Runtime, campaign: CampaignRecord, view: View, book: str | None = None) -> Bundle:
    view = _published(runtime, view)
    with runtime.database.read() as connection:
        attached = books.of_campaign(connection, campaign.id)
        chosen = attached if book is None else [pick_book(attached, book)]
        # Imported books first, so that they keep their ids.
        rank = {each.id: (each.id == campaign.own_book_id, place) for place, each in enumerate(chosen)}
        # A file gets back its own folders, and not the tree that was made here.
        every = entries.visible(connection, view)
        found = [filed_in(entry, None) for entry in every if entry.book_id in rank]
        tree = [node for each in chosen for node in nodes.with_retired(connection, each.id) if node.folder]
        filled = {entry.book_id for entry in found}
        used = sorted((each for each in chosen if book or each.id in filled), key=lambda each: rank[each.id])
        top = next((books.top(connection, each.id) for each in used if each.source), {})
    # Only the portable format has a place for a book's own rule.
    spoilers = {each.id for each in chosen if each.only_when_named}
    found = [_only_when_named(entry) if entry.book_id in spoilers else entry for entry in found]
    found.sort(key=lambda entry: rank[entry.book_id])
    name = used[0].name if len(used) == 1 else campaign.name
    return Bundle(name, used, found, nodes.paths(tree), top=top, campaign=campaign.name)


def _published(runtime: Runtime, view: View) -> View:
    """Canon, unless a playthrough is asked for or the scope lets memories out."""
    return replace(view, alone=view.alone or runtime.settings(view.campaign_id).memory.scope == "playthrough")


def left_out(runtime: Runtime, view: View) -> list[str]:
    """A warning, if canon was not asked for and there is more."""
    if _published(runtime, view) == view or not runtime.read(revisions.written_by_replies, view):
        return []
    return ["It holds canon only. For what a story has added, export that playthrough, or make it canon."]


def _only_when_named(entry: Entry) -> Entry:
    return entry.model_copy(update={"rules": entry.rules.model_copy(update={"only_when_named": True})})


def render(runtime: Runtime, bundle: Bundle, format: str) -> WrittenFile:
    """As one file. The format `obsidian` is a ZIP of the folder."""
    if format == "obsidian":
        notes, warnings = _as_notes(runtime, bundle)
        return WrittenFile(obsidian.zipped(notes), warnings)
    if format not in WRITERS:
        raise InvalidError(f"There is no export format named {format}. There are: {', '.join(FORMATS)}.")
    data, warnings = WRITERS[format](bundle)
    return WrittenFile(data, warnings + _unread(bundle))


def render_campaign(
    runtime: Runtime, campaign: CampaignRecord, view: View, book: str | None
) -> tuple[int, WrittenFile]:
    """The portable JSON, and how many entries it has."""
    if book is not None:
        raise InvalidError("The format campaign holds all of a campaign's books. Leave out the book.")
    document, warnings = exporter_portable.pack(runtime, campaign, _published(runtime, view))
    return document.manifest.counts["entries"], WrittenFile(portable.write(document), warnings)


def _as_notes(runtime: Runtime, bundle: Bundle) -> tuple[dict[str, str], list[str]]:
    """A vault's entries are written from their notes, as an imported one's are."""
    with runtime.database.read() as connection:
        last = {
            key: text for book in bundle.books for key, text in vaults.last_texts(connection, book.id).items()
        }
        texts = {
            each.id: (each.source_id or f"{each.label}.md", last[each.id])
            for each in bundle.entries
            if each.id in last
        }
        for book in bundle.books:
            texts |= vaults.texts_of(connection, book.id)
    with_notes = [
        entry.model_copy(update={"extras": obsidian.keeping(*texts[entry.id])})
        if entry.id in texts
        else entry
        for entry in bundle.entries
    ]
    notes, warnings = obsidian.write(
        replace(bundle, entries=with_notes), Conventions(runtime.settings().vaults)
    )
    return notes, warnings + _unread(bundle)


def _unread(bundle: Bundle) -> list[str]:
    unread = [book.name for book in bundle.books if not book.enabled or book.permission == "write-only"]
    return [f"It includes books that the writer doesn't see here: {', '.join(unread)}."] if unread else []


def _note_edits(runtime: Runtime, bundle: Bundle, target: Path) -> None:
    """The file now has our edits. If it comes back changed further, that is no conflict with them."""
    edited = [entry for entry in bundle.entries if entry.version > 1]
    if not edited:
        return
    file = baseline.file_key(str(target.resolve()))
    # The export stands without this, as from a codex that can't be written.
    with suppress(StorageError), runtime.database.write() as connection:
        imported = {book.id: entries.last_imported(connection, book.id) for book in bundle.books}
        noted = {
            entry.id: baseline.noting_export(known, file, baseline.marks_of(entry))
            for entry in edited
            if (known := imported[entry.book_id].get(entry.id))
        }
        entries.note_imported(connection, noted)


def _save(target: Path, data: bytes) -> str | None:
    """Gives where the file that was there is kept, if it was another."""
    try:
        if target.exists() and not target.is_file():
            # A pipe, or standard output.
            target.write_bytes(data)
            return None
        with disk.draft_of(target.resolve(), data) as draft:
            is_another = target.exists() and not filecmp.cmp(target, draft, shallow=False)
            kept = str(disk.keep_replaced(target)) if is_another else None
            draft.replace(target.resolve())
    except OSError as error:
        raise FormatError(f"{target} can't be written: {error.strerror}. Choose another place.") from None
    return kept


def _save_folder(target: Path, notes: dict[str, str]) -> None:
    """Whole or not at all, and never among notes that are there."""
    draft = target.resolve().parent / f".{uuid.uuid4().hex}.tmp"
    try:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise InvalidError(
                f"{target} is not an empty folder. Export to a new one, so that no note is overwritten."
            )
        draft.mkdir(parents=True)
        for path, text in notes.items():
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).write_bytes(text.encode())
        target.mkdir(exist_ok=True)
        for each in draft.iterdir():
            shutil.move(each, target / each.name)
    except OSError as error:
        raise FormatError(f"{target} can't be written: {error.strerror}. Choose another place.") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
