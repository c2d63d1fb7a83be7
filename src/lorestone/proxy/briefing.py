"""Getting a request its lore. This runs on a worker thread, and whatever fails, the request goes on."""

import json
from dataclasses import dataclass, field

from pydantic_core import PydanticSerializationError, to_json

from lorestone.chats.speakers import card_opening
from lorestone.codex.runtime import Runtime
from lorestone.codex.turns import Exchange, Turns, survived
from lorestone.model.chat import Hints
from lorestone.model.settings import Settings
from lorestone.model.tokens import estimate_tokens
from lorestone.proxy.dialects import Body, Dialect
from lorestone.proxy.placement import place_lore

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


def route(runtime: Runtime, campaign: str | None, hints: Hints) -> tuple[str | None, Settings]:
    """The campaign's id and settings. An address that names none still relays in a codex that has none."""

    def look_up(_connection: object) -> tuple[str | None, Settings]:
        if campaign is None and not runtime.campaigns():
            return None, runtime.settings()
        record = runtime.campaign_of(hints.character) if campaign is None else runtime.campaign(campaign)
        return record.id, runtime.settings(record.id)

    return runtime.cached(("route", campaign, hints.character), look_up)


def encode(body: Body) -> bytes:
    try:
        return to_json(body)
    except PydanticSerializationError:
        # Half an emoji has no UTF-8, and can go only as it came: escaped.
        return json.dumps(body).encode()


def brief(
    turns: Turns, dialect: Dialect, body: Body, hints: Hints, campaign_id: str, briefing: Briefing
) -> None:
    """Fill in a briefing that so far holds only its settings."""
    with survived(briefing.warnings, _NO_LORE):
        pieces = list(dialect.pieces(body))
        exchange = turns.begin(
            campaign_id, pieces, hints, briefing.settings, streamed=bool(body.get("stream"))
        )
        exchange.warnings += briefing.warnings
        briefing.exchange, briefing.warnings = exchange, exchange.warnings
        context = briefing.settings.proxy.context
        # A client that cuts its history has filled its window, and so shows how large that is.
        taken = (
            _tokens_taken(body, [piece.text for piece in pieces]) if context or exchange.place.before else 0
        )
        if context and taken >= context:
            exchange.warnings.append(
                f"The prompt and the reply take about {taken} tokens, which leaves none of proxy.context "
                f"({context}) for lore. Lower the client's context size."
            )
            return
        add_lore(turns, dialect, body, briefing, context - taken if context else None)
        if (window := context or taken) and briefing.lore_tokens > window * _FAIR_SHARE:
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


def _tokens_taken(body: Body, texts: list[str]) -> int:
    reply = body.get("max_completion_tokens") or body.get("max_tokens")
    tools = json.dumps(body["tools"]) if body.get("tools") else ""
    prompt = estimate_tokens("".join([*texts, tools])) + _TOKENS_A_MESSAGE * len(body["messages"])
    return prompt + (max(reply, 0) if isinstance(reply, int) else 0)
