"""Several rounds of tool calls, woven into the one reply that the client sees. No I/O."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from lorestone.chats.story import BREAK

Body = dict[str, Any]

_THINK, _THOUGHT = "<think>", "</think>"


class ToolCall(NamedTuple):
    id: str
    name: str
    # An object, or the text that should have been one.
    arguments: object


class Result(NamedTuple):
    call_id: str
    text: str
    failed: bool


class Round(NamedTuple):
    # The assistant's message, with every field that the provider gave it.
    message: Body
    calls: list[ToolCall]


class Prose:
    """The reply's text across its rounds."""

    def __init__(self) -> None:
        self.whole = ""
        self._held: str | None = None

    @property
    def has_story(self) -> bool:
        return bool(self.whole.rpartition(_THOUGHT)[2].strip())

    def next_round(self) -> None:
        self._held = "" if self.whole else None

    def add(self, part: str) -> str:
        """What of it to show now. Clients hide only a reply's first thought, so later ones are dropped."""
        if self._held is not None:
            self._held += part
            start = self._held.lstrip()
            if start.startswith(_THINK):
                start = start.partition(_THOUGHT)[2].lstrip()
            if _THINK.startswith(start):
                return ""
            seam = BREAK if self.whole.strip() and not self.whole.endswith("\n") else ""
            part, self._held = seam + start, None
        self.whole += part
        return part


class Weave(Protocol):
    """One reply in one dialect. Calls are held back until their round has ended."""

    prose: Prose

    def take_event(self, event: Body) -> list[Body]:
        """The events that the client is sent now."""

    def take_answer(self, answer: Body) -> None: ...

    def end_round(self) -> Round: ...

    def add_words(self, text: str) -> list[Body]:
        """A paragraph of Lorestone's own after the last round. Gives its events."""

    def last_events(self, theirs: Sequence[ToolCall]) -> list[Body]:
        """The end of the stream, with the last round's calls of the client's own tools."""

    def answer(self, theirs: Sequence[ToolCall]) -> Body: ...


def add_usage(total: Body, more: object) -> Body:
    """Numbers are summed, at any depth. Of anything else the latest stands."""
    summed = dict(total)
    for name, value in more.items() if isinstance(more, dict) else ():
        before = total.get(name)
        if isinstance(value, dict):
            summed[name] = add_usage(before if isinstance(before, dict) else {}, value)
        elif type(value) in (int, float) and type(before) in (int, float):
            summed[name] = before + value
        elif value is not None or name not in total:
            summed[name] = value
    return summed


def as_object(arguments: object) -> Body | None:
    """`None` for arguments that were cut off or garbled."""
    try:
        found = json.loads(arguments.strip() or "{}") if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None
