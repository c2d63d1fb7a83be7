"""Anthropic's Messages."""

from collections.abc import Iterator

from lorestone.chats.story import SYSTEM_FIELD, Piece
from lorestone.core.text import well_formed
from lorestone.proxy.dialects import Body, Dialect, StreamEvent, content_pieces, whole_number
from lorestone.proxy.dialects.anthropic_tools import TOOLS


def _pieces(body: Body) -> Iterator[Piece]:
    yield from content_pieces(SYSTEM_FIELD, "system", body.get("system"))
    for number, message in enumerate(body["messages"]):
        if (role := message.get("role")) in ("user", "assistant", "system"):
            yield from content_pieces(number, role, message.get("content"))


def _read_event(event: Body) -> StreamEvent:
    part = event.get("delta") or event.get("content_block") or {}
    text = part.get("text") if part.get("type") in ("text", "text_delta") else ""
    counted = _prompt_tokens(event["message"]) if "message" in event else 0
    return StreamEvent(well_formed(text or ""), event.get("type") == "message_stop", counted)


def _read_answer(answer: Body) -> StreamEvent:
    pieces = content_pieces(0, "assistant", answer.get("content"))
    return StreamEvent("".join(piece.text for piece in pieces), True, _prompt_tokens(answer))


def _prompt_tokens(message: Body) -> int:
    usage = message.get("usage") or {}
    return sum(
        whole_number(usage.get(f"{kind}input_tokens")) for kind in ("", "cache_read_", "cache_creation_")
    )


DIALECT = Dialect(
    provider="anthropic",
    path="messages",
    system_field=True,
    pieces=_pieces,
    read_event=_read_event,
    read_answer=_read_answer,
    error=lambda message: {"type": "error", "error": {"type": "api_error", "message": message}},
    tools=TOOLS,
)
