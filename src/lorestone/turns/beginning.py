"""From a request to its exchange: which chat it continues, and the scene as that path has it."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from lorestone.authoring import recaps
from lorestone.chats import asides
from lorestone.chats.following import Place, follow
from lorestone.chats.speakers import whose_card
from lorestone.chats.story import Story
from lorestone.codex.runtime import Runtime
from lorestone.memory import chat_state
from lorestone.model.chat import Hints, Turn
from lorestone.model.scene import Message, Scene, Timers
from lorestone.model.view import View
from lorestone.store.tables import new_id
from lorestone.turns.exchange import Exchange, Setup, survived
from lorestone.turns.ledger import Ledger

# Turns that the client has cut off are added to the scene up to this length.
_SCENE_LENGTH = 200


def locate(ledger: Ledger, setup: Setup, story: Story, hints: Hints) -> Exchange:
    campaign_id, settings, cards, _ = setup
    warnings: list[str] = []
    place = Place(story.messages, story.generation, length=len(story.messages))
    path: list[Turn] = []
    earlier: list[Turn] = []
    known, timers = None, None
    with survived(warnings, "The chat could not be followed, so timed effects are guessed"):
        with ledger.trees() as trees:
            place = follow(trees, campaign_id, story, hints)
            if tree := place.tree:
                ledger.keep(tree)
                path = list(tree.back_from(place.last))
                room = max(_SCENE_LENGTH - len(place.messages), 0)
                earlier = list(islice(tree.back_from(place.before), room))
                stored = (turn.id for turn in tree.back_from(place.last_known) if turn.id not in tree.unsaved)
                known = next(stored, None)
        timers = _timers_before(ledger, path, place, story)
    messages = [*(turn.message for turn in reversed(earlier)), *place.messages]
    if settings.commands.enabled:
        messages = asides.without_commands(messages, settings.commands.prefix)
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
        seed=_seed(ledger, path, place, story),
    )
    reply_id = _reply_id(ledger, path, place, story)
    view = View(
        campaign_id,
        known,
        "writer",
        character,
        chat_id=place.tree.chat.id if place.tree else None,
        path=frozenset([reply_id, *[turn.id for turn in path]]),
        alone=settings.memory.scope == "chat",
        revealed=frozenset(timers.revealed if timers else ()),
    )
    return Exchange(story, place, view, scene, settings, path, reply_id, warnings=warnings)


def apply_memory(runtime: Runtime, exchange: Exchange) -> None:
    """The chat's pins, blocks and scene, and its latest recap."""
    if exchange.view.chat_id is None:
        return
    state = exchange.state = chat_state.read(runtime, exchange.view)
    exchange.settings = settings = chat_state.with_scene(exchange.settings, state)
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


def _reply_id(ledger: Ledger, path: Sequence[Turn], place: Place, story: Story) -> str:
    """One reply may take several requests."""
    if path and place.generation == "continue" and path[0].role == "assistant":
        return path[0].id
    under_way = ledger.unfinished.get(path[0].id) if path and story.tool_round else None
    return under_way or new_id()


def _timers_before(ledger: Ledger, path: Sequence[Turn], place: Place, story: Story) -> Timers | None:
    """Those of the last finished reply. One that is being carried on starts from where it first did."""
    turns = path[:16]
    if story.tool_round:
        turns = turns[next((n for n, turn in enumerate(turns) if turn.role == "user"), len(turns)) :]
    elif place.generation == "continue":
        turns = turns[1:]
    replies = islice((turn for turn in turns if turn.role == "assistant"), 3)
    return next((timers for turn in replies if (timers := ledger.timers_of(turn.id)) is not None), None)


def _seed(ledger: Ledger, path: Sequence[Turn], place: Place, story: Story) -> int:
    """New dice for a new reply, and the same while one reply takes several requests."""
    asked = next((turn.id for turn in path if turn.role == "user"), "")
    if (story.tool_round or place.generation == "continue") and ledger.dice[0] == asked:
        return ledger.dice[1]
    seed = random.getrandbits(32)
    if place.makes_a_turn:
        ledger.dice = (asked, seed)
    return seed
