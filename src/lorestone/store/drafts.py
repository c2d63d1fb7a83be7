"""A file that is written beside its place, and moved there once it is whole."""

import errno
import os
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lorestone.core.errors import StorageError

SIDE_FILES = ("-wal", "-shm", "-journal")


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
