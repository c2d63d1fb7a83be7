"""One turn, from a request to the lore for its reply. Every surface takes it through `take_turn`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from cachetools import LRUCache

from lorestone.chats import asides
from lorestone.chats.standing import Setup, Standing, view_and_scene
from lorestone.core.chat import Message
from lorestone.core.connection import Usage
from lorestone.core.errors import UnavailableError
from lorestone.core.results import Block
from lorestone.core.text import counted, wrapped
from lorestone.core.tokens import estimate_tokens
from lorestone.llm.endpoint import Endpoint
from lorestone.memory import chat_state, recaps, story_so_far
from lorestone.memory.chat_state import in_settings, with_scene
from lorestone.recall import engine
from lorestone.recall.budget import opening_tokens
from lorestone.recall.controller.decision import Decision
from lorestone.runtime import Runtime
from lorestone.turns.exchange import Exchange, survived

_MOST_DECISIONS = 256


@dataclass(frozen=True, slots=True)
class Client:
    """What the surface that asks can say of its side."""

    # In place of `with_lore`, where it has a model's context to fit.
    recall: Callable[[Exchange], Exchange] | None = None
    # Its own model, for a connection that borrows.
    lent: Endpoint | None = None
    # It can't call a reply off for a command's answer.
    always_writes: bool = False
    # It is given the turn as it stands before recall, to go on with if recall is late or fails.
    hold: Callable[[Exchange], object] = lambda _exchange: None
    # Once it has gone on, its turn may change nothing.
    has_gone_on: Callable[[], bool] = lambda: False


class Decisions(LRUCache[str, Decision]):
    """The controller's latest, by the user's turn that each answered."""

    def __init__(self) -> None:
        super().__init__(_MOST_DECISIONS)


def take_turn(
    runtime: Runtime, setup: Setup, locate: Callable[[list[str]], Standing], client: Client | None = None
) -> Exchange:
    """`locate` finds the playthrough, and may add warnings. With an `answer`, the turn needs no writer."""
    client, warnings = client or Client(), list[str]()
    _stop_if_gone(client)
    standing = locate(warnings)
    exchange = Exchange(
        standing, *view_and_scene(setup, standing), setup.settings, warnings=warnings, lent=client.lent
    )
    _stop_if_gone(client)
    _run_commands(runtime, exchange)
    if exchange.answer and not client.always_writes:
        return exchange
    with survived(warnings, "The chat's pins, notes and scene were not read"):
        apply_memory(runtime, exchange)
    client.hold(exchange.copy())
    return client.recall(exchange) if client.recall else with_lore(runtime, exchange)


def with_lore(runtime: Runtime, begun: Exchange, ceiling: int | None = None, constants: int = 0) -> Exchange:
    """May be asked again with a lower ceiling: the dice fall the same, and no model is asked again.

    `constants` is how much of the ceiling they need, which no reminder may take.
    """
    exchange = begun.copy()
    beside, needless = _reminders(runtime, exchange, ceiling and max(ceiling - constants, 0))
    text = "\n".join(block.text for block in beside)
    tokens = estimate_tokens(text)
    # A recap that the story so far holds, or whose messages the prompt has, is not recalled as well.
    scene = exchange.scene
    if beside or needless:
        scene = replace(scene, prompt=f"{scene.prompt}\n{text}\n{needless}")
    ceiling = None if ceiling is None else max(ceiling - tokens, 0)
    lore, exchange.decision = engine.recall(
        runtime,
        exchange.view,
        scene,
        exchange.settings,
        ceiling=ceiling,
        earlier=exchange.decision or _decision_under_way(runtime, exchange),
        lent=exchange.lent,
    )
    if not exchange.story.keeps_macros and any("{{" in hit.text for hit in lore.hits):
        from lorestone.core import macros

        lore = macros.expanded(
            lore, scene.seed or 0, exchange.view.chat_id or str(exchange.story.messages[:1])
        )
    blocks = [*beside, *lore.blocks]
    among_messages = [n for n, block in enumerate(blocks) if block.position == "last_user"]
    if among_messages and (opening := opening_tokens(exchange.settings, ceiling)):
        first = blocks[among_messages[0]]
        blocks[among_messages[0]] = replace(
            first, text=f"{exchange.settings.placement.opening}\n{first.text}"
        )
        tokens += opening
    exchange.recall = replace(lore, blocks=blocks, tokens=lore.tokens + tokens)
    return exchange


def apply_memory(runtime: Runtime, exchange: Exchange) -> None:
    """The chat's pins, blocks and scene as they stood, and its latest recap."""
    if exchange.view.chat_id is None:
        return
    state = exchange.state = chat_state.read(runtime, exchange.view, exchange.standing.moment)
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


def _stop_if_gone(client: Client) -> None:
    if client.has_gone_on():
        raise UnavailableError("its request has gone on")


def _run_commands(runtime: Runtime, exchange: Exchange) -> None:
    settings, path = exchange.settings.commands, exchange.path
    if not (settings.enabled and path and exchange.standing.is_live and exchange.place.makes_a_turn):
        return
    if typed := asides.commands_in(path[0].message, settings.prefix):
        # They reach into most rooms, which a program that only recalls has no need to import.
        from lorestone.turns import commands

        with survived(exchange.warnings, "The command was not run"):
            commands.run(runtime, exchange, typed)


def _decision_under_way(runtime: Runtime, exchange: Exchange) -> Decision | None:
    """A reply that takes several requests asks its controller once."""
    carries_on = exchange.story.tool_round or exchange.place.generation in ("continue", "quiet")
    if not (carries_on and exchange.standing.is_live and exchange.asked):
        return None
    earlier = runtime.state(Decisions).get(exchange.asked.id)
    return earlier and replace(earlier, usage=Usage())


def _reminders(runtime: Runtime, exchange: Exchange, ceiling: int | None) -> tuple[list[Block], str]:
    """Under a ceiling the most needed are kept, and they leave half of it to the lore."""
    if exchange.view.chat_id is None:
        return [], ""
    state, settings, told = exchange.state, exchange.settings, story_so_far.Told()
    budget = settings.scribe.budget if ceiling is None else min(settings.scribe.budget, ceiling // 3)
    with survived(exchange.warnings, "The earlier story was not recalled"):
        told = story_so_far.for_a_prompt(runtime, exchange.view, settings, _window(exchange), budget)
    by_hand = in_settings(settings)
    scene = _fields(by_hand)
    if noted := _fields({name: values for name, values in (told.scene or {}).items() if name not in by_hand}):
        scene.append(f"As it stood {counted(told.ago, 'message')} ago: {'; '.join(noted)}")
    wanted = [
        chat_state.authors_block(state, settings),
        _wrapped("scene", "\n".join(scene)),
        _wrapped("your_private_notebook", chat_state.notebook_text(state.notebook)),
        _wrapped("story_so_far", told.story),
    ]
    kept, left = [], None if ceiling is None else ceiling // 2
    for block in (each for each in wanted if each.text):
        if left is None or (tokens := estimate_tokens(block.text)) <= left:
            left = None if left is None else left - tokens
            kept.append(block)
    return kept[::-1], told.needless


def _fields(scene: chat_state.State) -> list[str]:
    return [f"{name}: {', '.join(values)}" for name, values in scene.items()]


def _window(exchange: Exchange) -> story_so_far.Window:
    past, own = exchange.scene.past, exchange.standing.own.turns
    before = len(past.lines) - len(own)
    gone = own[: max(past.gone - before, 0)]
    first, last = gone[-1].position + 1 if gone else 0, own[-1].position if own else 0
    if past.withheld and exchange.settings.memory.enabled:
        gone = [turn for number, turn in enumerate(gone, before) if number not in past.withheld]
    return story_so_far.Window(gone, first, last)


def _wrapped(tag: str, text: str) -> Block:
    return Block("last_user", wrapped(tag, text) if text else "")
