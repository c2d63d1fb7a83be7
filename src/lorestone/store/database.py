"""Opening a codex, and its transactions. Database errors become ours here."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, select, update
from sqlalchemy.exc import DBAPIError, IntegrityError, StatementError

from lorestone.model.errors import InvalidError, StorageError
from lorestone.store import migrations, tables

_BUSY_SECONDS = 30
_CURES = {
    "SQLITE_BUSY": "is locked by another program. Close that program and try again",
    "SQLITE_FULL": "can't grow: the disk is full. Free some space and try again",
    "SQLITE_NOTADB": "is not a codex. Name a .codex file, or a path where one can be made",
    "SQLITE_CORRUPT": "is damaged. Restore it from a backup",
    "SQLITE_CANTOPEN": "can't be opened. Check that it is a file, in a folder that you may write to",
    "SQLITE_READONLY": "can't be written. Check its permissions and those of its folder",
}


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._closed = False
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(f"The folder for {path} can't be made: {error.strerror}.") from None
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
            json_serializer=partial(json.dumps, ensure_ascii=False),
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _prepare_connection)
        try:
            self._bring_up_to_date()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._closed = True
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot."""
        with self._connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """All or nothing, and on disk when the block ends."""
        with self._connect() as connection:
            # Taking the lock first means that a write never fails halfway because another got there.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            connection.info.pop("change", None)
            yield connection
            connection.commit()

    def last_change(self) -> int:
        # Every recall asks several times, and the driver alone answers in a tenth of the time.
        if not self._closed:
            with suppress(sqlite3.Error, DBAPIError), closing(self._engine.raw_connection()) as raw:
                cursor = raw.cursor()
                cursor.execute("SELECT value FROM counter")
                return int(cursor.fetchall()[0][0])
        with self._connect() as connection:
            return last_change(connection)

    def copy_to(self, target: Path) -> None:
        """A consistent copy in one file, whoever is writing."""
        with self._connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(target),))

    def _bring_up_to_date(self) -> None:
        # Looked at before anything is set, so that a file that we refuse stays untouched.
        with self.read() as connection:
            version = migrations.checked_version(connection, self.path)
        if version != migrations.NEWEST:
            self._upgrade(version)
        # A backup has no write-ahead log until it is opened, and one that is read-only does without.
        with suppress(StorageError), self._connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")

    def _upgrade(self, version: str | None) -> None:
        if version is not None:
            backup = self.path.with_name(f"{self.path.name}.format-{version}.bak")
            backup.unlink(missing_ok=True)
            self.copy_to(backup)
        with self.write() as connection:
            migrations.upgrade(connection)

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        if self._closed:
            raise StorageError(f"{self.path} has been closed. Open it again.")
        try:
            with self._engine.connect() as connection:
                yield connection
        except IntegrityError:
            raise
        except DBAPIError as error:
            code = getattr(error.orig, "sqlite_errorname", "")
            cure = next((cure for name, cure in _CURES.items() if code.startswith(name)), None)
            raise StorageError(f"{self.path} {cure or f'failed: {error.orig}'}.") from error
        except (StatementError, UnicodeEncodeError) as error:
            cause = error.orig if isinstance(error, StatementError) else error
            raise InvalidError(f"That value can't be stored: {cause}.") from error


def _prepare_connection(connection: sqlite3.Connection, _record: Any) -> None:
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA synchronous=FULL")


def last_change(connection: Connection) -> int:
    return int(connection.execute(_LAST_CHANGE).scalar_one())


def count_change(connection: Connection) -> int:
    """This transaction's number on the change counter."""
    if "change" not in connection.info:
        connection.execute(update(tables.counter).values(value=tables.counter.c.value + 1))
        connection.info["change"] = last_change(connection)
    return int(connection.info["change"])


_LAST_CHANGE = select(tables.counter.c.value)
