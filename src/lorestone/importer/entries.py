"""What an import does to each entry."""

import re
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from lorestone.core.entry import Entry, Lore, fields_of, nest
from lorestone.core.errors import NotFoundError
from lorestone.core.reports import ImportConflict, ImportReport, Skipped
from lorestone.core.view import check_writable
from lorestone.formats.document import Folder, Item
from lorestone.formats.field_map import FieldMap
from lorestone.importer import baseline
from lorestone.importer.baseline import BOOKKEEPING, Merge, merge
from lorestone.importer.pairing import StoredEntry
from lorestone.store import books, entries, nodes
from lorestone.store.entries import Origin

_UNSAFE_IN_QUOTES = re.compile(r'["$`\\!%]|^-')


@dataclass(slots=True)
class EntryImport:
    """Writes the entries of one file, and reports each."""

    connection: Connection
    field_map: FieldMap
    # What baselines know the file by.
    file: str
    report: ImportReport
    # Labels that don't say which entry is meant.
    ambiguous: set[str]
    _nodes: dict[tuple[str, Folder], str] = field(default_factory=dict)
    _noted: dict[str, Any] = field(default_factory=dict)

    @property
    def _origin(self) -> Origin:
        return Origin("import", self.report.file)

    def make_folders(self, book_id: str, folders: list[Folder]) -> None:
        if missing := [
            each for each in dict.fromkeys(folders) if each and (book_id, each) not in self._nodes
        ]:
            made = nodes.ensure_paths(self.connection, book_id, missing)
            self._nodes |= {(book_id, folder): node.id for folder, node in made.items()}

    def add(self, book_id: str, items: list[Item]) -> None:
        self.make_folders(book_id, [item.folder for item in items])
        lores = [self._filed(book_id, item) for item in items]
        for entry, lore in zip(
            entries.add(self.connection, book_id, lores, self._origin), lores, strict=True
        ):
            self._noted[entry.id] = baseline.noting({}, self.file, baseline.marks_of(lore))
        self.report.added += len(items)

    def update(self, known: StoredEntry, item: Item, *, afresh: bool) -> None:
        """With `afresh`, an entry in the bin comes back as the file has it."""
        entry, imported = known
        theirs = self._filed(entry.book_id, item)
        marks = baseline.marks_of(theirs)
        if entry.deleted and afresh:
            self._revise(entry, fields_of(theirs) | {"deleted": False})
            self._noted[entry.id] = baseline.noting({}, self.file, marks)
            self.report.added += 1
            return
        outcome = self._merged(known, item, theirs, marks)
        # An import put it in the bin, when the file had lost it.
        returned = entry.deleted and "removed" in imported
        if outcome.clashing:
            entry = self._keep_both(entry, outcome)
        elif outcome.taken:
            entry = self._revise(entry, outcome.taken)
        if returned:
            self._revise(entry, {"deleted": False})
            self.report.added += 1
        elif entry.deleted:
            reason = f"you deleted it. `lorestone restore {self._argument(entry)}` brings it back"
            self.report.skipped.append(Skipped(entry.label, reason))
        elif outcome.taken.keys() - BOOKKEEPING:
            self.report.updated += 1
        elif not outcome.clashing:
            self.report.unchanged += 1
        brought_news = bool(outcome.clashing or outcome.taken.keys() - BOOKKEEPING)
        noted = baseline.noting(
            imported, self.file, marks, leads=brought_news and self.field_map.name in entry.extras
        )
        if noted != imported:
            self._noted[entry.id] = noted

    def remove(self, known: StoredEntry) -> bool:
        """Put an entry that the file has lost in the bin, unless it has been edited here."""
        base, now = baseline.for_file(known.imported, self.file) or {}, baseline.marks_of(known.entry)
        if any(base.get(name) != now.get(name) for name in {*base, *now} - {*BOOKKEEPING, "node_id"}):
            return False
        self._revise(known.entry, {"deleted": True})
        self._noted[known.entry.id] = known.imported | {"removed": True}
        self.report.removed += 1
        return True

    def finish(self) -> None:
        entries.note_imported(self.connection, self._noted)

    def _merged(self, known: StoredEntry, item: Item, theirs: Lore, marks: baseline.Marks) -> Merge:
        entry, imported = known
        base = baseline.for_file(imported, self.file)
        if base == marks:
            return Merge({}, {})
        stamped = item.stamp.startswith(f"{entry.id}@")
        native = self.field_map.name in entry.extras
        echoes: list[Lore] = [entry]
        if not baseline.has_file(imported, self.file):
            if stamped and (exported := self._as_exported(entry, item.stamp)):
                base = baseline.marks_of(exported)
                echoes.append(exported)
            elif not native:
                # Another format's silence about a field is no wish to reset it.
                base = {name: value for name, value in (base or {}).items() if name in marks}
        outcome = merge(base, entry, theirs, map(self._echo, echoes))
        if stamped or not native:
            for name in BOOKKEEPING:
                outcome.taken.pop(name, None)
        return outcome

    def _as_exported(self, entry: Entry, stamp: str) -> Lore | None:
        try:
            state = entries.state_at(self.connection, entry, int(stamp.partition("@")[2]))
        except (NotFoundError, ValueError):
            return None
        del state["deleted"]
        return Lore.model_validate(nest(state))

    def _echo(self, lore: Lore) -> Lore:
        echoed = self.field_map.read(self.field_map.write(lore)).lore
        return echoed.model_copy(update={"node_id": fields_of(lore)["node_id"]})

    def _keep_both(self, entry: Entry, outcome: Merge) -> Entry:
        ours = {name: fields_of(entry).get(name) for name in outcome.clashing}
        filed = self._revise(entry, outcome.taken | outcome.clashing)
        kept = entries.revise(self.connection, filed, ours, Origin(note=f"kept over {self.report.file}"))
        names = [name.rpartition(".")[2].replace("node_id", "folder") for name in ours]
        self.report.conflicts.append(ImportConflict(kept.id, kept.label, names, filed.version))
        argument = self._argument(kept)
        self.report.warnings.append(
            f"{kept.label} was changed both here and in the file ({', '.join(names)}). Yours stays. "
            f"`lorestone history {argument}` shows both, and "
            f"`lorestone restore {argument} --version {filed.version}` takes the file's."
        )
        return kept

    def _revise(self, entry: Entry, changes: dict[str, Any]) -> Entry:
        check_writable(books.get(self.connection, entry.book_id))
        return entries.revise(self.connection, entry, changes, self._origin)

    def _filed(self, book_id: str, item: Item) -> Lore:
        if not item.folder:
            return item.lore
        self.make_folders(book_id, [item.folder])
        return item.lore.model_copy(update={"node_id": self._nodes[book_id, item.folder]})

    def _argument(self, entry: Entry) -> str:
        """What to type for an entry in a shell."""
        unclear = entry.label.casefold() in self.ambiguous or _UNSAFE_IN_QUOTES.search(entry.label)
        return entry.id if unclear else f'"{entry.label}"'
