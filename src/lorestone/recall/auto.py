"""`auto` mode: what the story named and the author's rules put in, then the best of the fused signals."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from lorestone.index.arrays import Scores, best_first
from lorestone.model.conventions import is_standing
from lorestone.recall.barriers import why_barred
from lorestone.recall.context import Candidate, Context
from lorestone.recall.fusion import fuse
from lorestone.recall.gating import met_condition
from lorestone.recall.matching import Matcher
from lorestone.recall.reasons import reasons_for
from lorestone.recall.repeats import without_repeats
from lorestone.recall.scan import Scan
from lorestone.recall.scanned import ScannedText
from lorestone.recall.signals import Signals, story

# Guesses looked at beyond the limit, to stand in for those that rules or the budget turn away.
_SPARE = 15
_STALE, _FREQUENT = 1.5, 0.6


def choose(context: Context) -> list[Candidate]:
    signals = Signals(context) if story(context.scene.messages) and len(context.index) else None
    with context.trace.timing("fusion"):
        relevance = fuse(signals) if signals else np.zeros(len(context.index), np.float32)
        _weigh_freshness(relevance, context)
    with context.trace.timing("rules"):
        traits = context.traits
        ruled = traits.forced | traits.switches | traits.bootstrap | context.characters_own | context.pinned
        ruled |= {slot for slot in traits.conditional if met_condition(context.index[slot], context.state)}
        ruled |= {context.index.slots[entry_id] for entry_id in context.timers.sticky}
        # A bootstrap entry, or one whose only decorator is for placement, is an ordinary one too.
        ruled_alone = {slot for slot in ruled if slot in traits.switches or is_standing(context.index[slot])}
        named = _named(signals, relevance, ruled_alone, context)
        by_rules = Scan(context, ruled, named).run() if ruled else []
        chosen = {candidate.slot: candidate for candidate in by_rules if candidate.firm}
        for candidate in named:
            chosen.setdefault(candidate.slot, candidate)
        firm = sorted(chosen.values(), key=lambda candidate: _standing(candidate, context))
        relevance[[*ruled_alone, *chosen]] = 0
        guesses = [
            candidate for candidate in by_rules if not candidate.firm and candidate.slot in ruled_alone
        ]
        guesses += _guesses(signals, relevance, firm, context) if signals else []
        ranked = firm + sorted(guesses, key=lambda candidate: -candidate.relevance)
        # Rules outrank scores, and a list that is best first shouldn't say otherwise.
        for better, worse in pairwise(ranked):
            worse.relevance = min(worse.relevance, better.relevance)
        return ranked


def _standing(candidate: Candidate, context: Context) -> tuple[bool, bool, float, float]:
    entry = candidate.entry
    return (
        not is_standing(entry),
        candidate.slot not in context.pinned,
        -entry.rules.priority,
        -candidate.relevance,
    )


def _named(
    signals: Signals | None, relevance: Scores, left_out: set[int], context: Context
) -> list[Candidate]:
    """The entries that the latest messages name outright. They go in whatever the scores say."""
    matcher, text, settings = Matcher(context), ScannedText(context), context.settings
    depth = settings.keywords.scan_depth
    titled = {
        slot: mention.name
        for found in (signals.mentioned[:depth] if signals else [])
        for slot, mention in found.by_slot.items()
        if mention.form == "title"
    }
    named = []
    for slot in sorted((text.possible(depth) | titled.keys()) - left_out):
        entry = context.index[slot]
        texts = text.for_entry(entry, depth, with_buffer=False)
        name = matcher.first_key(entry, texts) or (titled.get(slot) if texts else None)
        if name is None:
            continue
        if refusal := why_barred(entry, context) or matcher.objection(entry, texts):
            context.trace.reject(entry, refusal, float(relevance[slot]))
            continue
        doubt = 1 - float(relevance[slot])
        if settings.recall.occurrence_weighting:
            doubt /= 4 ** min(matcher.occurrences(entry, texts), 12)
        reason = f"named: “{name.strip()}”"
        named.append(Candidate(slot, entry, 1 - doubt / 4, [reason], firm=True))
    return named


def _guesses(signals: Signals, relevance: Scores, firm: list[Candidate], context: Context) -> list[Candidate]:
    floor, limit = context.settings.recall.floor, context.limit
    wanted = limit + _SPARE if limit else len(relevance)
    guesses: list[Candidate] = []
    # Gates can bar most of a book, so the ranking is read on until enough have passed.
    for slot in _ranking(relevance, wanted):
        entry, score = context.index[slot], float(relevance[slot])
        if score < floor:
            context.trace.reject(entry, f"its relevance is below the floor of {floor:.1%}", score)
            wanted = min(wanted, len(guesses) + 5) - 1
        elif refusal := why_barred(entry, context) or (
            None if entry.content.strip() else "it has no content"
        ):
            context.trace.reject(entry, refusal, score)
        else:
            guesses.append(Candidate(slot, entry, score, [], explain=partial(reasons_for, slot, signals)))
        if len(guesses) >= wanted:
            break
    return without_repeats(guesses, firm, signals)


def _ranking(relevance: Scores, first: int) -> Iterator[int]:
    head = best_first(relevance, 4 * first).tolist()
    yield from head
    if len(head) == 4 * first:
        yield from best_first(relevance, 0)[len(head) :].tolist()


def _weigh_freshness(relevance: Scores, context: Context) -> None:
    settings, slots = context.settings.recall, context.index.slots
    if settings.decay:
        for counts, least, factor in (
            (context.timers.skipped, settings.stale_after, _STALE),
            (context.timers.streak, settings.frequent_after, _FREQUENT),
        ):
            due = [
                slots[entry_id] for entry_id, count in counts.items() if count >= least and entry_id in slots
            ]
            relevance[due] = np.minimum(relevance[due] * factor, 1)
