"""Putting a backup's contents into a codex file that stays open."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import select, update

from lorestone.model.errors import StorageError
from lorestone.store import tables, tokens
from lorestone.store.database import Database

# Room for the writes that land while the backup is being prepared.
_COUNTER_LEAP = 1_000_000


def replace_contents(database: Database, backup: Path) -> None:
    """All or nothing. The backup is changed on the way, so give it a copy."""
    chats = tables.chats
    with database.read() as connection:
        grants = tokens.every(connection)
        moments = {
            row.id: row.updated_at for row in connection.execute(select(chats.c.id, chats.c.updated_at))
        }
    # Opening it brings an older format up to date.
    with closing(Database(backup)) as source:
        change = max(database.last_change(), source.last_change()) + _COUNTER_LEAP
        with source.write() as connection:
            # A restore must neither bring back a revoked token nor shut out the one that asked for it.
            tokens.replace_all(connection, grants)
            # Caches in memory only look forward, so what goes back has to seem new to them.
            connection.execute(update(tables.counter).values(value=change))
            connection.execute(update(tables.entries).values(changed=change))
            for chat_id, moment in moments.items():
                behind = (chats.c.id == chat_id) & (chats.c.updated_at < moment)
                connection.execute(update(chats).where(behind).values(updated_at=tables.now()))
    try:
        with (
            closing(sqlite3.connect(backup)) as new,
            closing(sqlite3.connect(database.path, timeout=30)) as old,
        ):
            new.backup(old)
    except sqlite3.Error as error:
        raise StorageError(
            f"{database.path} can't be replaced: {error}. "
            "Stop the server, and run `lorestone backup --restore`."
        ) from None
