"""What an import or an export did."""

from dataclasses import dataclass, field
from datetime import datetime

from lorestone.core.text import counted, listed


@dataclass(frozen=True, slots=True)
class Skipped:
    """An entry of a file that was not taken, and why."""

    title: str
    reason: str


@dataclass(frozen=True, slots=True)
class Category:
    """One of a wiki's, and how many articles are in it or in those within it."""

    name: str
    articles: int


@dataclass(frozen=True, slots=True)
class ImportConflict:
    """An entry changed both here and in its file. Ours stays live; the file's is `version` of its history."""

    entry_id: str
    title: str
    fields: list[str]
    version: int


@dataclass(slots=True)
class ImportReport:
    """What one file changed, or in a dry run would change. `warnings` tells of skips and conflicts too."""

    file: str
    format: str
    campaign: str
    dry_run: bool = False
    # The book that took its entries.
    book: str | None = None
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    # Gone from the file, and so put in the bin.
    removed: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    conflicts: list[ImportConflict] = field(default_factory=list)
    # A card's character, now bound to the campaign.
    character: str | None = None
    # A chat log's messages.
    messages: int = 0
    # A manuscript's chapters.
    chapters: int = 0
    # What the file's constants add to every prompt.
    constant_tokens: int = 0
    # A new book that may hold spoilers: its id, to offer "only when named".
    new_book_id: str | None = field(default=None, compare=False)
    warnings: list[str] = field(default_factory=list)
    # What undoes it. An import that changed nothing has none.
    id: str | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class PastImport:
    """An import that can be undone."""

    id: str
    file: str
    book: str | None
    made_at: datetime


@dataclass(slots=True)
class UndoReport:
    """What undoing an import did, or in a dry run would do."""

    file: str
    campaign: str
    dry_run: bool = False
    # Entries that it had added, and that go to the bin; and entries that get back what it had changed.
    removed: int = 0
    reverted: int = 0
    # Books that it had made, and that go whole. Chats that go to the bin, or back to where they ended.
    books: list[str] = field(default_factory=list)
    chats: list[str] = field(default_factory=list)
    # What has been edited or played since, and stays.
    kept: list[str] = field(default_factory=list)
    # All of this, for a person.
    summary: str = ""

    def summarise(self) -> None:
        whole = f" (the book {listed(self.books)})" if self.books else ""
        parts = [
            self.removed and f"To the bin: {counted(self.removed, 'entry')}{whole}.",
            self.reverted and f"Back as before the import: {counted(self.reverted, 'entry')}.",
            self.chats and f"Taken back: the messages of {listed(self.chats)}.",
            self.kept and f"Changed since, and so kept: {listed(self.kept)}.",
        ]
        self.summary = " ".join(part for part in parts if isinstance(part, str)) or "No entry changes."


@dataclass(frozen=True, slots=True)
class ExportReport:
    """What was written. `warnings` says what the format cannot hold."""

    file: str
    format: str
    entries: int
    warnings: list[str]
    # Where the file that it wrote over is kept.
    replaced: str | None = None
