"""The turns that lead to one turn."""

from sqlalchemy import Connection, literal, select

from lorestone.model.chat import Turn
from lorestone.store.tables import turns

_FIELDS = ("id", "parent_id", "position", "role", "content", "name")


def leading_to(connection: Connection, turn_id: str | None, most: int | None = None) -> list[Turn]:
    """The path that ends with it, or its latest turns. Oldest first."""
    last = select(turns.c.id, turns.c.parent_id, literal(1).label("step")).where(turns.c.id == turn_id)
    path = last.cte(recursive=True)
    earlier = select(turns.c.id, turns.c.parent_id, path.c.step + 1).join(
        path, turns.c.id == path.c.parent_id
    )
    path = path.union_all(earlier if most is None else earlier.where(path.c.step < most))
    query = select(*(turns.c[name] for name in _FIELDS)).join(path, path.c.id == turns.c.id)
    return [Turn(*row) for row in connection.execute(query.order_by(path.c.step.desc()))]
