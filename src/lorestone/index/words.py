"""BM25 over the entries' words. A changed entry waits beside the matrix, so that a change rebuilds nothing."""

from collections.abc import Collection, Mapping
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lorestone.index.analyser import Analyser
from lorestone.index.arrays import Mask, Scores, Slots, grown
from lorestone.model.entry import Entry

_SATURATION = 1.2
_LENGTH_NORM = 0.6
_MOST_WAITING = 128
_BATCH = 5000

Postings = tuple[Slots, NDArray[np.intp], Scores]


def searchable_text(entry: Entry) -> str:
    return " ".join((entry.title, *entry.keys, *entry.aliases, *entry.tags, entry.summary, entry.content))


class WordIndex:
    def __init__(self, analyser: Analyser) -> None:
        self._analyser = analyser
        # Counts, with a row for each slot and a column for each term.
        self._matrix = sparse.csc_array((0, 0), dtype=np.float32)
        self._outdated: Mask = np.zeros(0, np.bool_)
        self._waiting: dict[int, tuple[NDArray[np.intp], NDArray[np.intp]]] = {}
        self._lengths: Scores = np.zeros(0, np.float32)
        self._entries: dict[int, Entry] = {}
        self._holders = np.zeros(0, np.int32)
        self._count = 0
        self._mean_length = 1.0

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        self._lengths = grown(self._lengths, max(changed) + 1)
        self._outdated = grown(self._outdated, max(changed) + 1)
        self._outdated[list(changed)] = True
        for slot in self._waiting.keys() & changed.keys():
            del self._waiting[slot]
        if len(self._waiting) + len(changed) > _MOST_WAITING:
            self._merge(changed)
        else:
            for slot, entry in changed.items():
                if slot in self._entries:
                    self._holders[self._analyser.terms(searchable_text(self._entries[slot]))] -= 1
                self._waiting[slot] = np.unique(self._terms_of(slot, entry), return_counts=True)
                self._holders = grown(self._holders, len(self._analyser.vocabulary))
                self._holders[self._waiting[slot][0]] += 1
        self._count = int(np.count_nonzero(self._lengths))
        self._mean_length = float(self._lengths.sum(dtype=np.float64)) / max(self._count, 1) or 1.0

    def holders(self, terms: NDArray[np.integer]) -> NDArray[np.int32]:
        """How many entries have each term."""
        self._holders = grown(self._holders, len(self._analyser.vocabulary))
        return np.asarray(self._holders[terms])

    def rarity(self, terms: NDArray[np.integer]) -> Scores:
        """Each term's inverse document frequency, where 1 is that of a term in a single entry."""
        # A small book can't show that a word is rare, so it is taken as part of a larger one.
        count, holders = self._count + 20, self.holders(terms)
        idf = np.log1p((count - holders + 0.5) / (holders + 0.5)) / np.log1p((count - 0.5) / 1.5)
        return np.asarray(idf, np.float32)

    def scores(self, query: Mapping[int, float], size: int) -> Scores:
        """BM25 for weighted terms, as a share of what one term scores that no other entry has."""
        if not query:
            return np.zeros(size, np.float32)
        terms = np.fromiter(query, np.intp)
        slots, columns, counts = self._postings(terms)
        weights = self.rarity(terms) * np.fromiter(query.values(), np.float32)
        damping = _SATURATION * (1 - _LENGTH_NORM + self._lengths[slots] * (_LENGTH_NORM / self._mean_length))
        gains = weights[columns] * counts * (_SATURATION + 1) / (counts + damping)
        return np.bincount(slots, gains, size).astype(np.float32)

    def holding_all(self, terms: Collection[int], size: int) -> Mask:
        """The entries whose text has every one of these terms, of which there must be some."""
        if not terms:
            return np.zeros(size, np.bool_)
        return np.asarray(
            np.bincount(self._postings(np.fromiter(terms, np.intp))[0], minlength=size) == len(terms)
        )

    def _postings(self, terms: NDArray[np.intp]) -> Postings:
        """For each entry that has one of the terms: its slot, which of the terms, and how often."""
        matrix = self._matrix
        last = matrix.shape[1]
        starts, ends = matrix.indptr[np.minimum(terms, last)], matrix.indptr[np.minimum(terms + 1, last)]
        sizes = ends - starts
        at = np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())
        slots, columns = matrix.indices[at].astype(np.intp), np.repeat(np.arange(len(terms)), sizes)
        if not self._waiting:
            return slots, columns, matrix.data[at]
        current = ~self._outdated[slots]
        new_slots, new_terms, new_counts = self._waiting_postings()
        order = np.argsort(terms)
        new_columns = order[np.minimum(np.searchsorted(terms[order], new_terms), len(terms) - 1)]
        asked = terms[new_columns] == new_terms
        return (
            np.concatenate([slots[current], new_slots[asked]]),
            np.concatenate([columns[current], new_columns[asked]]),
            np.concatenate([matrix.data[at[current]], new_counts[asked]]),
        )

    def _waiting_postings(self) -> Postings:
        terms, counts = zip(*self._waiting.values(), strict=True)
        slots = np.repeat(list(self._waiting), [len(each) for each in terms])
        return slots, np.concatenate(terms), np.concatenate(counts).astype(np.float32)

    def _terms_of(self, slot: int, entry: Entry | None) -> NDArray[np.intp]:
        terms = np.array(self._analyser.terms(searchable_text(entry)) if entry else [], np.intp)
        self._lengths[slot] = len(terms)
        if entry:
            self._entries[slot] = entry
        else:
            self._entries.pop(slot, None)
        return terms

    def _merge(self, changed: Mapping[int, Entry | None]) -> None:
        old = self._matrix.tocoo()
        current = ~self._outdated[old.row]
        parts = [(old.row[current], old.col[current], old.data[current])]
        if self._waiting:
            slots, terms, counts = self._waiting_postings()
            parts.append((slots.astype(np.int32), terms.astype(np.int32), counts))
        remaining = iter(changed.items())
        while batch := {slot: self._terms_of(slot, entry) for slot, entry in islice(remaining, _BATCH)}:
            slots = np.repeat(list(batch), [len(terms) for terms in batch.values()])
            pairs, times = np.unique(slots << 32 | np.concatenate(list(batch.values())), return_counts=True)
            parts.append(((pairs >> 32).astype(np.int32), pairs.astype(np.int32), times.astype(np.float32)))
        rows, columns, data = (np.concatenate(each) for each in zip(*parts, strict=True))
        shape = len(self._lengths), len(self._analyser.vocabulary)
        self._matrix = sparse.csc_array((data, (rows, columns)), shape=shape)
        self._holders = np.diff(self._matrix.indptr).astype(np.int32)
        self._outdated[:] = False
        self._waiting.clear()
