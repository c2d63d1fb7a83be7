"""Getting a request its lore. This runs on a worker thread, and whatever fails, the request goes on."""

import asyncio
import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from pydantic_core import PydanticSerializationError, to_json
from sqlalchemy import Connection

from lorestone.chats.story import Piece, card_opening
from lorestone.core.chat import Hints
from lorestone.core.results import Block
from lorestone.core.settings import Settings
from lorestone.core.tokens import FEWEST_A_CHARACTER, estimate_tokens
from lorestone.llm.endpoint import Endpoint
from lorestone.proxy.dialects import Body, Dialect
from lorestone.proxy.placement import place_lore, strip_commands
from lorestone.runtime import Runtime
from lorestone.turns.exchange import FAIR_SHARE, Exchange, Setup, setup_of, survived
from lorestone.turns.service import Turns
from lorestone.turns.writer_tools import WriterTools

# What a chat template spends on each message, about.
_TOKENS_A_MESSAGE = 4
NO_LORE = "The request went on without lore"

_T = TypeVar("_T")

# Threads that compute take turns at random, so among many, one may wait for all the rest several times over.
_COMPUTING = 3
# Work that takes longer is waiting for something: an index being built, a lock, a model.
_WAITING_AFTER_SECONDS = 0.5
# They start only as they are needed.
_MOST = 64


@dataclass(slots=True)
class Briefing:
    """One request as it will be sent."""

    settings: Settings
    # The client's, less its commands.
    body: Body
    campaign_id: str = ""
    # With lore and no tools. Empty while it is no different from the client's.
    content: bytes = b""
    # Where the writer has tools: the body with its lore, and with the user's orders.
    instructed: Body = field(default_factory=dict)
    calls: WriterTools | None = None
    exchange: Exchange | None = None
    lore_tokens: int = 0
    warnings: list[str] = field(default_factory=list)

    def without_lore(self) -> "Briefing":
        """A copy that shares nothing which work on it would change."""
        exchange = self.exchange and self.exchange.copy()
        warnings = exchange.warnings if exchange else list(self.warnings)
        return Briefing(self.settings, self.body, self.campaign_id, exchange=exchange, warnings=warnings)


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
    turns: Turns, dialect: Dialect, hints: Hints, setup: Setup, plain: Briefing, lent: Endpoint | None
) -> Iterator[Briefing]:
    """Ever better briefings. None is changed once it is given, so a request can go on with any."""
    body, commands = plain.body, plain.settings.commands
    pieces = list(dialect.pieces(body))
    read = partial(turns.read, setup.campaign_id, hints=hints, streamed=bool(body.get("stream")))
    exchange = turns.begin(setup, read(pieces), hints, lent)
    exchange.warnings += plain.warnings
    if commands.enabled and not exchange.answer:
        body = strip_commands(body, exchange.story, commands.prefix)
    if body is not plain.body:
        pieces = list(dialect.pieces(body))
        exchange.story = read(pieces, learn=False)
    context = 0 if exchange.answer else plain.settings.proxy.context
    taken = _tokens_taken(body, pieces) + WriterTools.tokens(turns.runtime, exchange) if context else 0
    if context and taken >= context:
        exchange.warnings.append(
            f"The prompt and the reply take about {taken} tokens, which leaves none of proxy.context "
            f"({context}) for lore. Lower the client's context size."
        )
    begun = replace(plain, body=body, exchange=exchange, warnings=exchange.warnings)
    mine = begun.without_lore()
    yield begun
    if not exchange.answer:
        exchange = add_lore(turns, dialect, mine, max(context - taken, 0) if context else None)
        window = context or _window_shown(body, pieces, exchange, mine.lore_tokens)
        exchange.mind_the_share(mine.lore_tokens, window)
        yield mine


def add_lore(turns: Turns, dialect: Dialect, briefing: Briefing, ceiling: int | None) -> Exchange:
    """Recall within a ceiling, for a briefing that has no lore and that no one else holds."""
    exchange = briefing.exchange
    assert exchange is not None
    with survived(briefing.warnings, NO_LORE):
        recall = turns.recall(exchange, ceiling)
        if recall.blocks:
            briefing.content = encode(_placed(dialect, briefing.body, exchange, recall.blocks))
            briefing.lore_tokens = recall.tokens
        exchange.recall = recall
    if WriterTools.wanted(exchange) or exchange.notices:
        with survived(briefing.warnings, "The request went on without tools"):
            calls, lore = (
                WriterTools(turns.runtime, exchange),
                exchange.recall.blocks if exchange.recall else [],
            )
            blocks = [*lore, *([Block("last_user", calls.instruction)] if calls.instruction else [])]
            briefing.instructed = _placed(dialect, briefing.body, exchange, blocks)
            briefing.calls = calls
    return exchange


def _placed(dialect: Dialect, body: Body, exchange: Exchange, blocks: Sequence[Block]) -> Body:
    card = card_opening(exchange.scene.character, exchange.scene.card.get("description", ""))
    return place_lore(dialect, body, exchange.story, blocks, card)


def _window_shown(body: Body, pieces: Sequence[Piece], exchange: Exchange, lore_tokens: int) -> int:
    """A client that cuts its history has filled its window. 0 if it hasn't, or lore is plainly small."""
    least = sum([len(piece.text) for piece in pieces]) * FEWEST_A_CHARACTER
    return _tokens_taken(body, pieces) if exchange.place.before and lore_tokens > least * FAIR_SHARE else 0


def _tokens_taken(body: Body, pieces: Sequence[Piece]) -> int:
    texts = [piece.text for piece in pieces]
    reply = body.get("max_completion_tokens") or body.get("max_tokens")
    tools = json.dumps(body["tools"]) if body.get("tools") else ""
    prompt = estimate_tokens("".join([*texts, tools])) + _TOKENS_A_MESSAGE * len(body["messages"])
    return prompt + (max(reply, 0) if isinstance(reply, int) else 0)


class Workers:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_MOST, thread_name_prefix="lorestone-lore")
        self._places = asyncio.Semaphore(_COMPUTING)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def run(self, work: Callable[[], _T], *, waits: bool) -> _T:
        """A few at a time, in the order of their coming. Work that `waits` for a server takes no place."""
        loop = asyncio.get_running_loop()
        if waits:
            return await loop.run_in_executor(self._threads, work)
        async with self._places:
            working = loop.run_in_executor(self._threads, work)
            try:
                await asyncio.wait([working], timeout=_WAITING_AFTER_SECONDS)
            except asyncio.CancelledError:
                working.cancel()
                raise
        return await working
