"""What an import or an export did."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Skipped:
    """An entry of a file that was not taken, and why."""

    title: str
    reason: str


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
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class ExportReport:
    """What was written. `warnings` says what the format cannot hold."""

    file: str
    format: str
    entries: int
    warnings: list[str]
