"""Taking an import back. What it added goes to the bin, and what has been edited since stays."""

from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection

from lorestone.core.book import CampaignRecord
from lorestone.core.change import FeedItem
from lorestone.core.entry import Entry, Frozen, fields_of
from lorestone.core.errors import NotFoundError
from lorestone.core.reports import ImportReport, PastImport, UndoReport
from lorestone.core.view import View, check_writable
from lorestone.lore.writes import writing
from lorestone.runtime import Runtime
from lorestone.store import books, chats, entries, imports, papers, revisions
from lorestone.store.entries import Origin
from lorestone.store.imports import CampaignState, Row
from lorestone.store.tables import as_datetime, new_id, now

_KEPT = 20


class _Record(Frozen):
    """Each thing as it was before the import, and as the import left it."""

    told: PastImport
    new_books: list[str]
    # Versions; a new entry's was 0. Then what imports had noted of it.
    entries: dict[str, tuple[int, int, Any]]
    # Heads; a new chat had none.
    chats: dict[str, tuple[str | None, str | None]]
    rows: dict[str, tuple[Row | None, Row]]


def record(connection: Connection, campaign_id: str, before: CampaignState, report: ImportReport) -> None:
    """If the import changed anything, the report gets its `id`."""
    after = imports.standing(connection, campaign_id)
    revised = {
        key: (was[1], version, was[2])
        for key, (_, version, _) in after.entries.items()
        if (was := before.entries.get(key, ("", 0, None)))[1] != version
    }
    moved = {
        key: (before.chats.get(key), head)
        for key, head in after.chats.items()
        if before.chats.get(key) != head
    }
    if not (revised or moved or report.character):
        return
    report.id = new_id()
    made = _Record(
        told=PastImport(report.id, report.file, report.book, as_datetime(now())),
        new_books=[*{*imports.book_ids(after)} - {*imports.book_ids(before)}],
        entries=revised,
        chats=moved,
        rows=imports.changed_rows(before, after),
    )
    for key in list(papers.every(connection, campaign_id, "import"))[_KEPT - 1 :]:
        _forget(connection, campaign_id, key)
    # Apart, so that a list of imports needn't read what each changed.
    body = made.model_dump(mode="json")
    papers.save(connection, campaign_id, "import", report.id, body["told"])
    papers.save(connection, campaign_id, "imported", report.id, body)


def past(runtime: Runtime, campaign: CampaignRecord) -> list[PastImport]:
    """The latest first."""
    every = runtime.read(papers.every, campaign.id, "import")
    return TypeAdapter(list[PastImport]).validate_python(list(every.values()))


def latest(runtime: Runtime, campaign_name: str | None) -> tuple[CampaignRecord, str | None]:
    """The campaign and the id of its latest import. With none named, that of the codex's latest."""
    among = [runtime.campaign(campaign_name)] if campaign_name else runtime.campaigns()
    found = [(campaign, each) for campaign in among for each in past(runtime, campaign)]
    if not found:
        return runtime.campaign(campaign_name), None
    campaign, last = max(found, key=lambda pair: pair[1].made_at)
    return campaign, last.id


def undo(
    runtime: Runtime, campaign: CampaignRecord, import_id: str | None = None, *, dry_run: bool = False
) -> UndoReport:
    """With no id, the campaign's latest."""
    with writing(runtime) as write:
        connection = write.connection
        key = import_id or next(iter(papers.every(connection, campaign.id, "import")), "")
        if (body := papers.get(connection, campaign.id, "imported", key)) is None:
            raise NotFoundError(
                f"{campaign.name} has no {'such ' * bool(import_id)}import to undo. "
                f"Each campaign's latest {_KEPT} can be undone, once."
            )
        made = _Record.model_validate(body)
        report = UndoReport(made.told.file, campaign.name, dry_run)
        standing = imports.standing(connection, campaign.id, noted=True)
        written = _undo_entries(connection, campaign, made, standing, report)
        _undo_chats(connection, campaign, made, report)
        for row, (before, after) in made.rows.items():
            imports.put_back(connection, row, before, after)
        _forget(connection, campaign.id, key)
        report.summarise()
        if dry_run:
            connection.rollback()
        else:
            write.announce(campaign.id, *map(FeedItem, written))
            for book_id in made.new_books:
                write.announce_book(book_id, "book", campaign.id)
    return report


def _undo_entries(
    connection: Connection,
    campaign: CampaignRecord,
    made: _Record,
    standing: CampaignState,
    report: UndoReport,
) -> list[Entry]:
    """Gives those that were revised."""
    left = {key: versions[1] for key, versions in made.entries.items()}
    touched = {book_id for key, (book_id, version, _) in standing.entries.items() if left.get(key) != version}
    gone = {*made.new_books} & {*imports.book_ids(standing)} - touched
    for book_id in gone:
        report.books.append(books.get(connection, book_id).name)
        if books.campaign_ids(connection, book_id) == [campaign.id]:
            books.put_in_bin(connection, book_id)
        else:
            books.detach(connection, campaign.id, book_id)
    report.removed += sum(book_id in gone for book_id, _, _ in standing.entries.values())
    overlay = revisions.written_by_replies(connection, View(campaign.id))
    due = {
        key: overlay.get(key, ())
        for key, held in standing.entries.items()
        if key in left and held[0] not in gone
    }
    written, noted = [], {}
    for key, (_, entry) in entries.folded_many(connection, due).items():
        before, after, noted[key] = made.entries[key]
        if before:
            changes = _reverted(connection, entry, before, after, report)
        else:
            changes = _binned(entry, standing.entries[key][1] != after, report)
            # As an entry that its file has lost, it returns if the file is imported again.
            noted[key] = (held := standing.entries[key][2]) and held | ({"removed": True} if changes else {})
        if changes:
            check_writable(books.get(connection, entry.book_id))
            written.append(entries.revise(connection, entry, changes, Origin(note=f"undid {made.told.file}")))
    entries.note_imported(connection, noted)
    return written


def _binned(entry: Entry, edited: bool, report: UndoReport) -> dict[str, Any]:
    if edited or entry.deleted:
        report.kept += [] if entry.deleted else [entry.label]
        return {}
    report.removed += 1
    return {"deleted": True}


def _reverted(
    connection: Connection, entry: Entry, before: int, after: int, report: UndoReport
) -> dict[str, Any]:
    """The fields that the import changed, but for those that have been edited since."""
    imported = entries.state_at(connection, entry, after)
    first = next(each for each in revisions.history(connection, entry.id) if each.version > before)
    was, held = (
        entries.state_at(connection, entry, first.parent or before),
        fields_of(entry) | {"deleted": entry.deleted},
    )
    changed = [name for name in was if was[name] != imported.get(name)]
    back = {name: was[name] for name in changed if held.get(name) == imported.get(name)}
    report.reverted += bool(back)
    report.kept += [entry.label] * any(held.get(name) != was[name] for name in changed if name not in back)
    return back


def _undo_chats(connection: Connection, campaign: CampaignRecord, made: _Record, report: UndoReport) -> None:
    for chat in chats.of_campaign(connection, campaign.id):
        if chat.id not in made.chats:
            continue
        before, after = made.chats[chat.id]
        if chat.head_id != after:
            report.kept.append(f"the chat {chat.title}")
            continue
        report.chats.append(chat.title)
        if before is None:
            chats.put_in_bin(connection, chat, keep_writes=True)
        else:
            chats.save(
                connection, chat.model_copy(update={"head_id": before, "updated_at": as_datetime(now())}), []
            )


def _forget(connection: Connection, campaign_id: str, key: str) -> None:
    papers.remove(connection, campaign_id, "import", key)
    papers.remove(connection, campaign_id, "imported", key)
