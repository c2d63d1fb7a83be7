"""The first step of a sync: parse the notes that changed, before the codex is locked, and store them."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from rapidfuzz.distance import Indel
from sqlalchemy import Connection

from lorestone.core.entry import Lore
from lorestone.core.errors import UnavailableError
from lorestone.core.settings.books import VaultSettings
from lorestone.core.view import is_public
from lorestone.formats import limits
from lorestone.formats.obsidian.conventions import DEFINITIONS, Conventions, read_conventions
from lorestone.formats.obsidian.front_matter import BrokenFrontMatterError
from lorestone.formats.obsidian.reading import digest, read_note
from lorestone.store import settings, vaults
from lorestone.store.vaults import NoteRecord, VaultRecord
from lorestone.vault.source import Listing, NoteError, NoteSource

# Count it up when notes come to be read differently, and the stored ones are read again.
_READER = 2
_ALIKE = 0.7
_MOST_COMPARISONS = 2500


class ParsedNote(NamedTuple):
    lore: Lore
    tagged: bool
    faults: list[str]


class NoteParser:
    def __init__(self) -> None:
        self._read: dict[tuple[str, str], tuple[Conventions, ParsedNote]] = {}

    def read(self, path: str, text: str, conventions: Conventions) -> ParsedNote:
        """Raises `BrokenFrontMatterError`."""
        if (path, text) not in self._read or self._read[path, text][0] != conventions:
            note = read_note(path, text, conventions)
            self._read[path, text] = conventions, ParsedNote(note.lore, note.tagged, note.faults)
        return self._read[path, text][1]

    def read_ahead(self, texts: dict[str, str], conventions: Conventions) -> Conventions:
        """Gives the conventions that it read by, which field definitions among the texts may change."""
        if DEFINITIONS in texts:
            with suppress(BrokenFrontMatterError):
                conventions = read_conventions(conventions.tags, texts[DEFINITIONS])
        for path in texts.keys() - {DEFINITIONS}:
            with suppress(BrokenFrontMatterError):
                self.read(path, texts[path], conventions)
        return conventions


@dataclass(slots=True)
class NoteScan:
    listing: Listing
    texts: dict[str, str] = field(default_factory=dict)
    # Why some notes or folders couldn't be read. While there are any, no note is taken as deleted.
    failures: dict[str, str] = field(default_factory=dict)


def scan(place: NoteSource, location: str, known: Mapping[str, NoteRecord]) -> NoteScan:
    listing = place.listing()
    if not listing.stamps and any(not note.gone for note in known.values()):
        raise UnavailableError(
            f"{location} lists no notes, and is taken to be offline. Check that it is the vault."
        )
    limits.check_count(location, len(listing.stamps), "notes")
    found, size = NoteScan(listing, failures=dict(listing.failures)), 0
    for path, stamp in sorted(listing.stamps.items()):
        if stamp and path in known and known[path].stamp == stamp:
            continue
        try:
            if (text := place.read(path)) is None:
                raise NoteError("it went while the vault was being read")
            limits.check_text(location, size := size + len(text))
            found.texts[path] = text
        except NoteError as error:
            found.failures[path] = str(error)
    return found


def new_texts(found: NoteScan, known: Mapping[str, NoteRecord]) -> dict[str, str]:
    """Those that were not merely saved again."""
    return {
        path: text
        for path, text in found.texts.items()
        if path not in known or known[path].digest != digest(text)
    }


def has_tagged_notes(found: NoteScan, conventions: Conventions, reader: NoteParser) -> bool:
    def is_tagged(path: str, text: str) -> bool:
        try:
            return reader.read(path, text, conventions).tagged
        except BrokenFrontMatterError:
            # Else one slip of the pen could let a whole private vault in.
            return conventions.tags.tag.casefold() in text.casefold()

    return any(is_tagged(path, text) for path, text in found.texts.items() if path != DEFINITIONS)


def store(
    connection: Connection, vault: VaultRecord, found: NoteScan, tags: VaultSettings, reader: NoteParser
) -> list[str]:
    """Gives warnings."""
    known = vaults.notes_of(connection, vault.book_id)
    if DEFINITIONS in found.texts:
        _store_definitions(connection, vault, found, tags)
    conventions, warnings = conventions_of(connection, vault, tags), []
    arrived = []
    for path, text in found.texts.items():
        note = known.get(path) or NoteRecord(vault.book_id, path)
        if path == DEFINITIONS or (note.digest, note.stamp) == (digest(text), found.listing.stamps[path]):
            continue
        note.stamp = found.listing.stamps[path]
        if note.digest != digest(text):
            warnings += describe(note, text, vault, conventions, reader)
        vaults.save_note(connection, note, text)
        arrived += [note] if path not in known else []
    missing = [note for path, note in known.items() if path not in found.listing.stamps]
    if not found.failures:
        for note in (each for each in missing if not each.gone):
            note.gone, note.stamp, note.digest = True, "", ""
            vaults.save_note(connection, note)
        vaults.forget_notes(connection, [note for note in missing if note.entry_id is None])
    _follow_renames(connection, [note for note in missing if note.entry_id], arrived)
    return warnings + [
        f"{path or 'The vault'} can't be read: {why}. Until it can, no note is taken as deleted."
        for path, why in found.failures.items()
    ]


def tags_of(connection: Connection) -> VaultSettings:
    stored = settings.layer(connection, settings.CODEX)
    given = {name: stored[key] for name in VaultSettings.model_fields if (key := f"vaults.{name}") in stored}
    return VaultSettings.model_validate(given)


def conventions_of(connection: Connection, vault: VaultRecord, tags: VaultSettings) -> Conventions:
    return read_conventions(tags, vaults.text_of(connection, NoteRecord(vault.book_id, DEFINITIONS)))


def recipe_of(vault: VaultRecord, conventions: Conventions) -> str:
    return digest(
        repr((_READER, vault.whole, conventions.tags.tag, conventions.markers(), conventions.gates))
    )


def describe(
    note: NoteRecord, text: str, vault: VaultRecord, conventions: Conventions, reader: NoteParser
) -> list[str]:
    """Fill in what a note's record says of its text. Gives warnings. A broken note keeps its card."""
    note.digest, note.gone, note.problem, note.recipe = digest(text), False, "", recipe_of(vault, conventions)
    try:
        read = reader.read(note.path, text, conventions)
    except BrokenFrontMatterError as error:
        note.problem = f"{note.path}: its front matter {error}. The note is not read until you correct it."
        return []
    lore = read.lore
    if not (read.tagged or vault.whole):
        note.card = None
        return []
    shared = lore.enabled and is_public(lore)
    note.card = {"title": lore.title, "aliases": lore.aliases, "links": lore.links, "public": shared}
    return [f"{lore.title}: {fault}." for fault in read.faults]


def _store_definitions(
    connection: Connection, vault: VaultRecord, found: NoteScan, tags: VaultSettings
) -> None:
    """While they are broken, the last good ones stand."""
    note = NoteRecord(vault.book_id, DEFINITIONS, found.listing.stamps[DEFINITIONS])
    try:
        read_conventions(tags, found.texts[DEFINITIONS])
    except BrokenFrontMatterError as error:
        note.problem = f"{DEFINITIONS} {error}. It is not read until you correct it."
    vaults.save_note(connection, note, None if note.problem else found.texts[DEFINITIONS])


def _follow_renames(connection: Connection, missing: list[NoteRecord], arrived: list[NoteRecord]) -> None:
    """A new note that is a missing one under another name takes over its entry."""
    if not (missing and arrived):
        return
    texts = {note.path: vaults.text_of(connection, note) for note in (*missing, *arrived)}
    old, new = {note.path: note for note in missing}, {note.path: note for note in arrived}

    def move(was: NoteRecord, now: NoteRecord) -> None:
        moved = replace(now, entry_id=was.entry_id, version=was.version, agreed=was.agreed)
        vaults.forget_notes(connection, [old.pop(was.path)])
        vaults.save_note(connection, moved)
        del new[now.path]

    signs: tuple[Callable[[NoteRecord], object], ...] = (
        lambda note: (PurePosixPath(note.path).name, texts[note.path]),
        lambda note: texts[note.path].strip(),
        lambda note: note.card and note.card["title"].casefold(),
    )
    for sign in signs:
        by_sign = {sign(note): note for note in old.values()}
        for note in list(new.values()):
            if sign(note) and sign(note) in by_sign:
                move(by_sign.pop(sign(note)), note)
    # Renamed and edited at once. Likeness proves little, so only a note that has just gone counts.
    just_gone = [note for note in old.values() if note.agreed]
    if not 0 < len(just_gone) * len(new) <= _MOST_COMPARISONS:
        return
    words = {note.path: _words(note.path, texts[note.path]) for note in (*just_gone, *new.values())}
    for was in just_gone:
        scores = [(Indel.normalized_similarity(words[was.path], words[path]), path) for path in new]
        if words[was.path] and scores and max(scores)[0] >= _ALIKE:
            move(was, new[max(scores)[1]])


def _words(path: str, text: str) -> list[str]:
    """Of its prose alone, since notes from one template share most of their markup."""
    try:
        return read_note(path, text, Conventions()).lore.content.split()
    except BrokenFrontMatterError:
        return []
