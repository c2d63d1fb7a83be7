"""A module for each provider API, and one for its tool calls. Fields that they don't read pass through."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from lorestone.chats.story import Piece, Spot
from lorestone.core.connection import Provider
from lorestone.core.text import well_formed
from lorestone.proxy.weaving import Body as Body
from lorestone.proxy.weaving import Result, Weave
from lorestone.tools.definition import Tool

Choice = Literal["auto", "required", "none"]


class StreamEvent(NamedTuple):
    """What one event of a stream, or one whole answer, adds to the reply."""

    text: str = ""
    ends: bool = False
    # As the provider counted them, where it says.
    prompt_tokens: int = 0


class Mend(NamedTuple):
    """What a request with tools needs for a provider that refuses it with these words."""

    words: bytes
    apply: Callable[[Body], Body]
    # What the user should know of it.
    warning: str = ""


@dataclass(frozen=True, slots=True)
class ToolDialect:
    # Whether the client's request leaves the writer free to call ours.
    has_room: Callable[[Body], bool]
    # Of the client's own tools.
    names: Callable[[Body], set[str]]
    offer: Callable[[Body, Sequence[Tool], Choice | Tool], Body]
    weave: Callable[[], Weave]
    # As messages.
    results: Callable[[Sequence[Result]], list[Body]]
    call_ids: Callable[[Body], list[str]]
    after_prefill: Callable[[Body, Body], Body]
    # Our results, then the messages that start with the client's.
    join_results: Callable[[list[Body], list[Body]], list[Body]]
    # Events as a stream's bytes. The flag says that they are its last.
    frame: Callable[[Sequence[Body], bool], bytes]
    # A reply of Lorestone's own, from a text and a model's name: its events if streamed, else its one body.
    saying: Callable[[str, str, bool], list[Body]]
    mends: Sequence[Mend] = ()


@dataclass(frozen=True, slots=True)
class TextDialect:
    """Of an API that takes its prompt as one string. These make an event and a whole answer from a text."""

    event: Callable[[str, bool], Body]
    answer: Callable[[str], Body]
    # The end of a stream, after its last event.
    farewell: bytes = b""


@dataclass(frozen=True, slots=True)
class Dialect:
    provider: Provider
    # Below the provider's base URL, or with a leading slash, below the root of a local server.
    path: str
    # Whether the system prompt is a field of the request, and so no message can have that role.
    system_field: bool
    pieces: Callable[[Body], Iterator[Piece]]
    read_event: Callable[[Body], StreamEvent]
    read_answer: Callable[[Body], StreamEvent]
    error: Callable[[str], Body]
    # It has one or the other.
    tools: ToolDialect | None = None
    text: TextDialect | None = None
    is_streamed: Callable[[Body], bool] = lambda body: bool(body.get("stream"))
    # What each event of a stream starts with. Empty where they are plain lines of JSON.
    prefix: bytes = b"data:"


def whole_number(value: object) -> int:
    return value if isinstance(value, int) and value > 0 else 0


def blocks_of(message: Body) -> list[Any]:
    """Its content as a new list of blocks."""
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def content_pieces(
    number: int, role: Literal["system", "user", "assistant"], content: object, name: str = ""
) -> Iterator[Piece]:
    """Both dialects write content as a string, or as blocks of which some are text."""
    if isinstance(content, str):
        if content or role != "assistant":
            yield Piece(Spot(number), role, well_formed(content), name)
        return
    blocks = (
        [block if isinstance(block, dict) else {} for block in content] if isinstance(content, list) else []
    )
    silent = True
    for place, block in enumerate(blocks):
        if block.get("type") == "text" and isinstance(block.get("text"), str):
            silent = False
            yield Piece(Spot(number, place), role, well_formed(block["text"]), name)
        elif block.get("type") in ("tool_use", "tool_result"):
            silent = False
            yield Piece(Spot(number, place), "tool", "")
    if silent and blocks and role == "user":
        # A picture with no words is still the user's message.
        yield Piece(Spot(number), role, "", name)
