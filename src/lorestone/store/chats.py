"""Chats, and their trees of turns."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Any, Literal

from sqlalchemy import Connection, Row, bindparam, delete, func, insert, literal, null, select, update

from lorestone.core.chat import Chat, Timers, Turn
from lorestone.core.errors import NotFoundError
from lorestone.store import revisions
from lorestone.store.database import Database, count_change, rows_in
from lorestone.store.tables import as_datetime, chats, marks, new_id, now, traces, turns

_TURN_FIELDS = ("id", "parent_id", "position", "role", "content", "name", "kept_from", "copy_of")
_TURNS = select(*(turns.c[name] for name in _TURN_FIELDS))
_STANDING = chats.c.binned.is_(None)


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
    connection: Connection,
    chat: Chat,
    changed: Sequence[Turn],
    timers: Mapping[str, Timers] | None = None,
    *,
    was: Chat | None = None,
) -> None:
    """Store a chat, those of its turns that are new or changed, and the timers of new replies."""
    head = select(turns.c.id, turns.c.parent_id).join(chats, chats.c.head_id == turns.c.id)
    old_end = set(filter(None, connection.execute(head.where(chats.c.id == chat.id)).first() or ()))
    stamps = {"created_at": chat.created_at.timestamp(), "updated_at": chat.updated_at.timestamp()}
    values = chat.model_dump() | stamps
    # A person may have made it a sequel since it was read, so only a change of that is written.
    if was and was.after_id != chat.after_id:
        link(connection, chat.id, chat.after_id)
    changing = update(chats).where(chats.c.id == chat.id).values(values | {"after_id": chats.c.after_id})
    if not connection.execute(changing).rowcount:
        connection.execute(insert(chats).values(values))
    stored = positions(connection, [turn.id for turn in changed])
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
    goes_on = joint in old_end and old_end.issuperset(stored)
    touched = old_end if goes_on else connection.scalars(select(turns.c.id).where(turns.c.chat_id == chat.id))
    if revisions.any_during(connection, chat.campaign_id, {*parents, *touched}):
        count_change(connection)


def link(connection: Connection, chat_id: str, after_id: str | None) -> None:
    """Make a chat the sequel of another, or of none."""
    _set(connection, chat_id, after_id=after_id)


def after_of(database: Database, chat_id: str) -> str | None:
    return next((row[0] for row in database.glance("SELECT after_id FROM chats WHERE id = ?", chat_id)), None)


def put_in_bin(connection: Connection, chat: Chat, *, keep_writes: bool) -> str:
    """Gives the id of the wordless turn that now ends it.

    That turn follows the old head, so that the path's writes stay in sight, or else begins a path of its own.
    """
    parent_id = chat.head_id if keep_writes else None
    position = connection.scalar(select(turns.c.position + 1).where(turns.c.id == parent_id))
    last = Turn(new_id(), parent_id, position or 0, "system", "")
    connection.execute(insert(turns).values(chat_id=chat.id, created_at=now(), **_columns(last)))
    connection.execute(delete(traces).where(traces.c.chat_id == chat.id))
    _set(connection, chat.id, head_id=last.id, binned={"head_id": chat.head_id})
    return last.id


def take_from_bin(connection: Connection, chat: Chat) -> None:
    binned = connection.execute(select(chats.c.binned).where(chats.c.id == chat.id)).scalar_one()
    connection.execute(delete(turns).where(turns.c.id == chat.head_id))
    _set(connection, chat.id, head_id=binned["head_id"], binned=None)


def erase(connection: Connection, chat_id: str) -> None:
    """Every word of a binned chat. Its bare turns stay, since what its replies wrote hangs on them."""
    blank = {"content": "", "name": "", "digest": digest(""), "timers": null(), "kept_from": null()}
    connection.execute(update(turns).where(turns.c.chat_id == chat_id).values(blank))
    connection.execute(delete(marks).where(marks.c.chat_id == chat_id))
    _set(connection, chat_id, title="", hint=None, binned={})


def of_campaign(connection: Connection, campaign_id: str, *, binned: bool = False) -> list[Chat]:
    """The latest first."""
    query = select(chats).where(chats.c.campaign_id == campaign_id).order_by(chats.c.updated_at.desc())
    rows = connection.execute(query.where(chats.c.binned.is_not(None) if binned else _STANDING))
    return [_chat(row) for row in rows if row.binned != {}]


def named(
    database: Database, campaign_id: str, name: str, by: Literal["hint", "id"] = "hint"
) -> dict[str, float]:
    """The chats that a client calls so, or the one of this id; and when each last changed."""
    query = f"SELECT id, updated_at FROM chats WHERE campaign_id = ? AND {by} = ? AND binned IS NULL"
    return dict(database.glance(query, campaign_id, name))


def latest(database: Database, campaign_id: str, most: int) -> dict[str, float]:
    """As `named`, of the latest few."""
    query = "SELECT id, updated_at FROM chats WHERE campaign_id = ? AND binned IS NULL"
    return dict(database.glance(f"{query} ORDER BY updated_at DESC LIMIT ?", campaign_id, most))


def saying(database: Database, campaign_id: str, texts: Collection[str], most: int) -> dict[str, float]:
    """As `named`, of the few that hold the most of these texts."""
    # SQLite takes a cross join in the order given: the few turns first, and not every chat's.
    query = f"""
        SELECT chats.id, chats.updated_at FROM turns CROSS JOIN chats
        WHERE turns.digest IN ({", ".join("?" * len(texts))}) AND chats.id = turns.chat_id
            AND campaign_id = ? AND binned IS NULL
        GROUP BY chats.id ORDER BY COUNT(DISTINCT turns.digest) DESC, chats.updated_at DESC LIMIT ?"""
    return dict(database.glance(query, *map(digest, texts), campaign_id, most)) if texts else {}


def digest(content: str) -> int:
    """It is stored, so it must never change."""
    return int.from_bytes(blake2b(content.encode(errors="replace"), digest_size=8).digest(), signed=True)


def missing(connection: Connection, chat_ids: Collection[str]) -> set[str]:
    """Those in the bin too."""
    query = select(chats.c.id).where(_STANDING)
    return set(chat_ids) - {row.id for row in rows_in(connection, query, chats.c.id, chat_ids)}


def get(connection: Connection, campaign_id: str, chat_id: str) -> Chat:
    query = select(chats).where(chats.c.id == chat_id, chats.c.campaign_id == campaign_id, _STANDING)
    row = connection.execute(query).first()
    if row is None:
        raise NotFoundError(f"This campaign has no chat with the id {chat_id}. `lorestone chats` lists them.")
    return _chat(row)


def tree(connection: Connection, chat_id: str) -> list[Turn]:
    """Every turn, on whatever path, oldest first."""
    return _turns(connection.execute(_TURNS.where(turns.c.chat_id == chat_id).order_by(turns.c.created_at)))


def texts(connection: Connection, chat_id: str) -> set[str]:
    """What a chat says, and no other that is out of the bin."""
    others = turns.alias()
    elsewhere = select(others).join(chats, chats.c.id == others.c.chat_id).where(_STANDING)
    elsewhere = elsewhere.where(others.c.digest == turns.c.digest, others.c.chat_id != chat_id)
    query = select(turns.c.content).where(turns.c.chat_id == chat_id, ~elsewhere.exists())
    return set(connection.scalars(query))


def lengths(connection: Connection, campaign_id: str) -> dict[str, int]:
    """How many messages each chat has on its latest path."""
    query = select(chats.c.id, func.coalesce(turns.c.position + 1, 0)).outerjoin(
        turns, turns.c.id == chats.c.head_id
    )
    return {row[0]: row[1] for row in connection.execute(query.where(chats.c.campaign_id == campaign_id))}


def positions(connection: Connection, turn_ids: Iterable[str]) -> dict[str, int]:
    query = select(turns.c.id, turns.c.position)
    return dict(rows_in(connection, query, turns.c.id, turn_ids))


def timers_of(connection: Connection, turn_id: str) -> Timers | None:
    stored = connection.scalar(select(turns.c.timers).where(turns.c.id == turn_id))
    return None if stored is None else Timers.model_validate(stored)


def _columns(turn: Turn) -> dict[str, Any]:
    own = {name: getattr(turn, name) for name in _TURN_FIELDS}
    lists = {"kept_from": turn.kept_from or None, "copy_of": turn.copy_of or None}
    return own | lists | {"digest": digest(turn.content)}


def _turns(rows: Iterable[Any]) -> list[Turn]:
    return [
        Turn(turn_id, parent_id, position, role, content, name, tuple(kept_from or ()), tuple(copy_of or ()))
        for turn_id, parent_id, position, role, content, name, kept_from, copy_of in rows
    ]


def _set(connection: Connection, chat_id: str, **values: object) -> None:
    connection.execute(update(chats).where(chats.c.id == chat_id).values(updated_at=now(), **values))
    count_change(connection)


def _chat(row: Row[Any]) -> Chat:
    stamps = {"created_at": as_datetime(row.created_at), "updated_at": as_datetime(row.updated_at)}
    return Chat.model_validate({name: getattr(row, name) for name in Chat.model_fields} | stamps)


def leading_to(connection: Connection, turn_id: str | None, most: int | None = None) -> list[Turn]:
    """The path that ends with it, or its latest turns. Oldest first."""
    last = select(turns.c.id, turns.c.parent_id, literal(1).label("step")).where(turns.c.id == turn_id)
    path = last.cte(recursive=True)
    earlier = select(turns.c.id, turns.c.parent_id, path.c.step + 1).join(
        path, turns.c.id == path.c.parent_id
    )
    path = path.union_all(earlier if most is None else earlier.where(path.c.step < most))
    query = _TURNS.join(path, path.c.id == turns.c.id)
    return _turns(connection.execute(query.order_by(path.c.step.desc())))
