"""An entry's history, and the turns that a view sees. `core.swipes` says which revisions then count."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row, false, select

from lorestone.core.entry import Entry, Revision, nest
from lorestone.core.swipes import LatestTurn, ReplyWrite, overlay, visible_among
from lorestone.core.view import View
from lorestone.store import playthroughs
from lorestone.store.database import batches, rows_in
from lorestone.store.tables import as_datetime, chats, revisions, turns


def history(connection: Connection, entry_id: str) -> list[Revision]:
    """Every revision, on whatever path, oldest first."""
    query = select(revisions).where(revisions.c.entry_id == entry_id).order_by(revisions.c.version)
    return [_revision(row) for row in connection.execute(query)]


def fold(book_id: str, applied: Sequence[Revision]) -> Entry:
    """The entry that these revisions make."""
    fields: dict[str, Any] = {}
    for revision in applied:
        fields.update(revision.changes)
    first, last = applied[0], applied[-1]
    return Entry.model_validate(
        nest(fields)
        | {
            "id": first.entry_id,
            "book_id": book_id,
            "version": last.version,
            "created_at": first.created_at,
            "updated_at": last.created_at,
        }
    )


def histories(connection: Connection, entry_ids: Collection[str]) -> dict[str, list[Revision]]:
    """`history`, of many at once."""
    found: dict[str, list[Revision]] = {entry_id: [] for entry_id in entry_ids}
    query = select(revisions).order_by(revisions.c.version)
    for row in rows_in(connection, query, revisions.c.entry_id, entry_ids):
        found[row.entry_id].append(_revision(row))
    return found


def by_replies(connection: Connection, campaign_id: str) -> list[ReplyWrite]:
    """On whatever path."""
    query = select(revisions.c.entry_id, revisions.c.version, revisions.c.turn_id)
    return [
        ReplyWrite(*row) for row in connection.execute(query.where(revisions.c.campaign_id == campaign_id))
    ]


def of_turns(connection: Connection, campaign_id: str, turn_ids: Collection[str]) -> list[Revision]:
    """What was written during these turns, the newest first."""
    query = select(revisions).where(revisions.c.campaign_id == campaign_id)
    rows = connection.execute(query.order_by(revisions.c.created_at.desc(), revisions.c.version.desc()))
    return [_revision(row) for row in rows if row.turn_id in turn_ids]


def campaigns_writing(connection: Connection, entry_id: str) -> set[str]:
    """Those whose replies have revised an entry."""
    query = select(revisions.c.campaign_id).where(revisions.c.entry_id == entry_id)
    return set(filter(None, connection.scalars(query)))


def any_during(connection: Connection, campaign_id: str, turn_ids: Collection[str]) -> bool:
    query = select(revisions.c.version).where(revisions.c.campaign_id == campaign_id).limit(1)
    return any(connection.scalar(query.where(revisions.c.turn_id.in_(some))) for some in batches(turn_ids))


def written_by_replies(connection: Connection, view: View) -> dict[str, frozenset[int]]:
    """How a view differs from the settled state: by entry, the versions that replies on its paths wrote."""
    writes = by_replies(connection, view.campaign_id)
    return overlay(writes, visible_turns(connection, view)) if writes else {}


def visible_turns(connection: Connection, view: View) -> frozenset[str]:
    """The view's own path, and the latest path of every other chat."""
    return visible_among(_latest_paths(connection, view.campaign_id), placed(connection, view))


def placed(connection: Connection, view: View) -> View:
    """The view, with its chat, its path and what it inherits looked up."""
    if view.turn_id and not view.chat_id:
        own_chat = connection.scalar(select(turns.c.chat_id).where(turns.c.id == view.turn_id))
        view = replace(view, chat_id=own_chat)
    if view.path is not None:
        return view
    chat = playthroughs.row_of(connection, view.chat_id)
    inherited = inherited_from(connection, chat.after_id if chat else None)
    return replace(view, path=own_path(connection, view), inherited=inherited)


def inherited_from(connection: Connection, after_id: str | None) -> frozenset[str]:
    """The turns whose writes a sequel of that chat sees."""
    return _paths(connection, [chat.head_id for chat in playthroughs.continued(connection, after_id)])


def own_path(connection: Connection, view: View) -> frozenset[str]:
    return _paths(connection, [view.turn_id]) if view.path is None else view.path


class WritingTurns:
    """The turns of the chats' latest paths during which something was written."""

    def __init__(self, campaign_id: str) -> None:
        self._campaign_id = campaign_id
        # By chat: how it stood when it was last walked, and what was found.
        self._walked: dict[str, tuple[object, list[LatestTurn]]] = {}

    def __iter__(self) -> Iterator[LatestTurn]:
        return (each for _, found in self._walked.values() for each in found)

    def catch_up(self, connection: Connection) -> None:
        """A walk reads a whole chat, so only those that have moved or been written in are walked again."""
        query = (
            select(chats.c.id, chats.c.head_id, chats.c.updated_at, turns.c.id)
            .join_from(revisions, turns, turns.c.id == revisions.c.turn_id)
            .join(chats, chats.c.id == turns.c.chat_id)
            .where(revisions.c.campaign_id == self._campaign_id)
        )
        states: dict[str, set[object]] = {}
        for chat_id, *state in connection.execute(query):
            states.setdefault(chat_id, set()).add(tuple(state))
        walked = {
            chat_id: known for chat_id, known in self._walked.items() if known[0] == states.get(chat_id)
        }
        moved = states.keys() - walked.keys()
        walked |= {chat_id: (states[chat_id], []) for chat_id in moved}
        for some in batches(moved):
            for standing in _latest_paths(connection, self._campaign_id, writing_in=some):
                walked[standing.chat_id][1].append(standing)
        self._walked = walked


def _latest_paths(
    connection: Connection, campaign_id: str, *, writing_in: Sequence[str] = ()
) -> list[LatestTurn]:
    """Every chat's turns, or of some chats only those during which something was written."""
    own = turns.c.id, turns.c.parent_id, turns.c.chat_id
    heads = select(*own, (turns.c.role == "assistant").label("newest")).join(
        chats, chats.c.head_id == turns.c.id
    )
    heads = heads.where(chats.c.id.in_(writing_in)) if writing_in else heads
    path = heads.where(chats.c.campaign_id == campaign_id).cte(recursive=True)
    path = path.union(select(*own, false()).join(path, turns.c.id == path.c.parent_id))
    query = select(path.c.id, path.c.chat_id, path.c.newest)
    if writing_in:
        query = query.where(
            path.c.id.in_(select(revisions.c.turn_id).where(revisions.c.campaign_id == campaign_id))
        )
    return [LatestTurn(*row) for row in connection.execute(query)]


def _paths(connection: Connection, ends: Sequence[str | None]) -> frozenset[str]:
    if not any(ends):
        return frozenset()
    path = select(turns.c.id, turns.c.parent_id).where(turns.c.id.in_(ends)).cte(recursive=True)
    path = path.union(select(turns.c.id, turns.c.parent_id).join(path, turns.c.id == path.c.parent_id))
    rows = connection.execute(select(turns.c.id, turns.c.copy_of).join(path, path.c.id == turns.c.id))
    return frozenset(each for turn_id, copy_of in rows for each in (turn_id, *(copy_of or ())))


def _revision(row: Row[Any]) -> Revision:
    fields = {name: getattr(row, name) for name in Revision.model_fields}
    return Revision.model_validate(fields | {"created_at": as_datetime(row.created_at)})
