"""Whether the tables agree with themselves and with each other."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from pydantic import ValidationError
from sqlalchemy import Connection, Row, exists, func, inspect, select, update

from lorestone.core import swipes
from lorestone.core.entry import Entry
from lorestone.store import revisions, tables
from lorestone.store.database import batches, count_change, delete_in, last_change
from lorestone.store.entries import dump
from lorestone.store.repairs import Mend, place_turn


class MismatchedEntry(NamedTuple):
    """An entry whose row differs from what its revisions make."""

    entry_id: str
    title: str
    # None where its revisions can't be read either.
    mend: Mend | None


def damage(connection: Connection) -> list[str]:
    """In SQLite's own words. A database server watches over its files itself."""
    if connection.dialect.name != "sqlite":
        return []
    said = "\n".join(connection.exec_driver_sql("PRAGMA integrity_check(5)").scalars())
    return [line for line in said.splitlines() if line != "ok" and not line.startswith("***")]


def missing_columns(connection: Connection) -> list[str]:
    """Each as `table.column`, or as `table` where all of it is gone."""
    there, missing = inspect(connection), list[str]()
    for name, table in tables.metadata.tables.items():
        held = {column["name"] for column in there.get_columns(name)} if there.has_table(name) else None
        missing += [name] if held is None else [str(each) for each in table.c if each.name not in held]
    return missing


def dangling(connection: Connection) -> Iterator[tuple[str, str, int]]:
    """A table, the table that its rows belong to, and how many belong to nothing there."""
    for table in tables.metadata.sorted_tables:
        for key in table.foreign_keys:
            lost = select(func.count()).select_from(table).where(~exists().where(key.column == key.parent))
            if count := connection.scalar(lost):
                yield table.name, key.column.table.name, count


def mismatched(connection: Connection) -> Iterator[MismatchedEntry]:
    entries = tables.entries
    query = select(entries.c.id, entries.c.book_id, entries.c.settled, entries.c.newest_version)
    for some in batches(connection.scalars(select(entries.c.id)).all()):
        try:
            histories = revisions.histories(connection, some)
        except ValueError:
            histories = {}
        for row in connection.execute(query.where(entries.c.id.in_(some))).all():
            held = _read(row.settled)
            try:
                history = histories.get(row.id) or revisions.history(connection, row.id)
                applied, newest = swipes.seen(history, ()), history[-1].version
                true = revisions.fold(row.book_id, applied) if applied else None
            except (ValueError, IndexError):
                yield MismatchedEntry(row.id, held.label if held else row.id, None)
                continue
            if held != true or (held is None and row.settled is not None) or row.newest_version < newest:
                values = {"settled": true and dump(true), "newest_version": max(newest, row.newest_version)}
                yield MismatchedEntry(
                    row.id, true.label if true else row.id, Mend(entries.name, {"id": row.id}, values)
                )


def counter_lag(connection: Connection) -> int:
    """How far the change counter is behind the changes that it has counted."""
    newest = (connection.scalar(select(func.max(each.c.changed))) or 0 for each in _COUNTED)
    return max(max(newest) - last_change(connection), 0)


def catch_counter_up(connection: Connection) -> None:
    counter = tables.counter
    connection.execute(update(counter).values(value=counter.c.value + counter_lag(connection) + 1))


def headless_chats(connection: Connection, campaign_id: str) -> Iterator[tuple[str, str, str | None]]:
    """The id and title of each chat whose last turn is missing, and its newest turn."""
    chats, turns = tables.chats, tables.turns
    lost = select(chats).where(chats.c.head_id.is_not(None), ~exists().where(turns.c.id == chats.c.head_id))
    for chat in connection.execute(lost.where(chats.c.campaign_id == campaign_id)).all():
        newest = select(turns.c.id).where(turns.c.chat_id == chat.id).order_by(turns.c.created_at.desc())
        yield chat.id, chat.title, connection.scalar(newest.limit(1))


def broken_chats(connection: Connection, campaign_id: str) -> Iterator[tuple[str, list[Mend]]]:
    """The title of each chat that has a turn whose parent is missing, and what joins its parts again."""
    chats, turns, parents = tables.chats, tables.turns, tables.turns.alias()
    orphans = select(turns.c.chat_id).where(
        turns.c.parent_id.is_not(None), ~exists().where(parents.c.id == turns.c.parent_id)
    )
    broken = select(chats).where(chats.c.campaign_id == campaign_id, chats.c.id.in_(orphans))
    for chat in connection.execute(broken).all():
        query = select(turns.c.id, turns.c.parent_id, turns.c.position).where(turns.c.chat_id == chat.id)
        yield chat.title, _rejoined(connection.execute(query.order_by(turns.c.created_at)).all())


def _rejoined(turns: Sequence[Row[str, str | None, int]]) -> list[Mend]:
    """Each orphan follows the newest turn that came before it in the story, and the rest close the gap."""
    known, mends = {turn.id for turn in turns}, []
    positions: dict[str | None, int] = {None: -1}
    for turn in sorted(turns, key=lambda each: each.position):
        parent_id = turn.parent_id
        if parent_id and parent_id not in known:
            earlier = [each.id for each in turns[: turns.index(turn)] if each.position < turn.position]
            parent_id = earlier[-1] if earlier else None
        position = positions[turn.id] = positions.get(parent_id, turn.position - 1) + 1
        if (parent_id, position) != (turn.parent_id, turn.position):
            mends.append(place_turn(turn.id, parent_id, position))
    return mends


def damaged_vectors(connection: Connection) -> list[tuple[str, str]]:
    """Each as its model and digest."""
    return [
        (row.model, row.digest)
        for row in connection.execute(select(tables.vectors))
        if row.dimensions < 1
        or not row.data
        or len(row.data) % (2 * row.dimensions)
        or not np.isfinite(np.frombuffer(row.data, "<f2")).all()
    ]


def stored_vectors(connection: Connection) -> list[tuple[str, str]]:
    """Each as its model and digest."""
    query = select(tables.vectors.c.model, tables.vectors.c.digest)
    return [(model, digest) for model, digest in connection.execute(query)]


def drop_vectors(connection: Connection, gone: Collection[tuple[str, str]]) -> None:
    vectors = tables.vectors
    for model in {model for model, _ in gone}:
        digests = [digest for its, digest in gone if its == model]
        delete_in(connection, vectors.c.digest, digests, vectors.c.model == model)
    count_change(connection)


def _read(settled: str | None) -> Entry | None:
    try:
        return None if settled is None else Entry.model_validate_json(settled)
    except ValidationError:
        return None


_COUNTED = (tables.entries, tables.vectors)
