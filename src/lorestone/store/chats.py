"""Chats, and their trees of turns."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update

from lorestone.model.chat import Chat, Turn
from lorestone.model.errors import NotFoundError
from lorestone.model.scene import Timers
from lorestone.store import revisions
from lorestone.store.batches import batches
from lorestone.store.database import Database, count_change
from lorestone.store.tables import as_datetime, chats, marks, new_id, now, traces, turns

_TURN_FIELDS = ("id", "parent_id", "position", "role", "content", "name")


def add(
    connection: Connection,
    campaign_id: str,
    title: str,
    tree: Sequence[Turn],
    *,
    head_id: str | None = None,
    hint: str | None = None,
) -> Chat:
    """A new chat with all its turns, whose ids come from `new_id`. The head defaults to the last turn."""
    moment = as_datetime(now())
    chat = Chat(
        id=new_id(),
        campaign_id=campaign_id,
        title=title,
        hint=hint,
        head_id=head_id or (tree[-1].id if tree else None),
        created_at=moment,
        updated_at=moment,
    )
    save(connection, chat, tree)
    return chat


def save(
    connection: Connection, chat: Chat, changed: Sequence[Turn], timers: Mapping[str, Timers] | None = None
) -> None:
    """Store a chat, those of its turns that are new or changed, and the timers of new replies."""
    head = select(turns.c.id, turns.c.parent_id).join(chats, chats.c.head_id == turns.c.id)
    old_end = set(filter(None, connection.execute(head.where(chats.c.id == chat.id)).first() or ()))
    stamps = {"created_at": chat.created_at.timestamp(), "updated_at": chat.updated_at.timestamp()}
    values = chat.model_dump() | stamps
    if not connection.execute(update(chats).where(chats.c.id == chat.id).values(values)).rowcount:
        connection.execute(insert(chats).values(values))
    stored = set(connection.scalars(select(turns.c.id).where(turns.c.chat_id == chat.id)))
    if known := [_columns(turn) | {"turn": turn.id} for turn in changed if turn.id in stored]:
        connection.execute(update(turns).where(turns.c.id == bindparam("turn")), known)
    # Each is a moment later than the one before, so that swipes keep their order.
    moment = now()
    if new := [
        _columns(turn) | {"created_at": moment + offset * 1e-6}
        for offset, turn in enumerate(changed)
        if turn.id not in stored
    ]:
        connection.execute(insert(turns).values(chat_id=chat.id), new)
    for turn_id, running in (timers or {}).items():
        connection.execute(update(turns).where(turns.c.id == turn_id).values(timers=running.model_dump()))
    # A chat that moves changes the lore, unless it only goes on or swipes, past turns that wrote nothing.
    parents = {turn.id: turn.parent_id for turn in changed if turn.id not in stored}
    joint = chat.head_id
    while joint in parents:
        joint = parents[joint]
    goes_on = not known and (joint in old_end or not stored)
    if revisions.any_during(connection, chat.campaign_id, {*parents, *(old_end if goes_on else stored)}):
        count_change(connection)


def remove(connection: Connection, chat_id: str) -> None:
    """With its turns, marks and traces. What its replies wrote stays in the codex, hidden."""
    connection.execute(delete(traces).where(traces.c.chat_id == chat_id))
    connection.execute(delete(marks).where(marks.c.chat_id == chat_id))
    connection.execute(delete(chats).where(chats.c.id == chat_id))
    count_change(connection)


def of_campaign(connection: Connection, campaign_id: str) -> list[Chat]:
    """The latest first."""
    query = select(chats).where(chats.c.campaign_id == campaign_id).order_by(chats.c.updated_at.desc())
    return [_chat(row) for row in connection.execute(query)]


def last_updates(database: Database, campaign_id: str, limit: int) -> dict[str, float]:
    """When each of the latest chats last changed."""
    query = "SELECT id, updated_at FROM chats WHERE campaign_id = ? ORDER BY updated_at DESC LIMIT ?"
    return dict(database.glance(query, campaign_id, limit))


def missing(connection: Connection, chat_ids: Collection[str]) -> set[str]:
    found = (connection.scalars(select(chats.c.id).where(chats.c.id.in_(some))) for some in batches(chat_ids))
    return set(chat_ids).difference(*found)


def get(connection: Connection, campaign_id: str, chat_id: str) -> Chat:
    query = select(chats).where(chats.c.id == chat_id, chats.c.campaign_id == campaign_id)
    row = connection.execute(query).first()
    if row is None:
        raise NotFoundError(f"This campaign has no chat with the id {chat_id}. `lorestone chats` lists them.")
    return _chat(row)


def tree(connection: Connection, chat_id: str) -> list[Turn]:
    """Every turn, on whatever path, oldest first."""
    query = select(*(turns.c[name] for name in _TURN_FIELDS)).where(turns.c.chat_id == chat_id)
    return [Turn(*row) for row in connection.execute(query.order_by(turns.c.created_at))]


def lengths(connection: Connection, campaign_id: str) -> dict[str, int]:
    """How many messages each chat has on its latest path."""
    query = select(chats.c.id, func.coalesce(turns.c.position + 1, 0)).outerjoin(
        turns, turns.c.id == chats.c.head_id
    )
    return {row[0]: row[1] for row in connection.execute(query.where(chats.c.campaign_id == campaign_id))}


def positions(connection: Connection, turn_ids: Iterable[str]) -> dict[str, int]:
    query = select(turns.c.id, turns.c.position)
    return {
        row.id: row.position
        for some in batches(turn_ids)
        for row in connection.execute(query.where(turns.c.id.in_(some)))
    }


def timers_of(connection: Connection, turn_id: str) -> Timers | None:
    stored = connection.scalar(select(turns.c.timers).where(turns.c.id == turn_id))
    return None if stored is None else Timers.model_validate(stored)


def _columns(turn: Turn) -> dict[str, Any]:
    return {name: getattr(turn, name) for name in _TURN_FIELDS}


def _chat(row: Row[Any]) -> Chat:
    stamps = {"created_at": as_datetime(row.created_at), "updated_at": as_datetime(row.updated_at)}
    return Chat.model_validate({name: getattr(row, name) for name in Chat.model_fields} | stamps)
