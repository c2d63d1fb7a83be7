"""What has happened in a codex: its latest requests, and whether any process has changed it."""

import hashlib
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from lorestone.browse import catalogue
from lorestone.connections import sites
from lorestone.core.chat import TraceRecord, Turn
from lorestone.core.entry import Frozen
from lorestone.core.job import Job
from lorestone.core.trace import ToolUse, Trace, Verdict
from lorestone.core.view import View
from lorestone.index.cache import showing
from lorestone.runtime import Runtime
from lorestone.store import activity, jobs, traces
from lorestone.store import chats as stored_chats
from lorestone.vault import linked

_QUOTED = 400


@dataclass(frozen=True, slots=True)
class RequestSummary:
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


def accounts(
    runtime: Runtime, campaign_id: str, *, chat_id: str | None = None, limit: int
) -> list[RequestSummary]:
    """The latest first."""
    with showing(runtime, View(campaign_id, None, "writer")) as index:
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
            RequestSummary(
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
        note_links=linked.note_links(runtime, catalogue.among(runtime, record.campaign_id, chosen)),
        tools=trace.tools,
        warnings=trace.warnings,
    )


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


class Activity(Frozen):
    # Differs after each change. It means nothing else.
    stamp: str
    # The latest first.
    jobs: list[Job]


_JOBS_TOLD = 12


def activity_of(runtime: Runtime) -> Activity:
    with runtime.database.read() as connection:
        state, recent = activity.state(connection), jobs.recent(connection)[:_JOBS_TOLD]
    told = [job.model_copy(update={"payload": {}}) for job in recent]
    states = [(job.id, job.state) for job in recent], sites.refused(runtime)
    return Activity(stamp=hashlib.sha256(repr((state, states)).encode()).hexdigest()[:16], jobs=told)
