"""One module for each provider API, with its `DIALECT`. Fields that a dialect doesn't read pass through."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from lorestone.chats.pieces import Piece, Spot
from lorestone.model.connection import Provider

Body = dict[str, Any]


class Event(NamedTuple):
    """What one event of a stream, or one whole answer, adds to the reply."""

    text: str = ""
    ends: bool = False


@dataclass(frozen=True, slots=True)
class Dialect:
    provider: Provider
    # Below the provider's base URL.
    path: str
    # Whether the system prompt is a field of the request, and so no message can have that role.
    system_field: bool
    pieces: Callable[[Body], Iterator[Piece]]
    read_event: Callable[[Body], Event]
    read_answer: Callable[[Body], Event]
    error: Callable[[str], Body]


def content_pieces(
    number: int, role: Literal["system", "user", "assistant"], content: object, name: str = ""
) -> Iterator[Piece]:
    """Both dialects write content as a string, or as blocks of which some are text."""
    if isinstance(content, str):
        if content or role != "assistant":
            yield Piece(Spot(number), role, storable(content), name)
        return
    blocks = (
        [block if isinstance(block, dict) else {} for block in content] if isinstance(content, list) else []
    )
    silent = True
    for place, block in enumerate(blocks):
        if block.get("type") == "text" and isinstance(block.get("text"), str):
            silent = False
            yield Piece(Spot(number, place), role, storable(block["text"]), name)
        elif block.get("type") in ("tool_use", "tool_result"):
            silent = False
            yield Piece(Spot(number, place), "tool", "")
    if silent and blocks and role == "user":
        # A picture with no words is still the user's message.
        yield Piece(Spot(number), role, "", name)


def storable(text: str) -> str:
    """JavaScript cuts strings in the middle of an emoji, and half of one can't be written as UTF-8."""
    if text.isascii():
        return text
    return text.encode(errors="replace").decode()
