"""A campaign's working papers: what is kept about its lore and is not lore.

A `conversation` is the librarian's. An `answer` is a model's, kept so that work can go on where it stopped.
`habits` are what its chat clients glue to messages.
A `text` is a file that a job reads. A `bookmark` holds the turns up to which a feature has read a chat.
An `import` tells of one that can be undone, and `imported` holds what that takes.
"""

from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, delete, select

from lorestone.store.database import upsert
from lorestone.store.tables import now, papers

Kind = Literal["habits", "conversation", "answer", "text", "bookmark", "import", "imported"]


def save(connection: Connection, campaign_id: str, kind: Kind, key: str, body: Any) -> None:
    row = {"campaign_id": campaign_id, "kind": kind, "key": key, "body": body, "updated_at": now()}
    upsert(connection, papers, row)


def get(connection: Connection, campaign_id: str, kind: Kind, key: str) -> Any:
    """`None` if there is none."""
    return connection.scalar(select(papers.c.body).where(_of(campaign_id, kind), papers.c.key == key))


def every(connection: Connection, campaign_id: str, kind: Kind) -> dict[str, Any]:
    """By key, the latest first."""
    query = select(papers.c.key, papers.c.body).where(_of(campaign_id, kind))
    return {row.key: row.body for row in connection.execute(query.order_by(papers.c.updated_at.desc()))}


def remove(connection: Connection, campaign_id: str, kind: Kind, key: str) -> None:
    connection.execute(delete(papers).where(_of(campaign_id, kind), papers.c.key == key))


def remove_all(connection: Connection, campaign_id: str, kind: Kind, key_start: str) -> None:
    connection.execute(delete(papers).where(_of(campaign_id, kind), papers.c.key.startswith(key_start)))


def expire(connection: Connection, campaign_id: str, kind: Kind, seconds: float) -> None:
    connection.execute(delete(papers).where(_of(campaign_id, kind), papers.c.updated_at < now() - seconds))


def _of(campaign_id: str, kind: Kind) -> ColumnElement[bool]:
    return (papers.c.campaign_id == campaign_id) & (papers.c.kind == kind)
