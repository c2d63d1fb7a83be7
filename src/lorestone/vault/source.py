"""Where a vault's notes are read and written, and the source that is a folder on this machine."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from lorestone.core.errors import UnavailableError
from lorestone.formats.obsidian import files


class Listing(NamedTuple):
    # By path, what changes when the note does. With an empty stamp, only reading tells.
    stamps: dict[str, str]
    # By path, why something couldn't be looked at.
    failures: dict[str, str]


class NoteError(Exception):
    """One note can't be read or written. The vault as a whole raises `UnavailableError`."""


def check_utf8(note: bytes) -> None:
    """A note is written as UTF-8, and one that was read as anything else could not be given back."""
    try:
        note.decode()
    except UnicodeDecodeError:
        raise NoteError("it is not saved as UTF-8. Save it so, and the edit follows") from None


class NoteSource(Protocol):
    def listing(self) -> Listing: ...

    def read(self, path: str) -> str | None:
        """`None` if there is no such note."""

    def replace(self, path: str, old: str | None, new: str | None) -> bool:
        """Write a note, or with `None` put it in the vault's trash; but only if it is still `old`."""

    def close(self) -> None: ...


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def listing(self) -> Listing:
        listing = Listing(*files.list_folder(self._root))
        if "" in listing.failures:
            raise UnavailableError(
                f"{self._root} can't be read: {listing.failures['']}. Check the path, or mount its drive."
            )
        return listing

    def read(self, path: str) -> str | None:
        try:
            return files.note_text(files.note_bytes(self._root / path))
        except FileNotFoundError:
            return None
        except (OSError, ValueError) as error:
            raise NoteError(getattr(error, "strerror", error)) from None

    def replace(self, path: str, old: str | None, new: str | None) -> bool:
        target = self._root / path
        if not self._root.is_dir():
            raise UnavailableError(f"The folder {self._root} is not there. Mount its drive.")
        if not target.resolve().is_relative_to(self._root.resolve()):
            raise NoteError("a link leads it out of the vault")
        draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            if new is not None:
                _write(draft, new, like=target)
            # Compared last, to leave Obsidian the least time to save in between.
            if self.read(path) != old:
                return False
            if new is not None:
                if old is not None:
                    check_utf8(target.read_bytes())
                draft.replace(target)
            elif old is not None:
                target.replace(self._in_trash(target.stem))
        except OSError as error:
            raise NoteError(error.strerror) from None
        finally:
            with suppress(OSError):
                draft.unlink()
        return True

    def close(self) -> None:
        """A folder holds nothing open."""

    def _in_trash(self, name: str) -> Path:
        trash = self._root / ".trash"
        trash.mkdir(exist_ok=True)
        return trash / files.free_path((), name, {files.folded(each.name) for each in trash.iterdir()})


def _write(draft: Path, text: str, *, like: Path) -> None:
    draft.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("wb") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
    with suppress(OSError):
        shutil.copymode(like, draft)
