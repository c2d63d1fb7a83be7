"""A vault that is a folder on this machine."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from lorestone.formats.obsidian import files
from lorestone.model.errors import UnavailableError
from lorestone.vault.place import Listing, NoteError, check_utf8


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
