"""How a campaign stands, in as much detail as it takes to see what an import changed and to put that back."""

import json
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, select, update

from lorestone.store import tables
from lorestone.store.database import count_change

Row = dict[str, Any]


class EntryState(NamedTuple):
    # By entry: its book, its newest version, and what imports have noted of it.
    entries: dict[str, tuple[str, int, Any]]
    # By chat, its head.
    chats: dict[str, str | None]
    # By table and key, as JSON.
    rows: dict[str, Row]


def standing(connection: Connection, campaign_id: str, *, noted: bool = False) -> EntryState:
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
    return EntryState(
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


def changed_rows(before: EntryState, after: EntryState) -> dict[str, tuple[Row | None, Row]]:
    """Each as it was and as it is. New books and their parts are left out, since they go as a whole."""
    return {
        key: (before.rows.get(key), row)
        for key, row in after.rows.items()
        if before.rows.get(key) != row and (key in before.rows or json.loads(key)[0] in _REMOVABLE)
    }


def book_ids(standing: EntryState) -> Collection[str]:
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
