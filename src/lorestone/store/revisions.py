"""An entry's history, and which part of it a view sees."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from lorestone.model.entry import Entry, Revision, nest
from lorestone.model.view import View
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


def seen(everything: Iterable[Revision], versions: Collection[int]) -> list[Revision]:
    """Those with no turn, and those of a reply whose version is listed."""
    return [revision for revision in everything if revision.turn_id is None or revision.version in versions]


def any_by_replies(connection: Connection, campaign_id: str) -> bool:
    query = select(revisions.c.version).where(revisions.c.campaign_id == campaign_id).limit(1)
    return connection.scalar(query) is not None


def written_by_replies(connection: Connection, view: View) -> dict[str, frozenset[int]]:
    """How a view differs from the settled state: by entry, the versions that replies on its paths wrote."""
    query = select(revisions.c.entry_id, revisions.c.version, revisions.c.turn_id)
    rows = connection.execute(query.where(revisions.c.campaign_id == view.campaign_id)).all()
    visible = _visible_turns(connection, view) if rows else set()
    versions: dict[str, set[int]] = {}
    for entry_id, version, turn_id in rows:
        if turn_id in visible:
            versions.setdefault(entry_id, set()).add(version)
    return {entry_id: frozenset(found) for entry_id, found in versions.items()}


def _visible_turns(connection: Connection, view: View) -> set[str]:
    """The view's own path, and the latest path of every other chat."""
    own_chat = view.turn_id and connection.scalar(select(turns.c.chat_id).where(turns.c.id == view.turn_id))
    heads = (
        select(turns)
        .join(chats, chats.c.head_id == turns.c.id)
        .where(chats.c.campaign_id == view.campaign_id)
    )
    ends = [view.turn_id]
    for head in connection.execute(heads):
        if head.chat_id != own_chat:
            # A chat's newest reply may yet be swiped away, so stories don't see it; pages do.
            in_a_story = view.turn_id is not None or view.audience == "writer"
            ends.append(head.parent_id if in_a_story and head.role == "assistant" else head.id)
    path = select(turns.c.id, turns.c.parent_id).where(turns.c.id.in_(ends)).cte(recursive=True)
    path = path.union(select(turns.c.id, turns.c.parent_id).join(path, turns.c.id == path.c.parent_id))
    return set(connection.scalars(select(path.c.id)))


def _revision(row: Row[Any]) -> Revision:
    fields = {name: getattr(row, name) for name in Revision.model_fields}
    return Revision.model_validate(fields | {"created_at": as_datetime(row.created_at)})
