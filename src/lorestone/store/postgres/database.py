"""Transactions on a server, which behave as a file's do: readers have a snapshot, and writers take turns."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from psycopg.errors import LockNotAvailable
from sqlalchemy import Connection, create_engine

from lorestone.core.errors import LorestoneError
from lorestone.disk import data_folder
from lorestone.store import copying, migrations, sqlite
from lorestone.store.database import BUSY_SECONDS, Database
from lorestone.store.postgres.connecting import Address, connect, ensure_database, failure
from lorestone.store.postgres.messages import Messages

# Every release must take the same lock. It spells "lore".
WRITERS_LOCK = 0x6C6F7265

_BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_BEGIN_WRITE = (
    # A snapshot would date from before the wait for the lock.
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{seconds}s'; "
    # So that a writer whose machine has vanished lets go of it.
    "SET LOCAL tcp_keepalives_idle = 10; SET LOCAL tcp_keepalives_interval = 5; "
    "SET LOCAL tcp_keepalives_count = 3; SELECT pg_advisory_xact_lock({lock})"
)


class PostgresDatabase(Database):
    def __init__(self, address: Address) -> None:
        ensure_database(address)
        self.location = str(address)
        server, name = (
            re.sub(r"\W+", "-", each) for each in (address.host + ":" + address.port, address.database)
        )
        self.namesake = data_folder() / "postgresql" / server.strip("-") / f"{name}.codex"
        self._address = address
        self._messages = Messages(address)
        self._writing = threading.Lock()
        engine = create_engine(
            "postgresql+psycopg://",
            creator=lambda: connect(address),
            use_native_hstore=False,
            pool_size=10,
            max_overflow=10,
            pool_timeout=BUSY_SECONDS,
            # So that a restart of the server costs no request that comes after it.
            pool_pre_ping=True,
        )
        super().__init__(engine, _BEGIN_READ, _BEGIN_WRITE.format(seconds=BUSY_SECONDS, lock=WRITERS_LOCK))

    def close(self) -> None:
        self._messages.close()
        super().close()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        # A process's writers wait here, where they keep no connection from its readers.
        if not self._writing.acquire(timeout=BUSY_SECONDS):
            raise self._failure(LockNotAvailable())
        try:
            with super().write() as connection:
                yield connection
        finally:
            self._writing.release()

    def copy_to(self, target: Path) -> None:
        with self.read() as source, sqlite.filling(target) as file:
            migrations.upgrade(file, migrations.checked_version(source, self.location) or migrations.NEWEST)
            copying.replace_rows(source, file)

    def tell_others(self, message: str) -> None:
        self._messages.tell(message)

    def hearing_others(self, listener: Callable[[str], object]) -> AbstractContextManager[None]:
        return self._messages.hearing(listener)

    def _failure(self, error: BaseException) -> LorestoneError:
        return failure(self._address, error)
