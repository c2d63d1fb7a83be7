"""Which format a file is in, found from its content."""

from collections.abc import Callable, Mapping
from typing import Protocol

from lorestone.core.errors import FormatError
from lorestone.core.job import Progress, no_progress
from lorestone.core.settings.books import VaultSettings
from lorestone.formats import (
    agnai,
    aidungeon,
    card,
    character_book,
    charx,
    chatlog,
    documents,
    dynamodb,
    koboldai,
    lore_recall,
    lorekeeper,
    lumiverse,
    markdown,
    not_lore,
    novelai,
    obsidian,
    portable,
    risu,
    sillytavern,
    table,
    tunnelvision,
    wiki,
)
from lorestone.formats.document import NO_CHOICES, Bundle, Choices, Document, WrittenFile
from lorestone.formats.documents import book
from lorestone.formats.field_map import FieldMap
from lorestone.formats.source import Source


class Format(Protocol):
    def detect(self, source: Source) -> bool: ...
    def read(self, source: Source) -> Document: ...


# The first to detect a file reads it: those that name themselves, then those known by their entries' fields.
READERS: tuple[Format, ...] = (
    portable,
    card,
    charx,
    novelai,
    agnai,
    risu,
    lumiverse,
    tunnelvision,
    lore_recall,
    lorekeeper,
    koboldai,
    sillytavern,
    aidungeon,
    character_book,
    chatlog,
    table,
)
WRITERS: dict[str, Callable[[Bundle], WrittenFile]] = {
    "sillytavern": sillytavern.write,
    "character-book-v2": character_book.write_v2,
    "character-book-v3": character_book.write_v3,
    "card": card.write,
    "csv": table.write,
    "dynamodb": dynamodb.write,
}

# By name, which is how an entry's `extras` say what read it.
FIELD_MAPS: Mapping[str, FieldMap] = {
    each.FIELD_MAP.name: each.FIELD_MAP
    for each in (*READERS, markdown, obsidian, book, wiki)
    if hasattr(each, "FIELD_MAP")
}


def read(
    source: Source,
    tags: VaultSettings | None = None,
    choices: Choices = NO_CHOICES,
    progress: Progress = no_progress,
) -> Document:
    """`tags` are those that mark notes."""
    if wiki.detect(source):
        return wiki.read(source, choices.categories, progress)
    if prose := documents.read(source, progress):
        return book.read(source, prose, choices.story)
    if obsidian.detect(source):
        return obsidian.read(source, tags)
    if reader := next((each for each in READERS if each.detect(source)), None):
        document = reader.read(source)
    elif markdown.detect(source):
        document = markdown.read(source, tags, choices.story)
    else:
        raise FormatError(f"{source.name} {not_lore.describe(source)}")
    if document.character and not choices.card_book:
        document.book, document.warnings = None, []
    if source.doubt:
        document.warnings.append(f"{source.doubt}.")
    return document
