"""A codex in one file."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError

from lorestone.core.errors import StorageError
from lorestone.store.database import BUSY_SECONDS, Database, as_json
from lorestone.store.migrations import VERSION_TABLE

# By the start of SQLite's name for the error.
_CURES = {
    "SQLITE_BUSY": "is locked by another program. Close that program and try again",
    "SQLITE_FULL": "can't grow: the disk is full. Free some space and try again",
    # What a quota, a limit on a file's size, and some full disks give.
    "SQLITE_IOERR": "can't be read or written: the disk is full or failing. Free some space and try again",
    "SQLITE_NOTADB": "is not a codex. Name a .codex file, or a path where one can be made",
    "SQLITE_CORRUPT": "is damaged. Restore it from a backup",
    "SQLITE_CANTOPEN": "can't be opened. Check that it is a file, in a folder that you may write to",
    "SQLITE_READONLY": "can't be written. Check its permissions and those of its folder",
}


class SqliteDatabase(Database):
    def __init__(self, path: Path) -> None:
        self.path = self.namesake = path
        self.location = str(path)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(f"The folder for {path} can't be made: {error.strerror}.") from None
        self._watcher: sqlite3.Connection | None = None
        self._watching = threading.Lock()
        super().__init__(_engine_for(path), "BEGIN", "BEGIN IMMEDIATE")
        # A backup has no write-ahead log until it is opened, and one that is read-only does without.
        with suppress(StorageError), self._connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")

    def close(self) -> None:
        super().close()
        with self._watching:
            if self._watcher:
                self._watcher.close()

    def glance(self, query: str, *values: object) -> Sequence[Any]:
        # Taking a connection from the pool costs more than the question. This one never waits for a lock.
        with self._watching, suppress(sqlite3.Error):
            if self._watcher is None and not self._closed:
                self._watcher = sqlite3.connect(self.location, timeout=0, check_same_thread=False)
            if self._watcher:
                return self._watcher.execute(query, values).fetchall()
        return super().glance(query, *values)

    def copy_to(self, target: Path) -> None:
        with self._connect() as connection:
            try:
                connection.exec_driver_sql("VACUUM INTO ?", (str(target),))
            except DBAPIError as error:
                if _name_of(error.orig).startswith(("SQLITE_FULL", "SQLITE_IOERR_WRITE")):
                    raise _failure(target, error.orig) from error
                raise

    def _bring_up_to_date(self) -> None:
        with self.read() as connection:
            connection.exec_driver_sql("PRAGMA schema_version")
            page = connection.exec_driver_sql("PRAGMA page_size").scalar_one()
            # SQLite misses a cut within the last page. A log may yet mend one that a full disk left.
            if _size(self.location) % page and not _size(f"{self.location}-wal"):
                raise StorageError(f"{self.location} {_CURES['SQLITE_CORRUPT']}.")
        super()._bring_up_to_date()

    def _failure(self, error: BaseException) -> StorageError:
        return _failure(self.namesake, error)


@contextmanager
def filling(empty: Path) -> Iterator[Connection]:
    """One transaction on a file that no one else knows, and that has no tables yet."""
    engine = _engine_for(empty)
    try:
        with engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection
            connection.commit()
    except DBAPIError as error:
        if isinstance(error.orig, sqlite3.Error):
            raise _failure(empty, error.orig) from error
        raise
    finally:
        engine.dispose()


def _engine_for(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
        json_serializer=as_json,
        max_overflow=-1,
    )
    event.listen(engine, "connect", _prepare_connection)
    return engine


def _prepare_connection(connection: sqlite3.Connection, _record: Any) -> None:
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA synchronous=FULL")


def _size(path: str) -> int:
    try:
        return Path(path).stat().st_size
    except FileNotFoundError:
        return 0


def _name_of(error: BaseException | None) -> str:
    return getattr(error, "sqlite_errorname", "")


def _failure(path: Path, error: BaseException | None) -> StorageError:
    cure = next((cure for name, cure in _CURES.items() if _name_of(error).startswith(name)), None)
    return StorageError(f"{path} {cure or f'failed: {error}'}.")


def format_of(backup: Path) -> str | None:
    """`None` if it is damaged, or no codex."""
    with suppress(sqlite3.Error, ValueError), closing(_reading(backup)) as connection:
        [(version,)] = connection.execute(f"SELECT version_num FROM {VERSION_TABLE}")
        if connection.execute("PRAGMA quick_check").fetchone() == ("ok",):
            return str(version)
    return None


def take_in_log(codex: Path) -> None:
    """Leave the codex as one file, if it is sound. Refuses one that is open."""
    try:
        with closing(sqlite3.connect(codex, timeout=0)) as connection:
            # Only a codex that no one else has open can leave this mode.
            connection.execute("PRAGMA journal_mode=DELETE")
    except sqlite3.Error as error:
        if _name_of(error).startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            raise StorageError(f"{codex} is in use. Stop `lorestone serve`, and restore again.") from None


def duplicate(backup: Path, draft: Path) -> None:
    with closing(_reading(backup)) as connection:
        connection.execute("VACUUM INTO ?", (str(draft),))


def _reading(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
