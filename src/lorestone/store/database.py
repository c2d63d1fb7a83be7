"""What the two databases share: transactions, the change counter, and rows some at a time."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel
from sqlalchemy import Column, Connection, Engine, Result, Select, Table, delete, insert, select, update
from sqlalchemy.exc import DBAPIError, IntegrityError, SQLAlchemyError, StatementError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from lorestone.core.errors import InvalidError, LorestoneError, StorageError
from lorestone.disk import replacing_file
from lorestone.store import migrations, tables

# How long a write waits for the one before it.
BUSY_SECONDS = 30
# The counter leaps to the next multiple of this for a change that it can't describe.
_ERA = 2**32

as_json = partial(json.dumps, ensure_ascii=False)

# A database takes only so many values in one statement.
_MOST = 900
_Model = TypeVar("_Model", bound=BaseModel)


class Database(ABC):
    # Its path, or its URL without a password. Safe to print.
    location: str
    # `None` on a server.
    path: Path | None = None
    # Copies that are kept of it are named after this file, and lie beside it.
    namesake: Path

    def __init__(self, engine: Engine, begin_read: str, begin_write: str) -> None:
        """`begin_write` waits until no one else is writing.

        So a write never fails halfway because another got there, and the change counter rises in the
        order of commits, which lets no reader miss one.
        """
        self._begin_read, self._begin_write = begin_read, begin_write
        self._engine = engine
        self._closed = False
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
            connection.exec_driver_sql(self._begin_read)
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """All or nothing, and on disk when the block ends."""
        with self._connect() as connection:
            connection.exec_driver_sql(self._begin_write)
            connection.info.pop("change", None)
            yield connection
            connection.commit()

    def last_change(self) -> int:
        return int(self.glance("SELECT value FROM counter")[0][0])

    def glance(self, query: str, *values: object) -> Sequence[Any]:
        """For the small reads of every turn: the driver alone takes a tenth of the time. `?` is a value."""
        query = query if self._engine.dialect.paramstyle == "qmark" else query.replace("?", "%s")
        if not self._closed:
            failures = self._engine.dialect.loaded_dbapi.Error, SQLAlchemyError
            with suppress(*failures), closing(self._engine.raw_connection()) as raw:
                cursor = raw.cursor()
                cursor.execute(query, values)
                return cursor.fetchall()
        with self._connect() as connection:
            return connection.exec_driver_sql(query, values).all()

    def is_at(self, file: Path) -> bool:
        return self.path is not None and file.resolve() == self.path.resolve()

    @abstractmethod
    def copy_to(self, target: Path) -> None:
        """A consistent copy in one empty file, whoever is writing."""

    def tell_others(self, message: str) -> None:  # noqa: B027
        """Without waiting, to the other processes that are listening. A file carries no messages."""

    def hearing_others(self, listener: Callable[[str], object]) -> AbstractContextManager[None]:
        return nullcontext()

    @abstractmethod
    def _failure(self, error: BaseException) -> LorestoneError:
        """The driver's error, in our words."""

    def _bring_up_to_date(self) -> None:
        # Looked at before anything is set, so that a database that we refuse stays untouched.
        with self.read() as connection:
            if migrations.checked_version(connection, self.location) == migrations.NEWEST:
                return
        with self.write() as connection:
            # Asked again with the lock in hand: another process may have done it, and its backup must stay.
            version = migrations.checked_version(connection, self.location)
            if version not in (None, migrations.NEWEST):
                backup = self.namesake.with_name(f"{self.namesake.name}.format-{version}.bak")
                with replacing_file(backup) as draft:
                    self.copy_to(draft)
            migrations.upgrade(connection)

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        if self._closed:
            raise StorageError(f"{self.location} has been closed. Open it again.")
        try:
            with self._engine.connect() as connection:
                yield connection
        except IntegrityError:
            raise
        except DBAPIError as error:
            raise self._failure(error.orig or error) from error
        except PoolTimeoutError as error:
            raise StorageError(f"{self.location} has too many requests waiting. Try again.") from error
        except (StatementError, UnicodeEncodeError, OverflowError) as error:
            raise unstorable(error.orig if isinstance(error, StatementError) else error) from error


def unstorable(cause: object) -> InvalidError:
    return InvalidError(f"That value can't be stored: {cause}.")


def last_change(connection: Connection) -> int:
    return int(connection.execute(_LAST_CHANGE).scalar_one())


def count_change(connection: Connection) -> int:
    """This transaction's number on the change counter."""
    if "change" not in connection.info:
        connection.execute(update(tables.counter).values(value=tables.counter.c.value + 1))
        connection.info["change"] = last_change(connection)
    return int(connection.info["change"])


def begin_era(connection: Connection, after: int = 0) -> int:
    """Tell every process that its caches can't be caught up, and must be made afresh. Gives the count."""
    change = connection.info["change"] = (era(max(last_change(connection), after)) + 1) * _ERA
    connection.execute(update(tables.counter).values(value=change))
    return change


def era(change: int) -> int:
    return change // _ERA


_LAST_CHANGE = select(tables.counter.c.value)


def upsert(connection: Connection, table: Table, row: Mapping[str, Any], **if_new: Any) -> None:
    """Set the columns of the row that has this key, or add it. Writers take turns, so none comes between."""
    this = [column == row[column.name] for column in table.primary_key]
    if not connection.execute(update(table).where(*this).values(dict(row))).rowcount:
        connection.execute(insert(table).values({**if_new, **row}))


def batches(values: Iterable[str]) -> Iterator[list[str]]:
    remaining = iter(values)
    while some := list(islice(remaining, _MOST)):
        yield some


def rows_in(
    connection: Connection, query: Select[Any], column: Column[Any], values: Iterable[str]
) -> Iterator[Any]:
    """The query's rows that have any of these values, however many."""
    for some in batches(values):
        yield from connection.execute(query.where(column.in_(some))).all()


def delete_in(connection: Connection, column: Column[Any], values: Iterable[str], *also: Any) -> None:
    for some in batches(values):
        connection.execute(delete(column.table).where(column.in_(some), *also))


def records(connection: Connection, query: Select[Any], kind: type[_Model]) -> list[_Model]:
    """Each row as a model that has fields of its columns' names."""
    return [kind.model_validate(row, from_attributes=True) for row in connection.execute(query)]


def many_rows(result: Result[Any]) -> Iterator[Any]:
    """Quicker than fetching them one by one, and without holding them all."""
    return chain.from_iterable(result.partitions(_MOST))
