"""Getting a request its lore. This runs on a worker thread, and whatever fails, the request goes on."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic_core import PydanticSerializationError, to_json
from sqlalchemy import Connection

from lorestone.chats.pieces import Piece
from lorestone.chats.speakers import card_opening
from lorestone.codex.runtime import Runtime
from lorestone.llm.endpoint import Endpoint
from lorestone.model.chat import Hints
from lorestone.model.settings import Settings
from lorestone.model.tokens import FEWEST_A_CHARACTER, estimate_tokens
from lorestone.proxy.dialects import Body, Dialect
from lorestone.proxy.placement import place_lore
from lorestone.turns.exchanges import Exchange, Setup, Turns, setup_of, survived

# What a chat template spends on each message, about.
_TOKENS_A_MESSAGE = 4
_FAIR_SHARE = 1 / 5
_NO_LORE = "The request went on without lore"


@dataclass(slots=True)
class Briefing:
    """One request as it will be sent."""

    settings: Settings
    # Empty until lore is in it.
    content: bytes = b""
    exchange: Exchange | None = None
    lore_tokens: int = 0
    warnings: list[str] = field(default_factory=list)


def route(runtime: Runtime, campaign: str | None, hints: Hints) -> tuple[Setup | None, Settings]:
    """The campaign and its settings. An address that names none still relays in a codex that has none."""

    def look_up(connection: Connection) -> tuple[Setup | None, Settings]:
        if campaign is None and not runtime.campaigns():
            return None, runtime.settings()
        record = runtime.campaign_of(hints.character) if campaign is None else runtime.campaign(campaign)
        setup = setup_of(runtime, connection, record.id)
        return setup, setup.settings

    return runtime.cached(("route", campaign, hints.character), look_up)


def encode(body: Body) -> bytes:
    try:
        return to_json(body)
    except PydanticSerializationError:
        # Half an emoji has no UTF-8, and can go only as it came: escaped.
        return json.dumps(body).encode()


def brief(
    turns: Turns,
    dialect: Dialect,
    body: Body,
    hints: Hints,
    setup: Setup,
    briefing: Briefing,
    lent: Endpoint | None,
) -> None:
    """Fill in a briefing that so far holds only its settings."""
    with survived(briefing.warnings, _NO_LORE):
        pieces = list(dialect.pieces(body))
        exchange = turns.begin(setup, pieces, hints, streamed=bool(body.get("stream")), lent=lent)
        exchange.warnings += briefing.warnings
        briefing.exchange, briefing.warnings = exchange, exchange.warnings
        context = briefing.settings.proxy.context
        taken = _tokens_taken(body, pieces) if context else 0
        if context and taken >= context:
            exchange.warnings.append(
                f"The prompt and the reply take about {taken} tokens, which leaves none of proxy.context "
                f"({context}) for lore. Lower the client's context size."
            )
            return
        add_lore(turns, dialect, body, briefing, context - taken if context else None)
        window = context or _window_shown(body, pieces, exchange, briefing.lore_tokens)
        if window and briefing.lore_tokens > window * _FAIR_SHARE:
            exchange.warnings.append(
                f"Lore takes {briefing.lore_tokens} tokens, over a fifth of a context of about {window}. "
                "Lower recall.budget to leave more for the story."
            )


def add_lore(turns: Turns, dialect: Dialect, body: Body, briefing: Briefing, ceiling: int | None) -> Briefing:
    """Recall within a ceiling, in place of any earlier lore."""
    exchange = briefing.exchange
    assert exchange is not None
    exchange.recall, briefing.content, briefing.lore_tokens = None, b"", 0
    with survived(briefing.warnings, _NO_LORE):
        recall = turns.recall(exchange, ceiling)
        if recall.blocks:
            card = card_opening(exchange.scene.character, exchange.scene.card.get("description", ""))
            briefing.content = encode(place_lore(dialect, body, exchange.story, recall.blocks, card))
            briefing.lore_tokens = recall.tokens
        exchange.recall = recall
    return briefing


def _window_shown(body: Body, pieces: Sequence[Piece], exchange: Exchange, lore_tokens: int) -> int:
    """A client that cuts its history has filled its window. 0 if it hasn't, or lore is plainly small."""
    least = sum([len(piece.text) for piece in pieces]) * FEWEST_A_CHARACTER
    return _tokens_taken(body, pieces) if exchange.place.before and lore_tokens > least * _FAIR_SHARE else 0


def _tokens_taken(body: Body, pieces: Sequence[Piece]) -> int:
    texts = [piece.text for piece in pieces]
    reply = body.get("max_completion_tokens") or body.get("max_tokens")
    tools = json.dumps(body["tools"]) if body.get("tools") else ""
    prompt = estimate_tokens("".join([*texts, tools])) + _TOKENS_A_MESSAGE * len(body["messages"])
    return prompt + (max(reply, 0) if isinstance(reply, int) else 0)
