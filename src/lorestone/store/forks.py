"""A second campaign that starts as a copy of the first: books, histories, chats and settings."""

import json
import re
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, insert, select, update

from lorestone.model.book import CampaignRecord
from lorestone.store import books, tables, vaults
from lorestone.store.database import count_change
from lorestone.store.tables import new_id, now

_ID = re.compile(r'(?<=")[0-9a-f]{16}(?=\\?")')

Rows = list[dict[str, Any]]


def fork(connection: Connection, source: CampaignRecord, name: str) -> CampaignRecord:
    """Vaults, and books that other campaigns use too, are shared and not copied."""
    followed, attached = vaults.every(connection), books.of_campaign(connection, source.id)
    own = [
        book.id
        for book in attached
        if book.id == source.own_book_id
        or not (book.everywhere or book.id in followed or len(books.campaign_ids(connection, book.id)) > 1)
    ]
    copied = {table: _rows(connection, table, where) for table, where in _belonging(source, own)}
    ids = {row["id"]: new_id() for rows in copied.values() for row in rows if "id" in row}
    every_book = books.every(connection)
    for row in copied[tables.books]:
        label = f"{name} memories" if row["id"] == source.own_book_id else f"{row['name']} ({name})"
        row.update(name=books.free_name(label, every_book), everywhere=False, created_at=now())
    copied[tables.campaigns][0].update(name=name, sample=False, created_at=now())
    for row in copied[tables.characters]:
        # A character goes on answering in the campaign that it was in.
        row["bound_at"] -= 0.001
    for row in copied[tables.entries]:
        row["changed"] = count_change(connection)
    for table, rows in copied.items():
        if rows:
            connection.execute(insert(table), _renamed(rows, ids))
    _copy_replies_writes(connection, source, [book.id for book in attached if book.id not in own], ids)
    count_change(connection)
    return CampaignRecord(id=ids[source.id], name=name, own_book_id=ids[source.own_book_id])


def _belonging(source: CampaignRecord, book_ids: Sequence[str]) -> list[tuple[Table, ColumnElement[bool]]]:
    """Each table's rows, in an order that foreign keys allow."""
    entries = select(tables.entries.c.id).where(tables.entries.c.book_id.in_(book_ids))
    chats = select(tables.chats.c.id).where(tables.chats.c.campaign_id == source.id)
    revisions = tables.revisions.c
    ours = revisions.campaign_id.is_(None) | (revisions.campaign_id == source.id)
    return [
        (tables.books, tables.books.c.id.in_(book_ids)),
        *(
            (table, table.c.book_id.in_(book_ids))
            for table in (tables.book_tops, tables.nodes, tables.entries)
        ),
        (tables.revisions, revisions.entry_id.in_(entries) & ours),
        (tables.campaigns, tables.campaigns.c.id == source.id),
        *(
            (table, table.c.campaign_id == source.id)
            for table in (tables.attachments, tables.characters, tables.chats, tables.marks)
        ),
        (tables.turns, tables.turns.c.chat_id.in_(chats)),
        (tables.settings, tables.settings.c.scope == source.id),
    ]


def _copy_replies_writes(
    connection: Connection, source: CampaignRecord, shared: list[str], ids: dict[str, str]
) -> None:
    """What the story's replies wrote in shared books is the campaign's, so the fork needs its own."""
    entries, revisions = tables.entries, tables.revisions
    written = select(revisions.c.entry_id).where(revisions.c.campaign_id == source.id)
    for entry in _rows(connection, entries, entries.c.book_id.in_(shared) & entries.c.id.in_(written)):
        history = sorted(
            _rows(connection, revisions, revisions.c.entry_id == entry["id"]), key=lambda row: row["version"]
        )
        versions: dict[int, int] = {}
        for row in (each for each in history if each["campaign_id"] == source.id):
            # The copy comes last, and must not undo what a person wrote after the original.
            later = {
                name
                for each in history
                if each["version"] > row["version"] and not each["turn_id"]
                for name in each["changes"]
            }
            versions[row["version"]] = entry["newest_version"] + len(versions) + 1
            copy = row | {
                "version": versions[row["version"]],
                "parent": versions.get(row["parent"], row["parent"]),
                "changes": {name: value for name, value in row["changes"].items() if name not in later},
            }
            connection.execute(insert(revisions), _renamed([copy], ids))
        connection.execute(
            update(entries).where(entries.c.id == entry["id"]).values(newest_version=max(versions.values()))
        )


def _rows(connection: Connection, table: Table, where: ColumnElement[bool]) -> Rows:
    return [row._asdict() for row in connection.execute(select(table).where(where))]


def _renamed(rows: Rows, ids: dict[str, str]) -> Rows:
    """Ids are random, so they can be replaced wherever they stand: in columns, and inside JSON."""
    renamed: Rows = json.loads(_ID.sub(lambda found: ids.get(found[0], found[0]), json.dumps(rows)))
    return renamed
