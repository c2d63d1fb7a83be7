"""A codex of each earlier format is opened, and must be backed up before it is migrated.

python -m benchmarks.reliability.upgrades [--database sqlite]
"""

import argparse
import sqlite3
import sys
from contextlib import closing, suppress
from unittest.mock import patch

from sqlalchemy import text

import lorestone
from benchmarks.markdown import machine, print_header, print_row
from benchmarks.reliability.places import add_database_option, places, unsound
from lorestone.store import migrations
from lorestone.store.locations import open_database

EARLIER = [f"{number:04}" for number in range(8, int(migrations.NEWEST))]

_A_BOOK = text(
    "INSERT INTO books (id, name, description, enabled, permission, source, created_at) "
    "VALUES ('b', :name, '', true, 'read-write', '{}', 1)"
)
_NAME = "Harbour\0lore"


def as_a_release_of(version, location):
    """Opens it as a Lorestone would whose newest format that is."""
    upgrade = migrations.upgrade
    with (
        patch.object(migrations, "NEWEST", version),
        patch.object(migrations, "upgrade", lambda connection: upgrade(connection, version)),
    ):
        return closing(open_database(location))


def run(location, version):
    with as_a_release_of(version, location) as database, database.write() as connection:
        connection.execute(_A_BOOK, {"name": _NAME})
    backup = database.namesake.with_name(f"{database.namesake.name}.format-{version}.bak")
    # A folder stands where the backup must go.
    backup.mkdir(parents=True)
    with suppress(lorestone.StorageError):
        lorestone.open(location).close()
    with as_a_release_of(version, location) as database, database.read() as connection:
        waited = migrations.checked_version(connection, location) == version
    backup.rmdir()
    with lorestone.open(location) as codex:
        migrated = [book.name for book in codex.books()] == [_NAME] and not unsound(codex)
    with closing(sqlite3.connect(backup)) as connection:
        kept = connection.execute(
            f"SELECT version_num, name FROM {migrations.VERSION_TABLE}, books"
        ).fetchall()
    return {
        "not migrated without a backup": waited,
        "backup is of the old format": kept == [(version, _NAME)],
        "migrated whole": migrated,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_database_option(parser)
    arguments = parser.parse_args()
    print(f"{machine()}\n")
    held = []
    for database in arguments.database:
        with places(database) as new_location:
            results = [run(new_location(), version) for version in EARLIER]
        if not held:
            print_header("database", *results[0])
        print_row(
            database, *(f"{sum(each[name] for each in results)} of {len(results)}" for name in results[0])
        )
        held += [all(each.values()) for each in results]
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
