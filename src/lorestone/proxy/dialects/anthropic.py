"""Anthropic's Messages."""

from collections.abc import Iterator

from lorestone.chats.story import SYSTEM_FIELD, Piece
from lorestone.core.text import well_formed
from lorestone.proxy.dialects import Body, Dialect, StreamEvent, content_pieces
from lorestone.proxy.dialects.anthropic_tools import TOOLS


def _pieces(body: Body) -> Iterator[Piece]:
    yield from content_pieces(SYSTEM_FIELD, "system", body.get("system"))
    for number, message in enumerate(body["messages"]):
        if (role := message.get("role")) in ("user", "assistant", "system"):
            yield from content_pieces(number, role, message.get("content"))


def _read_event(event: Body) -> StreamEvent:
    part = event.get("delta") or event.get("content_block") or {}
    text = part.get("text") if part.get("type") in ("text", "text_delta") else ""
    return StreamEvent(well_formed(text or ""), ends=event.get("type") == "message_stop")


def _read_answer(answer: Body) -> StreamEvent:
    pieces = content_pieces(0, "assistant", answer.get("content"))
    return StreamEvent("".join(piece.text for piece in pieces), ends=True)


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
