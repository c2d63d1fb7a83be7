"""Vaults, and what is known of each of their notes."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from lorestone.core.errors import NotFoundError
from lorestone.store.database import Database, count_change, upsert
from lorestone.store.tables import entries, note_texts, notes, now, papers, revisions, vaults

# A migration leaves this paper with each campaign of a codex that version 0.1.0 wrote.
_REREAD = "reread-notes"


@dataclass(frozen=True, slots=True)
class VaultRecord:
    book_id: str
    location: str
    # The one certificate that its address is trusted with, as PEM.
    certificate: str = ""
    whole: bool = False
    # Stands for the field definitions that its campaigns were last given.
    gating: str = ""
    error: str = ""
    notice: str = ""
    changed_at: float = 0


@dataclass(slots=True)
class NoteRecord:
    """A note as it was last read. Its text is stored with it, and fetched apart."""

    book_id: str
    path: str
    # Changes when the file does.
    stamp: str = ""
    digest: str = ""
    gone: bool = False
    # Stands for the conventions that it was read by.
    recipe: str = ""
    # What other notes need to know of it; `None` if it is no entry.
    card: dict[str, Any] | None = None
    problem: str = ""
    entry_id: str | None = None
    # The entry's version and the note's digest when the two were last in step. A note that is gone has none.
    version: int = 0
    agreed: str = ""
    # Stands for all that the entry was last made from.
    applied: str = ""


class NoteText(NamedTuple):
    """What an entry's note was at one of the entry's versions."""

    version: int
    text: str
    # Lorestone wrote it, from the text before it.
    ours: bool


def add(connection: Connection, vault: VaultRecord) -> None:
    connection.execute(insert(vaults).values(**asdict(vault), created_at=now()))


def change(connection: Connection, book_id: str, **values: Any) -> None:
    connection.execute(update(vaults).where(vaults.c.book_id == book_id).values(values))
    if "location" in values:
        count_change(connection)


def remove(connection: Connection, book_id: str) -> None:
    connection.execute(delete(vaults).where(vaults.c.book_id == book_id))


def every(connection: Connection) -> dict[str, VaultRecord]:
    """By book, in the order that they were added."""
    query = select(*(vaults.c[each.name] for each in fields(VaultRecord))).order_by(vaults.c.created_at)
    return {row.book_id: VaultRecord(*row) for row in connection.execute(query)}


def get(connection: Connection, book_id: str) -> VaultRecord:
    if vault := every(connection).get(book_id):
        return vault
    raise NotFoundError("That vault has been removed. `lorestone vault list` shows the others.")


def notes_of(connection: Connection, book_id: str) -> dict[str, NoteRecord]:
    """By path, in order."""
    query = select(*_NOTE_COLUMNS).where(notes.c.book_id == book_id)
    # Text is sorted here, since a server would sort it by its own language's rules.
    return {row.path: NoteRecord(*row) for row in sorted(connection.execute(query), key=lambda row: row.path)}


def problems(connection: Connection, book_id: str) -> list[str]:
    """What is wrong with the notes that are there."""
    troubled = notes.c.book_id == book_id, notes.c.problem != "", ~notes.c.gone
    rows = connection.execute(select(notes.c.path, notes.c.problem).where(*troubled))
    return [row.problem for row in sorted(rows, key=lambda row: row.path)]


def note_of(connection: Connection, entry_id: str) -> NoteRecord | None:
    row = connection.execute(select(*_NOTE_COLUMNS).where(notes.c.entry_id == entry_id)).first()
    return NoteRecord(*row) if row else None


def text_of(connection: Connection, note: NoteRecord) -> str:
    return connection.scalar(select(notes.c.text).where(*_is(note))) or ""


def texts_of(connection: Connection, book_id: str) -> dict[str, tuple[str, str]]:
    """By entry, its note's path and text."""
    query = select(notes.c.entry_id, notes.c.path, notes.c.text).where(notes.c.book_id == book_id)
    return {entry_id: (path, text) for entry_id, path, text in connection.execute(query) if entry_id}


def last_texts(connection: Connection, book_id: str) -> dict[str, str]:
    """By entry, the last note that it had. These outlast a vault's removal, and go with a fork."""
    query = select(note_texts.c.entry_id, note_texts.c.text).join(entries).where(entries.c.book_id == book_id)
    return {row.entry_id: row.text for row in connection.execute(query.order_by(note_texts.c.version))}


def save_note(connection: Connection, note: NoteRecord, text: str | None = None) -> None:
    upsert(connection, notes, asdict(note) | ({} if text is None else {"text": text}), text="")


def remember(connection: Connection, entry_id: str, kept: NoteText) -> None:
    this = note_texts.c.entry_id == entry_id, note_texts.c.version == kept.version
    if connection.scalar(select(note_texts.c.text).where(*this)) != kept.text:
        upsert(connection, note_texts, {"entry_id": entry_id} | kept._asdict())


def remembered(connection: Connection, entry_id: str, up_to: int, most: int) -> list[NoteText]:
    """The newest first."""
    query = select(*(note_texts.c[name] for name in NoteText._fields)).where(
        note_texts.c.entry_id == entry_id, note_texts.c.version <= up_to
    )
    rows = connection.execute(query.order_by(note_texts.c.version.desc()).limit(most))
    return [NoteText(*row) for row in rows]


def is_reread_due(database: Database) -> bool:
    return bool(database.glance("SELECT 1 FROM papers WHERE kind = 'bookmark' AND key = ?", _REREAD))


def end_reread(connection: Connection) -> None:
    """Each note's own bytes are read again at its vault's next sync."""
    connection.execute(delete(papers).where(papers.c.kind == "bookmark", papers.c.key == _REREAD))
    connection.execute(update(notes).values(stamp=""))


def forget_notes(connection: Connection, forgotten: Iterable[NoteRecord]) -> None:
    for note in forgotten:
        connection.execute(delete(notes).where(*_is(note)))


def perhaps_edited(connection: Connection, book_id: str) -> list[str]:
    """The ids of a book's entries that have no note, or a revision that their note hasn't seen."""
    in_step = {note.entry_id: note.version for note in notes_of(connection, book_id).values()}
    query = select(entries.c.id, entries.c.newest_version).where(entries.c.book_id == book_id)
    rows = connection.execute(query.order_by(entries.c.position))
    # What a reply wrote comes and goes with its chat's path, under the same version.
    by_replies = set(
        connection.scalars(select(revisions.c.entry_id).where(revisions.c.campaign_id.is_not(None)))
    )
    return [
        entry_id for entry_id, newest in rows if in_step.get(entry_id) != newest or entry_id in by_replies
    ]


def _is(note: NoteRecord) -> tuple[Any, Any]:
    return notes.c.book_id == note.book_id, notes.c.path == note.path


_NOTE_COLUMNS = [notes.c[each.name] for each in fields(NoteRecord)]
