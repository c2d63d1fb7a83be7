"""The settings that a codex or a campaign has changed."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from lorestone.core.settings.memory import MemorySettings
from lorestone.store.database import count_change
from lorestone.store.tables import settings

CODEX = ""


def layer(connection: Connection, scope: str) -> dict[str, Any]:
    """The scope is a campaign's id, or `CODEX`."""
    rows = connection.execute(select(settings).where(settings.c.scope == scope))
    return {row.key: row.value for row in sorted(rows, key=lambda row: row.key)}


def scope_of(connection: Connection, campaign_id: str) -> str:
    """Its `memory.scope`, within a transaction."""
    given = layer(connection, CODEX) | layer(connection, campaign_id)
    return str(given.get("memory.scope", MemorySettings().scope))


def change(connection: Connection, scope: str, values: Mapping[str, Any]) -> None:
    """`None` goes back to the inherited value."""
    connection.execute(delete(settings).where(settings.c.scope == scope, settings.c.key.in_(values)))
    for key, value in values.items():
        if value is not None:
            connection.execute(insert(settings).values(scope=scope, key=key, value=value))
    count_change(connection)
