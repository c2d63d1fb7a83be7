"""The chats that make up a playthrough: one, those that it branched from, and those that it continues."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, select

from lorestone.core.view import View
from lorestone.store.tables import chats, turns


class Stretch(NamedTuple):
    """What a playthrough has of one chat."""

    # 0 for its own chat and those that it branched from, -1 for the one that it continues, and so on.
    part: int = 0
    # Of a chat that was branched from: when, and at which message.
    until: float = math.inf
    position: float = math.inf


def continued(connection: Connection, after_id: str | None) -> list[Row[Any]]:
    """That chat and those that it continues, the latest first, in the bin or not."""
    found: dict[str, Row[Any]] = {}
    while after_id and after_id not in found and (chat := row_of(connection, after_id)):
        found[after_id], after_id = chat, chat.after_id
    return list(found.values())


def stretches(connection: Connection, view: View) -> dict[str, Stretch]:
    """By chat, the latest first."""
    own = row_of(connection, view.chat_id)
    found = {view.chat_id or "": Stretch()}
    fork = (own.fork_id, own.created_at) if own else (view.fork_id, math.inf)
    found |= _branched_from(connection, *fork, part=0)
    for back, chat in enumerate(continued(connection, view.after_id or (own.after_id if own else None)), 1):
        parents = _branched_from(connection, chat.fork_id, chat.created_at, part=-back)
        for chat_id, stretch in ((chat.id, Stretch(-back)), *parents):
            found.setdefault(chat_id, stretch)
    return found


def row_of(connection: Connection, chat_id: str | None) -> Row[Any] | None:
    return connection.execute(select(chats).where(chats.c.id == chat_id)).first() if chat_id else None


def _branched_from(
    connection: Connection, fork_id: str | None, until: float, *, part: int
) -> Iterator[tuple[str, Stretch]]:
    query = select(chats, turns.c.position).join(turns, turns.c.chat_id == chats.c.id)
    position = math.inf
    while fork_id and (parent := connection.execute(query.where(turns.c.id == fork_id)).first()):
        position = min(position, parent.position)
        yield parent.id, Stretch(part, until, position)
        fork_id, until = parent.fork_id, parent.created_at
