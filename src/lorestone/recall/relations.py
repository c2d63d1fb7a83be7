"""What entries say of each other: which they bring along, which they require, and which they exclude."""

from collections.abc import Iterator

from lorestone.model.entry import Entry
from lorestone.recall.barriers import is_exempt, why_barred
from lorestone.recall.budget import fit
from lorestone.recall.context import Candidate, Context


def add_cascades(candidates: list[Candidate], context: Context) -> list[Candidate]:
    """Each entry is followed by those that it brings along, one step deep and with no key needed."""
    if not any(candidate.entry.rules.cascade for candidate in candidates):
        return candidates
    result: dict[int, Candidate] = {}
    proposed = {candidate.slot: candidate for candidate in candidates}
    for candidate in candidates:
        result.setdefault(candidate.slot, candidate)
        for slot in (slot for title in candidate.entry.rules.cascade for slot in context.titled(title)):
            entry = context.index[slot]
            if slot in result or (slot in proposed and proposed[slot].firm):
                continue
            if refusal := why_barred(entry, context) or _why_not_brought(entry, context):
                context.trace.reject(entry, refusal)
            else:
                reasons = [f"comes with {candidate.entry.label}"]
                result[slot] = Candidate(slot, entry, candidate.relevance, reasons)
    return list(result.values())


def fit_together(candidates: list[Candidate], context: Context) -> list[Candidate]:
    """Fit the budget, drop what can't stand beside the rest, and give its room to the next."""
    while True:
        kept = fit(candidates, context)
        loser, reason = next(_clashes(kept, context), (None, ""))
        if loser is None:
            return kept
        context.trace.reject(loser.entry, reason, loser.relevance)
        candidates = [candidate for candidate in candidates if candidate is not loser]


def _why_not_brought(entry: Entry, context: Context) -> str | None:
    if context.dice.random() * 100 >= entry.rules.probability:
        return f"it lost its roll (probability {entry.rules.probability:g}%)"
    return None


def _clashes(kept: list[Candidate], context: Context) -> Iterator[tuple[Candidate, str]]:
    by_slot = {candidate.slot: candidate for candidate in kept}
    bound = [
        each
        for each in reversed(kept)
        if (each.entry.rules.requires or each.entry.rules.excludes) and not is_exempt(each.entry, context)
    ]
    for candidate in bound:
        for title in candidate.entry.rules.requires:
            # A title that no entry has is ignored.
            if (slots := context.traits.titled(title)) and by_slot.keys().isdisjoint(slots):
                yield candidate, f"it requires {title}, which isn't in"
    for candidate in bound:
        for title in candidate.entry.rules.excludes:
            for slot in context.traits.titled(title):
                if slot in by_slot and slot != candidate.slot:
                    yield _loser(candidate, by_slot[slot], context)


def _loser(excluder: Candidate, other: Candidate, context: Context) -> tuple[Candidate, str]:
    """The entry that names the other gives way, unless the other is a mere guess, or the lesser of a pair."""
    mutual = any(excluder.slot in context.traits.titled(title) for title in other.entry.rules.excludes)

    def strength(candidate: Candidate) -> tuple[bool, float, int]:
        return candidate.firm, candidate.entry.rules.priority, -candidate.slot

    wins = strength(excluder) > strength(other) if mutual else excluder.firm and not other.firm
    if wins and not is_exempt(other.entry, context):
        return other, f"excluded by {excluder.entry.label}"
    return excluder, f"it excludes {other.entry.label}, which is in"
