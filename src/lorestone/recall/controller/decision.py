"""What came of asking the controller, and what that makes of `auto`'s candidates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, get_args

from lorestone.core.connection import Usage
from lorestone.core.entry import is_standing
from lorestone.core.settings.models import Confidence, Fallback
from lorestone.core.trace import Event
from lorestone.recall.context import Candidate, Context
from lorestone.recall.controller.modes import ai_only, collapsed, traversal, two_stage
from lorestone.recall.controller.run import ControllerRun, Pick, Plan
from lorestone.recall.controller.survey import is_reserved, why_not_offered

PLANS: dict[str, Callable[[ControllerRun], Plan[list[Pick]]]] = {
    "two-stage": two_stage,
    "ai-only": ai_only,
    "collapsed": collapsed,
    "traversal": traversal,
}
_RELEVANCE = {"high": 0.9, "medium": 0.6, "low": 0.35, None: 0.2}


class Choice(NamedTuple):
    entry_id: str
    confidence: Confidence | None
    reason: str


@dataclass(slots=True)
class Decision:
    """It names entries by id, so it can be applied again: after an edit, or under a lower ceiling."""

    # The surest first.
    chosen: list[Choice] = field(default_factory=list)
    # By entry id, why each of the others that it saw stays out.
    declined: dict[str, str] = field(default_factory=dict)
    fallback: Fallback | None = None
    events: list[Event] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)

    def settle(self, picks: Sequence[Pick], run: ControllerRun) -> None:
        entries, tiers = run.survey.entries, get_args(Confidence)
        least = tiers.index(run.settings.confidence)
        self.declined = {entries[each].id: "the controller didn't pick it" for each in run.shown}
        for pick in sorted(picks, key=lambda pick: -_RELEVANCE[pick.confidence]):
            entry_id = entries[pick.entry].id
            if pick.confidence and tiers.index(pick.confidence) < least:
                self.declined[entry_id] = f"the controller's confidence is only {pick.confidence}"
            else:
                self.declined.pop(entry_id, None)
                self.chosen.append(Choice(entry_id, pick.confidence, pick.reason))

    def apply(self, ranked: list[Candidate], context: Context) -> list[Candidate]:
        """The stage itself."""
        if self.fallback == "auto":
            return ranked
        kept = _FALLBACKS[self.fallback](ranked, context) if self.fallback else self._picked(ranked, context)
        slots, index = {each.slot for each in kept}, context.index
        unseen = f"the fallback is {self.fallback}" if self.fallback else "the controller wasn't shown it"
        for each in ranked:
            if each.slot not in slots:
                context.trace.reject(each.entry, self.declined.get(each.entry.id, unseen), each.relevance)
        slots |= {each.slot for each in ranked}
        for entry_id, reason in self.declined.items():
            slot = index.slots.get(entry_id)
            if slot is not None and slot not in slots and (entry := index.entries[slot]):
                context.trace.reject(entry, reason)
        return kept

    def _picked(self, ranked: list[Candidate], context: Context) -> list[Candidate]:
        by_slot = {each.slot: each for each in ranked}
        reserved = [each for each in ranked if is_reserved(each, context)]
        kept = {each.slot: each for each in reserved if each.firm}
        for entry_id, confidence, reason in self.chosen:
            slot = context.index.slots.get(entry_id)
            if slot is None or slot in kept or (entry := context.index.entries[slot]) is None:
                continue
            if refusal := why_not_offered(slot, context):
                context.trace.reject(entry, refusal)
                continue
            said = f"picked by the controller ({confidence})" if confidence else "in the controller's pool"
            own = by_slot.get(slot) or Candidate(slot, entry, 0, [])
            reasons = [f"{said}: {reason}" if reason else said, *own.reasons]
            kept[slot] = Candidate(slot, entry, _RELEVANCE[confidence], reasons, own.firm, own.explain)
        return [*kept.values(), *(each for each in reserved if each.slot not in kept)]


def _constants(ranked: list[Candidate], _context: Context) -> list[Candidate]:
    return [each for each in ranked if is_standing(each.entry)]


def _with_bootstrap(ranked: list[Candidate], context: Context) -> list[Candidate]:
    return _constants(ranked, context) + [
        Candidate(slot, context.index[slot], 1.0, ["bootstrap: the fallback"], firm=True)
        for slot in sorted(context.traits.bootstrap)
        if not why_not_offered(slot, context)
    ]


_FALLBACKS: dict[Fallback, Callable[[list[Candidate], Context], list[Candidate]]] = {
    "named": lambda ranked, _context: [each for each in ranked if each.firm],
    "bootstrap": _with_bootstrap,
    "constants": _constants,
    "none": lambda _ranked, _context: [],
}
