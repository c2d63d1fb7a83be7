"""Texts whose passages are ranked against each other: a campaign's entries, or a chat's messages."""

import math
import re
import string
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lorestone.core.entry import Entry
from lorestone.index.arrays import Mask, Scores, Slots, grown
from lorestone.index.languages import INTRODUCES, OF_TIME
from lorestone.index.passages import Span, Text, asks, cut, is_date_or_number, speaker_in
from lorestone.index.vectors import VectorIndex
from lorestone.index.words import Analyser, WordIndex

_NUMBER = re.compile(r"\d(?<!\w\d)")
_NAME = re.compile(r"\b[A-ZА-ЯЁ][^\W\d_]+")
_OFTEN_CALLED, _FIRST_CALLS = 5, 30
_NO_MARKS = str.maketrans(dict.fromkeys(string.punctuation, " "))
# Of a book's entries. A chat keeps those of all its messages.
_CUTS_KEPT = 4096
# In bytes.
_TYPICAL_LENGTH = 200
# A text with more passages than this is prose, as a run of texts is.
_FEW_PASSAGES = 8
TRAITS = ("length", "text_length", "shares_its_text", "opens", "asks", "has_a_number", "says_when")


class Runs(NamedTuple):
    """Texts that are read in a row. What answers a cue is then often beside the text that matches it."""

    # The slots in reading order.
    order: Slots
    # By slot: its place in that order, and those at which its run starts and stops. 0 for one in no run.
    place: Slots
    start: Slots
    stop: Slots

    @classmethod
    def of_one_story(cls, size: int) -> "Runs":
        return cls(every := np.arange(size), every, np.zeros(size, np.intp), np.full(size, size))

    def around(self, slots: Slots, offsets: Slots) -> tuple[Slots, Mask]:
        """By slot and offset: the slot that many places on, and whether the run reaches so far."""
        places = self.place[slots, None] + offsets
        inside = (places >= self.start[slots, None]) & (places < self.stop[slots, None])
        return self.order[places * inside] if len(self.order) else places * 0, inside


class Cut(NamedTuple):
    """One text's passages."""

    text: Text
    spans: list[Span]
    # The terms of all its passages, and how many each has.
    terms: NDArray[np.intp]
    counts: list[int]
    # Whether each stands under other headings than the one before it.
    new_headings: list[bool]
    # A row for each passage, and a column for each of `TRAITS`.
    traits: Scores
    speaker: list[int]
    date: list[int]
    # It ends in a question.
    asks: bool

    def passage(self, number: int) -> str:
        return self.text.body[self.spans[number].start : self.spans[number].end]

    def terms_of(self, number: int) -> list[int]:
        start = sum(self.counts[:number])
        return list(self.terms[start : start + self.counts[number]].tolist())


@dataclass(frozen=True, slots=True)
class Corpus:
    size: int
    text: Callable[[int], Text]
    analyser: Analyser
    words: WordIndex[Any]
    # None while most are still being made, or the few texts that have one would win.
    vectors: VectorIndex[Any] | None
    runs: Runs
    # By slot. Whoever changes a text drops its cut.
    cuts: dict[int, Cut]
    is_a_chat: bool = False

    def cut(self, slot: int) -> Cut:
        known = self.cuts.pop(slot, None) or _cut_of(self.text(slot), self.analyser)
        self.cuts[slot] = known
        if len(self.cuts) > _CUTS_KEPT and not self.is_a_chat:
            del self.cuts[next(iter(self.cuts))]
        return known

    def speakers_called(self, message: str) -> dict[int, int]:
        """By the term of a name in the message, that of the speaker whom the chat calls so.

        A chat's label may be `You`, or an account. A speaker goes by a name that they gave as their own,
        and that only the others go on to say. A narrator who voices someone says theirs again and again.
        """
        called: dict[int, int] = {}
        for name in set(_NAME.findall(message)) if self.is_a_chat else ():
            terms = self.analyser.terms(name)
            if len(terms) != 1 or self.words.holders(np.array(terms))[0] < _OFTEN_CALLED:
                continue
            slots = np.flatnonzero(self.words.scores({terms[0]: 1}, self.size))[:_FIRST_CALLS]
            texts = list(map(self.text, slots.tolist()))
            gives = re.compile(rf"{INTRODUCES}{name}\b(?!['’]s)")
            speaker = next((each.speaker for each in texts[:_OFTEN_CALLED] if gives.search(each.body)), None)
            if speaker and sum(each.speaker == speaker for each in texts) * _OFTEN_CALLED <= len(texts):
                called |= dict(zip(terms, self.analyser.terms(speaker), strict=False))
        return called


class Passages:
    """Those of some texts, in the order of their slots."""

    def __init__(self, corpus: Corpus, slots: Slots) -> None:
        self.slots = slots
        self.cuts = [corpus.cut(slot) for slot in slots.tolist()]
        sizes = np.array([len(each.spans) for each in self.cuts], np.intp)
        # For each passage: its text's place in `slots`, and its own in that text.
        self.owners = np.arange(len(slots)).repeat(sizes)
        self.numbers = np.arange(len(self.owners)) - (np.cumsum(sizes) - sizes).repeat(sizes)
        self.traits = np.concatenate(
            [np.zeros((0, len(TRAITS)), np.float32), *(each.traits for each in self.cuts)]
        )
        # Whether each is of an entry that is read by itself, as a lorebook's are.
        self.stand_alone: Mask = ((sizes <= _FEW_PASSAGES) & (corpus.runs.stop[slots] == 0))[self.owners]
        self.lengths = np.array([count for each in self.cuts for count in each.counts], np.float32)
        self._terms = np.concatenate([np.zeros(0, np.intp), *(each.terms for each in self.cuts)])
        self._pairs = self._terms[:-1] << 32 | self._terms[1:]
        self._passage_of_term = np.arange(len(self.owners)).repeat(self.lengths.astype(np.intp))
        follows = (np.diff(corpus.runs.place[slots]) == 1) & (np.diff(corpus.runs.stop[slots]) == 0)
        new_heading = np.array([is_new for each in self.cuts for is_new in each.new_headings], np.bool_)
        # The same for the passages of one section, and for those of texts that are read one after the other.
        self._sections = np.cumsum(new_heading | (self.numbers == 0))
        self._stretches = np.cumsum(np.append(True, ~follows))[self.owners] + np.cumsum(new_heading)

    def __len__(self) -> int:
        return len(self.owners)

    def text(self, at: int) -> str:
        return self.cuts[int(self.owners[at])].passage(self.numbers[at])

    def counts_of(self, terms: Slots) -> Scores:
        """A row for each of these terms, which are in order."""
        counts = np.zeros((len(terms), len(self)), np.float32)
        found = np.flatnonzero(np.isin(self._terms, terms))
        np.add.at(counts, (np.searchsorted(terms, self._terms[found]), self._passage_of_term[found]), 1)
        return counts

    def count_pairs(self, pairs: Sequence[tuple[int, int]]) -> Scores:
        """How often each passage has two terms in a row that are such a pair."""
        wanted = np.sort(np.array([-1, *(first << 32 | second for first, second in pairs)]))
        found = wanted[np.searchsorted(wanted, self._pairs, "right") - 1] == self._pairs
        return np.bincount(self._passage_of_term[:-1][found], minlength=len(self)).astype(np.float32)

    def shifted(self, scores: Scores, offset: int, *, across: bool = False) -> Scores:
        """For each passage, the score of the one that many places on in its section, or `across` its run."""
        result, group = np.zeros_like(scores), self._stretches if across else self._sections
        own, other = (
            (slice(-offset), slice(offset, None)) if offset > 0 else (slice(-offset, None), slice(offset))
        )
        result[:, own] = scores[:, other] * (group[own] == group[other])
        return result


def _cut_of(text: Text, analyser: Analyser) -> Cut:
    spans = cut(text.body)
    passages = [text.body[start:end] for start, end, _ in spans]
    terms = [
        analyser.terms(" ".join((*span.headings, each))) for span, each in zip(spans, passages, strict=True)
    ]
    whole = min(_length(text.body), 2), math.log(len(spans))
    traits = [
        (_length(each), *whole, number == 0, asks(each), *_particulars(each))
        for number, each in enumerate(passages)
    ]
    return Cut(
        text,
        spans,
        np.fromiter(chain.from_iterable(terms), np.intp),
        list(map(len, terms)),
        [False, *(before.headings != span.headings for before, span in pairwise(spans))],
        np.array(traits, np.float32),
        analyser.terms(text.speaker or speaker_in(text.body)),
        analyser.terms(text.title) if is_date_or_number(text.title) else [],
        asks(text.body),
    )


def _length(text: str) -> float:
    return math.log((len(text.encode("utf-8", "replace")) + 1) / _TYPICAL_LENGTH)


def _particulars(text: str) -> tuple[bool, bool]:
    """Signs that it holds a fact."""
    words = text.lower().translate(_NO_MARKS).split()
    return _NUMBER.search(text) is not None, not OF_TIME.isdisjoint(words)


class Series:
    """The entries that are read in a row: the lines of a diary or a transcript, the parts of one section.

    Such an entry has no keys, and stands beside another with the same title, or both are titled by dates.
    """

    def __init__(self, positions: Sequence[int]) -> None:
        self._positions = positions
        self._numbers: dict[tuple[str, str | None], int] = {}
        # By slot: its series and its position as one number, or 0.
        self._places = np.zeros(0, np.int64)
        self._runs: Runs | None = None

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        self._places = grown(self._places, max(changed) + 1)
        for slot, entry in changed.items():
            place = 0
            if entry and not (entry.keys or entry.aliases or entry.rules.constant):
                name = entry.book_id, None if is_date_or_number(entry.title) else entry.title
                place = self._numbers.setdefault(name, len(self._numbers) + 1) << 32 | self._positions[slot]
            if place != self._places[slot]:
                self._places[slot], self._runs = place, None

    def runs(self) -> Runs:
        if self._runs is None or len(self._runs.place) < len(self._places):
            order = np.flatnonzero(self._places)
            order = order[np.argsort(self._places[order], kind="stable")]
            # A deleted line or two doesn't end a run.
            runs = np.cumsum(np.diff(self._places[order], prepend=0) > 3)
            in_company = np.bincount(runs)[runs] > 1
            order, runs = order[in_company], runs[in_company]
            by_slot = np.zeros((3, len(self._places)), np.intp)
            ends = (np.searchsorted(runs, runs, side) for side in ("left", "right"))
            by_slot[:, order] = np.arange(len(order)), *ends
            self._runs = Runs(order, *by_slot)
        return self._runs
