"""What has happened in a codex: its latest requests, and whether any process has changed it."""

import hashlib
from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from lorestone.browse import catalogue
from lorestone.connections import sites
from lorestone.core.chat import Chat, TraceRecord, Turn
from lorestone.core.entry import Frozen
from lorestone.core.errors import InvalidError, NotFoundError
from lorestone.core.job import Job
from lorestone.core.trace import ToolUse, Trace, Verdict
from lorestone.core.view import View
from lorestone.index.cache import showing
from lorestone.lore import editor
from lorestone.runtime import Runtime
from lorestone.store import activity, jobs, traces
from lorestone.store import chats as stored_chats
from lorestone.vault import linked

_QUOTED = 400
_MOST_SIFTED = 500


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
    # Its reply wrote something, and is no longer in the chat's story.
    swiped: bool
    # Of the work that followed its reply, such as the keeper's.
    failures: list[str]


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


def traced(
    runtime: Runtime, view: View, *, chat_id: str | None = None, turn_id: str | None = None, limit: int
) -> list[TraceRecord]:
    """The latest first. A turn that was told of later chapters may repeat them anywhere, and is left out."""
    most = max(limit, _MOST_SIFTED) if view.as_of else limit
    records = runtime.read(traces.recent, view.campaign_id, chat_id=chat_id, turn_id=turn_id, limit=most)
    return [each for each in records if view.has_reached(each.trace.as_of)][:limit]


def one_traced(runtime: Runtime, view: View, trace_id: str) -> TraceRecord:
    record = runtime.read(traces.get, view.campaign_id, trace_id)
    if not view.has_reached(record.trace.as_of):
        raise NotFoundError(f"That turn was told more than {view.chapter} has. Choose a later chapter.")
    return record


def accounts(runtime: Runtime, view: View, *, chat_id: str | None = None, limit: int) -> list[RequestSummary]:
    """The latest first."""
    campaign_id = view.campaign_id
    # The oldest that are shown need something to be compared with.
    records = traced(runtime, view, chat_id=chat_id, limit=2 * limit)
    with showing(runtime, replace(view, audience="writer")) as index:
        usable = {each.id: each.created_at for each in index.entries if each and not index.why_unusable(each)}
    born = sorted(usable.values())
    with runtime.database.read() as connection:
        chats = stored_chats.of_campaign(connection, campaign_id)
        turns = activity.turns_by_id(connection, [record.turn_id for record in records[:limit]])
        turns |= activity.turns_by_id(connection, [turn.parent_id for turn in turns.values()])
        swiped = _swiped(connection, chats, records[:limit])
        failed = [job for job in jobs.recent(connection) if job.state == "failed" and "turn" in job.payload]
    titles = {chat.id: chat.title for chat in chats}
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
                swiped=record.id in swiped,
                failures=[job.error for job in failed if reply and job.payload["turn"] == reply.id],
            )
        )
    return found


def _swiped(connection: Connection, chats: Sequence[Chat], records: Sequence[TraceRecord]) -> set[str]:
    """The ids of those that wrote something, for a reply that is off its chat's path."""
    wrote = [each for each in records if each.turn_id and any(use.written for use in each.trace.tools)]
    heads = {chat.id: chat.head_id for chat in chats if any(each.chat_id == chat.id for each in wrote)}
    places = stored_chats.positions(
        connection, filter(None, [*heads.values(), *(each.turn_id for each in wrote)])
    )
    oldest = min(places.values(), default=0)
    standing = {
        turn.id
        for head in filter(None, heads.values())
        for turn in stored_chats.leading_to(connection, head, places[head] - oldest + 1)
    }
    return {each.id for each in wrote if each.chat_id in heads and each.turn_id not in standing}


def out_of_reach(runtime: Runtime, record: TraceRecord, id_or_title: str) -> Verdict | None:
    """For an entry that was made after a request. `None` for any other."""
    try:
        entry = editor.find(runtime, View(record.campaign_id), id_or_title)
    except (NotFoundError, InvalidError):
        return None
    own = {each.entry_id for use in record.trace.tools for each in use.written if each.version == 1}
    if entry.id in record.trace.verdicts or not (entry.created_at > record.created_at or entry.id in own):
        return None
    return Verdict(entry_id=entry.id, title=entry.label, chosen=False, reasons=["it didn't exist yet"])


def chat_titles(runtime: Runtime, campaign_id: str, turn_ids: Collection[str]) -> dict[str, str]:
    """By turn, the title of its chat."""
    titles: dict[str, str] = {}
    with runtime.database.read() as connection:
        for chat in stored_chats.of_campaign(connection, campaign_id):
            if len(titles) < len(turn_ids):
                turns = stored_chats.tree(connection, chat.id)
                titles |= {turn.id: chat.title for turn in turns if turn.id in turn_ids}
    return titles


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
