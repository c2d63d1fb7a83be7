"""OpenAI's Chat Completions, which most providers and local servers speak."""

from collections.abc import Iterator
from typing import Literal

from lorestone.chats.story import Piece, Spot
from lorestone.core.text import well_formed
from lorestone.proxy.dialects import Body, Dialect, StreamEvent, content_pieces
from lorestone.proxy.dialects.openai_tools import TOOLS

_ROLES: dict[str, Literal["system", "user", "assistant"]] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
}


def _pieces(body: Body) -> Iterator[Piece]:
    for number, message in enumerate(body["messages"]):
        role, name = _ROLES.get(message.get("role")), message.get("name")
        content = message.get("content")
        if role and content and not name and isinstance(content, str):
            # Nearly all of a long history.
            yield Piece(Spot(number), role, well_formed(content))
        elif role:
            yield from content_pieces(number, role, content, well_formed(str(name)) if name else "")
        if role is None or message.get("tool_calls"):
            yield Piece(Spot(number, 1 << 30), "tool", "")


def _first_choice(answer: Body, field: str) -> StreamEvent:
    """With `n` above 1 the other choices are swipes, which the next request shows if one is taken."""
    for choice in answer.get("choices") or ():
        if not choice.get("index"):
            content = (choice.get(field) or {}).get("content")
            text = "".join(piece.text for piece in content_pieces(0, "assistant", content))
            return StreamEvent(text, ends=bool(choice.get("finish_reason")))
    return StreamEvent()


DIALECT = Dialect(
    provider="openai",
    path="chat/completions",
    system_field=False,
    pieces=_pieces,
    read_event=lambda event: _first_choice(event, "delta"),
    read_answer=lambda answer: _first_choice(answer, "message"),
    error=lambda message: {"error": {"message": message, "type": "lorestone_error"}},
    tools=TOOLS,
)
