"""A database's URL, reaching its server, and making the database if it is missing."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import psycopg
from psycopg import errors, sql
from psycopg.conninfo import conninfo_to_dict

from lorestone.core.errors import InvalidError, LorestoneError, StorageError
from lorestone.store.database import unstorable
from lorestone.store.postgres.adapters import escape_text_of, spell_numbers_of

_DEFAULTS = {
    "application_name": "lorestone",
    "connect_timeout": "10",
    # So that a server that has vanished is an error within a minute.
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
}
# By the start of the error's SQLSTATE.
_CURES = {
    "55P03": "is locked by another program. Close that program and try again",
    "53100": "can't grow: the server's disk is full. Free some space and try again",
    "25006": "can't be written: it is read-only. Name the primary server",
    "42501": "can't be used by this role. Make the role the database's owner",
    "XX00": "is damaged. Restore a backup into a new database",
}
_BAD_VALUES = ("22", "54")
# With a bare @, / or ? in a password, libpq takes the rest of it for the host, which errors then print.
_PLAIN = re.compile(r"postgres(ql)?://([^@/?]*@)?[^@\0]*")
_PORTS = re.compile(r"[\d,]*")


class Address:
    """A URL, read as libpq reads it. Its password goes to the driver and nowhere else."""

    def __init__(self, url: str) -> None:
        try:
            parts = conninfo_to_dict(url) if _PLAIN.fullmatch(url) else {}
        except (psycopg.Error, UnicodeError):
            # Its words quote the URL.
            parts = {}
        self.parameters = {name: str(value) for name, value in parts.items()}
        self.user, self.host, self.port, self.database = (
            self.parameters.get(name, "") for name in ("user", "host", "port", "dbname")
        )
        if not self.database or not _PORTS.fullmatch(self.port):
            raise InvalidError(
                "A codex is a file's path, or a URL such as postgresql://USER:PASSWORD@HOST:5432/DATABASE. "
                "In a password write @ as %40, / as %2F, ? as %3F and % as %25."
            )

    def __repr__(self) -> str:
        user = f"{quote(self.user, safe='')}@" if self.user else ""
        host = f"[{self.host}]" if ":" in self.host else quote(self.host, safe=",")
        port = f":{self.port}" if self.port else ""
        return f"postgresql://{user}{host}{port}/{quote(self.database, safe='')}"


def connect(address: Address, **instead: str) -> psycopg.Connection[Any]:
    """Transactions are begun by hand."""
    parameters: dict[str, Any] = _DEFAULTS | address.parameters | instead | {"client_encoding": "utf8"}
    # A prepared statement would be thrown away by the rollback that ends each read.
    connection = psycopg.connect(autocommit=True, prepare_threshold=None, **parameters)
    escape_text_of(connection)
    spell_numbers_of(connection)
    return connection


def has_tables(address: Address) -> bool:
    if (connection := _connect_if_there(address)) is None:
        return False
    with connection:
        return bool(
            connection.execute("SELECT 1 FROM pg_tables WHERE schemaname = current_schema()").fetchone()
        )


def ensure_database(address: Address) -> None:
    if (connection := _connect_if_there(address)) is None:
        return _create(address)
    with connection:
        encoding = connection.info.parameter_status("server_encoding")
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise StorageError(f"{address} is in {encoding}, which can't spell every story. Make it in UTF8.")
    return None


def failure(address: Address, error: BaseException) -> LorestoneError:
    state = getattr(error, "sqlstate", None) or ""
    said = " ".join(str(error).partition("\n")[0].split()).rpartition("failed: ")[2].rstrip(".")
    if state.startswith(_BAD_VALUES):
        return unstorable(said)
    if cure := next((cure for start, cure in _CURES.items() if state.startswith(start)), None):
        return StorageError(f"{address} {cure}.")
    if isinstance(error, psycopg.OperationalError) and state[:2] in ("", "08", "57"):
        return StorageError(f"{address} can't be reached: {said}. Check the URL, and that the server runs.")
    return StorageError(f"{address} failed: {said}.")


def _connect_if_there(address: Address) -> psycopg.Connection[Any] | None:
    try:
        return connect(address)
    except errors.ConnectionTimeout as error:
        raise failure(address, error) from None
    except psycopg.Error as error:
        # A refused connection has no code, and its words are in the server's language.
        with suppress(psycopg.Error), connect(address, dbname="postgres") as server:
            if not server.execute(
                "SELECT 1 FROM pg_database WHERE datname = %s", [address.database]
            ).fetchone():
                return None
            # Another process may have made it meanwhile.
            return connect(address)
        raise failure(address, error) from None


def _create(address: Address) -> None:
    creating = sql.SQL("CREATE DATABASE {} TEMPLATE template0 ENCODING 'UTF8'")
    try:
        with (
            connect(address, dbname="postgres") as server,
            suppress(errors.DuplicateDatabase, errors.UniqueViolation),
        ):
            server.execute(creating.format(sql.Identifier(address.database)))
    except errors.InsufficientPrivilege:
        raise StorageError(
            f"{address} doesn't exist, and this role may not make it. Have it made with `createdb --owner`."
        ) from None
    except psycopg.Error as error:
        raise failure(address, error) from None
