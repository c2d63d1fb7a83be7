"""SillyTavern's World Info scan: all of `keywords` mode, and in `auto` the entries that rules decide."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from lorestone.core.entry import CardText, Entry, condition_of, is_tracker
from lorestone.core.text import expand_key, has_macro, split_decorators
from lorestone.index.js_regex import JsRegex, SlowRegexError, parse_regex
from lorestone.index.keys import KeyCounts, occurrences
from lorestone.recall.budget import Allowance, wording_of
from lorestone.recall.context import Candidate, Context, met_condition
from lorestone.recall.rules import is_bootstrapping, why_barred

# Before each piece, so that a regex can tell where a message begins.
_MARK = "\x01"
_DEEPEST = 1000

# For all the regex keys of one recall.
_REGEX_SECONDS = 0.5
_EMPTY_WORD = re.compile(r"(?:^|\W)(?:$|\W)", re.ASCII)
_LOGICS = {
    "and_any": (any, "none of its secondary keys is there"),
    "and_all": (all, "not all of its secondary keys are there"),
    "not_any": (lambda found: not any(found), "one of its NOT keys is there"),
    "never": (lambda found: False, "its file gives its secondary keys a logic that doesn't exist"),
    "not_all": (lambda found: not all(found), "all of its NOT keys are there"),
}

Step = Literal["first", "recursion", "deepening"]

# In `auto`, what only another entry's text has set off stands behind what the story named.
_BY_RECURSION = 0.4


class ScannedText:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._chat: dict[int, KeyCounts] = {}
        self._card: dict[str, KeyCounts] = {}
        # The content of activated entries.
        self.buffer = KeyCounts("")
        # The entries that are possible by it, and by the rest, for each depth.
        self._in_buffer: set[int] = set()
        self._outside_the_buffer: dict[int, set[int]] = {}

    def for_entry(self, entry: Entry, depth: int, *, with_buffer: bool) -> list[KeyCounts]:
        depth = depth if entry.rules.scan_depth is None else entry.rules.scan_depth
        if depth <= 0:
            return []
        texts = [self._chat_to(depth)]
        texts += [
            self._card_text(name) for name in entry.rules.also_scan if self._context.scene.card.get(name)
        ]
        return [*texts, self.buffer] if with_buffer and self.buffer.text else texts

    def possible(self, depth: int) -> set[int]:
        """Every entry whose keys might pass. The rest needn't be tried."""
        if depth not in self._outside_the_buffer:
            self._outside_the_buffer[depth] = self._possible_to(depth)
        return self._outside_the_buffer[depth] | self._in_buffer

    def _possible_to(self, depth: int) -> set[int]:
        index = self._context.index
        deepest = max([depth, *(index[slot].rules.scan_depth or 0 for slot in self._context.traits.own_scan)])
        slots = self._possible_in(self._chat_to(deepest))
        if self._context.traits.own_scan:
            slots = slots.union(*map(self._possible_in, map(self._card_text, self._context.scene.card)))
        return slots

    def add_to_buffer(self, contents: Sequence[str]) -> None:
        if len(contents) > 1 or any(contents):
            piece = self._context.keys.read_contents(f"\n{_MARK}", contents)
            self._in_buffer |= self._possible_in(piece)
            self.buffer.text += piece.text
            self.buffer.count_in(piece)

    def _possible_in(self, text: KeyCounts) -> set[int]:
        return self._context.keys.possible(text, self._context.settings.keywords)

    def _chat_to(self, depth: int) -> KeyCounts:
        messages = self._context.scene.messages
        depth = min(depth, _DEEPEST, len(messages))
        if depth not in self._chat:
            # In `auto` a speaker is no topic: recall.character_boost is the way to ask for that.
            names = self._context.settings.keywords.include_names and self._context.exact
            lines = (
                f"{message.name}: {message.content}" if names and message.name else message.content
                for message in reversed(messages[len(messages) - depth :])
            )
            self._chat[depth] = self._context.keys.read("\n".join(_MARK + line.strip() for line in lines))
        return self._chat[depth]

    def _card_text(self, name: CardText) -> KeyCounts:
        if name not in self._card:
            self._card[name] = self._context.keys.read(f"\n{_MARK}{self._context.scene.card[name]}")
        return self._card[name]


class KeyMatch(NamedTuple):
    """The first primary key that was found, and what, if anything, stops the entry all the same."""

    key: str
    objection: str | None


class Matcher:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._settings = context.settings.keywords
        self._spelling = context.keys.spelling
        self._regex_seconds = 0.0

    def match(self, entry: Entry, texts: Sequence[KeyCounts]) -> KeyMatch | None:
        key = self.first_key(entry, texts)
        return None if key is None else KeyMatch(key.strip(), self.objection(entry, texts))

    def first_key(self, entry: Entry, texts: Sequence[KeyCounts]) -> str | None:
        return next((key for key in (*entry.keys, *entry.aliases) if self.count(key, entry, texts)), None)

    def objection(self, entry: Entry, texts: Sequence[KeyCounts]) -> str | None:
        rules = entry.rules
        secondary = (
            rules.secondary_keys
            if self._context.exact
            else [key for key in rules.secondary_keys if key.strip() and not condition_of(key)]
        )
        if rules.selective and secondary:
            holds, objection = _LOGICS[rules.logic]
            if not holds([self.count(key, entry, texts) > 0 for key in secondary]):
                return objection
        if rules.warmup > 1 and (found := self.occurrences(entry, texts)) < rules.warmup:
            return f"its warm-up needs {rules.warmup} occurrences of its keys, and there are {found}"
        return None

    def occurrences(self, entry: Entry, texts: Sequence[KeyCounts]) -> int:
        return sum(self.count(key, entry, texts) for key in (*entry.keys, *entry.aliases))

    def score(self, entry: Entry, texts: Sequence[KeyCounts]) -> int:
        """For inclusion groups: how many of its keys are there."""
        primary = sum(self.count(key, entry, texts) > 0 for key in entry.keys)
        secondary = [self.count(key, entry, texts) > 0 for key in entry.rules.secondary_keys]
        counted = entry.rules.logic == "and_any" or (entry.rules.logic == "and_all" and all(secondary))
        return primary + (sum(secondary) if counted and entry.keys else 0)

    def count(self, key: str, entry: Entry, texts: Sequence[KeyCounts]) -> int:
        """How often one key stands in the texts."""
        indexed = not has_macro(key)
        key = key if indexed else expand_key(key, self._context.speakers)
        if not key:
            return 0
        key = key.strip()
        rules = entry.rules
        whole = self._settings.whole_words if rules.whole_words is None else rules.whole_words
        cased = self._settings.case_sensitive if rules.case_sensitive is None else rules.case_sensitive
        if regex := parse_regex(key):
            return self._count_regex(regex, entry, _joined(texts))
        folded = self._spelling.folded(key)
        if not folded:
            # SillyTavern tries a key of spaces as the empty string, which is nearly everywhere.
            return int(self._context.exact and (not whole or _EMPTY_WORD.search(_joined(texts)) is not None))
        if indexed and not cased:
            return sum((text.alone if whole else text.anywhere).get(folded, 0) for text in texts)
        form = self._spelling.cased if cased else self._spelling.folded
        key, text = form(key), form(_joined(texts))
        return sum(not whole or self._spelling.stands_alone(key, text, at) for at in occurrences(key, text))

    def _count_regex(self, regex: JsRegex, entry: Entry, text: str) -> int:
        if self._regex_seconds > _REGEX_SECONDS:
            self._context.trace.warn("The regex keys took too long, so some were skipped.")
            return 0
        started = time.perf_counter()
        try:
            return regex.count(text)
        except SlowRegexError:
            self._context.trace.warn(f"A regex key of {entry.label} is too slow, and was skipped.")
            return 0
        finally:
            self._regex_seconds += time.perf_counter() - started


def _joined(texts: Sequence[KeyCounts]) -> str:
    return "".join(text.text for text in texts)


def settle_groups(
    candidates: list[Candidate], closed: Mapping[str, Entry], score: Callable[[Entry], int], context: Context
) -> list[Candidate]:
    """`closed` holds the groups that an earlier step has settled, each with its winner."""
    groups: dict[str, list[Entry]] = {}
    for candidate in candidates:
        for name in candidate.entry.rules.groups:
            groups.setdefault(name, []).append(candidate.entry)
    lost: set[str] = set()

    def drop(losers: list[Entry], reason: str) -> None:
        for entry in losers:
            lost.add(entry.id)
            context.trace.reject(entry, reason)

    contested = {}
    for name, members in groups.items():
        if any(member.id in context.timers.sticky for member in members):
            drop(
                [each for each in members if each.id not in context.timers.sticky],
                f"group {name} has a sticky entry",
            )
        else:
            contested[name] = members
            drop(_outscored(members, score, context), f"another entry of group {name} matches more keys")
    for name, members in contested.items():
        if left := [member for member in members if member.id not in lost]:
            winner = closed.get(name) or _winner(left, context)
            drop([member for member in left if member is not winner], f"group {name} went to {winner.label}")
    return [candidate for candidate in candidates if candidate.entry.id not in lost]


def _outscored(members: list[Entry], score: Callable[[Entry], int], context: Context) -> list[Entry]:
    default = context.settings.keywords.group_scoring
    scored = [
        each
        for each in members
        if (default if each.rules.group_scoring is None else each.rules.group_scoring)
    ]
    best = max(map(score, members)) if scored else 0
    return [member for member in scored if score(member) < best]


def _winner(members: list[Entry], context: Context) -> Entry:
    if prioritised := [member for member in members if member.rules.group_override]:
        return max(prioritised, key=lambda member: member.rules.priority)
    weights = [member.rules.group_weight for member in members]
    return context.dice.choices(members, weights)[0] if any(weights) else members[0]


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

    def _texts(self, entry: Entry) -> list[KeyCounts]:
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
