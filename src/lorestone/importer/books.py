"""A file's book into a campaign: as a new book, or merged with the one that it made before."""

from collections import Counter
from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from lorestone.core import macros
from lorestone.core.book import Book, CampaignRecord, pick_book
from lorestone.core.chapter_order import ChapterOrder
from lorestone.core.entry import Lore
from lorestone.core.errors import ConflictError, NotFoundError
from lorestone.core.job import Progress
from lorestone.core.reports import ImportReport
from lorestone.core.text import listed
from lorestone.core.tokens import estimate_tokens
from lorestone.core.view import View, check_writable
from lorestone.formats import obsidian
from lorestone.formats.document import FileBook
from lorestone.formats.source import Source
from lorestone.importer import baseline
from lorestone.importer.entries import EntryImport
from lorestone.importer.pairing import IncomingEntry, Pairing, StoredEntry, pair
from lorestone.store import books, entries, revisions, vaults

_BATCH = 1000


class RemovalError(ConflictError):
    """The file has lost entries, and no one has agreed that they go."""


def import_book(
    connection: Connection,
    campaign: CampaignRecord,
    source: Source,
    incoming: FileBook,
    report: ImportReport,
    *,
    book_name: str | None,
    remove: bool,
    progress: Progress,
) -> list[str]:
    """Gives the id of the book that it went into, if any."""
    report.skipped += incoming.skipped
    report.chapters = len(incoming.chapters)
    report.warnings += incoming.warnings
    if not incoming.items:
        report.warnings.append("it has no entries, so no book was changed.")
        return []
    file = baseline.file_key(source.path or source.name)
    attached = books.of_campaign(connection, campaign.id)
    if incoming.field_map is obsidian.FIELD_MAP:
        # A copy of a vault is another book than the one that follows it.
        followed = vaults.every(connection)
        attached = [book for book in attached if book.id not in followed]
    candidates = _candidates(connection, campaign, attached, source, incoming, file)
    pairing = _pairing(incoming, candidates, book_name)
    home = pairing.home.book if pairing.home else _new_book(connection, campaign, source, incoming, book_name)
    report.book, report.new_book_id = home.name, None if pairing.home or report.dry_run else home.id
    _describe([item.lore for item in incoming.items if item.lore.enabled], report)
    labels = Counter(known.entry.label.casefold() for each in candidates for known in each.known)
    writer = EntryImport(connection, incoming.field_map, file, report, {*(labels - Counter(labels.keys()))})
    emptied = {each.book.id for each in candidates if all(known.entry.deleted for known in each.known)}

    task, total = f"Importing {source.name}", len(incoming.items)
    writer.make_folders(home.id, incoming.folders)
    for start in range(0, total, _BATCH):
        progress(task, start, total)
        new = []
        for place, item in enumerate(incoming.items[start : start + _BATCH], start):
            if known := pairing.pairs.get(place):
                writer.update(known, item, afresh=known.entry.book_id in emptied)
            else:
                new.append(item)
        if new:
            check_writable(home)
            writer.add(home.id, new)
    removed: list[str] = []
    if pairing.home:
        # An entry that couldn't be read is not gone, and another file may be only a part of the book.
        removed = _drop_the_gone(writer, pairing.home, pairing, incoming)
        if removed and not remove:
            raise RemovalError(
                f"{source.name} no longer has these, which would go to the bin: {listed(removed)}."
            )
    writer.finish()
    if (chapters := _chapters(pairing, incoming, removed)) != home.chapters:
        books.save(
            connection, home := home.model_copy(update={"source": home.source | {"chapters": chapters}})
        )
    if home.id != campaign.own_book_id:
        _note_source(connection, home, source, incoming, file, whole=_is_one_book(pairing, home))
    progress(task, total, total)
    return [home.id]


def _describe(lores: Sequence[Lore], report: ImportReport) -> None:
    constants = (lore for lore in lores if lore.rules.constant and lore.visibility == "public")
    report.constant_tokens = sum(estimate_tokens(lore.content) for lore in constants)
    raw = {
        lore.title or "an untitled entry": names
        for lore in lores
        if "{{" in lore.content and (names := macros.unknown_in(lore.content))
    }
    if raw:
        spelt = listed((f"{{{{{name}}}}}" for name in sorted(set().union(*raw.values()))), 10)
        report.warnings.append(
            f"the proxy sends these macros as written: {spelt}. They are in {listed(raw, 3)}."
        )


def _candidates(
    connection: Connection,
    campaign: CampaignRecord,
    attached: Sequence[Book],
    source: Source,
    incoming: FileBook,
    file: str,
) -> list[IncomingEntry]:
    imported = {book.id: entries.last_imported(connection, book.id) for book in attached}
    known: dict[str, list[StoredEntry]] = {book.id: [] for book in attached}
    stored = {entry.id: entry for _, entry in entries.settled(connection, known)}
    latest = entries.folded_many(connection, revisions.written_by_replies(connection, View(campaign.id)))
    stored |= {entry.id: entry for _, entry in latest.values() if entry.book_id in known}
    for entry in sorted(stored.values(), key=lambda each: each.deleted):
        known[entry.book_id].append(StoredEntry(entry, imported[entry.book_id].get(entry.id, {})))
    return [
        IncomingEntry(
            book,
            known[book.id],
            same_path=bool(source.path) and file in book.source.get("files", ()),
            same_name=source.name == book.source.get("name") or incoming.name == book.name,
        )
        for book in attached
    ]


def _pairing(incoming: FileBook, candidates: list[IncomingEntry], book_name: str | None) -> Pairing:
    if book_name is None:
        same = [each for each in candidates if incoming.identity == each.book.source.get("identity")]
        return pair(incoming.items, same[:1], chosen=True) if same else pair(incoming.items, candidates)
    try:
        named = pick_book([candidate.book for candidate in candidates], book_name)
    except NotFoundError:
        return Pairing()
    return pair(incoming.items, [each for each in candidates if each.book is named], chosen=True)


def _new_book(
    connection: Connection, campaign: CampaignRecord, source: Source, incoming: FileBook, name: str | None
) -> Book:
    name = " ".join((name or incoming.name or source.stem).split()) or "Lorebook"
    free = books.free_name(name, books.of_campaign(connection, campaign.id))
    book = books.create(connection, free, description=incoming.description)
    books.attach(connection, campaign.id, book.id)
    return book


def _drop_the_gone(
    writer: EntryImport, home: IncomingEntry, pairing: Pairing, incoming: FileBook
) -> list[str]:
    may_remove = home.same_path and not incoming.skipped
    paired = {known.entry.id for known in pairing.pairs.values()}
    removed: list[str] = []
    kept: list[str] = []
    for known in home.known:
        if known.entry.id in paired or known.entry.deleted or not known.imported:
            continue
        if known.entry.source_id in incoming.passed_over:
            continue
        # Out of the bin again, it is the user's; and another file's entry was never in this one.
        if "removed" in known.imported or (
            home.same_path and not baseline.has_file(known.imported, writer.file)
        ):
            continue
        (removed if may_remove and writer.remove(known) else kept).append(known.entry.label)
    if removed:
        writer.report.warnings.append(
            f"no longer in the file, and put in the bin: {listed(removed)}. "
            "`lorestone restore TITLE` brings one back."
        )
    if kept:
        writer.report.warnings.append(f"no longer in the file, but kept here: {listed(kept)}.")
    return removed


def _chapters(pairing: Pairing, incoming: FileBook, removed: Collection[str]) -> list[str]:
    """The file's; and those that the book has from other files, as when each chapter has its own."""
    if pairing.home is None:
        return incoming.chapters
    paired = {known.entry.id for known in pairing.pairs.values()}
    others = (each.entry for each in pairing.home.known if each.entry.id not in paired)
    standing = {each.since for each in others if not (each.deleted or each.label in removed)}
    kept = [name for name in pairing.home.book.chapters if name in standing - {*incoming.chapters}]
    return (
        ChapterOrder.of_names([*kept, *incoming.chapters]).in_order()
        if kept and incoming.chapters
        else kept or incoming.chapters
    )


def _is_one_book(pairing: Pairing, home: Book) -> bool:
    return all(known.entry.book_id == home.id for known in pairing.pairs.values())


def _note_source(
    connection: Connection, book: Book, source: Source, incoming: FileBook, file: str, *, whole: bool
) -> None:
    noted = book.source | {"files": list(dict.fromkeys([*book.source.get("files", ()), file]))}
    if whole and book.source.get("dialect", incoming.field_map.name) == incoming.field_map.name:
        noted |= {"name": source.name, "dialect": incoming.field_map.name}
        books.save_top(connection, book.id, incoming.top)
    if incoming.identity:
        noted["identity"] = incoming.identity
    if noted != book.source:
        books.save(connection, book.model_copy(update={"source": noted}))
