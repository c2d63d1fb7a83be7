"""An Obsidian vault, as a folder or a ZIP of one, read by DeepLore's `conventions`.

`reading` makes an entry of a note, from its `front_matter` and its `prose`, whose `inline` markup a model
never sees, nor its `secrets`. `writing` goes the other way. `files` says which files are notes.
"""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from lorestone.core.entry import Entry, Lore
from lorestone.core.errors import FormatError
from lorestone.core.reports import Skipped
from lorestone.core.settings.books import VaultSettings
from lorestone.core.text import listed
from lorestone.formats import json_export, limits
from lorestone.formats.archives import DamagedError, archived_names, misspelt_names, unpacked
from lorestone.formats.document import Bundle, Document, FileBook, Item
from lorestone.formats.field_map import FieldMap
from lorestone.formats.obsidian import files, writing
from lorestone.formats.obsidian.conventions import DEFINITIONS, Conventions, read_conventions
from lorestone.formats.obsidian.front_matter import BrokenFrontMatterError
from lorestone.formats.obsidian.reading import read_note, resolve_links, titles_by_name
from lorestone.formats.source import Source, as_object

# It spells nothing itself: an entry keeps its whole note, to be written back with the least change.
FIELD_MAP = FieldMap("obsidian", [])
# Beside a kept note: its secret callouts were told from its text.
KNOWS_SECRETS = "secrets"


def detect(source: Source) -> bool:
    if not source.data.startswith(b"PK\x03\x04"):
        return source.is_folder
    names = archived_names(source)
    return "card.json" not in map(str.lower, names) and any(map(files.is_read, names))


def read(source: Source, tags: VaultSettings | None = None) -> Document:
    book, tags = FileBook(FIELD_MAP), tags or VaultSettings()
    texts = dict(_texts(source, book))
    try:
        conventions = read_conventions(tags, texts.pop(DEFINITIONS, ""))
    except BrokenFrontMatterError as error:
        conventions = Conventions(tags)
        book.warnings.append(f"{DEFINITIONS} {error}, so only the four usual fields are gates.")
    if not texts and not book.skipped:
        raise FormatError(
            f"{source.name} is a folder with no Markdown notes. Name a vault, or the files in it."
        )
    notes: dict[str, tuple[Lore, bool]] = {}
    may_be_tagged = False
    for path, text in texts.items():
        try:
            note = read_note(path, text, conventions)
        except BrokenFrontMatterError as error:
            book.skipped.append(Skipped(path, f"its front matter {error}. Correct it and import again"))
            # Else one slip of the pen could let a whole private vault in.
            may_be_tagged |= tags.tag.casefold() in text.casefold()
            continue
        notes[path] = note.lore, note.tagged
        book.warnings += [f"{note.lore.title}: {fault}." for fault in note.faults]
    whole = not (may_be_tagged or any(tagged for _, tagged in notes.values()))
    lores = {path: lore for path, (lore, tagged) in notes.items() if tagged or whole}
    if left := len(notes) - len(lores):
        book.warnings.append(f"notes without the tag {tags.tag} were left out: {left}.")
    titles = titles_by_name((path, lore.title, lore.aliases) for path, lore in lores.items())
    for path, lore in lores.items():
        fields = {"links": resolve_links(lore.links, titles), "extras": keeping(path, texts[path])}
        book.items.append(Item(lore.model_copy(update=fields), PurePosixPath(path).parent.parts))
    return Document("obsidian", book, gating=conventions.gating)


def keeping(path: str, text: str) -> dict[str, Any]:
    """The `extras` of an entry that came from this note."""
    return {FIELD_MAP.name: {"path": path, "note": text, KNOWS_SECRETS: True}}


def write(bundle: Bundle, conventions: Conventions) -> tuple[dict[str, str], list[str]]:
    """Each note by its path, and warnings."""
    notes: dict[str, str] = {}
    taken: set[str] = set()
    kept = {entry.id: _kept_note(entry, conventions) for entry in bundle.entries}
    # Among tagged notes, one without the tag would be no entry.
    tagged = any(note is None or note[2] for note in kept.values())
    names = {book.id: (book.name,) if len(bundle.books) > 1 else () for book in bundle.books}
    titles = titles_by_name(
        (note[0], entry.title, entry.aliases) for entry in bundle.entries if (note := kept[entry.id])
    )
    for entry in bundle.entries:
        old_path, text, _ = kept[entry.id] or ("", "", False)
        name = PurePosixPath(old_path).stem or entry.label
        path = files.free_path((*names[entry.book_id], *bundle.folder_of(entry)), name, taken)
        taken.add(files.folded(path))
        if old_path:
            text = writing.with_tag(path, text, conventions) if tagged else text
            was = read_note(path, text, conventions).lore
            was = was.model_copy(update={"links": resolve_links(was.links, titles)})
            notes[path] = writing.edited_note(path, text, entry, writing.differences(was, entry), conventions)
        else:
            notes[path] = writing.new_note(path, entry, conventions)
    return notes, _losses(bundle)


def zipped(notes: dict[str, str]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in notes.items():
            archive.writestr(path, text)
    return data.getvalue()


def _kept_note(entry: Entry, conventions: Conventions) -> tuple[str, str, bool] | None:
    """The path and text of the note that an entry came from, and whether it is tagged."""
    kept = as_object(entry.extras.get(FIELD_MAP.name))
    path, text = kept.get("path"), kept.get("note")
    if not (isinstance(path, str) and isinstance(text, str)):
        return None
    try:
        return path, text, read_note(path, text, conventions).tagged
    except BrokenFrontMatterError:
        return None


def _losses(bundle: Bundle) -> list[str]:
    warnings = []
    if secrets := [entry for entry in bundle.entries if entry.visibility == "secret"]:
        warnings.append(
            f"Only Lorestone knows secrets, so for DeepLore they are disabled ({json_export.some(secrets)})."
        )
    if foreign := [entry for entry in bundle.entries if entry.extras.keys() - {FIELD_MAP.name}]:
        warnings.append(
            f"Notes don't hold the ids and fields of other programs ({json_export.some(foreign)})."
        )
    return warnings


def _texts(source: Source, book: FileBook) -> Iterator[tuple[str, str]]:
    for path, data in _in_folder(source, book) if source.is_folder else _in_zip(source, book):
        try:
            yield path, files.note_text(data)
        except ValueError as error:
            book.skipped.append(Skipped(path, str(error)))


def _in_folder(source: Source, book: FileBook) -> Iterator[tuple[str, bytes]]:
    root, size = Path(source.path), 0
    stamps, failures = files.list_folder(root)
    limits.check_count(source.name, len(stamps), "notes")
    for path in stamps:
        try:
            data = files.note_bytes(root / path)
            limits.check_text(source.name, size := size + len(data))
            yield path, data
        except OSError as error:
            failures[path] = str(error.strerror)
    book.skipped += [
        Skipped(path or source.name, f"it can't be read: {why}") for path, why in failures.items()
    ]


def _in_zip(source: Source, book: FileBook) -> Iterator[tuple[str, bytes]]:
    if doubtful := list(filter(files.is_read, misspelt_names(source))):
        book.warnings.append(
            f"it doesn't say how its names are encoded, so these may be misspelt: {listed(doubtful)}. "
            "If they are, unpack it and import the folder."
        )
    try:
        for name, data in unpacked(source, lambda name: files.is_read(_as_read(name))):
            yield _as_read(name), data
    except DamagedError:
        raise FormatError(
            f"{source.name} is a damaged or encrypted ZIP. Unpack it, and name the folder."
        ) from None


def _as_read(name: str) -> str:
    """Packing the vault's own folder, as file managers do, puts its field definitions one step down."""
    top, _, rest = name.partition("/")
    return rest if rest == DEFINITIONS and not top.startswith(".") else name
