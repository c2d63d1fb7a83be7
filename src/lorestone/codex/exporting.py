"""A campaign's books out to a file."""

import os
import shutil
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lorestone.codex.editing import pick_book
from lorestone.codex.importing import baseline
from lorestone.codex.runtime import Runtime
from lorestone.formats.document import Bundle, Folder, Written
from lorestone.formats.registry import WRITERS
from lorestone.formats.source import Source
from lorestone.model.book import CampaignRecord, Node
from lorestone.model.errors import FormatError, InvalidError, StorageError
from lorestone.model.reports import ExportReport
from lorestone.model.view import View
from lorestone.store import books, entries, nodes


def export_file(
    runtime: Runtime,
    campaign: CampaignRecord,
    path: str | os.PathLike[str],
    *,
    format: str = "sillytavern",
    book: str | None = None,
    card: str | os.PathLike[str] | None = None,
) -> ExportReport:
    """Write all the campaign's books, or one. A file that is there is replaced whole, or not at all.

    The format `card` writes them into the PNG card at `card`, or else into the one at `path`.
    """
    target = Path(path).expanduser()
    if target.resolve() == runtime.database.path.resolve():
        raise InvalidError(f"{target} is the codex itself. Export to another file.")
    if format in WRITERS and format != "card" and (card or target.suffix.lower() == ".png"):
        raise InvalidError(
            f"The format {format} is no picture. To write into a PNG card, use the format card."
        )
    into = Source.open(card or target) if format == "card" and (card or target.exists()) else None
    bundle = replace(gather(runtime, campaign, book), into=into)
    data, warnings = render(bundle, format)
    _save(target, data)
    _note_edits(runtime, bundle, target)
    return ExportReport(
        str(target), format, len(bundle.entries), [f"{target.name}: {each}" for each in warnings]
    )


def gather(runtime: Runtime, campaign: CampaignRecord, book: str | None = None) -> Bundle:
    with runtime.database.read() as connection:
        attached = books.of_campaign(connection, campaign.id)
        chosen = attached if book is None else [pick_book(attached, book)]
        # Imported books first, so that they keep their ids.
        rank = {each.id: (each.id == campaign.own_book_id, place) for place, each in enumerate(chosen)}
        found = [entry for entry in entries.visible(connection, View(campaign.id)) if entry.book_id in rank]
        tree = [node for each in chosen for node in nodes.of_book(connection, each.id)]
    found.sort(key=lambda entry: rank[entry.book_id])
    filled = {entry.book_id for entry in found}
    used = sorted((each for each in chosen if book or each.id in filled), key=lambda each: rank[each.id])
    return Bundle(used[0].name if len(used) == 1 else campaign.name, used, found, _folders(tree))


def render(bundle: Bundle, format: str) -> Written:
    if format not in WRITERS:
        raise InvalidError(f"There is no export format named {format}. There are: {', '.join(WRITERS)}.")
    data, warnings = WRITERS[format](bundle)
    unread = [book.name for book in bundle.books if not book.enabled or book.permission == "write-only"]
    if unread:
        warnings.append(f"It includes books that the writer doesn't see here: {', '.join(unread)}.")
    return Written(data, warnings)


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


def _folders(tree: list[Node]) -> dict[str, Folder]:
    by_id = {node.id: node for node in tree}

    def path(node: Node) -> Folder:
        return (*(path(by_id[node.parent_id]) if node.parent_id in by_id else ()), node.label)

    return {node.id: path(node) for node in tree}


def _save(target: Path, data: bytes) -> None:
    draft = target.resolve().with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        if target.exists() and not target.is_file():
            # A pipe, or standard output.
            target.write_bytes(data)
            return
        draft.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target.resolve())
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise FormatError(f"{target} can't be written: {error.strerror}. Choose another place.") from None
