"""What imports need: how a campaign stands, to put that back; and the ids and times of another codex."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, bindparam, delete, insert, select, update

from lorestone.core import swipes
from lorestone.core.entry import Entry
from lorestone.store import revisions, tables
from lorestone.store.database import count_change

Row = dict[str, Any]


class CampaignState(NamedTuple):
    # By entry: its book, its newest version, and what imports have noted of it.
    entries: dict[str, tuple[str, int, Any]]
    # By chat, its head.
    chats: dict[str, str | None]
    # By table and key, as JSON.
    rows: dict[str, Row]


def standing(connection: Connection, campaign_id: str, *, noted: bool = False) -> CampaignState:
    """What imports have noted is as large as a book, so it is only read when asked for."""
    attached = select(tables.attachments.c.book_id).where(tables.attachments.c.campaign_id == campaign_id)
    entries, chats = tables.entries.c, tables.chats.c
    query = select(entries.id, entries.book_id, entries.newest_version, *[entries.imported] * noted)
    watched = {
        tables.books: tables.books.c.id.in_(attached),
        tables.book_tops: tables.book_tops.c.book_id.in_(attached),
        tables.nodes: tables.nodes.c.book_id.in_(attached),
        tables.characters: tables.characters.c.campaign_id == campaign_id,
        tables.settings: tables.settings.c.scope == campaign_id,
    }
    heads = select(chats.id, chats.head_id).where(chats.campaign_id == campaign_id)
    return CampaignState(
        {
            row.id: (row.book_id, row.newest_version, row.imported if noted else None)
            for row in connection.execute(query.where(entries.book_id.in_(attached)))
        },
        {row.id: row.head_id for row in connection.execute(heads)},
        {
            json.dumps([table.name, {each.name: row[each.name] for each in table.primary_key}]): dict(row)
            for table, where in watched.items()
            for row in connection.execute(select(table).where(where)).mappings()
        },
    )


def changed_rows(before: CampaignState, after: CampaignState) -> dict[str, tuple[Row | None, Row]]:
    """Each as it was and as it is. New books and their parts are left out, since they go as a whole."""
    return {
        key: (before.rows.get(key), row)
        for key, row in after.rows.items()
        if before.rows.get(key) != row and (key in before.rows or json.loads(key)[0] in _REMOVABLE)
    }


def book_ids(standing: CampaignState) -> Collection[str]:
    return [row["id"] for key, row in standing.rows.items() if json.loads(key)[0] == tables.books.name]


def put_back(connection: Connection, key: str, before: Row | None, after: Row) -> None:
    """The columns that the import changed, and that no one has changed since."""
    name, values = json.loads(key)
    table = tables.metadata.tables[name]
    this = [table.c[column] == value for column, value in values.items()]
    row = connection.execute(select(table).where(*this)).mappings().first() or Row()
    if before is None and row == after:
        connection.execute(delete(table).where(*this))
    elif back := {each: was for each, was in (before or {}).items() if was != after[each] == row.get(each)}:
        connection.execute(update(table).where(*this).values(back))
    count_change(connection)


_REMOVABLE = (tables.characters.name, tables.settings.name)


def homes(connection: Connection, table: Table) -> dict[str, str]:
    """The book of each entry, or of each node."""
    return {row.id: row.book_id for row in connection.execute(select(table.c.id, table.c.book_id))}


def times(connection: Connection, book_ids: Sequence[str]) -> dict[str, dict[datetime, int]]:
    """By entry, when each of its versions was made."""
    made = tables.revisions.c
    query = select(made.entry_id, made.created_at, made.version).join(tables.entries)
    found: dict[str, dict[datetime, int]] = {}
    for entry_id, moment, version in connection.execute(
        query.where(tables.entries.c.book_id.in_(book_ids)).order_by(made.version)
    ):
        found.setdefault(entry_id, {})[tables.as_datetime(moment)] = version
    return found


def date_new(connection: Connection, dated: Sequence[tuple[Entry, datetime, datetime]], note: str) -> None:
    """Give entries that were just added the times at which they were made and last changed."""
    firsts, seconds, states = [], [], []
    for entry, created, updated in dated:
        # An entry's times are those of its first and last revisions, so two times take two.
        version = 1 if created == updated else 2
        firsts.append({"entry": entry.id, "moment": created.timestamp()})
        seconds += [{"entry_id": entry.id, "created_at": updated.timestamp()}] * (version - 1)
        state = entry.model_copy(update={"created_at": created, "updated_at": updated, "version": version})
        states.append(
            {"entry": entry.id, "state": state.model_dump_json(exclude_defaults=True), "newest": version}
        )
    if not dated:
        return
    history, entries = tables.revisions, tables.entries
    connection.execute(
        update(history)
        .where(history.c.entry_id == bindparam("entry"))
        .values(created_at=bindparam("moment")),
        firsts,
    )
    if seconds:
        connection.execute(
            insert(history).values(version=2, parent=1, author="import", note=note, changes={}), seconds
        )
    connection.execute(
        update(entries)
        .where(entries.c.id == bindparam("entry"))
        .values(settled=bindparam("state"), newest_version=bindparam("newest")),
        states,
    )


def date_revision(connection: Connection, entry: Entry, moment: datetime) -> None:
    """Give the revision that was just made the time of its original."""
    history = tables.revisions
    this = (history.c.entry_id == entry.id, history.c.version == entry.version)
    connection.execute(update(history).where(*this).values(created_at=moment.timestamp()))
    state = revisions.fold(entry.book_id, swipes.seen(revisions.history(connection, entry.id), ()))
    connection.execute(
        update(tables.entries)
        .where(tables.entries.c.id == entry.id)
        .values(settled=state.model_dump_json(exclude_defaults=True))
    )
