"""Turns that store nothing: for messages in no chat, or for a past request as its chat had it then."""

from collections.abc import Mapping, Sequence
from typing import Any

from lorestone.chats.standing import Setup, Standing, before_reply, outside_a_chat, setup_of, view_and_scene
from lorestone.chats.story import Story
from lorestone.core.chapter_order import AsOf
from lorestone.core.chat import TraceRecord
from lorestone.core.connection import Prompt
from lorestone.core.errors import InvalidError
from lorestone.core.results import Recall
from lorestone.core.trace import Verdict
from lorestone.core.view import View
from lorestone.recall import engine, explain
from lorestone.runtime import Runtime
from lorestone.store import traces
from lorestone.turns.exchange import Exchange
from lorestone.turns.turn import apply_memory, take_turn

Overlay = Mapping[str, Any]


def overlay(
    mode: str | None = None, limit: int | None = None, budget: int | None = None, as_of: AsOf | None = None
) -> Overlay:
    given = {
        "recall.mode": mode,
        "recall.limit": limit,
        "recall.budget": budget,
        "recall.as_of": as_of.name if as_of else None,
    }
    return {key: value for key, value in given.items() if value is not None}


def turn(runtime: Runtime, campaign_id: str, standing: Standing, settings: Overlay) -> Exchange:
    return take_turn(runtime, _setup(runtime, campaign_id, settings), lambda _warnings: standing)


def recall(runtime: Runtime, campaign_id: str, story: Story, settings: Overlay) -> Recall:
    return compare(runtime, campaign_id, outside_a_chat(story), [settings])[0]


def compare(runtime: Runtime, campaign_id: str, standing: Standing, sides: Sequence[Overlay]) -> list[Recall]:
    """One recall for each overlay of settings, all with the same dice."""
    return [turn(runtime, campaign_id, standing, side).lore for side in sides]


def preview(runtime: Runtime, campaign_id: str, story: Story, settings: Overlay) -> Prompt:
    setup = _setup(runtime, campaign_id, settings)
    return engine.preview(runtime, *view_and_scene(setup, outside_a_chat(story)), setup.settings)


def replay(runtime: Runtime, campaign_id: str, trace_id: str, sides: Sequence[Overlay]) -> list[Recall]:
    with runtime.database.read() as connection:
        record = traces.get(connection, campaign_id, trace_id)
    if (standing := _as_it_stood(runtime, record)) is None:
        raise InvalidError("That request left no turn in a chat, so its scene wasn't kept. Choose another.")
    return compare(runtime, campaign_id, standing, sides)


def why(runtime: Runtime, record: TraceRecord, id_or_title: str) -> Verdict:
    """Why an entry went in for a past request, or what kept it out."""
    view, setup = View(record.campaign_id, None, "writer"), setup_of(runtime, record.campaign_id)
    if standing := _as_it_stood(runtime, record):
        apply_memory(
            runtime, exchange := Exchange(standing, *view_and_scene(setup, standing), setup.settings)
        )
        view = exchange.view
    return explain.why(runtime, view, record.trace, id_or_title)


def _setup(runtime: Runtime, campaign_id: str, settings: Overlay) -> Setup:
    setup = setup_of(runtime, campaign_id)
    return setup._replace(settings=setup.settings.overlaid(settings))


def _as_it_stood(runtime: Runtime, record: TraceRecord) -> Standing | None:
    if not (record.chat_id and record.turn_id):
        return None
    reply = record.campaign_id, record.chat_id, record.turn_id
    with runtime.database.read() as connection:
        return before_reply(
            connection, *reply, record.generation, record.created_at.timestamp(), record.trace.window
        )
