"""Every row of one codex into another of the same format, on either database, and read back as a check."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import JSON, Connection, MetaData, Table, delete, insert, select
from sqlalchemy.exc import IntegrityError

from lorestone.core.errors import StorageError
from lorestone.store.migrations import VERSION_TABLE

_ROWS_AT_ONCE = 1000

_Rows = Sequence[dict[str, Any]]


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
