"""A whole codex as one file, and back."""

import os
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from lorestone.model.errors import InvalidError, NotFoundError, StorageError
from lorestone.store import migrations
from lorestone.store.database import Database

_SIDE_FILES = ("-wal", "-shm", "-journal")


def back_up(database: Database, target: Path) -> None:
    """A file that is there is replaced whole, or not at all."""
    if target.resolve() == database.path.resolve():
        raise InvalidError(f"{target} is the codex itself. Back it up to another file.")
    if Path(f"{target}-wal").exists():
        raise InvalidError(f"{target} is a codex that is in use. Back up to another file.")
    with _draft_of(target) as draft:
        database.copy_to(draft)
        _put_in_place(draft, target)


def check(backup: Path) -> None:
    """Refuses a file that could not be restored."""
    if not backup.is_file():
        raise NotFoundError(f"There is no file {backup}. Check the path.")
    try:
        with closing(_reading(backup)) as connection:
            [(version,)] = connection.execute(f"SELECT version_num FROM {migrations.VERSION_TABLE}")
            sound = connection.execute("PRAGMA quick_check").fetchone() == ("ok",)
    except (sqlite3.Error, ValueError):
        sound = False
    if not sound:
        raise StorageError(f"{backup} is damaged, or not a codex. Name a file that `lorestone backup` wrote.")
    migrations.check_known(version, backup)


def restore(backup: Path, codex: Path) -> Path | None:
    """Gives where the replaced codex is kept, if there was one. That one need not be sound."""
    codex = codex.resolve()
    if backup.resolve() == codex:
        raise InvalidError(f"{backup} is the codex itself. Name a backup of it.")
    check(backup)
    with _draft_of(codex) as draft:
        with closing(_reading(backup)) as connection:
            connection.execute("VACUUM INTO ?", (str(draft),))
        kept = _set_aside(codex) if codex.exists() else None
        for suffix in _SIDE_FILES:
            # Left in place, another database's log would be played into this one.
            with suppress(FileNotFoundError):
                side = Path(f"{codex}{suffix}")
                side.replace(f"{kept}{suffix}") if kept else side.unlink()
        _put_in_place(draft, codex)
    return kept


def _set_aside(codex: Path) -> Path:
    try:
        with closing(sqlite3.connect(codex, timeout=0)) as connection:
            # Only a codex that no one else has open can leave this mode.
            connection.execute("PRAGMA journal_mode=DELETE")
    except sqlite3.Error as error:
        if error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            raise StorageError(f"{codex} is in use. Stop `lorestone serve`, and restore again.") from None
    kept = codex.with_name(f"{codex.stem}.replaced-{datetime.now():%Y%m%d-%H%M%S-%f}{codex.suffix}")
    return codex.replace(kept)


def _reading(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    draft = target.absolute().parent / f".{uuid.uuid4().hex}.tmp"
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(mode=0o600)
        yield draft
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", error)
        raise StorageError(f"{target} can't be written: {cause}. Choose another place.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _put_in_place(draft: Path, target: Path) -> None:
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    draft.replace(target)
