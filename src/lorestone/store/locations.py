"""Where a codex is: a file's path, or the URL of a PostgreSQL database."""

import os
import re
from pathlib import Path

from lorestone.core.errors import InvalidError
from lorestone.core.text import as_path
from lorestone.disk import data_folder
from lorestone.store.database import Database
from lorestone.store.sqlite import SqliteDatabase

Location = str | os.PathLike[str]

# A `Path` makes one slash of a URL's two. It is still no name for a file: it may hold a password.
_URL = re.compile(r".*://|\s*postgres(ql)?:", re.IGNORECASE)


def default_location() -> str:
    return os.environ.get("LORESTONE_CODEX") or str(data_folder() / "lorestone.codex")


def is_url(location: Location) -> bool:
    return _URL.match(os.fspath(location)) is not None


def as_file(location: Location) -> Path:
    if is_url(location):
        raise InvalidError("That takes a file's path, not a URL. `lorestone copy` moves a codex to a server.")
    return as_path(location)


def shown(location: Location) -> str:
    """With no password."""
    if not is_url(location):
        return str(as_file(location))
    from lorestone.store.postgres.connecting import Address

    return str(Address(os.fspath(location)))


def exists(location: Location) -> bool:
    """Whether opening it would find something, and not make a new codex."""
    if not is_url(location):
        return as_file(location).exists()
    from lorestone.store.postgres.connecting import Address, has_tables

    return has_tables(Address(os.fspath(location)))


def open_database(location: Location) -> Database:
    """Made if it is missing."""
    if not is_url(location):
        return SqliteDatabase(as_file(location).absolute())
    # The driver is slow to import, and most codices are files.
    from lorestone.store.postgres.connecting import Address
    from lorestone.store.postgres.database import PostgresDatabase

    return PostgresDatabase(Address(os.fspath(location)))
