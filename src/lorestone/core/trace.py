"""Why each entry was chosen or left out, and how long each stage took."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from pydantic import BaseModel, Field

from lorestone.core.connection import Usage
from lorestone.core.entry import Entry

EventKind = Literal["reserved", "manifest", "scope", "search", "pulled", "fallback", "injected"]


class Event(BaseModel):
    """One thing that happened on the way to a controller's choice."""

    kind: EventKind
    text: str
    entry_ids: list[str] = Field(default_factory=list)
    # Since the recall began.
    milliseconds: float = 0


class Verdict(BaseModel):
    """What became of one entry."""

    entry_id: str
    title: str
    chosen: bool
    # Why it went in, or what kept it out.
    reasons: list[str]
    relevance: float = 0
    tokens: int = 0
    # Only some of its passages were sent.
    in_part: bool = False
    # Where what was sent stands in its document: `p. 12`, or else its chapter.
    place: str = ""

    def __str__(self) -> str:
        return f"{self.title}: {'in' if self.chosen else 'out'} ({'; '.join(self.reasons)})"


class Passage(BaseModel):
    """A few sentences of a message that has left the prompt."""

    text: str
    speaker: str
    # Its message's number, from 0, and how many have come since.
    position: int
    ago: int
    relevance: float
    reasons: list[str]

    def __str__(self) -> str:
        return f"{self.speaker}, {self.ago} messages ago ({'; '.join(self.reasons)}): {self.text}"


class LeftOut(BaseModel):
    """The oldest messages of a request, which were not sent so that the rest would fit the model."""

    messages: int
    tokens: int
    # How the first of them and the last begin.
    first: str
    last: str
    # The model's context in tokens, and who said so.
    context: int
    source: str

    def __str__(self) -> str:
        return (
            f"Left out to fit a context of {self.context} tokens, according to {self.source}: "
            f"the oldest {self.messages} of the request's messages, from “{self.first}” to “{self.last}”."
        )


class Written(BaseModel):
    """One revision that a tool made."""

    entry_id: str
    title: str
    version: int


class ToolUse(BaseModel):
    """One call of a tool, and what came of it."""

    tool: str
    # Who called: `writer`, `keeper`, `mcp`.
    caller: str
    arguments: dict[str, Any] = Field(default_factory=dict)
    result: str = ""
    failed: bool = False
    written: list[Written] = Field(default_factory=list)
    milliseconds: float = 0


class Trace(BaseModel):
    """The record of one recall. An entry has one verdict, so none is both left out and sent."""

    mode: str
    # The chapter that it was as of.
    as_of: str | None = None
    # By entry id. An entry that nothing in the scene pointed to has none.
    verdicts: dict[str, Verdict] = Field(default_factory=dict)
    # How many messages the prompt had, where the chat had more.
    window: int | None = None
    left_out: LeftOut | None = None
    # What was sent of the past, in the story's order.
    past: list[Passage] = Field(default_factory=list)
    milliseconds: dict[str, float] = Field(default_factory=dict)
    warnings: list[str] = Field(default_factory=list)
    # In the controller modes only.
    events: list[Event] = Field(default_factory=list)
    usage: Usage | None = None
    # What the writer called during the reply, and the keeper after it.
    tools: list[ToolUse] = Field(default_factory=list)

    def reject(self, entry: Entry, reason: str, relevance: float = 0) -> None:
        self.verdicts[entry.id] = Verdict(
            entry_id=entry.id, title=entry.label, chosen=False, reasons=[reason], relevance=relevance
        )

    def accept(
        self, entry: Entry, reasons: list[str], relevance: float, tokens: int, in_part: bool, place: str
    ) -> None:
        self.verdicts[entry.id] = Verdict(
            entry_id=entry.id,
            title=entry.label,
            chosen=True,
            reasons=reasons,
            relevance=relevance,
            tokens=tokens,
            in_part=in_part,
            place=place,
        )

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            spent = (time.perf_counter() - started) * 1000
            self.milliseconds[stage] = round(self.milliseconds.get(stage, 0) + spent, 3)
