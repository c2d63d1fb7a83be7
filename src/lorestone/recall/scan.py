"""SillyTavern's World Info scan. All of `keywords` mode; in `auto`, for constants and switches."""

from collections.abc import Sequence
from typing import Literal

from lorestone.index.keys import Reading
from lorestone.model.conventions import is_tracker
from lorestone.model.entry import Entry
from lorestone.model.markup import split_decorators
from lorestone.recall.barriers import is_bootstrapping, why_barred
from lorestone.recall.budget import Allowance
from lorestone.recall.context import Candidate, Context
from lorestone.recall.gating import met_condition
from lorestone.recall.groups import settle_groups
from lorestone.recall.matching import Matcher
from lorestone.recall.placement import wording_of
from lorestone.recall.scanned import ScannedText

Step = Literal["first", "recursion", "deepening"]

# In `auto`, what only another entry's text has set off stands behind what the story named.
_BY_RECURSION = 0.4


def choose(context: Context) -> list[Candidate]:
    with context.trace.timing("keys"):
        return Scan(context).run()


class Scan:
    def __init__(
        self, context: Context, only: set[int] | None = None, named: Sequence[Candidate] = ()
    ) -> None:
        """With `only`, just those entries are scanned, and the content of the `named` feeds recursion too."""
        self._context = context
        self._settings = context.settings.keywords
        self._only = only
        self._named = list(named)
        self._matcher = Matcher(context)
        self._text = ScannedText(context)
        self._allowance = Allowance(context) if only is None else None
        self._depth = self._settings.scan_depth
        self._step: Step = "first"
        delayed = context.traits.delayed_until_recursion
        self._levels = sorted({context.index[slot].rules.recursion_level for slot in delayed})
        self._open_level = self._levels.pop(0) if self._levels else 0
        self._book_order = {book_id: place for place, book_id in enumerate(context.index.books)}
        traits, sticky = context.traits, {context.index.slots[entry_id] for entry_id in context.timers.sticky}
        self._first = sticky | context.pinned
        # Those that may go in with no key.
        self._unkeyed = self._first.union(
            traits.forced, traits.bootstrap, traits.conditional, context.characters_own
        )
        self._ranks: dict[int, tuple[float, ...]] = {}
        self._active: list[Candidate] = []
        self._settled: set[int] = set()
        self._closed_groups: dict[str, Entry] = {}

    def run(self) -> list[Candidate]:
        """The activated entries, highest priority first."""
        steps = 0
        while True:
            candidates = settle_groups(self._candidates(), self._closed_groups, self._score, self._context)
            survivors = [each for each in candidates if self._rolls(each) and self._activate(each)]
            survivors += self._named if steps == 0 else []
            fresh = [each for each in survivors if not each.entry.rules.prevent_recursion]
            steps += 1
            if steps == self._settings.max_recursion_steps or not self._choose_next_step(bool(fresh)):
                return sorted(self._active, key=lambda candidate: self._rank(candidate.slot))
            self._text.add_to_buffer([wording_of(each, self._context).content for each in fresh])

    def _candidates(self) -> list[Candidate]:
        slots = self._text.possible(self._depth) | self._unkeyed
        slots = (slots if self._only is None else slots & self._only) - self._settled
        found = filter(None, map(self._candidate, slots))
        return sorted(found, key=lambda each: (each.slot not in self._first, self._rank(each.slot)))

    def _candidate(self, slot: int) -> Candidate | None:
        entry, trace = self._context.index[slot], self._context.trace
        reason, objection = self._reason(slot, entry)
        if reason is None:
            return None
        if barrier := why_barred(entry, self._context):
            self._settled.add(slot)
            objection = barrier
        if objection := objection or self._why_not_in_this_step(entry):
            trace.reject(entry, objection)
            return None
        if self._step == "recursion" and reason.startswith("key"):
            reason += ", by recursion"
            if self._only is not None:
                return Candidate(slot, entry, _BY_RECURSION, [reason])
        return Candidate(slot, entry, 1.0, [reason], firm=True)

    def _reason(self, slot: int, entry: Entry) -> tuple[str | None, str | None]:
        """What calls for the entry, if anything, and what its own conditions say against that."""
        if slot in self._unkeyed:
            decorators = split_decorators(entry.content)[0]
            if "@@activate" in decorators:
                return "@@activate", None
            if "@@dont_activate" in decorators:
                return "", "it has the decorator @@dont_activate"
            if reason := self._standing_reason(entry):
                return reason, None
        match = self._matcher.match(entry, self._texts(entry))
        return (f"key “{match.key}”", match.objection) if match else (None, None)

    def _standing_reason(self, entry: Entry) -> str | None:
        context = self._context
        if entry.rules.constant:
            return "constant"
        if is_tracker(entry):
            return "a tracker"
        if entry.id in context.scene.pinned:
            return "pinned in this chat"
        if entry.id in context.timers.sticky:
            return "sticky"
        if is_bootstrapping(entry, context):
            return "bootstrap: the chat is new"
        slot = context.index.slots[entry.id]
        if slot in context.characters_own:
            return "the active character"
        return (
            met_condition(entry, context.state)
            if slot in context.traits.conditional and not context.exact
            else None
        )

    def _why_not_in_this_step(self, entry: Entry) -> str | None:
        if entry.id in self._context.timers.sticky:
            return None
        level, recursing = entry.rules.recursion_level, self._step == "recursion"
        if level and (not recursing or level > self._open_level):
            return "it is delayed until recursion"
        if entry.rules.exclude_recursion and recursing:
            return "it can't be activated by recursion"
        return None

    def _rolls(self, candidate: Candidate) -> bool:
        entry = candidate.entry
        self._settled.add(candidate.slot)
        chance = entry.rules.probability
        if (
            chance >= 100
            or entry.id in self._context.timers.sticky
            or self._context.dice.random() * 100 < chance
        ):
            return True
        self._context.trace.reject(entry, f"it lost its roll (probability {chance:g}%)")
        return False

    def _activate(self, candidate: Candidate) -> bool:
        if self._allowance and (refusal := self._allowance.take(candidate)):
            self._context.trace.reject(candidate.entry, refusal)
            return False
        self._active.append(candidate)
        self._closed_groups.update(dict.fromkeys(candidate.entry.rules.groups, candidate.entry))
        return True

    def _choose_next_step(self, fresh: bool) -> bool:
        settings = self._settings
        room = not (self._allowance and self._allowance.spent)
        deepened = self._step == "deepening" and bool(self._text.buffer.text)
        if room and settings.recursive and (fresh or deepened):
            self._step = "recursion"
        elif room and self._only is None and self._should_deepen():
            self._step = "deepening"
            self._depth += 1
        elif self._levels and settings.recursive and (self._active or self._named):
            self._step = "recursion"
            self._open_level = self._levels.pop(0)
        else:
            return False
        return True

    def _should_deepen(self) -> bool:
        deepest = min(self._settings.min_activations_depth or self._depth, len(self._context.scene.messages))
        return len(self._active) < self._settings.min_activations and self._depth <= deepest

    def _texts(self, entry: Entry) -> list[Reading]:
        return self._text.for_entry(entry, self._depth, with_buffer=self._step != "deepening")

    def _score(self, entry: Entry) -> int:
        return self._matcher.score(entry, self._texts(entry))

    def _rank(self, slot: int) -> tuple[float, ...]:
        """By priority, then book, then the file's own numbering."""
        if slot in self._ranks:
            return self._ranks[slot]
        entry = self._context.index[slot]
        weighted = self._context.settings.recall.occurrence_weighting and not entry.rules.constant
        occurrences = self._matcher.occurrences(entry, self._texts(entry)) if weighted else 0
        uid = int(entry.source_id) if entry.source_id and entry.source_id.isdecimal() else 1 << 62
        place = self._book_order[entry.book_id], uid, self._context.index.positions[slot]
        rank = -entry.rules.priority, -occurrences, *place
        # Occurrences grow with the scanned text.
        return rank if weighted else self._ranks.setdefault(slot, rank)
