"""What waits for a person's yes."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from lorestone.core.change import Change
from lorestone.core.entry import Frozen

ItemKind = Literal["gap", "update", "entry", "recap", "keys", "summary", "merge", "contradiction", "write"]
Urgency = Literal["low", "medium", "high"]
ItemState = Literal["open", "accepted", "rejected"]


class Quote(Frozen):
    """One side of a finding, in its source's own words."""

    # An entry's title, or a place in a file or a chat.
    source: str
    text: str
    entry_id: str | None = None


class Proposal(Frozen):
    """Something that a model proposes or flags."""

    kind: ItemKind
    title: str
    reason: str = ""
    urgency: Urgency = "medium"
    # What accepting it does. A flag has none until someone edits it.
    changes: list[Change] = Field(default_factory=list)
    # The entry that it is about.
    entry_id: str | None = None
    # The words of the story that it came from.
    passage: str = ""
    quotes: list[Quote] = Field(default_factory=list)
    # Where the notes of its new entries go, if their book is a vault.
    folder: str = ""
    chat_id: str | None = None
    # The reply that it belongs to.
    turn_id: str | None = None
    # Who proposed it: `writer`, `keeper`, `search`, `suggestions`, `review` and so on.
    source: str = ""
    # The last chapter that its maker had in sight. Its changes are of the entries as of that one.
    as_of: str = ""


class Diff(Frozen):
    """What accepting an item would do to one field."""

    # None for a new entry.
    entry_id: str | None
    title: str
    field: str
    before: Any
    after: Any
    # Each starts with `+`, `-` or a space.
    lines: list[str]


class InboxItem(Proposal):
    """A proposal, with the similar ones that were merged into it."""

    id: str
    state: ItemState = "open"
    # How often it was raised.
    count: int = 1
    created_at: datetime
    updated_at: datetime
    # Against the entries as they stand now. Empty once it is closed.
    diffs: list[Diff] = Field(default_factory=list)
    # Why it can't be accepted as it is.
    conflict: str = ""
    # The titles of the entries that accepting it puts, or has put, in the bin.
    bins: list[str] = Field(default_factory=list)
    # Another whenever its changes are others.
    version: str = ""


class InboxReport(Frozen):
    """What came of deciding several items. One that fails stays open, and holds up no other."""

    done: list[InboxItem] = Field(default_factory=list)
    # By item id.
    problems: dict[str, str] = Field(default_factory=dict)
