"""An Obsidian vault that a book follows: how it stands, and what a sync did."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from lorestone.core.book import Permission

# Whose version of a note stands: Lorestone's entry, or Obsidian's note.
Side = Literal["entry", "note"]

_NAMED = 5


@dataclass(frozen=True, slots=True)
class VaultStatus:
    """A vault, as its last sync left it."""

    name: str
    book_id: str
    # A folder, or the address of the Local REST API plugin.
    location: str
    permission: Permission
    # Every note is an entry, and not only those with the lorebook tag.
    whole: bool
    entries: int
    # Why it couldn't be reached. Its entries serve as they were.
    error: str
    # What last changed, and when.
    notice: str
    changed_at: datetime
    # Notes that can't be read, and edits that their notes can't take.
    problems: list[str]
    # Titles.
    conflicts: list[str]


@dataclass(frozen=True, slots=True)
class NoteConflict:
    """An entry and its note, both changed. A side that was deleted is `None`."""

    entry_id: str
    title: str
    path: str
    # The note as it would be written from the entry, and as Obsidian has it.
    entry: str | None
    note: str | None
    # Stands for both sides. Given to `resolve`, it holds off a choice between sides that have changed since.
    version: str = ""


@dataclass(slots=True)
class SyncReport:
    """What one sync changed, by title."""

    vault: str
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    # Their notes are gone, so they are in the bin.
    removed: list[str] = field(default_factory=list)
    # Edited here, and written to the vault.
    written: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def notice(self) -> str:
        """The changes in a line; empty if there were none."""
        lists = {
            "added": self.added,
            "updated": self.updated,
            "removed": self.removed,
            "written to the vault": self.written,
            "in conflict": self.conflicts,
        }
        return "; ".join(
            f"{len(titles)} {verb} ({', '.join(titles[:_NAMED])}{', …' * (len(titles) > _NAMED)})"
            for verb, titles in lists.items()
            if titles
        )
