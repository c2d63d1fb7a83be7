"""The facade of a vault."""

import os

from lorestone.core.book import Book, pick_book
from lorestone.core.errors import InvalidError, NotFoundError
from lorestone.core.vault import NoteConflict, Side, SyncReport, VaultStatus
from lorestone.runtime import Runtime
from lorestone.store import books, vaults
from lorestone.vault import linked


class Vault:
    """An Obsidian vault that a book follows. Get one from `Codex.vault`."""

    def __init__(self, runtime: Runtime, book: Book) -> None:
        self._runtime = runtime
        self._book = book

    def __repr__(self) -> str:
        return f"<Vault {self.name}>"

    @property
    def name(self) -> str:
        return self._book.name

    def status(self) -> VaultStatus:
        """As the last sync left it. This doesn't call the vault."""
        return linked.status(self._runtime, self._book.id)

    def test(self) -> int:
        """How many notes it lists now. Raises `UnavailableError`, which says what is wrong."""
        return linked.count_notes(self._runtime, self._book.id)

    def sync(self) -> SyncReport:
        """Read the notes that changed, and write the entries that did. Raises `UnavailableError`."""
        return linked.sync(self._runtime, self._book.id)

    def conflicts(self) -> list[NoteConflict]:
        """The notes that were changed both here and in Obsidian."""
        return linked.conflicts(self._runtime, self._book.id)

    def resolve(self, entry_id: str, *, keep: Side, version: str | None = None) -> SyncReport:
        """End a conflict by keeping the `entry` or the `note`. The other side stays in the entry's history.

        With the conflict's `version`, it raises `ConflictError` if either side has changed since.
        """
        return linked.resolve(self._runtime, self._book.id, entry_id, keep, version)

    def reconnect(
        self, location: str | os.PathLike[str] | None = None, *, key: str | None = None, dry_run: bool = False
    ) -> SyncReport:
        """Follow it to a new folder or address, or take its new key or certificate.

        A dry run only lists, as `removed`, the entries whose notes aren't at their paths there.
        """
        return linked.reconnect(self._runtime, self._book, location, key, dry_run)

    def remove(self) -> None:
        """Stop following it, and detach its book. The notes are untouched, and the book is kept."""
        linked.remove(self._runtime, self._book.id)


def every(runtime: Runtime) -> list[Vault]:
    return [Vault(runtime, book) for book in _books(runtime)]


def find(runtime: Runtime, id_or_name: str | None) -> Vault:
    """With no name, the only one."""
    followed = _books(runtime)
    if not followed:
        raise NotFoundError("This codex has no vault. `lorestone vault add FOLDER` adds one.")
    if id_or_name is None and len(followed) > 1:
        raise InvalidError(f"Name one of the vaults: {', '.join(book.name for book in followed)}.")
    return Vault(runtime, pick_book(followed, id_or_name or followed[0].id))


def _books(runtime: Runtime) -> list[Book]:
    with runtime.database.read() as connection:
        return [books.get(connection, book_id) for book_id in vaults.every(connection)]
