"""Putting one codex's contents into another, which may stay open."""

from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, select

from lorestone.core.errors import InvalidError, NotFoundError
from lorestone.store import access_tokens, copying, locations, tables
from lorestone.store.database import Database, begin_era, last_change
from lorestone.store.drafts import replacing_file
from lorestone.store.locations import Location
from lorestone.store.sqlite import SqliteDatabase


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
    counts = copying.replace_rows(source, target)
    begin_era(target, after=before)
    return counts
