"""Parsing each note once in a sync, and before the codex is locked for writing."""

from contextlib import suppress
from typing import NamedTuple

from lorestone.formats.obsidian.conventions import DEFINITIONS, Conventions, read_conventions
from lorestone.formats.obsidian.front_matter import BrokenFrontMatterError
from lorestone.formats.obsidian.reading import read_note
from lorestone.model.entry import Lore


class Reading(NamedTuple):
    lore: Lore
    tagged: bool
    faults: list[str]


class Reader:
    def __init__(self) -> None:
        self._read: dict[tuple[str, str], tuple[Conventions, Reading]] = {}

    def read(self, path: str, text: str, conventions: Conventions) -> Reading:
        """Raises `BrokenFrontMatterError`."""
        if (path, text) not in self._read or self._read[path, text][0] != conventions:
            note = read_note(path, text, conventions)
            self._read[path, text] = conventions, Reading(note.lore, note.tagged, note.faults)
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
