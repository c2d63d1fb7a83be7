"""The way of one recall, in every mode."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from lorestone.core.chat import Timers
from lorestone.core.entry import Entry, is_standing
from lorestone.core.results import Hit, Recall
from lorestone.core.trace import Trace
from lorestone.recall import auto, rules, scan
from lorestone.recall.budget import place
from lorestone.recall.context import Candidate, Context
from lorestone.recall.rules import add_cascades, fit_together
from lorestone.recall.signals import reveal

Stage = Callable[[list[Candidate], Context], list[Candidate]]

SENT_BY_CLIENT = "the client has already put it in the prompt"
_MOST_REPLAYED = 50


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
    with trace.timing("budget"):
        chosen = fit_together(add_cascades(candidates, context), context)
    with trace.timing("placement"):
        sent = sorted(
            (each for each in chosen if not each.sent_by_client),
            key=lambda each: not is_standing(each.entry),
        )
        blocks = place(sent, context)
    for each in chosen:
        each.reasons += each.explain() if each.explain else []
        if each.sent_by_client:
            trace.reject(each.entry, SENT_BY_CLIENT, each.relevance)
        else:
            trace.accept(each.entry, each.reasons, each.relevance, each.tokens)
    slots = {each.slot for each in chosen}
    timers = rules.after(chosen, [each for each in ranked if each.slot not in slots], context)
    hits = [Hit(each.entry, each.relevance, each.reasons) for each in sent]
    return Recall(hits, blocks, sum(each.tokens for each in sent), trace, timers)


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
            Context(context.index, earlier, context.settings, trace, context.meaning)
        ).timers
    return timers
