"""What version 0.1.0 misread, read again: it sent secret callouts to the writer, and ignored decorators."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import Any

from sqlalchemy import Connection

from lorestone.core.entry import Entry
from lorestone.formats import character_book, decorators, risu, vocabulary
from lorestone.formats.obsidian import FIELD_MAP, KNOWS_SECRETS, prose, secrets
from lorestone.formats.obsidian.reading import with_line_feeds
from lorestone.formats.source import as_object
from lorestone.store import books, entries, vaults
from lorestone.store.database import Database
from lorestone.store.entries import Origin
from lorestone.vault import entries_from_notes, scan
from lorestone.vault.scan import NoteParser

_ORIGIN = Origin("import", "read again after an upgrade")


def catch_up(database: Database) -> None:
    """Once for each older codex. It calls no vault."""
    with database.write() as connection:
        entries_from_notes.settle(connection, scan.tags_of(connection), NoteParser())
        reread(connection, [book.id for book in books.every(connection)])
        vaults.end_reread(connection)


def reread(connection: Connection, book_ids: Collection[str]) -> None:
    texts = {key: text for each in book_ids for key, (_, text) in vaults.texts_of(connection, each).items()}
    due = [
        (entry, changes)
        for _, entry in entries.settled(connection, book_ids)
        if (changes := _without_secrets(entry, texts.get(entry.id)) or _decorated(entry))
    ]
    for entry, changes in due:
        revised = entries.revise(connection, entry, changes, _ORIGIN)
        if (note := vaults.note_of(connection, entry.id)) and note.version == entry.version:
            note.version = revised.version
            vaults.save_note(connection, note)


def _decorated(entry: Entry) -> dict[str, Any]:
    if not (
        entry.content.startswith("@@")
        and entry.extras.keys() & {risu.FIELD_MAP.name, character_book.FIELD_MAP.name}
    ):
        return {}
    values = vocabulary.values_of(entry)
    lore = vocabulary.lore_of(values | decorators.read(values)[0], {})
    return {"rules": lore.rules, "placement": lore.placement}


def _without_secrets(entry: Entry, note: str | None) -> dict[str, Any]:
    if entry.gm_notes:
        return {}
    kept = as_object(entry.extras.get(FIELD_MAP.name))
    note = note or (None if KNOWS_SECRETS in kept else kept.get("note"))
    if note or "markdown" in entry.extras:
        # Plain Markdown kept its markup, so there the callouts stand in the text.
        parts = secrets.split(entry.content, comments=not note)
        if parts.hidden:
            return {"content": parts.text.strip(), "gm_notes": parts.gm_notes}
    return _less_the_lines_of(entry, with_line_feeds(note)) if isinstance(note, str) else {}


def _less_the_lines_of(entry: Entry, note: str) -> dict[str, Any]:
    """The entry may have been edited since. A line that is nearly a secret one is secret too."""
    lines = prose.read_lines(note, {}, ())
    if not (gm_notes := secrets.joined(*(each.text for each in secrets.found_in(lines)))):
        return {}
    as_public = prose.read_lines(re.sub(r"(?<=\[!)|(?<=[`~]ad-)", "plain-", note), {}, ())
    public = set(prose.prune(lines).split("\n")) | {""}
    hidden = set(prose.prune(as_public).split("\n")) - public
    staying, reworded = [], []
    for line in entry.content.split("\n"):
        if line in public or not get_close_matches(line, hidden, 1):
            staying.append(line)
        elif line not in hidden:
            reworded.append(line)
    names = [{mark.name.casefold() for line in each for mark in line.marks} for each in (lines, as_public)]
    return {
        "content": re.sub(r"\n{3,}", "\n\n", "\n".join(staying)).strip("\n"),
        "gm_notes": secrets.joined(gm_notes, "\n".join(reworded)),
        "links": [name for name in entry.links if name.casefold() not in names[1] - names[0]],
        "tags": [name for name in entry.tags if name.casefold() not in names[1] - names[0]],
    }
