"""Where a vault's notes are."""

from typing import NamedTuple, Protocol


class Listing(NamedTuple):
    # By path, what changes when the note does. With an empty stamp, only reading tells.
    stamps: dict[str, str]
    # By path, why something couldn't be looked at.
    failures: dict[str, str]


class NoteError(Exception):
    """One note can't be read or written. The vault as a whole raises `UnavailableError`."""


class Place(Protocol):
    def listing(self) -> Listing: ...

    def read(self, path: str) -> str | None:
        """`None` if there is no such note."""

    def replace(self, path: str, old: str | None, new: str | None) -> bool:
        """Write a note, or with `None` put it in the vault's trash; but only if it is still `old`."""

    def close(self) -> None: ...
