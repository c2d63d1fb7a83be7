"""Getting a request its lore. This runs on a worker thread, and whatever fails, the request goes on."""

import asyncio
import json
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from pydantic_core import PydanticSerializationError, to_json
from sqlalchemy import Connection

from lorestone.chats.standing import Setup, setup_of
from lorestone.chats.story import Piece, Story, card_opening
from lorestone.core.chat import Hints
from lorestone.core.results import Block
from lorestone.core.settings import Settings
from lorestone.core.tokens import FEWEST_A_CHARACTER, estimate_tokens
from lorestone.llm.endpoint import Endpoint
from lorestone.proxy.dialects import Body, Dialect
from lorestone.proxy.placement import place_lore, strip_commands
from lorestone.runtime import Runtime
from lorestone.turns.exchange import FAIR_SHARE, Exchange, survived
from lorestone.turns.service import Turns
from lorestone.turns.turn import Client, with_lore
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
    # The story in that body.
    story: Story = field(default_factory=Story)
    exchange: Exchange | None = None
    warnings: list[str] = field(default_factory=list)
    # With lore and no tools. Empty while it is no different from the client's.
    content: bytes = b""
    lore_tokens: int = 0
    # Where the writer has tools: the body with its lore, and with the user's orders.
    instructed: Body = field(default_factory=dict)
    calls: WriterTools | None = None

    def without_lore(self) -> "Briefing":
        """A copy that shares nothing which work on it would change."""
        exchange = self.exchange and self.exchange.copy()
        warnings = exchange.warnings if exchange else list(self.warnings)
        return Briefing(self.settings, self.body, self.campaign_id, self.story, exchange, warnings)


class Drafts:
    """Ever better briefings from a worker. None changes once it is added, so the request can go with any."""

    def __init__(self, first: Briefing) -> None:
        self.latest = first
        # The request has gone on.
        self.closed = threading.Event()

    def add(self, briefing: Briefing) -> None:
        self.latest = briefing


def route(runtime: Runtime, campaign: str | None, hints: Hints) -> tuple[Setup | None, Settings]:
    """The campaign and its settings. An address that names none still relays in a codex that has none."""

    def look_up(_connection: Connection) -> tuple[Setup | None, Settings]:
        if campaign is None and not runtime.campaigns():
            return None, runtime.settings()
        record = runtime.campaign_of(hints.character) if campaign is None else runtime.campaign(campaign)
        setup = setup_of(runtime, record.id)
        return setup, setup.settings

    return runtime.cached(("route", campaign, hints.character), look_up)


def encode(body: Body) -> bytes:
    try:
        return to_json(body)
    except PydanticSerializationError:
        # Half an emoji has no UTF-8, and can go only as it came: escaped.
        return json.dumps(body).encode()


def brief(
    turns: Turns, dialect: Dialect, hints: Hints, setup: Setup, lent: Endpoint | None, drafts: Drafts
) -> None:
    """Take the request's turn, and put its lore into its body."""
    plain = drafts.latest
    body, commands = plain.body, plain.settings.commands
    pieces = list(dialect.pieces(body))
    read = partial(turns.read, setup.campaign_id, hints=hints, streamed=bool(body.get("stream")))
    story = as_sent = read(pieces)
    if commands.enabled and (body := strip_commands(body, story, commands.prefix)) is not plain.body:
        as_sent = read(pieces := list(dialect.pieces(body)), learn=False)
    context = plain.settings.proxy.context

    def briefing_of(exchange: Exchange) -> Briefing:
        exchange.warnings += plain.warnings
        return Briefing(plain.settings, body, setup.campaign_id, as_sent, exchange, exchange.warnings)

    def room(exchange: Exchange) -> int:
        taken = _tokens_taken(body, pieces) + WriterTools.tokens(turns.runtime, exchange)
        if taken >= context:
            exchange.warn_once(
                "no room",
                f"The prompt and the reply take about {taken} tokens, which leaves none of proxy.context "
                f"({context}) for lore. Lower the client's context size.",
            )
        return max(context - taken, 0)

    client = Client(
        room=room if context else None,
        lent=lent,
        hold=lambda begun: drafts.add(briefing_of(begun)),
        has_gone_on=drafts.closed.is_set,
    )
    exchange = turns.take(setup, story, hints, client)
    briefing = briefing_of(exchange)
    if not exchange.answer:
        _add_lore(turns.runtime, dialect, briefing, exchange)
        window = context or _window_shown(body, pieces, exchange, briefing.lore_tokens)
        exchange.mind_the_share(briefing.lore_tokens, window)
    drafts.add(briefing)


def lighten(runtime: Runtime, dialect: Dialect, ceiling: int, drafts: Drafts) -> None:
    """Recall again, within fewer tokens."""
    if begun := drafts.latest.exchange:
        exchange = with_lore(runtime, begun, ceiling)
        briefing = replace(drafts.latest, exchange=exchange, warnings=exchange.warnings)
        _add_lore(runtime, dialect, briefing, exchange)
        drafts.add(briefing)


def _add_lore(runtime: Runtime, dialect: Dialect, briefing: Briefing, exchange: Exchange) -> None:
    card = card_opening(exchange.scene.character, exchange.scene.card.get("description", ""))
    placed = partial(place_lore, dialect, briefing.body, briefing.story)
    if blocks := exchange.lore.blocks:
        briefing.content, briefing.lore_tokens = encode(placed(blocks, card)), exchange.lore.tokens
    if WriterTools.wanted(exchange) or exchange.notices:
        with survived(briefing.warnings, "The request went on without tools"):
            calls = WriterTools(runtime, exchange)
            orders = [Block("last_user", calls.instruction)] if calls.instruction else []
            briefing.instructed, briefing.calls = placed([*blocks, *orders], card), calls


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
