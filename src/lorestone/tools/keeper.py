"""The background keeper: a model that reads a finished exchange, and makes the writer's writes for it.

It answers in JSON and not with tool calls, so that a model which can't call tools can be one.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from lorestone.chats.asides import story_only
from lorestone.chats.standing import before_reply, setup_of, view_and_scene
from lorestone.connections import asking
from lorestone.core.chat import Message, Scene, Timers
from lorestone.core.errors import UnavailableError
from lorestone.core.job import Progress
from lorestone.core.view import View
from lorestone.llm.answers import read_json
from lorestone.memory import chat_state, trackers
from lorestone.recall import engine
from lorestone.runtime import Runtime
from lorestone.store import chats, traces
from lorestone.tools import registry
from lorestone.tools.definition import Tool, ToolContext
from lorestone.tools.entry_text import as_data, as_found, in_full

_JOB = "keeper"
_LONGEST_MESSAGE = 6000


def register(runtime: Runtime) -> None:
    runtime.jobs.register(_JOB, lambda payload, progress: _keep(runtime, payload, progress), lane=_JOB)


def request(runtime: Runtime, view: View, order: str = "") -> None:
    """For the stored reply at the view's turn. An `order` is the user's, which the writer left undone."""
    payload = {
        "campaign": view.campaign_id,
        "chat": view.chat_id,
        "turn": view.turn_id,
        "character": view.character,
    }
    runtime.jobs.submit(_JOB, payload | {"order": order})


def _keep(runtime: Runtime, payload: dict[str, Any], progress: Progress) -> None:
    campaign_id, turn_id = payload["campaign"], payload["turn"]
    setup = setup_of(runtime, campaign_id)
    with runtime.database.read() as connection:
        standing = before_reply(connection, campaign_id, payload["chat"], turn_id, "continue")
        timers = chats.timers_of(connection, turn_id)
    if standing is None:
        return
    view, _ = view_and_scene(setup, replace(standing, timers=timers or Timers()))
    settings, turns, view = setup.settings, standing.path, replace(view, character=payload["character"])
    # A reply that was continued is read again.
    done = f"kept {turn_id} {len(turns[0].content)}"
    if done in chat_state.standing(runtime, view, "done"):
        return
    view = replace(
        view, blocked=chat_state.entries_under(runtime, view, chat_state.read(runtime, view).blocks)
    )
    # What it writes is for every speaker.
    latest = [turn.message for turn in islice(turns, settings.keeper.context_messages) if not turn.kept_from]
    messages = story_only(latest[::-1], settings.commands.prefix)
    if not messages:
        return
    context = ToolContext(runtime, view, settings, "keeper", turn_id, passage=messages[-1].content[:600])
    tools = {each.name: each for each in registry.offered(context) if not each.read_only}
    progress("Keeping the world current", 0, 1)
    calls = _ask(context, messages, tools, payload["order"])
    # First, so that a job which is run again after a crash writes nothing twice.
    chat_state.mark(runtime, view, "done", {done: True}, turn_id)
    for name, arguments in calls[: settings.keeper.writes]:
        if name in tools:
            tools[name].call(context, arguments)
    with runtime.database.write() as connection:
        traces.add_tool_uses(connection, campaign_id, context.uses, turn_id=turn_id)
    progress("Keeping the world current", 1, 1)


def _ask(
    context: ToolContext, messages: Sequence[Message], tools: dict[str, Tool], order: str
) -> list[tuple[str, object]]:
    runtime, view = context.runtime, context.view
    local = context.settings.overlaid({"recall.mode": "auto"})
    scene = Scene(messages, view.character, timers=Timers(revealed=sorted(view.revealed)))
    asker = asking.asker_for(runtime, "keeper", view.campaign_id)
    near = engine.recall(runtime, view, scene, local, ceiling=asker.room() // 4)[0].hits
    lore = {entry.id: in_full(context, entry) for entry in trackers.every(runtime, view)}
    lore |= {hit.entry.id: as_found(context, hit) for hit in near if not hit.entry.rules.constant}
    told = "\n\n".join(f"{each.name or each.role}: {each.content[-_LONGEST_MESSAGE:]}" for each in messages)
    parts = {
        "What is recorded already": as_data("\n\n".join(lore.values())) if lore else "",
        "Your notebook": chat_state.notebook_text(chat_state.read(runtime, view).notebook),
        "The story's latest messages": as_data(told),
        "The user asks": order,
    }
    prompt = asker.prompt(
        "keeper",
        "\n\n".join(f"{heading}:\n{text}" for heading, text in parts.items() if text),
        reference="Tools:\n"
        + "\n".join(
            f"{each.name}: {each.description} {json.dumps(each.parameters)}" for each in tools.values()
        ),
        fields={"most": context.settings.keeper.writes},
    )
    answer = read_json(asker.ask(prompt).text, keys=["calls"])
    if answer is None:
        raise UnavailableError(
            "The keeper's model didn't answer in JSON, so nothing was written for that reply."
        )
    calls = answer.get("calls", [answer]) if isinstance(answer, dict) else answer
    return [_call(each) for each in calls if isinstance(each, dict)] if isinstance(calls, list) else []


def _call(given: dict[str, Any]) -> tuple[str, object]:
    """Small models put the arguments beside the tool's name as often as under it."""
    naming = "tool" if "tool" in given else "name"
    beside = {name: value for name, value in given.items() if name != naming}
    return str(given.get(naming)), given.get("arguments", beside)
