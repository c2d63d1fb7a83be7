"""The feed's account of past requests, and running one again under other settings."""

import random
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from lorestone.codex import catalogue, chats, recalling, vaults
from lorestone.codex.runtime import Runtime
from lorestone.model.chat import TraceRecord, Turn
from lorestone.model.entry import Frozen
from lorestone.model.errors import InvalidError
from lorestone.model.markup import Speakers
from lorestone.model.results import Recall
from lorestone.model.scene import Scene, speakers_of
from lorestone.model.trace import ToolUse, Trace, Verdict
from lorestone.model.view import View
from lorestone.store import activity, traces
from lorestone.store import chats as stored_chats

_QUOTED = 400


@dataclass(frozen=True, slots=True)
class Account:
    record: TraceRecord
    chat: str
    # The reply, and the message that it answers, both cut short.
    reply: Turn | None
    asked: Turn | None
    # How many entries were left at each step, from `scope` to `injected`.
    flow: list[tuple[str, int]]
    # Titles by id, against the chat's request before. None for its first.
    came: dict[str, str] | None
    went: dict[str, str] | None


class LoreUsed(Frozen):
    """A trace without what was left out, which may be secret."""

    id: str
    created_at: datetime
    generation: str
    entries: list[Verdict]
    # By entry id, for those that are notes of a vault.
    note_links: dict[str, str]
    tools: list[ToolUse]
    warnings: list[str]


def accounts(runtime: Runtime, campaign_id: str, *, chat_id: str | None = None, limit: int) -> list[Account]:
    """The latest first."""
    with runtime.index(campaign_id).showing(View(campaign_id, None, "writer")) as index:
        usable = {each.id: each.created_at for each in index.entries if each and not index.why_unusable(each)}
    born = sorted(usable.values())
    with runtime.database.read() as connection:
        # The oldest that are shown need something to be compared with.
        records = traces.recent(connection, campaign_id, chat_id=chat_id, limit=2 * limit)
        titles = {chat.id: chat.title for chat in stored_chats.of_campaign(connection, campaign_id)}
        turns = activity.turns_by_id(connection, [record.turn_id for record in records[:limit]])
        turns |= activity.turns_by_id(connection, [turn.parent_id for turn in turns.values()])
    quoted = {turn.id: replace(turn, content=turn.content[:_QUOTED]) for turn in turns.values()}
    found = []
    for place, record in enumerate(records[:limit]):
        earlier = (each for each in records[place + 1 :] if each.chat_id == record.chat_id and each.turn_id)
        before, reply = next(earlier, None), quoted.get(record.turn_id or "")
        found.append(
            Account(
                record,
                chat=titles.get(record.chat_id or "", ""),
                reply=reply,
                asked=quoted.get(reply.parent_id or "") if reply else None,
                flow=_flow(record.trace, bisect_left(born, _began(record, usable))),
                came=_only_in(record.trace, before.trace) if before else None,
                went=_only_in(before.trace, record.trace) if before else None,
            )
        )
    return found


def lore_used(runtime: Runtime, record: TraceRecord) -> LoreUsed:
    trace = record.trace
    chosen = {entry_id: each for entry_id, each in trace.verdicts.items() if each.chosen}
    return LoreUsed(
        **record.model_dump(include={"id", "created_at", "generation"}),
        entries=list(chosen.values()),
        note_links=vaults.note_links(runtime, catalogue.among(runtime, record.campaign_id, chosen)),
        tools=trace.tools,
        warnings=trace.warnings,
    )


def replay(
    runtime: Runtime, campaign_id: str, trace_id: str, sides: Sequence[Mapping[str, Any]]
) -> list[Recall]:
    """`compare`, on the scene of a past request."""
    scene, turn_id = _scene_of(runtime, chats.trace(runtime, campaign_id, trace_id))
    return compare(runtime, campaign_id, scene, sides, turn_id)


def _scene_of(runtime: Runtime, record: TraceRecord) -> tuple[Scene, str]:
    """The story up to a past reply, and its last turn."""
    turns = chats.tree(runtime, record.campaign_id, record.chat_id).turns if record.chat_id else []
    by_id = {turn.id: turn for turn in turns}
    path: list[Turn] = []
    turn = reply = by_id.get(record.turn_id or "")
    while turn and (turn := by_id.get(turn.parent_id or "")):
        path.append(turn)
    if not (reply and path):
        raise InvalidError("That request left no turn in a chat, so its scene wasn't kept. Choose another.")
    messages = [turn.message for turn in reversed(path)]
    speakers = speakers_of(messages, Speakers("", reply.name))
    return Scene(messages, speakers.character, speakers.user, cut=path[-1].position), path[0].id


def compare(
    runtime: Runtime,
    campaign_id: str,
    scene: Scene,
    sides: Sequence[Mapping[str, Any]],
    turn_id: str | None = None,
) -> list[Recall]:
    """One recall for each overlay of settings, with the same dice. It stores nothing."""
    view, scene, settings = recalling.outside_a_chat(runtime, campaign_id, scene)
    view = replace(view, turn_id=turn_id)
    scene = replace(scene, seed=random.getrandbits(32))
    return [recalling.recall(runtime, view, scene, each) for each in [*map(settings.overlaid, sides)]]


def _began(record: TraceRecord, born: Mapping[str, datetime]) -> datetime:
    """A trace is dated after its reply, and so after the entries that the reply recorded."""
    own = (each.entry_id for use in record.trace.tools for each in use.written if each.version == 1)
    return min([record.created_at, *(born[each] for each in own if each in born)])


def _flow(trace: Trace, in_scope: int) -> list[tuple[str, int]]:
    sent = sum(verdict.chosen for verdict in trace.verdicts.values())
    listed = {event.kind: len(event.entry_ids) for event in trace.events}
    between: list[tuple[str, int]] = [
        (kind, listed[kind]) for kind in ("pulled", "manifest") if kind in listed
    ]
    between = sorted(between, key=lambda step: -step[1]) or [("weighed", len(trace.verdicts))]
    return [("scope", max(in_scope, len(trace.verdicts))), *between, ("injected", sent)]


def _only_in(one: Trace, other: Trace) -> dict[str, str]:
    theirs = {verdict.entry_id for verdict in other.verdicts.values() if verdict.chosen}
    return {
        verdict.entry_id: verdict.title
        for verdict in one.verdicts.values()
        if verdict.chosen and verdict.entry_id not in theirs
    }
