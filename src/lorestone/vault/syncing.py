"""One sync of one vault, from first step to last."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from filelock import FileLock, Timeout

from lorestone.model.errors import (
    ConflictError,
    ForbiddenError,
    NotFoundError,
    StorageError,
    UnavailableError,
)
from lorestone.model.settings.books import VaultSettings
from lorestone.model.vault import Side, SyncReport
from lorestone.model.view import check_writable
from lorestone.store import books, vaults
from lorestone.store.database import Database
from lorestone.store.keyfile import data_folder
from lorestone.store.tables import now
from lorestone.store.vaults import VaultRecord
from lorestone.vault import scanning, settling, writeback
from lorestone.vault.addresses import open_place
from lorestone.vault.place import Listing, Place

_LOCK_SECONDS = 120


def sync(database: Database, book_id: str, tags: VaultSettings, *, look: bool = True) -> SyncReport:
    """Without `look`, the vault is only called if there is an edit to write. Raises `UnavailableError`."""
    with _holding(database, book_id) as (vault, place):
        report = SyncReport("")
        if look:
            _read(database, vault, place, tags, report)
        _settle(database, vault, tags, report)
        if not _write(database, vault, place, tags, report) and not look:
            # A note has changed since it was last read.
            _read(database, vault, place, tags, report)
            _settle(database, vault, tags, report)
            _write(database, vault, place, tags, report)
        return _finish(database, vault, tags, report)


def resolve(database: Database, book_id: str, tags: VaultSettings, entry_id: str, keep: Side) -> SyncReport:
    """End a conflict, as it was last shown. If the note has changed again since, it is not overwritten."""
    with _holding(database, book_id) as (vault, place):
        report = SyncReport("")
        with database.write() as connection:
            edit = next(
                (each for each in writeback.pending(connection, vault, tags) if each.entry.id == entry_id),
                None,
            )
            if edit is None:
                raise NotFoundError(
                    "That entry is in step with its note. `lorestone vault conflicts` lists the others."
                )
            if keep == "note":
                writeback.give_way(connection, edit)
            else:
                check_writable(books.get(connection, book_id))
        if keep == "entry" and not writeback.write(database, place, vault, tags, edit, report):
            _read(database, vault, place, tags, report)
            again = f"{edit.note.path} has changed again. Look at the conflict once more."
            raise ConflictError(report.warnings[0] if report.warnings else again)
        _settle(database, vault, tags, report)
        return _finish(database, vault, tags, report)


def look_at(vault: VaultRecord, key: str | None = None) -> Listing:
    with closing(open_place(vault, key)) as place:
        return place.listing()


@contextmanager
def _holding(database: Database, book_id: str) -> Iterator[tuple[VaultRecord, Place]]:
    """One sync of a vault at a time, across processes: two would each make a new entry's note."""
    lock = FileLock(data_folder() / "locks" / f"{book_id}.lock", timeout=_LOCK_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        raise StorageError(
            "Another Lorestone is still syncing this vault. Try again when it is done."
        ) from None
    except OSError as error:
        raise StorageError(f"{lock.lock_file} can't be made: {error.strerror}. Set LORESTONE_HOME.") from None
    try:
        with database.read() as connection:
            vault = vaults.get(connection, book_id)
        with closing(open_place(vault)) as place:
            yield vault, place
    except UnavailableError as error:
        with database.write() as connection:
            vaults.change(connection, book_id, error=str(error))
        raise
    finally:
        lock.release()


def _read(
    database: Database, vault: VaultRecord, place: Place, tags: VaultSettings, report: SyncReport
) -> None:
    with database.read() as connection:
        known = vaults.notes_of(connection, vault.book_id)
    found = scanning.scan(place, place.listing(), vault.location, known)
    with database.write() as connection:
        report.warnings += scanning.store(connection, vault, found, tags)
        if vault.error:
            vaults.change(connection, vault.book_id, error="")


def _settle(database: Database, vault: VaultRecord, tags: VaultSettings, report: SyncReport) -> None:
    with database.write() as connection:
        settled = settling.settle(connection, tags)
    if own := settled.get(vault.book_id):
        report.vault = own.vault
        for name in ("added", "updated", "removed", "warnings"):
            getattr(report, name).extend(getattr(own, name))


def _write(
    database: Database, vault: VaultRecord, place: Place, tags: VaultSettings, report: SyncReport
) -> bool:
    """Whether all that may be written was."""
    with database.read() as connection:
        try:
            check_writable(books.get(connection, vault.book_id))
        except ForbiddenError:
            return True
        edits = [each for each in writeback.pending(connection, vault, tags) if not each.clashes]
    written = [writeback.write(database, place, vault, tags, edit, report) or edit.refusal for edit in edits]
    if edits:
        _settle(database, vault, tags, report)
    return all(written)


def _finish(database: Database, vault: VaultRecord, tags: VaultSettings, report: SyncReport) -> SyncReport:
    with database.read() as connection:
        report.conflicts = [
            each.entry.label for each in writeback.pending(connection, vault, tags) if each.clashes
        ]
        problems = [
            note.problem for note in vaults.notes_of(connection, vault.book_id).values() if not note.gone
        ]
    report.warnings = list(dict.fromkeys(filter(None, [*report.warnings, *problems])))
    if report.added or report.updated or report.removed or report.written:
        with database.write() as connection:
            vaults.change(connection, vault.book_id, notice=report.notice, changed_at=now())
    return report
