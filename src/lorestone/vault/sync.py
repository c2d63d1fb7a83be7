"""One sync of one vault, from first step to last."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from filelock import FileLock, Timeout

from lorestone.core.errors import ConflictError, ForbiddenError, NotFoundError, StorageError, UnavailableError
from lorestone.core.settings.books import VaultSettings
from lorestone.core.vault import Side, SyncReport
from lorestone.core.view import check_writable
from lorestone.disk import data_folder
from lorestone.store import books, vaults
from lorestone.store.database import Database
from lorestone.store.tables import now
from lorestone.store.vaults import VaultRecord
from lorestone.vault import entries_from_notes, scan, writeback
from lorestone.vault.scan import NoteParser
from lorestone.vault.source import Listing, NoteSource, open_place
from lorestone.vault.writeback import NoteEdit

_LOCK_SECONDS = 120


@dataclass(slots=True)
class _Sync:
    database: Database
    vault: VaultRecord
    place: NoteSource
    tags: VaultSettings
    report: SyncReport
    reader: NoteParser = field(default_factory=NoteParser)

    def read(self) -> None:
        with self.database.read() as connection:
            known = vaults.notes_of(connection, self.vault.book_id)
            conventions = scan.conventions_of(connection, self.vault, self.tags)
        found = scan.scan(self.place, self.vault.location, known)
        self.reader.read_ahead(scan.new_texts(found, known), conventions)
        with self.database.write() as connection:
            self.report.warnings += scan.store(connection, self.vault, found, self.tags, self.reader)
            if self.vault.error:
                vaults.change(connection, self.vault.book_id, error="")

    def settle(self) -> None:
        with self.database.write() as connection:
            settled = entries_from_notes.settle(connection, self.tags, self.reader)
        if own := settled.get(self.vault.book_id):
            for name in ("added", "updated", "removed", "warnings"):
                getattr(self.report, name).extend(getattr(own, name))

    def pending(self) -> list[NoteEdit]:
        with self.database.read() as connection:
            return list(writeback.pending(connection, self.vault, self.tags))

    def check_writable(self) -> None:
        with self.database.read() as connection:
            check_writable(books.get(connection, self.vault.book_id))

    def write(self, edit: NoteEdit) -> bool:
        return writeback.write(self.database, self.place, self.vault, self.tags, edit, self.report)

    def write_all(self) -> bool:
        """Whether all that may be written was."""
        try:
            self.check_writable()
        except ForbiddenError:
            return True
        written = [self.write(edit) or edit.refusal for edit in self.pending() if not edit.in_conflict]
        if written:
            self.settle()
        return all(written)

    def finish(self) -> SyncReport:
        report = self.report
        report.conflicts = [edit.entry.label for edit in self.pending() if edit.in_conflict]
        with self.database.read() as connection:
            problems = vaults.problems(connection, self.vault.book_id)
        report.warnings = list(dict.fromkeys([*report.warnings, *problems]))
        if report.added or report.updated or report.removed or report.written:
            with self.database.write() as connection:
                vaults.change(connection, self.vault.book_id, notice=report.notice, changed_at=now())
        return report


def sync(database: Database, book_id: str, tags: VaultSettings, *, look: bool = True) -> SyncReport:
    """Without `look`, the vault is only called if there is an edit to write. Raises `UnavailableError`."""
    with _holding(database, book_id, tags) as run:
        if look:
            run.read()
        run.settle()
        if not run.write_all():
            # A note has changed since it was last read.
            run.read()
            run.settle()
            run.write_all()
        return run.finish()


def resolve(
    database: Database, book_id: str, tags: VaultSettings, entry_id: str, keep: Side, version: str | None
) -> SyncReport:
    """End a conflict, as it was last shown. If the note has changed again since, it is not overwritten."""
    with _holding(database, book_id, tags) as run:
        edit = next((each for each in run.pending() if each.entry.id == entry_id), None)
        if edit is None:
            raise NotFoundError(
                "That entry is in step with its note. `lorestone vault conflicts` lists the others."
            )
        again = f"{edit.note.path} has changed again. Look at the conflict once more."
        if version not in (None, edit.version):
            raise ConflictError(again)
        if keep == "note":
            with database.write() as connection:
                writeback.give_way(connection, edit)
        else:
            run.check_writable()
            with database.write() as connection:
                if entries_from_notes.settled_entry(connection, entry_id) != edit.entry:
                    raise ConflictError(again)
                edit = writeback.overruling(
                    connection, edit, scan.conventions_of(connection, run.vault, tags)
                )
            if not run.write(edit):
                run.read()
                raise ConflictError(next(iter(run.report.warnings), again))
        run.settle()
        return run.finish()


def look_at(vault: VaultRecord, key: str | None = None) -> Listing:
    with closing(open_place(vault, key)) as place:
        return place.listing()


@contextmanager
def _holding(database: Database, book_id: str, tags: VaultSettings) -> Iterator[_Sync]:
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
            vault, book = vaults.get(connection, book_id), books.get(connection, book_id)
        with closing(open_place(vault)) as place:
            yield _Sync(database, vault, place, tags, SyncReport(book.name))
    except UnavailableError as error:
        with database.write() as connection:
            vaults.change(connection, book_id, error=str(error))
        raise
    finally:
        lock.release()
