"""Connections to models, and what each feature has used."""

import sqlalchemy as sa

from lorestone.core.connection import Connection, Usage
from lorestone.store.database import count_change, records, upsert
from lorestone.store.tables import metadata, now

connections = sa.Table(
    "connections",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("provider", sa.Text, nullable=False),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("borrow", sa.Boolean, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
)

model_usage = sa.Table(
    "model_usage",
    metadata,
    sa.Column("feature", sa.Text, primary_key=True),
    *(sa.Column(name, sa.BigInteger, nullable=False) for name in Usage.model_fields),
)


def every(connection: sa.Connection) -> list[Connection]:
    """Oldest first."""
    return records(connection, sa.select(connections).order_by(connections.c.created_at), Connection)


def save(connection: sa.Connection, saved: Connection) -> None:
    """One that is replaced keeps its place."""
    upsert(connection, connections, saved.model_dump(), created_at=now())
    count_change(connection)


def remove(connection: sa.Connection, name: str) -> None:
    connection.execute(sa.delete(connections).where(connections.c.name == name))
    count_change(connection)


def add_usage(connection: sa.Connection, feature: str, used: Usage) -> None:
    """No cache depends on it, so it is not counted as a change."""
    sums = {name: model_usage.c[name] + count for name, count in used}
    same_feature = model_usage.c.feature == feature
    if not connection.execute(sa.update(model_usage).where(same_feature).values(sums)).rowcount:
        connection.execute(sa.insert(model_usage).values(feature=feature, **used.model_dump()))


def usage(connection: sa.Connection) -> dict[str, Usage]:
    rows = [row._asdict() for row in connection.execute(sa.select(model_usage))]
    return {row.pop("feature"): Usage.model_validate(row) for row in rows}


def forget_usage(connection: sa.Connection) -> None:
    connection.execute(sa.delete(model_usage))
