"""Mending single rows, each with what undoes it."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, Table, delete, func, insert, select, update

from lorestone.store import tables
from lorestone.store.database import count_change, upsert

Values = dict[str, Any]
# By a row's table and key, as JSON.
Snapshot = dict[str, Values]

_KEPT = 20


class Mend(NamedTuple):
    table: str
    key: Values
    # The columns to set. `None` removes the row.
    values: Values | None


class Mended(NamedTuple):
    table: str
    key: Values
    # `None` where there was, or is, no such row.
    before: Values | None
    after: Values | None


def unset(scope: str, key: str) -> Mend:
    return Mend(tables.settings.name, {"scope": scope, "key": key}, None)


def to_top(node_id: str) -> Mend:
    return Mend(tables.nodes.name, {"id": node_id}, {"parent_id": None})


def unfile(entry_id: str) -> Mend:
    return Mend(tables.entries.name, {"id": entry_id}, {"filed": None, "pinned": False})


def move_head(chat_id: str, turn_id: str | None) -> Mend:
    return Mend(tables.chats.name, {"id": chat_id}, {"head_id": turn_id})


def place_turn(turn_id: str, parent_id: str | None, position: int) -> Mend:
    return Mend(tables.turns.name, {"id": turn_id}, {"parent_id": parent_id, "position": position})


def attach_first(campaign_id: str, book_id: str) -> Mend:
    return Mend(tables.attachments.name, {"campaign_id": campaign_id, "book_id": book_id}, {"position": 0})


def apply(connection: Connection, mend: Mend) -> Mended:
    before = read(connection, mend.table, mend.key, mend.values)
    write(connection, mend.table, mend.key, before, mend.values)
    return Mended(mend.table, mend.key, before, mend.values)


def can_revert(connection: Connection, mended: Mended) -> bool:
    """Not once someone has changed the row again."""
    return read(connection, mended.table, mended.key, mended.after) == mended.after


def revert(connection: Connection, mended: Mended) -> None:
    write(connection, mended.table, mended.key, mended.after, mended.before)


def snapshot(connection: Connection, *queries: Select[Any]) -> Snapshot:
    """Each query is of one table, and has its key among its columns."""
    found: Snapshot = {}
    for query in queries:
        table = query.selected_columns[0].table
        for row in connection.execute(query).mappings():
            key = {column.name: row[column.name] for column in table.primary_key}
            found[json.dumps([table.name, key])] = dict(row)
    return found


def tree_of(connection: Connection, book_id: str) -> Snapshot:
    """All that work on a book's tree may change."""
    entries = tables.entries.c
    queries = (
        select(tables.nodes),
        select(entries.id, entries.filed, entries.pinned),
        select(tables.tree_edits),
    )
    return snapshot(connection, *(query.filter_by(book_id=book_id) for query in queries))


def between(before: Snapshot, after: Snapshot) -> list[Mended]:
    changed = (name for name in before | after if before.get(name) != after.get(name))
    mended = (Mended._make([*json.loads(name), before.get(name), after.get(name)]) for name in changed)
    # An entry that came meanwhile is someone else's doing.
    return [each for each in mended if each.before or each.table != tables.entries.name]


def keep(connection: Connection, number: int | None, steps: Sequence[Any]) -> int:
    """Add to a run's record. With no number it starts one, and gives its number."""
    runs = tables.repairs
    number = number or (connection.scalar(select(func.max(runs.c.number))) or 0) + 1
    earlier = connection.scalar(select(runs.c.steps).where(runs.c.number == number)) or []
    connection.execute(delete(runs).where(runs.c.number <= number - _KEPT))
    upsert(connection, runs, {"number": number, "steps": [*earlier, *steps]})
    return number


def any_kept(connection: Connection, wanted: Callable[[Any], bool]) -> bool:
    return any(wanted(step) for steps in connection.scalars(select(tables.repairs.c.steps)) for step in steps)


def pop(connection: Connection, wanted: Callable[[Any], bool]) -> list[Any]:
    """The wanted steps of the latest run that has any, which are then forgotten."""
    runs = tables.repairs
    for row in connection.execute(select(runs).order_by(runs.c.number.desc())).all():
        if taken := list(filter(wanted, row.steps)):
            connection.execute(delete(runs).where(runs.c.number == row.number))
            if left := [step for step in row.steps if not wanted(step)]:
                connection.execute(insert(runs).values(number=row.number, steps=left))
            return taken
    return []


def _is(table: Table, key: Mapping[str, Any]) -> list[ColumnElement[bool]]:
    return [table.c[name] == value for name, value in key.items()]


def read(connection: Connection, name: str, key: Values, columns: Values | None) -> Values | None:
    table = tables.metadata.tables[name]
    row = connection.execute(select(table).where(*_is(table, key))).mappings().first()
    return None if row is None else {each: row[each] for each in columns or row.keys() - key.keys()}


def write(connection: Connection, name: str, key: Values, old: Values | None, new: Values | None) -> None:
    table, change = tables.metadata.tables[name], count_change(connection)
    if new is None:
        connection.execute(delete(table).where(*_is(table, key)))
    elif old is None:
        connection.execute(insert(table).values(key | new))
    else:
        stamp = {"changed": change} if table is tables.entries else {}
        connection.execute(update(table).where(*_is(table, key)).values(new | stamp))
    if table in (tables.chats, tables.turns):
        # A running server reads a chat again when this moves.
        chat_id = select(table.c.chat_id if table is tables.turns else table.c.id).where(*_is(table, key))
        chat = tables.chats.c.id == connection.scalar(chat_id)
        connection.execute(update(tables.chats).where(chat).values(updated_at=tables.now()))
