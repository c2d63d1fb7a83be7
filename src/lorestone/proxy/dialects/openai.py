"""OpenAI's Chat Completions, which most providers and local servers speak."""

from collections.abc import Callable, Iterator
from typing import Literal

from lorestone.chats.story import Piece, Spot
from lorestone.core.text import well_formed
from lorestone.proxy.dialects import Body, Dialect, StreamEvent, content_pieces, whole_number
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


def first_choice(answer: Body, read: Callable[[Body], object]) -> StreamEvent:
    """With `n` above 1 the other choices are swipes, which the next request shows if one is taken."""
    counted = _prompt_tokens(answer) if "usage" in answer or "timings" in answer else 0
    for choice in answer.get("choices") or ():
        if not choice.get("index"):
            text = "".join(piece.text for piece in content_pieces(0, "assistant", read(choice)))
            return StreamEvent(text, bool(choice.get("finish_reason")), counted)
    return StreamEvent(prompt_tokens=counted)


def _prompt_tokens(answer: Body) -> int:
    # llama.cpp gives its timings unasked.
    usage, timings = answer.get("usage") or {}, answer.get("timings") or {}
    timed = whole_number(timings.get("cache_n")) + whole_number(timings.get("prompt_n"))
    counted = whole_number(usage.get("prompt_tokens"))
    # Some gateways count what was cached apart from the rest.
    details = usage.get("prompt_tokens_details") or {}
    cached = whole_number(details.get("cached_tokens") or usage.get("cache_read_input_tokens"))
    return counted + cached * (cached > counted) or timed * ("cache_n" in timings)


DIALECT = Dialect(
    provider="openai",
    path="chat/completions",
    system_field=False,
    pieces=_pieces,
    read_event=lambda event: first_choice(event, lambda choice: (choice.get("delta") or {}).get("content")),
    read_answer=lambda answer: first_choice(
        answer, lambda choice: (choice.get("message") or {}).get("content")
    ),
    error=lambda message: {"error": {"message": message, "type": "lorestone_error"}},
    tools=TOOLS,
)
