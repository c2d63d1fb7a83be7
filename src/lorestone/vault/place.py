"""Where a vault's notes are."""

from typing import NamedTuple, Protocol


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


class Place(Protocol):
    def listing(self) -> Listing: ...

    def read(self, path: str) -> str | None:
        """`None` if there is no such note."""

    def replace(self, path: str, old: str | None, new: str | None) -> bool:
        """Write a note, or with `None` put it in the vault's trash; but only if it is still `old`."""

    def close(self) -> None: ...
