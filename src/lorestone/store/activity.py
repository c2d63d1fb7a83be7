"""Small questions that the pages ask again and again."""

from collections.abc import Collection

from sqlalchemy import Connection, func, select

from lorestone.model.chat import Turn
from lorestone.store import tables
from lorestone.store.database import last_change


def pulse(connection: Connection) -> tuple[object, ...]:
    """Differs after any write that a page shows. Traces, chats and marks don't count up the change counter."""
    moments = (tables.traces.c.created_at, tables.chats.c.updated_at, tables.marks.c.created_at)
    return last_change(connection), *(
        tuple(connection.execute(select(func.max(moment), func.count(moment))).one()) for moment in moments
    )


def turns_by_id(connection: Connection, turn_ids: Collection[str | None]) -> dict[str, Turn]:
    rows = connection.execute(select(tables.turns).where(tables.turns.c.id.in_(turn_ids)))
    return {
        row.id: Turn(row.id, row.parent_id, row.position, row.role, row.content, row.name) for row in rows
    }
