"""The format version of a codex, and the steps from each version to the next.

A step is a file in `versions/` whose name starts with its four-digit version.
"""

import threading
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from lorestone.core.errors import StorageError

_FOLDER = Path(__file__).parent
_VERSIONS = sorted(step.name[:4] for step in (_FOLDER / "versions").glob("[0-9]*.py"))
NEWEST = _VERSIONS[-1]
VERSION_TABLE = "lorestone_format"


def checked_version(connection: Connection, location: str) -> str | None:
    """The codex's format version, or `None` for an empty database. Refuses what we can't open."""
    names = inspect(connection).get_table_names()
    if not names:
        return None
    if VERSION_TABLE not in names:
        raise StorageError(f"{location} is some other program's database, not a codex. Name another.")
    version = str(connection.execute(text(f"SELECT version_num FROM {VERSION_TABLE}")).scalar())
    check_known(version, location)
    return version


def check_known(version: str, location: str) -> None:
    if version < _VERSIONS[0]:
        raise StorageError(f"{location} has format {version}, of no release. Open it once with 0.1.0 first.")
    if version not in _VERSIONS:
        raise StorageError(
            f"{location} was written by a newer Lorestone (format {version}; this one knows {NEWEST}). "
            "Upgrade Lorestone to open it."
        )


def upgrade(connection: Connection, target: str = NEWEST) -> None:
    # Alembic is slow to import, and most openings need no migration.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    with _ONE_AT_A_TIME:
        command.upgrade(config, target)


# Alembic keeps its context in module globals.
_ONE_AT_A_TIME = threading.Lock()
