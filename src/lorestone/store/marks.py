"""What a chat remembers beside its entries: notes, pins, the scene's state, the commands that have run.

A mark sets one key of one kind, and the value `None` clears it. One with a turn counts only on that turn's
paths. Marks are appended and never changed, so a path that comes back finds its own.
"""

from collections.abc import Container, Mapping
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select

from lorestone.store.database import count_change
from lorestone.store.tables import marks, new_id, now

Kind = Literal["note", "authors-notebook", "scene", "pin", "block", "done"]


class Mark(NamedTuple):
    turn_id: str | None
    kind: Kind
    key: str
    value: Any
    created_at: float


def add(
    connection: Connection,
    campaign_id: str,
    chat_id: str,
    turn_id: str | None,
    kind: Kind,
    values: Mapping[str, Any],
) -> None:
    for key, value in values.items():
        row = {"campaign_id": campaign_id, "chat_id": chat_id, "turn_id": turn_id, "kind": kind}
        connection.execute(insert(marks).values(id=new_id(), key=key, value=value, created_at=now(), **row))
    count_change(connection)


def of_chat(connection: Connection, campaign_id: str, chat_id: str) -> list[Mark]:
    """On whatever path, oldest first."""
    return [Mark(*row) for row in connection.execute(_OF_CHAT, {"campaign": campaign_id, "chat": chat_id})]


def standing(every: list[Mark], path: Container[str], kind: Kind) -> dict[str, Any]:
    """By key, the last word on one path."""
    last = {
        mark.key: mark.value
        for mark in every
        if mark.kind == kind and (mark.turn_id is None or mark.turn_id in path)
    }
    return {key: value for key, value in last.items() if value is not None}


_OF_CHAT = (
    select(marks.c.turn_id, marks.c.kind, marks.c.key, marks.c.value, marks.c.created_at)
    .where(marks.c.campaign_id == bindparam("campaign"), marks.c.chat_id == bindparam("chat"))
    .order_by(marks.c.created_at)
)
