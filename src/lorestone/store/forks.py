"""A second campaign that starts as a copy of the first: books, histories, chats and settings."""

import json
import re
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, insert, select

from lorestone.core.book import CampaignRecord
from lorestone.store import books, tables
from lorestone.store.database import count_change
from lorestone.store.tables import new_id, now

_ID = re.compile(r'(?<=")[0-9a-f]{16}(?=\\?")')

Rows = list[dict[str, Any]]


def fork(connection: Connection, source: CampaignRecord, name: str) -> CampaignRecord:
    """Every book is copied, so that no edit of the fork's reaches another campaign or a vault's note."""
    own = [book.id for book in books.of_campaign(connection, source.id)]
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
    count_change(connection)
    return CampaignRecord(id=ids[source.id], name=name, own_book_id=ids[source.own_book_id])


def _belonging(source: CampaignRecord, book_ids: Sequence[str]) -> list[tuple[Table, ColumnElement[bool]]]:
    """Each table's rows, in an order that foreign keys allow."""
    chats = select(tables.chats.c.id).where(tables.chats.c.campaign_id == source.id)
    revisions = tables.revisions.c
    ours = revisions.campaign_id.is_(None) | (revisions.campaign_id == source.id)
    in_books = tables.entries.c.book_id.in_(book_ids)
    # Not those that only another campaign's replies have written.
    made = select(revisions.entry_id).where(ours, revisions.parent.is_(None) | revisions.turn_id.is_(None))
    entries = select(tables.entries.c.id).where(in_books, tables.entries.c.id.in_(made))
    return [
        (tables.books, tables.books.c.id.in_(book_ids)),
        *((table, table.c.book_id.in_(book_ids)) for table in (tables.book_tops, tables.nodes)),
        (tables.entries, tables.entries.c.id.in_(entries)),
        (tables.revisions, revisions.entry_id.in_(entries) & ours),
        (tables.note_texts, tables.note_texts.c.entry_id.in_(entries)),
        (tables.campaigns, tables.campaigns.c.id == source.id),
        *(
            (table, table.c.campaign_id == source.id)
            for table in (tables.attachments, tables.characters, tables.chats, tables.marks)
        ),
        (tables.turns, tables.turns.c.chat_id.in_(chats)),
        (tables.settings, tables.settings.c.scope == source.id),
    ]


def _rows(connection: Connection, table: Table, where: ColumnElement[bool]) -> Rows:
    return [row._asdict() for row in connection.execute(select(table).where(where))]


def _renamed(rows: Rows, ids: dict[str, str]) -> Rows:
    """Ids are random, so they can be replaced wherever they stand: in columns, and inside JSON."""
    renamed: Rows = json.loads(_ID.sub(lambda found: ids.get(found[0], found[0]), json.dumps(rows)))
    return renamed
