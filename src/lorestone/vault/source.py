"""Where a vault's notes are read and written: a folder, or the address of Obsidian's plugin."""

import re
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple, Protocol
from urllib.parse import quote

from lorestone.core.errors import InvalidError, UnavailableError
from lorestone.core.settings.server import is_web_address, may_hold_a_key
from lorestone.core.text import as_path
from lorestone.disk import draft_of
from lorestone.formats.obsidian import files
from lorestone.keyfile import get_key
from lorestone.store.vaults import VaultRecord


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


class LocalFolder:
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
        try:
            with nullcontext() if new is None else draft_of(target, new.encode()) as draft:
                # Compared last, to leave Obsidian the least time to save in between.
                if self.read(path) != old:
                    return False
                if draft:
                    if old is not None:
                        check_utf8(target.read_bytes())
                    draft.replace(target)
                elif old is not None:
                    target.replace(self._in_trash(target.stem))
        except OSError as error:
            raise NoteError(error.strerror) from None
        return True

    def close(self) -> None:
        """A folder holds nothing open."""

    def _in_trash(self, name: str) -> Path:
        trash = self._root / ".trash"
        trash.mkdir(exist_ok=True)
        return trash / files.free_path((), name, {files.folded(each.name) for each in trash.iterdir()})


def is_remote(location: str) -> bool:
    return "://" in location


def checked_location(location: str) -> str:
    """A folder's whole path, or a plain address."""
    # Windows' "Copy as path" puts quotes around it.
    if quoted := re.fullmatch(r"""\s*(["'])(.*)\1\s*""", location):
        location = quoted[2]
    if not location.strip() or not location.replace("\u00a0", " ").isprintable():
        raise InvalidError(
            "That is no folder and no address: it is empty or unprintable. Name the vault's folder."
        )
    if not is_remote(location):
        return str(as_path(location).resolve())
    if not is_web_address(location) or may_hold_a_key(location):
        raise InvalidError(
            "A vault's address looks like https://127.0.0.1:27124. Give its key apart, with --ask-key."
        )
    return location.strip().rstrip("/")


def key_name(book_id: str) -> str:
    return f"vault-{book_id}"


def open_place(vault: VaultRecord, key: str | None = None) -> NoteSource:
    if not is_remote(vault.location):
        return LocalFolder(Path(vault.location))
    # A folder can do without httpx, which is slow to import.
    from lorestone.vault.rest import Plugin

    return Plugin(vault.location, key or get_key(key_name(vault.book_id)) or "", vault.certificate)


def certificate_of(location: str) -> str:
    if not is_remote(location):
        return ""
    from lorestone.vault.rest import fetch_certificate

    return fetch_certificate(location)


def note_link(vault: VaultRecord, name: str, path: str) -> str:
    """Obsidian knows a vault by its top folder's name. The plugin doesn't tell that: the book's stands in."""
    if not is_remote(vault.location):
        folder = Path(vault.location)
        top = next((each for each in (folder, *folder.parents) if (each / ".obsidian").is_dir()), folder)
        name, path = top.name, (folder / path).relative_to(top).as_posix()
    return f"obsidian://open?vault={quote(name, safe='')}&file={quote(path.removesuffix('.md'), safe='')}"
