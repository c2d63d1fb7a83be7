"""Small questions that the pages ask again and again."""

from collections.abc import Collection

from sqlalchemy import Connection, func, select

from lorestone.core.chat import Turn
from lorestone.store import tables
from lorestone.store.database import last_change


def state(connection: Connection) -> tuple[object, ...]:
    """Differs after any write that a page shows. Some tables don't count up the change counter."""
    moments = (
        *(table.c.created_at for table in (tables.traces, tables.marks)),
        *(table.c.updated_at for table in (tables.chats, tables.inbox, tables.papers)),
    )
    return last_change(connection), *(
        tuple(connection.execute(select(func.max(moment), func.count(moment))).one()) for moment in moments
    )


def turns_by_id(connection: Connection, turn_ids: Collection[str | None]) -> dict[str, Turn]:
    rows = connection.execute(select(tables.turns).where(tables.turns.c.id.in_(turn_ids)))
    return {
        row.id: Turn(row.id, row.parent_id, row.position, row.role, row.content, row.name) for row in rows
    }
