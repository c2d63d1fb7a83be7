"""The way of one recall, in every mode."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

from lorestone.core.chat import Timers
from lorestone.core.entry import Entry, is_standing
from lorestone.core.results import Block, Hit, Recall
from lorestone.core.tokens import estimate_tokens
from lorestone.core.trace import Trace
from lorestone.recall import auto, excerpts, past, rules, scan
from lorestone.recall.budget import Allowance, opening_tokens, place, wording_of
from lorestone.recall.context import Candidate, Context
from lorestone.recall.past import TOKENS_AROUND_THE_PAST, Memory
from lorestone.recall.rules import add_cascades, fit_together
from lorestone.recall.signals import reveal

Stage = Callable[[list[Candidate], Context], list[Candidate]]

SENT_BY_CLIENT = "the client has already put it in the prompt"
_MOST_REPLAYED = 50
_SURE = 0.05


def rank(context: Context) -> list[Candidate]:
    """The candidates, best first. A controller starts from `auto`'s."""
    trace = context.trace
    if context.scene.timers is not None:
        context.timers = rules.at_this_turn(context.scene.timers, context)
    elif rules.needs_timers(context):
        with trace.timing("replay"):
            context.timers = rules.at_this_turn(_replayed(context), context)
    # After the replay, whose recalls each reveal what their own shorter story does.
    reveal(context)
    return scan.choose(context) if context.exact else auto.choose(context)


def run(context: Context, controller: Stage | None = None) -> Recall:
    """It calls no model: `controller` applies a decision that was reached beforehand."""
    trace, ranked = context.trace, rank(context)
    candidates = controller(ranked, context) if controller else ranked
    with trace.timing("past"):
        memories = past.worth_recalling(context)
    with trace.timing("budget"):
        chosen, memories = _share_the_budget(add_cascades(candidates, context), memories, context)
    with trace.timing("placement"):
        sent = sorted(
            (each for each in chosen if not each.sent_by_client),
            key=lambda each: not is_standing(each.entry),
        )
        blocks, tokens = place(sent, context), sum(each.tokens for each in sent)
        if memories and context.past:
            trace.past = past.as_passages(memories, context.past)
            blocks.append(Block("last_user", told := past.written_out(trace.past)))
            tokens += estimate_tokens(told + "\n")
    for each in chosen:
        each.reasons += each.explain() if each.explain else []
        if each.sent_by_client:
            trace.reject(each.entry, SENT_BY_CLIENT, each.relevance)
        else:
            cited = excerpts.cited(each.entry, each.content)
            trace.accept(each.entry, each.reasons, each.relevance, each.tokens, each.in_part, cited)
    slots = {each.slot for each in chosen}
    timers = rules.after(chosen, [each for each in ranked if each.slot not in slots], context)
    hits = [
        Hit(
            each.entry,
            each.relevance,
            each.reasons,
            each.content,
            in_part=each.in_part,
            place=trace.verdicts[each.entry.id].place,
        )
        for each in sent
    ]
    return Recall(hits, blocks, tokens, trace, timers)


def _share_the_budget(
    candidates: list[Candidate], memories: list[Memory], context: Context
) -> tuple[list[Candidate], list[Memory]]:
    """The surest of the past goes ahead of the entries, and the rest of it after them."""
    opening, most = opening_tokens(context.settings, context.ceiling), context.settings.memory.past_budget
    sure = (memory for memory in memories if memory.chance >= _SURE)
    first = past.fit(
        sure, min(Allowance(context, opening).left / 3, most, _spare(candidates, context) - opening)
    )
    ahead = sum(memory.tokens for memory in first) + TOKENS_AROUND_THE_PAST * bool(first)
    chosen, left = fit_together(candidates, context, opening + ahead)
    rest = (memory for memory in memories if memory not in first)
    return chosen, past.fit([*first, *rest], min(left + ahead, most))


def _spare(candidates: list[Candidate], context: Context) -> float:
    """What a ceiling leaves beside the constants, which the past must not push out."""
    if context.ceiling is None:
        return math.inf
    return context.ceiling - sum(
        wording_of(each, context).tokens for each in candidates if is_standing(each.entry)
    )


class _Replays:
    """The timers after replies that were worked out before, by the story up to each."""

    def __init__(self) -> None:
        self.timers: dict[int, Timers] = {}

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        # An edit doesn't change what went in before it, so only those to timed entries count.
        if any(entry and (entry.rules.sticky or entry.rules.cooldown) for entry in changed.values()):
            self.timers.clear()


def _replayed(context: Context) -> Timers:
    """With no stored path to ask, recall again for each earlier reply, with no controller."""
    scene, known = context.scene, context.index.part(_Replays, _Replays).timers
    if len(known) > 4096:
        known.clear()
    story = hash((context.settings.model_dump_json(), context.speakers, scene.cut))
    replies = []
    for length, message in enumerate(scene.messages):
        if length and message.role == "assistant":
            replies.append((length, story))
        story = hash((story, message))
    replies = replies[-_MOST_REPLAYED:]
    start = max((number for number, (_, story) in enumerate(replies, 1) if story in known), default=0)
    timers = known[replies[start - 1][1]] if start else Timers()
    for length, story in replies[start:]:
        earlier = replace(
            scene, messages=scene.messages[:length], generation="normal", timers=timers, seed=length
        )
        trace = Trace(mode=context.trace.mode)
        timers = known[story] = run(
            Context(context.index, earlier, context.settings, trace, context.embedder, context.vectors)
        ).timers
    return timers
