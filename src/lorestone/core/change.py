"""A write that has been planned, and one that has been made."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pydantic import Field

from lorestone.core.entry import Entry, Frozen
from lorestone.core.job import Progress, no_progress


class Change(Frozen):
    """A new entry, or a revision of one. Several are made together or not at all."""

    # None makes an entry.
    entry_id: str | None = None
    # The version that the revision is based on. None takes whichever is there.
    version: int | None = None
    # For a new entry. None is the campaign's own book.
    book_id: str | None = None
    # Fields of `Lore`, nested or as `rules.sticky`, and `deleted`.
    fields: dict[str, Any] = Field(default_factory=dict)
    # Those of the fields that were counted up or down, and not set.
    counted: list[str] = Field(default_factory=list)
    # Where a model files it: a path in the book's tree, which is made along with the write if it is missing.
    category: str = ""


class FeedItem(NamedTuple):
    """An entry that was written, as the change feed tells of it."""

    entry: Entry
    is_new: bool = False
    # What a reply wrote is settled only once the story has moved on.
    by_reply: bool = False


# `edit` is of single entries. The rest are of whole books: a file or a new vault filled them (`import`),
# notes brought new text (`sync`), they joined a campaign (`attach`), or anything else changed (`book`).
WriteKind = Literal["edit", "import", "sync", "attach", "book"]


@dataclass(frozen=True, slots=True)
class FeedEvent:
    """A stored write, on the change feed. One to a shared book is told once, in one of its campaigns."""

    kind: WriteKind
    campaign_id: str
    # Only an edit lists them: a large import can't afford to hold its entries.
    entries: Sequence[FeedItem] = ()
    book_ids: Sequence[str] = ()
    # The writer returns only once it has been followed, even where there is a background to leave that to.
    is_awaited: bool = False
    # Following it takes seconds, or far more.
    is_large: bool = False
    progress: Progress = no_progress
    # Followers add to these, for the writer's report.
    warnings: list[str] = field(default_factory=list)


def revision_of(entry: Entry, fields: dict[str, Any]) -> Change:
    """Based on the entry as it was read, so that a later edit of it is a conflict."""
    return Change(entry_id=entry.id, version=entry.version, fields=fields)
