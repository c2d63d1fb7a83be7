"""What imports need: how a campaign stands, to put that back; and the ids and times that a file pairs by."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, select

from lorestone.store import repairs, tables

Row = dict[str, Any]


class CampaignState(NamedTuple):
    # By entry: its book, its newest version, and what imports have noted of it.
    entries: dict[str, tuple[str, int, Any]]
    # By chat, its head.
    chats: dict[str, str | None]
    rows: repairs.Snapshot


def standing(connection: Connection, campaign_id: str, *, noted: bool = False) -> CampaignState:
    """What imports have noted is as large as a book, so it is only read when asked for."""
    attached = select(tables.attachments.c.book_id).where(tables.attachments.c.campaign_id == campaign_id)
    entries, chats = tables.entries.c, tables.chats.c
    query = select(entries.id, entries.book_id, entries.newest_version, *[entries.imported] * noted)
    watched = (
        select(tables.books).where(tables.books.c.id.in_(attached)),
        *(select(table).where(table.c.book_id.in_(attached)) for table in (tables.book_tops, tables.nodes)),
        select(tables.characters).where(tables.characters.c.campaign_id == campaign_id),
        select(tables.settings).where(tables.settings.c.scope == campaign_id),
    )
    heads = select(chats.id, chats.head_id).where(chats.campaign_id == campaign_id)
    return CampaignState(
        {
            row.id: (row.book_id, row.newest_version, row.imported if noted else None)
            for row in connection.execute(query.where(entries.book_id.in_(attached)))
        },
        {row.id: row.head_id for row in connection.execute(heads)},
        repairs.snapshot(connection, *watched),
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
    row = repairs.read(connection, name, values, after) or Row()
    if before is None and row == after:
        repairs.write(connection, name, values, row, None)
    elif back := {each: was for each, was in (before or {}).items() if was != after[each] == row.get(each)}:
        repairs.write(connection, name, values, row, back)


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
