"""Another tool's tree and notes, joined to the book that holds the entries' text."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from lorestone.core.book import Book, pick_book
from lorestone.core.entry import Entry
from lorestone.core.errors import NotFoundError
from lorestone.core.reports import ImportReport, Skipped
from lorestone.core.view import View, check_writable
from lorestone.formats.document import EntryReference, ImportedTree
from lorestone.store import books, entries, nodes
from lorestone.store.entries import Origin


def join_outlines(
    connection: Connection,
    campaign_id: str,
    outlines: Sequence[ImportedTree],
    report: ImportReport,
    *,
    book_name: str | None,
) -> list[str]:
    """Gives the ids of the books that they were joined to."""
    attached = books.of_campaign(connection, campaign_id)
    held: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries.visible(connection, View(campaign_id)):
        held[entry.book_id].append(entry)
    among = [pick_book(attached, book_name)] if book_name else [book for book in attached if held[book.id]]
    joined: list[Book] = []
    for outline in outlines:
        book = _book_of(outline, among, held, alone=len(outlines) == 1)
        if book is None:
            name = outline.book_name or next(
                (each.title for each in outline.mentions if each.title), "a book"
            )
            reason = "no book here matches it. Import its lorebook, then this file again"
            report.skipped.append(Skipped(f"the tree of {name}", reason))
        else:
            _join(connection, outline, book, held[book.id], report)
            joined.append(book)
    if not joined:
        names = ", ".join(filter(None, (outline.book_name for outline in outlines)))
        raise NotFoundError(
            f"{report.file} holds no entry text, and no book of {report.campaign} matches it. "
            f"Import its lorebook{f' ({names})' if names else ''} first, or name the book with --book."
        )
    report.book = ", ".join(book.name for book in joined)
    return [book.id for book in joined]


def _book_of(
    outline: ImportedTree, among: list[Book], held: dict[str, list[Entry]], *, alone: bool
) -> Book | None:
    if wanted := outline.book_name.casefold():
        for book in among:
            if wanted in (book.name.casefold(), book.source.get("name", "").rpartition(".")[0].casefold()):
                return book
        # Uids fit any book, so only the lack of another choice stands in for the name.
        if not (alone and len(among) == 1):
            return None
    fits = {book.id: len(_pairs(outline.mentions, held[book.id])) for book in among}
    return max((book for book in among if fits[book.id]), key=lambda book: fits[book.id], default=None)


def _pairs(mentions: Sequence[EntryReference], held: Sequence[Entry]) -> dict[int, Entry]:
    by_id = {entry.source_id: entry for entry in reversed(held)}
    by_title: dict[str, list[Entry]] = defaultdict(list)
    for entry in held:
        by_title[entry.label.casefold()].append(entry)
    pairs = {}
    for place, mention in enumerate(mentions):
        titled = by_title.get(" ".join(mention.title.split()).casefold(), [])
        if found := by_id.get(mention.source_id) or (titled[0] if len(titled) == 1 else None):
            pairs[place] = found
    return pairs


def _join(
    connection: Connection, outline: ImportedTree, book: Book, held: list[Entry], report: ImportReport
) -> None:
    before = nodes.with_retired(connection, book.id)
    made = nodes.ensure_paths(connection, book.id, outline.folders)
    for path, summary in outline.folders.items():
        if summary and summary != made[path].summary and made[path].summary_by != "person":
            given = {"summary": summary, "summary_by": "file", "summary_sources": [], "covers": ""}
            nodes.save(connection, made[path].model_copy(update=given))
    changed = before != nodes.with_retired(connection, book.id)
    pairs, done = _pairs(outline.mentions, held), set()
    for place, mention in enumerate(outline.mentions):
        if (entry := pairs.get(place)) is None:
            name = mention.title or f"entry {mention.source_id}"
            report.skipped.append(Skipped(name, f"{book.name} has no one entry of that title or id"))
        elif entry.id not in done:
            done.add(entry.id)
            folder = {"node_id": made[mention.folder].id} if mention.folder else {}
            changes = _additions(entry, mention) | folder
            if entries.revise(connection, entry, changes, Origin("import", report.file)) is entry:
                report.unchanged += 1
            else:
                report.updated += 1
                changed = True
    if changed:
        check_writable(book)
    if (described := book.model_copy(update=outline.book_fields)) != book:
        books.save(connection, described)
        if not described.enabled or described.permission != book.permission:
            state = described.permission if described.enabled else "switched off"
            report.warnings.append(f"the book {book.name} is now {state}, as the file says.")


def _additions(entry: Entry, mention: EntryReference) -> dict[str, Any]:
    return {
        "summary": entry.summary or mention.summary,
        "aliases": list(dict.fromkeys([*entry.aliases, *mention.aliases])),
        "tags": list(dict.fromkeys([*entry.tags, *mention.tags])),
    }
