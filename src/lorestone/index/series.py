"""Entries that are read in a row: the lines of a diary or a transcript, the parts of one long section.

A passage has no keys, and follows or precedes another with the same title, or both are titled by dates.
What answers a question is then often the passage beside the one that matches it.
"""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from lorestone.core.entry import Entry
from lorestone.index.arrays import Scores, Slots, grown
from lorestone.index.passages import is_date_or_number
from lorestone.index.words import Analyser

_TYPICAL_LENGTH = 200
_COLUMNS = np.dtype(
    [("series", np.int64), ("position", np.int64), ("opening", np.intp), ("substance", "f4"), ("asks", "f4")]
)


class Series:
    def __init__(self, analyser: Analyser, positions: Sequence[int]) -> None:
        self._analyser = analyser
        self._positions = positions
        self._series: dict[tuple[str, str | None], int] = {}
        self._by_slot = np.zeros(0, _COLUMNS)
        self._dated: dict[int, set[int]] = {}
        self._dates: dict[int, list[int]] = {}
        # Every passage in reading order, and the same for the arrays below.
        self.slots: Slots = np.zeros(0, np.intp)
        self._rows = self._by_slot
        self._runs = np.zeros(0, np.intp)

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        self._by_slot = grown(self._by_slot, max(changed) + 1)
        touched = False
        for slot, entry in changed.items():
            for term in self._dates.pop(slot, ()):
                self._dated[term].discard(slot)
            if entry and not (entry.keys or entry.aliases or entry.rules.constant):
                self._learn(slot, entry)
                touched = True
            elif self._by_slot["series"][slot]:
                self._by_slot["series"][slot] = 0
                touched = True
        if touched:
            self._line_up()

    @property
    def substance(self) -> Scores:
        """Below zero for a short line, which seldom holds a fact."""
        return np.asarray(self._rows["substance"])

    @property
    def asks(self) -> Scores:
        """Whether it ends in a question."""
        return np.asarray(self._rows["asks"])

    def opens_with(self, terms: Collection[int]) -> Scores:
        """Whether its first word, as a rule its speaker or its subject, is one of these."""
        return np.isin(self._rows["opening"], list(terms)).astype(np.float32)

    def dated(self, terms: Collection[int]) -> Scores:
        """How many of these terms the date in its title has."""
        counts = np.zeros(len(self._by_slot), np.float32)
        for term in terms:
            counts[list(self._dated.get(term, ()))] += 1
        return counts[self.slots]

    def shifted(self, scores: Scores, offset: int) -> Scores:
        """For each passage, the score of the one that many places on in the same run."""
        result = np.zeros_like(scores)
        own, other = (
            (slice(-offset), slice(offset, None)) if offset > 0 else (slice(-offset, None), slice(offset))
        )
        result[own] = scores[other] * (self._runs[own] == self._runs[other])
        return result

    def _learn(self, slot: int, entry: Entry) -> None:
        dated = is_date_or_number(entry.title)
        if dated:
            self._dates[slot] = self._analyser.terms(entry.title)
            for term in self._dates[slot]:
                self._dated.setdefault(term, set()).add(slot)
        self._by_slot[slot] = (
            self._series.setdefault((entry.book_id, None if dated else entry.title), len(self._series) + 1),
            self._positions[slot],
            next(iter(self._analyser.terms(entry.content[:40])), -1),
            min(math.log((len(entry.content.encode("utf-8", "replace")) + 1) / _TYPICAL_LENGTH), 0.5),
            entry.content.rstrip().endswith(("?", "？")),
        )

    def _line_up(self) -> None:
        slots = np.flatnonzero(self._by_slot["series"])
        places = self._by_slot["series"][slots] << 32 | self._by_slot["position"][slots]
        order = np.argsort(places, kind="stable")
        # A deleted line or two doesn't end a run.
        runs = np.cumsum(np.diff(places[order], prepend=0) > 3)
        in_company = np.bincount(runs)[runs] > 1
        self.slots, self._runs = slots[order][in_company], runs[in_company]
        self._rows = self._by_slot[self.slots]
