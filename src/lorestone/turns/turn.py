"""One turn, from a request's story to the lore for its reply."""

import math
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice, takewhile

from lorestone.chats import asides
from lorestone.chats.asides import without_commands
from lorestone.chats.paths import Place, follow
from lorestone.chats.story import Story, whose_card
from lorestone.core.chat import Hints, Message, Scene, Timers, Turn
from lorestone.core.results import Block
from lorestone.core.tokens import estimate_tokens
from lorestone.core.trace import Trace
from lorestone.core.view import View
from lorestone.index import embedding
from lorestone.memory import chat_state, recaps
from lorestone.memory.chat_state import in_settings, with_scene
from lorestone.memory.past import Past
from lorestone.recall.signals import texts_to_embed
from lorestone.runtime import Runtime
from lorestone.store.tables import new_id
from lorestone.turns.exchange import Exchange, Setup, survived
from lorestone.turns.ledger import Ledger

# Turns that the client has cut off are added to the scene up to this length.
_SCENE_LENGTH = 200

# About this many messages leave the window with each reply.
_GOING = 4


def locate(ledger: Ledger, setup: Setup, story: Story, hints: Hints) -> Exchange:
    warnings: list[str] = []
    place = Place(story.messages, story.generation, length=len(story.messages))
    path: list[Turn] = []
    known, timers, under_way = None, None, None
    with survived(warnings, "The chat could not be followed, so timed effects are guessed"):
        with ledger.candidates(hints.chat, story.messages) as trees:
            place = follow(trees, setup.campaign_id, story, hints)
            if tree := place.tree:
                ledger.keep(tree)
                path = list(tree.back_from(place.last))
                stored = (turn.id for turn in tree.back_from(place.last_known) if turn.id not in tree.unsaved)
                known = next(stored, None)
                under_way = ledger.unfinished.get(path[0].id) if path and story.tool_round else None
        timers = timers_before(ledger.timers_of, path, place, story)
    # One reply may take several requests.
    goes_on = path and place.generation == "continue" and path[0].role == "assistant"
    reply_id = path[0].id if goes_on else under_way or new_id()
    exchange = exchange_at(setup, story, place, path, reply_id, timers)
    return replace(exchange, view=replace(exchange.view, turn_id=known), warnings=warnings)


def exchange_at(
    setup: Setup, story: Story, place: Place, path: list[Turn], reply_id: str, timers: Timers | None
) -> Exchange:
    """The view and the scene at the end of a path, whose latest turn comes first."""
    campaign_id, settings, cards, _ = setup
    cut_off = (turn for turn in path if turn.position <= place.before.position) if place.before else ()
    earlier = list(islice(cut_off, max(_SCENE_LENGTH - len(place.messages), 0)))
    messages = [*(turn.message for turn in reversed(earlier)), *place.messages]
    if settings.commands.enabled:
        messages = asides.as_recalled(messages, settings.commands.prefix)
    descriptions = {name: card.get("description", "") for name, card in cards.items()}
    character = story.cast.character or whose_card(story.head, descriptions)
    scene = Scene(
        messages,
        character=character,
        user=story.cast.user,
        generation=place.generation,
        cut=max(place.length - len(messages), 0),
        card=cards.get(character, {}),
        prompt=story.prompt,
        timers=timers,
        seed=_seed(path if story.tool_round else [], reply_id, character),
    )
    view = View(
        campaign_id,
        path[0].id if path else None,
        "writer",
        character,
        chat_id=place.tree.chat.id if place.tree else None,
        path=frozenset([reply_id, *[turn.id for turn in path]]),
        alone=settings.memory.scope == "chat",
        revealed=frozenset(timers.revealed if timers else ()),
    )
    return Exchange(story, place, view, scene, settings, path, reply_id)


def apply_memory(runtime: Runtime, exchange: Exchange, *, until: float = math.inf) -> None:
    """The chat's pins, blocks and scene as they stood at a moment, and its latest recap."""
    if exchange.view.chat_id is None:
        return
    state = exchange.state = chat_state.read(runtime, exchange.view, until)
    exchange.settings = settings = with_scene(exchange.settings, state.scene)
    if state.blocks or state.pins:
        blocked = chat_state.entries_under(runtime, exchange.view, state.blocks)
        pinned = chat_state.entries_under(runtime, exchange.view, state.pins)
        exchange.view = replace(exchange.view, blocked=blocked)
        exchange.scene = replace(exchange.scene, pinned=pinned)
    if recap := recaps.latest(runtime, exchange.view, settings):
        background = f"{settings.controller.background}\n{recap}".strip()
        exchange.settings = settings.overlaid({"controller.background": background})
        messages = exchange.scene.messages
        if settings.recall.mode != "keywords" and len(messages) > 2:
            # In place of the oldest message, since timed effects count them.
            told = [*messages[1:-2], Message("assistant", recap), *messages[-2:]]
            exchange.scene = replace(exchange.scene, messages=told)


def timers_before(
    timers_of: Callable[[str], Timers | None], path: Sequence[Turn], place: Place, story: Story
) -> Timers | None:
    """Those of the last finished reply. One that is being carried on starts from where it first did."""
    turns = path[:16]
    if story.tool_round:
        turns = turns[next((n for n, turn in enumerate(turns) if turn.role == "user"), len(turns)) :]
    elif place.generation == "continue":
        turns = turns[1:]
    replies = islice((turn for turn in turns if turn.role == "assistant"), 3)
    return next((timers for turn in replies if (timers := timers_of(turn.id)) is not None), None)


def _seed(under_way: Sequence[Turn], reply_id: str, character: str) -> int:
    """A reply's dice follow from its id, so they fall the same in each of its requests, and in a replay."""
    rounds = takewhile(lambda turn: turn.role == "assistant" and turn.name in ("", character), under_way)
    return zlib.crc32([reply_id, *(turn.id for turn in rounds)][-1].encode())


def for_exchange(runtime: Runtime, past: Past, exchange: Exchange, ceiling: int | None) -> list[Block]:
    """Under a ceiling the most needed are kept, and they leave half of it to the lore."""
    if exchange.view.chat_id is None:
        return []
    state, settings = exchange.state, exchange.settings
    scene = "\n".join(f"{name}: {', '.join(values)}" for name, values in in_settings(settings).items())
    wanted = [
        chat_state.authors_block(state, settings),
        _wrapped("scene", scene),
        _wrapped("your_private_notebook", chat_state.notebook_text(state.notebook)),
    ]
    with survived(exchange.warnings, "The earlier story was not recalled"):
        wanted.append(_wrapped("story_so_far", recaps.story_so_far(runtime, exchange.view, settings)))
        wanted.append(_wrapped("earlier_in_this_chat", _earlier(runtime, past, exchange)))
    kept, left = [], None if ceiling is None else ceiling // 2
    for block in (each for each in wanted if each.text):
        if left is None or (tokens := estimate_tokens(block.text)) <= left:
            left = None if left is None else left - tokens
            kept.append(block)
    return kept[::-1]


def _wrapped(tag: str, text: str) -> Block:
    """Nothing in the text can close its wrapper."""
    if not text:
        return Block("last_user", "")
    inside = re.sub(rf"(?i)<(?=\s*/\s*{tag})", "‹", text)
    return Block("last_user", f"<{tag}>\n{inside}\n</{tag}>")


def _earlier(runtime: Runtime, past: Past, exchange: Exchange) -> str:
    """Messages that the client no longer sends, and that bear on the latest."""
    before, settings, scene = exchange.place.before, exchange.settings, exchange.scene
    if not (before and scene.messages and settings.memory.past_budget) or settings.recall.mode == "keywords":
        return ""
    model = embedding.ready_embedder(runtime, exchange.view.campaign_id, [], Trace(mode="auto"))
    if model is None:
        return ""
    gone = [turn.message for turn in reversed(exchange.path) if turn.position <= before.position]
    going = [turn.message for turn in exchange.path if 0 < turn.position - before.position <= _GOING]
    found = past.bearing_on(
        exchange.view.chat_id or "",
        without_commands(gone, settings.commands.prefix),
        going,
        "".join(texts_to_embed(scene.messages[-1:])),
        model,
        settings.memory.past_budget,
    )
    speakers = {"user": scene.user, "assistant": scene.character}
    return "\n\n".join(
        f"{each.name or speakers.get(each.role) or each.role}: {each.content}" for each in found
    )
