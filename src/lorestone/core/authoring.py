"""What comes of the work that helps a world to grow."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from lorestone.core.change import Change
from lorestone.core.entry import Frozen
from lorestone.core.inbox import ItemKind, Quote
from lorestone.core.trace import ToolUse, Written


class Finding(Frozen):
    """One thing that a pass proposed or noticed."""

    kind: ItemKind
    title: str
    reason: str = ""
    quotes: list[Quote] = Field(default_factory=list)
    # Its item in the inbox. None for a remark that asks for no decision.
    item_id: str | None = None


class WorkReport(Frozen):
    """What a pass came to."""

    # In a sentence.
    done: str
    job_id: str | None = None
    findings: list[Finding] = Field(default_factory=list)
    # The titles of the recaps that it wrote.
    written: list[str] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)
    # How many of the model's answers were of no use, so that their part of the work is not done.
    unusable: int = 0


class Cited(Frozen):
    """An entry that a model read."""

    entry_id: str
    title: str


class Remark(Frozen):
    """One message of a conversation with a model that has tools."""

    role: Literal["user", "assistant"]
    content: str
    # What it called before it answered, the entries that it read whole, and the revisions that it made.
    tools: list[ToolUse] = Field(default_factory=list)
    used: list[Cited] = Field(default_factory=list)
    written: list[Written] = Field(default_factory=list)
    # Why it has no answer, where its tools had done something by then.
    problem: str = ""


class Conversation(Frozen):
    """A talk with the librarian, and the entry that it is drafting."""

    id: str
    title: str = ""
    # The inbox item that it was opened from.
    item_id: str | None = None
    messages: list[Remark] = Field(default_factory=list)
    draft: Change = Field(default_factory=Change)
    # The entry that the person chose to revise, until it is saved. Only that one can be retitled.
    revises: str | None = None
    # The chat that the librarian reads. None is the latest.
    chat_id: str | None = None
    # The chapter that the librarian sees the world as of, and that the draft is cut to.
    as_of: str = ""
    # The secret entries that the librarian has read, by title. Its draft may repeat them.
    secrets_read: list[str] = Field(default_factory=list)
    deleted: bool = False
    updated_at: datetime
