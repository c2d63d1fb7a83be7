"""A write that has been planned, and one that has been made."""

from typing import Any, NamedTuple

from pydantic import Field

from lorestone.core.entry import Entry, Frozen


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


def revision_of(entry: Entry, fields: dict[str, Any]) -> Change:
    """Based on the entry as it was read, so that a later edit of it is a conflict."""
    return Change(entry_id=entry.id, version=entry.version, fields=fields)
