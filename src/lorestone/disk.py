"""Lorestone's own folder, and writing over a file without losing it."""

import errno
import os
import shutil
import sqlite3
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import platformdirs

from lorestone.core.errors import StorageError
from lorestone.core.text import as_path

SIDE_FILES = ("-wal", "-shm", "-journal")
_KEPT = 50


@contextmanager
def replacing_file(target: Path) -> Iterator[Path]:
    """An empty private file. It becomes the target when the block ends well."""
    draft = target.absolute().parent / f".{uuid.uuid4().hex}.tmp"
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(mode=0o600)
        yield draft
        # SQLite moves its log into the file as it closes, and says nothing if there is no room.
        if Path(f"{draft}-wal").exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", error)
        raise StorageError(f"{target} can't be written: {cause}. Choose another place.") from None
    except StorageError as error:
        raise StorageError(str(error).replace(str(draft), str(target))) from error
    finally:
        for suffix in ("", *SIDE_FILES):
            with suppress(OSError):
                Path(f"{draft}{suffix}").unlink()


@contextmanager
def draft_of(target: Path, data: bytes) -> Iterator[Path]:
    """These bytes on disk beside the target, with its permissions. It goes unless the block moves it."""
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        # The target may be new, or on a drive that has no permissions.
        with suppress(OSError):
            shutil.copymode(target, draft)
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def data_folder() -> Path:
    return home_folder() or platformdirs.user_data_path("lorestone", appauthor=False)


def home_folder() -> Path | None:
    """Where the user wants all of Lorestone's files, if they have said."""
    home = os.environ.get("LORESTONE_HOME")
    return as_path(home) if home else None


def keep_replaced(path: Path) -> Path:
    """A file or a folder, under its own name in the data folder. Only the latest are kept."""
    home = data_folder() / "replaced"
    try:
        home.mkdir(parents=True, exist_ok=True)
        kept = Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y%m%d-%H%M%S-%f}-", dir=home)) / path.name
        if path.is_dir():
            shutil.copytree(path, kept, symlinks=True)
        else:
            shutil.copy2(path, kept)
    except OSError as error:
        raise StorageError(
            f"{path} was left as it is, since no copy of it can be kept in {home}: {error.strerror or error}."
        ) from None
    for old in sorted(home.glob("[0-9]*"))[:-_KEPT]:
        shutil.rmtree(old, ignore_errors=True)
    return kept
