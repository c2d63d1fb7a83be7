"""Getting a request its lore. This runs on a worker thread, and whatever fails, the request goes on."""

import json
import re
import threading
from dataclasses import dataclass, field, replace
from functools import partial

from pydantic_core import PydanticSerializationError, to_json
from sqlalchemy import Connection

from lorestone.chats.standing import Setup, setup_of
from lorestone.chats.story import Piece, Story, card_opening
from lorestone.core.chat import Hints
from lorestone.core.entry import is_standing
from lorestone.core.results import Block
from lorestone.core.settings import Settings
from lorestone.core.tokens import FEWEST_A_CHARACTER, estimate_tokens
from lorestone.llm.endpoint import Endpoint
from lorestone.llm.limits import Context, ModelLimits
from lorestone.proxy import templates
from lorestone.proxy.cutting import leave_out, strip_commands
from lorestone.proxy.destinations import Destination
from lorestone.proxy.dialects import Body, Dialect
from lorestone.proxy.latest_replies import LatestReplies
from lorestone.proxy.placement import place_lore
from lorestone.proxy.room import Room, context_for, fit
from lorestone.runtime import Runtime
from lorestone.turns.exchange import FAIR_SHARE, Exchange, survived
from lorestone.turns.service import Turns
from lorestone.turns.turn import Client
from lorestone.turns.writer_tools import WriterTools

NO_LORE = "The request went on without lore"

# How Open WebUI asks for a title, tags, follow-ups, queries, a tool or an emoji.
_HOUSEKEEPING = re.compile(
    r"\A### Task:\n.*\n<chat_history>\n|<chat_history>\s*(?:USER|ASSISTANT|SYSTEM): |\AAvailable Tools: \["
    r"|\AYour task is to reflect the speaker's likely facial expression",
    re.DOTALL,
)
# Lore of fewer tokens than this for each character of the prompt is plainly within its share.
_SMALL = FEWEST_A_CHARACTER * FAIR_SHARE
# They count a streamed request's prompt only if asked.
_COUNT_IF_ASKED = ("Ollama", "LM Studio", "KoboldCpp")


@dataclass(frozen=True, slots=True)
class Caution:
    """What Lorestone forgoes in a request, since the provider has refused it or its like."""

    # No message of its own.
    joined: bool = False
    lore: bool = True
    cuts: bool = True
    # It has been fitted again, by the figures in an error.
    refitted: bool = False
    # The tokens that the prompt may take where there were no figures, and how often that was guessed.
    guess: int = 0
    guesses: int = 0


@dataclass(slots=True)
class Briefing:
    """One request as it will be sent."""

    settings: Settings
    destination: Destination
    # The client's, less its commands. And as it came, while that is no different.
    body: Body
    raw: bytes
    campaign_id: str = ""
    room: Room | None = None
    exchange: Exchange | None = None
    warnings: list[str] = field(default_factory=list)
    caution: Caution = Caution()
    # With lore and no tools. Empty while it has had nothing done to it.
    content: bytes = b""
    lore_tokens: int = 0
    cut: int = 0
    # The provider's count of the prompt was asked for by Lorestone alone.
    hides_usage: bool = False
    # Where the writer has tools: the body with its lore, and with the user's orders.
    instructed: Body = field(default_factory=dict)
    calls: WriterTools | None = None

    def without_lore(self) -> "Briefing":
        """A copy that shares nothing which work on it would change."""
        exchange = self.exchange and self.exchange.copy()
        warnings = exchange.warnings if exchange else list(self.warnings)
        given = self.settings, self.destination, self.body, self.raw, self.campaign_id
        return Briefing(*given, self.room, exchange, warnings, self.caution)

    def settle(self) -> bytes:
        """Its content. Even where its lore failed, the server is not left to cut the prompt."""
        if not self.content and self.room and self.caution.cuts:
            with survived(self.warnings, "The request was not fitted to the model's context"):
                if cut := self.room.cut_for(0):
                    self.content, self.cut = encode(_shortened(self.room, cut, 0)), cut
                    if self.exchange:
                        self.exchange.left_out = self.room.left_out(cut)
        self.content = self.content or self.raw or encode(self.body)
        return self.content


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
    body = templates.closed(body)
    try:
        return to_json(body)
    except PydanticSerializationError:
        # Half an emoji has no UTF-8, and can go only as it came: escaped.
        return json.dumps(body).encode()


def is_housekeeping(body: Body) -> bool:
    """A client's question about its chat, which is no chat and needs no lore."""
    messages = body.get("messages") or ()
    if body.get("stream") or not 0 < len(messages) <= 2:
        return False
    return any(
        isinstance(text := each.get("content"), str) and _HOUSEKEEPING.search(text) for each in messages
    )


def brief(
    turns: Turns,
    dialect: Dialect,
    hints: Hints,
    setup: Setup,
    model: tuple[Endpoint | None, ModelLimits],
    drafts: Drafts,
) -> None:
    """Take the request's turn, and put its lore into its body."""
    runtime, plain, (lent, limits) = turns.runtime, drafts.latest, model
    body, commands, streamed = plain.body, plain.settings.commands, dialect.is_streamed(plain.body)
    if dialect.text:
        replies = partial(runtime.state(LatestReplies).of, runtime, setup.campaign_id)
        body = templates.opened(body, hints, replies)
        hints = body[templates.OURS].hints.model_copy(update=hints.model_dump(exclude_defaults=True))

    def read(body: Body, *, learn: bool) -> tuple[list[Piece], Story]:
        pieces = list(dialect.pieces(body))
        story = turns.read(setup.campaign_id, pieces, hints, streamed=streamed, learn=learn)
        # A template shows whether the last reply is finished, where a list of messages doesn't.
        story.open_ended &= not dialect.text or templates.ends_in_words(body)
        return pieces, story

    pieces, story = read(body, learn=True)
    as_sent, raw = story, plain.raw
    if commands.enabled and (stripped := strip_commands(body, story, commands.prefix)) is not body:
        body, raw, (pieces, as_sent) = stripped, b"", read(stripped, learn=False)
    context = context_for(body, limits, plain.settings.proxy.context)

    def recall(begun: Exchange) -> Exchange:
        begun.warnings += plain.warnings
        card = card_opening(begun.scene.character, begun.scene.card.get("description", ""))
        tools = WriterTools.tokens(runtime, begun) if dialect.tools and WriterTools.wanted(begun) else 0
        room = Room(
            body, as_sent, pieces, lambda cut: read(cut, learn=False)[1], limits, context, card, tools
        )
        if tools and room.is_full:
            room = replace(room, tools=0)
            begun.warn_once(
                "tools", f"A context of {context.tokens} has no room for the tools, so none is offered."
            )
        drafts.add(replace(plain, body=body, raw=raw, room=room, exchange=begun, warnings=begun.warnings))
        drafts.add(briefing := _with_lore(runtime, dialect, drafts.latest))
        return briefing.exchange or begun

    client = Client(recall=recall, lent=lent, has_gone_on=drafts.closed.is_set)
    if (exchange := turns.take(setup, story, hints, client)).answer:
        exchange.warnings += plain.warnings
        drafts.add(replace(plain, exchange=exchange, warnings=exchange.warnings))


def brief_again(runtime: Runtime, dialect: Dialect, drafts: Drafts) -> None:
    """With the caution that its latest draft has, and by what is now known of its model."""
    begun = drafts.latest
    assert begun.room is not None
    context = context_for(begun.body, begun.room.limits, begun.settings.proxy.context)
    room = replace(begun.room, context=context, guess=begun.caution.guess)
    if not begun.caution.cuts:
        room = replace(room, context=Context(), guess=0)
    drafts.add(_with_lore(runtime, dialect, replace(begun, room=room)))


def _with_lore(runtime: Runtime, dialect: Dialect, begun: Briefing) -> Briefing:
    room, caution = begun.room, begun.caution
    assert room is not None
    assert begun.exchange is not None
    exchange, cut = fit(runtime, room, begun.exchange, lore=caution.lore)
    blocks, tokens = exchange.lore.blocks, exchange.lore.tokens
    briefing = replace(begun, exchange=exchange, warnings=exchange.warnings, lore_tokens=tokens, cut=cut)
    body = _shortened(room, cut, tokens)
    story = room.read(body) if cut else room.story
    placed = partial(place_lore, dialect, body, story, card=room.card, joined=caution.joined)
    has_tools = dialect.tools is not None and (WriterTools.wanted(exchange) or bool(exchange.notices))
    briefing.hides_usage = not has_tools and _is_worth_counting(dialect, room, tokens)
    if blocks or briefing.hides_usage or body is not room.body:
        counting = {"stream_options": {"include_usage": True}} if briefing.hides_usage else {}
        briefing.content = encode(placed(blocks) | counting)
    with survived(briefing.warnings, "The request went on without tools"):
        if has_tools:
            calls = WriterTools(runtime, exchange)
            orders = [Block("last_user", calls.instruction)] if calls.instruction else []
            briefing.instructed, briefing.calls = placed([*blocks, *orders]), calls
        elif exchange.orders:
            WriterTools(runtime, exchange).settle_orders()
    _mind_the_room(room, exchange, cut)
    return briefing


def _shortened(room: Room, cut: int, lore: int) -> Body:
    body = leave_out(room.body, room.story, room.starts[0], room.starts[cut]) if cut else room.body
    return room.capped(body, room.taken(cut) + lore) if room.context.tokens else body


def _is_worth_counting(dialect: Dialect, room: Room, lore: int) -> bool:
    """Near the context's end, the estimate's error is either room wasted or a prompt cut in silence."""
    may_ask = (
        dialect.path.endswith("completions") and room.body.get("stream") and "stream_options" not in room.body
    )
    if not (may_ask and room.capacity and room.limits.program in _COUNT_IF_ASKED):
        return False
    return 2 * (room.taken(0) + lore) > room.capacity


def _mind_the_room(room: Room, exchange: Exchange, cut: int) -> None:
    lore = exchange.lore.tokens
    if room.capacity is None:
        # A client that cuts its history has filled its window.
        if exchange.place.before and lore > sum([len(each.text) for each in room.pieces]) * _SMALL:
            exchange.mind_the_share(lore, room.taken(0) + room.cap)
    elif room.taken(cut) >= room.capacity and not room.guess:
        exchange.warn_once(
            "no room",
            "The system prompt, the card, the latest messages and the reply leave no room for lore in "
            f"a context of {room.context.tokens}, according to {room.context.source}. Shorten them, or "
            "enlarge the context.",
        )
    elif lore > room.context.tokens * FAIR_SHARE:
        # The rest is kept to its share, so only constants can crowd the story.
        constants = sum(estimate_tokens(hit.text) for hit in exchange.lore.hits if is_standing(hit.entry))
        exchange.mind_the_share(lore * (2 * constants > lore), room.context.tokens)
