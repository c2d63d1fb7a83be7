"""The third step of a sync: entries that were edited here become notes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from lorestone.formats.obsidian import files, writing
from lorestone.formats.obsidian.conventions import Conventions
from lorestone.formats.obsidian.front_matter import BrokenFrontMatterError
from lorestone.formats.obsidian.reading import read_note
from lorestone.model.entry import Entry, Lore, nest
from lorestone.model.settings.books import VaultSettings
from lorestone.model.vault import NoteConflict, SyncReport
from lorestone.store import entries, nodes, vaults
from lorestone.store.database import Database
from lorestone.store.vaults import NoteRecord, VaultRecord
from lorestone.vault import scanning, settling
from lorestone.vault.place import NoteError, Place
from lorestone.vault.reader import Reader


@dataclass(frozen=True, slots=True)
class Edit:
    """What an entry's note is, and what the entry would make of it. `None` is no note."""

    entry: Entry
    note: NoteRecord
    old: str | None
    new: str | None
    # The note has changed too.
    clashes: bool = False
    # Why it can't be written.
    refusal: str = ""

    def as_conflict(self) -> NoteConflict:
        return NoteConflict(self.entry.id, self.entry.label, self.note.path, self.new, self.old)


def pending(connection: Connection, vault: VaultRecord, tags: VaultSettings) -> Iterator[Edit]:
    conventions = scanning.conventions_of(connection, vault, tags)
    notes = vaults.notes_of(connection, vault.book_id)
    by_entry = {note.entry_id: note for note in notes.values()}
    taken, folders = set(map(files.folded, notes)), nodes.paths(nodes.of_book(connection, vault.book_id))
    for entry_id in vaults.perhaps_edited(connection, vault.book_id):
        if (entry := settling.settled_entry(connection, entry_id)) is None:
            continue
        if note := by_entry.get(entry_id):
            if edited := settling.edits_of(connection, entry, note):
                yield _edit(connection, vault, conventions, entry, note, edited)
        elif not entry.deleted:
            path = files.free_path(folders.get(entry.node_id or "", ()), entry.label, taken)
            taken.add(files.folded(path))
            text = writing.new_note(path, entry, conventions, tagged=not vault.whole)
            yield Edit(entry, NoteRecord(vault.book_id, path), None, text)


def write(
    database: Database, place: Place, vault: VaultRecord, tags: VaultSettings, edit: Edit, report: SyncReport
) -> bool:
    """False if the note is no longer what the edit was made from, or can't be written."""
    note = edit.note
    try:
        if edit.refusal:
            raise NoteError(edit.refusal)
        if edit.new != edit.old and not place.replace(note.path, edit.old, edit.new):
            return False
    except NoteError as error:
        report.warnings.append(
            f"{edit.entry.label} can't be written to {note.path}: {error}. The edit is kept here."
        )
        return False
    with database.write() as connection:
        if edit.new is None:
            note.gone, note.digest = True, ""
        else:
            scanning.describe(
                note, edit.new, vault, scanning.conventions_of(connection, vault, tags), Reader()
            )
        note.stamp, note.applied = "", "" if note.entry_id else settling.JUST_WRITTEN
        note.entry_id, note.version, note.agreed = edit.entry.id, edit.entry.version, note.digest
        vaults.save_note(connection, note, edit.new)
    report.written.append(edit.entry.label)
    return True


def give_way(connection: Connection, edit: Edit) -> None:
    """Let the note stand. The edit stays in the entry's history."""
    edit.note.version, edit.note.applied = edit.entry.version, ""
    vaults.save_note(connection, edit.note)


def _edit(
    connection: Connection,
    vault: VaultRecord,
    conventions: Conventions,
    entry: Entry,
    note: NoteRecord,
    edited: list[str],
) -> Edit:
    text = vaults.text_of(connection, note)
    old, clashes = None if note.gone else text, note.digest != note.agreed
    if entry.deleted:
        return Edit(entry, note, old, None, clashes)
    try:
        base = text if vault.whole else writing.with_tag(note.path, text, conventions)
        said = read_note(note.path, base, conventions).lore
        if clashes or "deleted" in edited:
            # The entry's side is all of it, but for links, which follow from the text.
            edited = [name for name in writing.differences(said, entry) if name != "links"]
        elif "content" in edited and _was(connection, entry, note).content != said.content:
            return Edit(
                entry,
                note,
                old,
                old,
                refusal="its text is merged from several vaults, so edit it in Obsidian",
            )
        new = writing.edited_note(note.path, base, entry, edited, conventions)
        if "content" in edited and _reveals(read_note(note.path, new, conventions).lore, entry):
            return Edit(entry, note, old, old, clashes, "its markup would uncover what the note hides")
        return Edit(entry, note, old, new, clashes)
    except BrokenFrontMatterError as error:
        return Edit(entry, note, old, old, refusal=f"its front matter {error}")


def _reveals(written: Lore, entry: Entry) -> bool:
    """A stray `%%` or code fence turns the comments after it into text, and its tags into none."""
    new_words = set(re.findall(r"\w+", written.content)) - set(re.findall(r"\w+", entry.content))
    return bool(new_words) or (written.visibility == "public" and entry.visibility != "public")


def _was(connection: Connection, entry: Entry, note: NoteRecord) -> Lore:
    state = entries.state_at(connection, entry, note.version)
    del state["deleted"]
    return Lore.model_validate(nest(state))
