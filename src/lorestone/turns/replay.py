"""A past request as its chat had it then: to say why it got its lore, or to run it under other settings."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from lorestone.chats import asides
from lorestone.chats.following import Place
from lorestone.chats.speakers import Cast
from lorestone.chats.story import Story
from lorestone.chats.tree import Tree
from lorestone.codex import explaining, recalling
from lorestone.codex.runtime import Runtime
from lorestone.model.chat import TraceRecord
from lorestone.model.errors import InvalidError
from lorestone.model.markup import Speakers
from lorestone.model.results import Recall
from lorestone.model.scene import Scene, speakers_of
from lorestone.model.trace import Verdict
from lorestone.model.view import View
from lorestone.store import chats, traces
from lorestone.turns import beginning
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
    return [recalling.recall(runtime, exchange.view, exchange.scene, each) for each in overlaid]


def compare(
    runtime: Runtime, campaign_id: str, scene: Scene, sides: Sequence[Mapping[str, Any]]
) -> list[Recall]:
    """As `replay`, on messages that are in no chat."""
    view, scene, settings = recalling.outside_a_chat(runtime, campaign_id, scene)
    if settings.commands.enabled:
        scene = replace(scene, messages=asides.as_recalled(scene.messages, settings.commands.prefix))
    scene = replace(scene, seed=random.getrandbits(32))
    return [recalling.recall(runtime, view, scene, each) for each in [*map(settings.overlaid, sides)]]


def why(runtime: Runtime, record: TraceRecord, id_or_title: str) -> Verdict:
    """Why an entry went in for a past request, or what kept it out."""
    exchange = _as_it_was(runtime, record)
    view = exchange.view if exchange else View(record.campaign_id, None, "writer")
    return explaining.why(runtime, view, record.trace, id_or_title)


def _as_it_was(runtime: Runtime, record: TraceRecord) -> Exchange | None:
    if not (record.chat_id and record.turn_id):
        return None
    with runtime.database.read() as connection:
        tree = Tree(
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
        timers = beginning.timers_before(partial(chats.timers_of, connection), path, place, story)
        setup = setup_of(runtime, connection, record.campaign_id)
    exchange = beginning.exchange_at(setup, story, place, path, reply.id, timers)
    # The reply had written nothing yet.
    exchange.view = replace(exchange.view, path=frozenset(turn.id for turn in path))
    beginning.apply_memory(runtime, exchange, until=record.created_at.timestamp())
    return exchange
