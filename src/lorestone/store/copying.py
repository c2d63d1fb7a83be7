"""Putting every row of one codex into another, which may stay open, and reading it back as a check."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, Connection, MetaData, Table, delete, insert, select
from sqlalchemy.exc import IntegrityError

from lorestone.core.errors import InvalidError, NotFoundError, StorageError
from lorestone.disk import replacing_file
from lorestone.store import access_tokens, locations, tables
from lorestone.store.database import Database, begin_era, last_change
from lorestone.store.locations import Location
from lorestone.store.migrations import VERSION_TABLE
from lorestone.store.sqlite import SqliteDatabase

_ROWS_AT_ONCE = 1000

_Rows = Sequence[dict[str, Any]]


def replace_contents(database: Database, backup: Path) -> None:
    """All or nothing. A backup of an older format is migrated on the way, so give it a copy."""
    with closing(SqliteDatabase(backup)) as source, source.read() as theirs, database.write() as connection:
        grants = access_tokens.every(connection)
        _replace(theirs, connection)
        # A restore must neither bring back a revoked token nor shut out the one that asked for it.
        access_tokens.replace_all(connection, grants)


def copy(source: Location, target: Location) -> dict[str, int]:
    """Into a codex that is missing or holds nothing. Gives how many rows each table has."""
    from_name, to_name = locations.shown(source), locations.shown(target)
    if not locations.exists(source):
        raise NotFoundError(f"There is no codex at {from_name}. Check the path or the URL.")
    with closing(locations.open_database(source)) as original, original.read() as theirs:
        if locations.is_url(target) or locations.exists(target):
            return _fill(theirs, target, to_name)
        if Path(f"{to_name}-wal").exists():
            raise InvalidError(f"{to_name}-wal is the log of another codex. Name another file.")
        with replacing_file(locations.as_file(target)) as draft:
            return _fill(theirs, draft, to_name)


def _fill(source: Connection, target: Location, name: str) -> dict[str, int]:
    with closing(locations.open_database(target)) as database, database.write() as connection:
        held = (table for table in tables.metadata.sorted_tables if table is not tables.counter)
        if any(connection.execute(select(table).limit(1)).first() for table in held):
            raise InvalidError(
                f"{name} holds a codex already. Name a new one, or use `lorestone backup --restore`."
            )
        return _replace(source, connection)


def _replace(source: Connection, target: Connection) -> dict[str, int]:
    before = last_change(target)
    counts = replace_rows(source, target)
    begin_era(target, after=before)
    return counts


@dataclass
class _Tally:
    """The same for the same rows, in whatever order."""

    rows: int = 0
    digest: int = 0

    def add(self, rows: _Rows) -> None:
        self.rows += len(rows)
        self.digest += sum(int.from_bytes(hashlib.sha256(ascii(row).encode()).digest()) for row in rows)


def replace_rows(source: Connection, target: Connection) -> dict[str, int]:
    """Gives how many rows each table has."""
    # As the databases have them, so that a codex of an older format can be copied before it is migrated.
    theirs, ours = _tables(source), _tables(target)
    for table in reversed(ours.values()):
        target.execute(delete(table))
    counts = {}
    for name, table in ours.items():
        columns, sent, arrived = table.c.keys(), _Tally(), _Tally()
        if name not in theirs or set(columns) != set(theirs[name].c.keys()):
            raise StorageError(f"The table {name} is not as Lorestone made it. `lorestone doctor` says more.")
        try:
            for rows in _read(source, theirs[name], columns):
                sent.add(rows)
                target.execute(insert(table), rows)
        except (IntegrityError, ValueError) as error:
            raise StorageError(f"The table {name} has damaged rows. `lorestone doctor` says more.") from error
        for rows in _read(target, table, columns):
            arrived.add(rows)
        if arrived != sent:
            raise StorageError(f"The copy of the table {name} differs from its source, so nothing was kept.")
        counts[name] = sent.rows
    return counts


def _tables(connection: Connection) -> dict[str, Table]:
    """In an order that foreign keys allow."""
    found = MetaData()
    found.reflect(connection)
    for column in (column for table in found.tables.values() for column in table.c if column.nullable):
        if isinstance(column.type, JSON):
            # Or an empty column would arrive holding JSON's null, which is something.
            column.type.none_as_null = True
    return {table.name: table for table in found.sorted_tables if table.name != VERSION_TABLE}


def _read(connection: Connection, table: Table, columns: Sequence[str]) -> Iterator[_Rows]:
    query = select(*(table.c[name] for name in columns)).execution_options(yield_per=_ROWS_AT_ONCE)
    with connection.execute(query) as result:
        for some in result.partitions():
            yield [dict(zip(columns, row, strict=True)) for row in some]
