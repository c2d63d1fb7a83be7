"""A past request as its chat had it then: to say why it got its lore, or to run it under other settings."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from lorestone.chats import asides
from lorestone.chats.paths import Place, TurnTree
from lorestone.chats.story import Cast, Story
from lorestone.core.chat import Scene, TraceRecord, speakers_of
from lorestone.core.errors import InvalidError
from lorestone.core.results import Recall
from lorestone.core.text import Speakers
from lorestone.core.trace import Verdict
from lorestone.core.view import View
from lorestone.recall import engine, explain
from lorestone.runtime import Runtime
from lorestone.store import chats, traces
from lorestone.turns import turn as turns_turn
from lorestone.turns.exchange import Exchange, setup_of


def replay(
    runtime: Runtime, campaign_id: str, trace_id: str, sides: Sequence[Mapping[str, Any]]
) -> list[Recall]:
    """One recall for each overlay of settings, with the dice that the request had. It stores nothing."""
    with runtime.database.read() as connection:
        record = traces.get(connection, campaign_id, trace_id)
    if (exchange := _as_it_was(runtime, record)) is None:
        raise InvalidError("That request left no turn in a chat, so its scene wasn't kept. Choose another.")
    overlaid = [exchange.settings.overlaid(side) for side in sides]
    return [engine.recall(runtime, exchange.view, exchange.scene, each) for each in overlaid]


def compare(
    runtime: Runtime, campaign_id: str, scene: Scene, sides: Sequence[Mapping[str, Any]]
) -> list[Recall]:
    """As `replay`, on messages that are in no chat."""
    view, scene, settings = engine.outside_a_chat(runtime, campaign_id, scene)
    if settings.commands.enabled:
        scene = replace(scene, messages=asides.as_recalled(scene.messages, settings.commands.prefix))
    scene = replace(scene, seed=random.getrandbits(32))
    return [engine.recall(runtime, view, scene, each) for each in [*map(settings.overlaid, sides)]]


def why(runtime: Runtime, record: TraceRecord, id_or_title: str) -> Verdict:
    """Why an entry went in for a past request, or what kept it out."""
    exchange = _as_it_was(runtime, record)
    view = exchange.view if exchange else View(record.campaign_id, None, "writer")
    return explain.why(runtime, view, record.trace, id_or_title)


def _as_it_was(runtime: Runtime, record: TraceRecord) -> Exchange | None:
    if not (record.chat_id and record.turn_id):
        return None
    with runtime.database.read() as connection:
        tree = TurnTree(
            chats.get(connection, record.campaign_id, record.chat_id), chats.tree(connection, record.chat_id)
        )
        reply = tree.turns.get(record.turn_id)
        path = list(tree.back_from(reply))[record.generation != "continue" :]
        if not (reply and path):
            return None
        messages = [turn.message for turn in reversed(path)]
        user, character = speakers_of(messages, Speakers("", reply.name))
        story = Story(messages=messages, cast=Cast(character, user), generation=record.generation)
        place = Place(messages, record.generation, tree, path[0], path[0], length=path[0].position + 1)
        timers = turns_turn.timers_before(partial(chats.timers_of, connection), path, place, story)
        setup = setup_of(runtime, connection, record.campaign_id)
    exchange = turns_turn.exchange_at(setup, story, place, path, reply.id, timers)
    # The reply had written nothing yet.
    exchange.view = replace(exchange.view, path=frozenset(turn.id for turn in path))
    turns_turn.apply_memory(runtime, exchange, until=record.created_at.timestamp())
    return exchange
