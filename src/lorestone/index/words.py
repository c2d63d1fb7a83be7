"""Text to terms, and BM25 over them. A changed entry waits beside the matrix, so it rebuilds nothing.

Terms are folded and stemmed words, or pairs of characters where a script has no spaces.
"""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain, islice, pairwise
from typing import Generic, TypeVar

import numpy as np
import regex
import Stemmer
from numpy.typing import NDArray

from lorestone.core.entry import Entry
from lorestone.core.tracker import searched_text
from lorestone.index.arrays import SMALL_BOOK, Mask, Packed, Scores, grown
from lorestone.index.keys import UNSPACED, fold
from lorestone.index.languages import COMMON_WORDS, EVERYDAY_ENGLISH, EVERYDAY_RUSSIAN

_WORDS = regex.compile(f"([{UNSPACED}]+)|((?:(?![{UNSPACED}])[\\p{{L}}\\p{{N}}\\p{{M}}])+)")
_ASCII_WORDS = re.compile("()([a-z0-9]+)")
_CYRILLIC = re.compile("[\u0400-\u04ff]")
_HAN = re.compile("[\u3400-\u9fff]")

# Terms are worked out for whole books, and words only for names and messages.
_TERMS_KEPT = 50_000

_Item = TypeVar("_Item")

_SATURATION = 1.2
_LENGTH_NORM = 0.6
# The most that an everyday word counts as rare.
_EVERYDAY = 0.35
_MOST_WAITING = 256
_BATCH = 5000


class _ByChunk(dict[str, tuple[_Item, ...]]):
    """Most of a book is the same few thousand chunks between spaces, so each is worked out once."""

    def __init__(self, work_out: Callable[[str], Iterator[_Item]], most: int) -> None:
        self._work_out = work_out
        self._most = most

    def __missing__(self, chunk: str) -> tuple[_Item, ...]:
        items = tuple(self._work_out(chunk))
        if len(self) > self._most:
            self.clear()
        if len(chunk) <= 32:
            self[chunk] = items
        return items

    def of(self, text: str) -> list[_Item]:
        return list(chain.from_iterable(map(self.__getitem__, text.split())))


class Analyser:
    def __init__(self, language: str, kept: int = _TERMS_KEPT) -> None:
        self.language = language
        self.common = COMMON_WORDS[language] | COMMON_WORDS["russian"]
        self.vocabulary: dict[str, int] = {}
        self._latin = Stemmer.Stemmer(language, 0)
        self._cyrillic = Stemmer.Stemmer("russian", 0)
        # Everyday words are numbered first, so that they are the terms below this.
        for word in fold(EVERYDAY_ENGLISH * (language == "english") + " " + EVERYDAY_RUSSIAN).split():
            self.vocabulary.setdefault(self.stem(word), len(self.vocabulary))
        self.everyday = len(self.vocabulary)
        self._terms = _ByChunk(self._number_terms, kept)
        self._words = _ByChunk(self._split_words, kept // 10)

    def terms(self, text: str) -> list[int]:
        """The numbers of a text's terms, less the commonest words."""
        return self._terms.of(text)

    def words(self, text: str) -> list[tuple[str, str]]:
        """Every word, folded, with its stem. Where a script has no spaces, each character is a word."""
        return self._words.of(text)

    def stem(self, word: str) -> str:
        stemmer = self._cyrillic if not word.isascii() and _CYRILLIC.match(word) else self._latin
        return str(stemmer.stemWord(word))

    def _split_words(self, chunk: str) -> Iterator[tuple[str, str]]:
        for run, word in _runs_and_words(chunk):
            if word:
                yield word, self.stem(word)
            else:
                yield from zip(run, run, strict=True)

    def _number_terms(self, chunk: str) -> Iterator[int]:
        for run, word in _runs_and_words(chunk):
            if word:
                terms = [] if word in self.common else [self.stem(word)]
            else:
                terms = [first + second for first, second in pairwise(run)] + _HAN.findall(run)
            for term in terms:
                yield self.vocabulary.setdefault(term, len(self.vocabulary))


def _runs_and_words(chunk: str) -> list[tuple[str, str]]:
    return _ASCII_WORDS.findall(chunk.lower()) if chunk.isascii() else _WORDS.findall(fold(chunk))


def searchable_text(entry: Entry) -> str:
    return " ".join(
        (entry.title, *entry.keys, *entry.aliases, *entry.tags, entry.summary, searched_text(entry))
    )


class WordIndex(Generic[_Item]):
    """Of entries, or of any other things that have a text."""

    def __init__(self, analyser: Analyser, text_of: Callable[[_Item], str]) -> None:
        self._text_of = text_of
        self._analyser = analyser
        self._entries: dict[int, _Item] = {}
        self._lengths: Scores = np.zeros(0, np.float32)
        self._holders = np.zeros(0, np.int32)
        # The matrix, term by term: a term's cells lie from its start to the next term's.
        # SciPy has this layout, and takes longer to import than a recall may.
        self._starts = np.zeros(1, np.intp)
        self._slots = np.zeros(0, np.int32)
        self._counts = np.zeros(0, np.uint16)
        self._gains: Scores = np.zeros(0, np.float32)
        self._mean_length = 1.0
        # Slots whose rows are out of date, and their present gains by term.
        self._outdated: list[int] = []
        self._waiting: dict[int, dict[int, float]] = {}

    def update(self, changed: Mapping[int, _Item | None]) -> None:
        self._lengths = grown(self._lengths, max(changed) + 1)
        # A small book is merged at once: it costs little, and one entry moves its mean length.
        merging = len(self._outdated) + len(changed) > (
            _MOST_WAITING if len(self._entries) > SMALL_BOOK else 0
        )
        for slot, entry in changed.items():
            before = self._entries.pop(slot, None)
            if entry:
                self._entries[slot] = entry
            if not merging:
                self._set_aside(slot, before, entry)
        self._outdated = list({*self._outdated, *changed})
        if merging:
            self._merge()

    def packed(self) -> Packed:
        if self._outdated:
            self._merge()
        holders = self.holders(np.arange(len(self._analyser.vocabulary)))
        return {"holders": holders, "slots": self._slots, "counts": self._counts, "lengths": self._lengths}

    def restore(
        self,
        packed: Packed,
        moved: NDArray[np.int32],
        entries: Sequence[_Item | None],
        unread: Collection[int],
    ) -> None:
        """`moved` gives each packed slot's present one, or -1. The `unread` entries are not in the pack."""
        self._entries = {slot: entry for slot, entry in enumerate(entries) if entry}
        self._lengths = grown(self._lengths, len(entries))
        self._lengths[moved[moved >= 0]] = packed["lengths"][: len(moved)][moved >= 0]
        self._starts = np.concatenate([[0], np.cumsum(packed["holders"])])
        self._slots, self._counts = moved[packed["slots"]], packed["counts"]
        self._outdated = list(unread)
        self._merge()

    def holders(self, terms: NDArray[np.integer]) -> NDArray[np.int32]:
        """How many entries have each term."""
        self._holders = grown(self._holders, len(self._analyser.vocabulary))
        return np.asarray(self._holders[terms])

    def rarity(self, terms: NDArray[np.integer]) -> Scores:
        """Each term's inverse document frequency, where 1 is that of a term in a single entry."""
        # A small book can't show that a word is rare, so it is taken as part of a larger one.
        count, holders = len(self._entries) + 20, self.holders(terms)
        idf = np.log((count + 1) / (holders + 0.5)) / math.log((count + 1) / 1.5)
        return np.asarray(
            np.where(terms < self._analyser.everyday, np.minimum(idf, _EVERYDAY), idf), np.float32
        )

    def scores(self, query: Mapping[int, float], size: int) -> Scores:
        """BM25 for weighted terms, as a share of what one term scores that no other entry has."""
        terms = np.fromiter(query, np.intp)
        weights = self.rarity(terms) * np.fromiter(query.values(), np.float32)
        merged = terms < len(self._starts) - 1
        scores = np.zeros(size, np.float32)
        if merged.any():
            starts, ends = self._starts[terms[merged]], self._starts[terms[merged] + 1]
            cells = list(map(slice, starts.tolist(), ends.tolist()))
            gains = np.concatenate([self._gains[each] for each in cells]) * weights[merged].repeat(
                ends - starts
            )
            np.add.at(scores, np.concatenate([self._slots[each] for each in cells]), gains)
        if self._outdated:
            scores[self._outdated] = 0
            for term, weight in zip(query, weights.tolist(), strict=True):
                for slot, gain in self._waiting.get(term, {}).items():
                    scores[slot] += weight * gain
        return scores

    def holding_all(self, terms: Collection[int], size: int) -> Mask:
        """The entries whose text has every one of these terms, of which there must be some."""
        holding = np.full(size, bool(terms))
        for term in terms:
            if holding.any():
                holding &= self.scores({term: 1}, size) > 0
        return holding

    def _set_aside(self, slot: int, before: _Item | None, entry: _Item | None) -> None:
        for term in set(self._terms(before)):
            self._holders[term] -= 1
            self._waiting.get(term, {}).pop(slot, None)
        every = self._terms(entry)
        terms, counts = np.unique(np.array(every, np.intp), return_counts=True)
        self._holders = grown(self._holders, len(self._analyser.vocabulary))
        self._holders[terms] += 1
        gains = self._gain(counts.astype(np.float32), np.full(len(terms), len(every), np.float32))
        for term, gain in zip(terms.tolist(), gains.tolist(), strict=True):
            self._waiting.setdefault(term, {})[slot] = gain

    def _merge(self) -> None:
        current = ~np.isin(self._slots, [-1, *self._outdated])
        old_terms = np.arange(len(self._starts) - 1, dtype=np.int32).repeat(np.diff(self._starts))
        parts = [(old_terms[current], self._slots[current], self._counts[current])]
        remaining = iter(sorted(self._outdated))
        while batch := {slot: self._terms(self._entries.get(slot)) for slot in islice(remaining, _BATCH)}:
            self._lengths[list(batch)] = lengths = [len(terms) for terms in batch.values()]
            every = np.fromiter(chain.from_iterable(batch.values()), np.int64, sum(lengths))
            pairs, times = np.unique(every << 32 | np.repeat(list(batch), lengths), return_counts=True)
            parts.append(
                (
                    (pairs >> 32).astype(np.int32),
                    pairs.astype(np.int32),
                    times.clip(0, 0xFFFF).astype(np.uint16),
                )
            )
        terms, slots, counts = (np.concatenate(each) for each in zip(*parts, strict=True))
        parts.clear()
        # Each part is in order already, which a stable sort makes use of.
        order = np.argsort(terms, kind="stable")
        self._slots, self._counts = slots[order], counts[order]
        self._holders = np.bincount(terms, minlength=len(self._analyser.vocabulary)).astype(np.int32)
        self._starts = np.concatenate([[0], np.cumsum(self._holders)])
        del terms, slots, counts, order
        self._mean_length = max(float(self._lengths.sum(dtype=np.float64)) / max(len(self._entries), 1), 1)
        self._gains = self._gain(self._counts.astype(np.float32), self._lengths[self._slots])
        self._outdated, self._waiting = [], {}

    def _gain(self, counts: Scores, lengths: Scores) -> Scores:
        damping = _SATURATION * (1 - _LENGTH_NORM + lengths * (_LENGTH_NORM / self._mean_length))
        return counts * (_SATURATION + 1) / (counts + damping)

    def _terms(self, entry: _Item | None) -> list[int]:
        return self._analyser.terms(self._text_of(entry)) if entry else []
