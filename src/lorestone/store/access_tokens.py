"""Tokens. The codex has only their digests."""

from collections.abc import Mapping

from sqlalchemy import Connection, delete, insert, select

from lorestone.core.access import Grant
from lorestone.store.database import count_change
from lorestone.store.tables import tokens


def every(connection: Connection) -> dict[str, Grant]:
    """By digest, oldest first."""
    found = ((row.digest, Grant.model_validate(row.allows)) for row in connection.execute(select(tokens)))
    return dict(sorted(found, key=lambda each: each[1].created_at))


def replace_all(connection: Connection, grants: Mapping[str, Grant]) -> None:
    connection.execute(delete(tokens))
    for digest, grant in grants.items():
        connection.execute(insert(tokens).values(digest=digest, allows=grant.model_dump(mode="json")))
    count_change(connection)
