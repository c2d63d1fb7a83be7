"""The entries' vectors under one model, and how near a query is to each entry."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from lorestone.core.bulk import in_bulk
from lorestone.core.entry import Entry
from lorestone.index.arrays import SMALL_BOOK, Scores, Slots, best_matches, grown
from lorestone.index.passages import digest
from lorestone.store import vectors
from lorestone.store.database import Database
from lorestone.store.vectors import Pieces

_BATCH = 2000
_MOST_MENDED = 64
_FEWEST_KEPT, _MOST_KEPT, _KEPT_SCORES = 64, 2048, 8_000_000


class Nearness(NamedTuple):
    # The cosine of each entry's nearest piece, or 0; and of the book as a whole.
    by_slot: Scores
    on_topic: float


@dataclass(slots=True)
class _Known:
    query: Scores
    by_slot: Scores
    on_topic: float
    logged: int


class VectorIndex:
    def __init__(self, model: str) -> None:
        self.model = model
        # The slots that wait for each digest's vectors.
        self.missing: dict[str, list[int]] = {}
        self._digests: dict[int, str] = {}
        self._unasked: set[str] = set()
        self._change = 0
        # A row for each piece. Rows of replaced text are zeroed and used again.
        self._matrix: Scores = np.zeros((0, 0), np.float32)
        self._owners: Slots = np.zeros(0, np.intp)
        self._used = 0
        self._free: list[int] = []
        self._rows: dict[int, list[int]] = {}
        self._centre: Scores = np.zeros(0, np.float32)
        # The slots whose rows have changed since the centre was found.
        self._log: list[int] = []
        self._known: dict[str, _Known] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        for slot, entry in changed.items():
            wanted = digest(entry) if entry else None
            if wanted == self._digests.get(slot):
                continue
            if slot in self._digests:
                self._forget(slot)
            if wanted:
                self._digests[slot] = wanted
                self.missing.setdefault(wanted, []).append(slot)
                self._unasked.add(wanted)

    def load_stored(self, database: Database, change: int) -> None:
        """Take what the codex has of the missing vectors."""
        if self.missing and (self._unasked or change != self._change):
            with database.read() as connection, in_bulk():
                asked_before = self.missing.keys() - self._unasked
                self.fill(vectors.load(connection, self.model, sorted(self._unasked)))
                if asked_before:
                    self.fill(vectors.load(connection, self.model, since=self._change))
        self._unasked.clear()
        self._change = change

    def fill(self, made: Iterable[tuple[str, Pieces]]) -> None:
        wanted = ((slot, pieces) for name, pieces in made for slot in self.missing.pop(name, ()))
        while batch := dict(islice(wanted, _BATCH)):
            pieces = np.concatenate(list(batch.values()))
            fresh, rows = not self._free, self._take_rows(*pieces.shape)
            self._matrix[slice(rows[0], rows[-1] + 1) if fresh else rows] = pieces
            self._owners[rows] = np.repeat(list(batch), [len(each) for each in batch.values()])
            remaining = iter(rows)
            self._rows.update({slot: list(islice(remaining, len(each))) for slot, each in batch.items()})
            self._log += batch

    def nearness(self, text: str, query: Callable[[str], Scores], size: int) -> Nearness:
        """How near a message is to each entry. Kept by text, and mended where entries have changed since."""
        self._settle_centre()
        known = self._known.pop(text, None)
        if known is None or len(self._log) - known.logged > _MOST_MENDED:
            known = self._measure(query(text), size)
        elif known.logged < len(self._log) or len(known.by_slot) < size:
            known.by_slot = grown(known.by_slot, size)
            for slot in self._log[known.logged :]:
                known.by_slot[slot] = (self._matrix[self._rows.get(slot, [])] @ known.query.T).max(initial=0)
            known.logged = len(self._log)
        self._known[text] = known
        if len(self._known) > max(_FEWEST_KEPT, min(_MOST_KEPT, _KEPT_SCORES // size)):
            del self._known[next(iter(self._known))]
        return Nearness(known.by_slot[:size], known.on_topic)

    def let_go(self, texts: Iterable[str]) -> None:
        """Of messages that their chat has left behind."""
        for text in texts:
            self._known.pop(text, None)

    def openings(self, slots: Sequence[int]) -> Scores:
        """The vector of each entry's first piece, or zeros."""
        rows = np.array([self._rows.get(slot, [-1])[0] for slot in slots], np.intp)
        return np.asarray(self._matrix[rows] * (rows >= 0)[:, None])

    def _measure(self, pieces: Scores, size: int) -> _Known:
        by_slot = np.zeros(size, np.float32)
        if not self._rows:
            return _Known(pieces, by_slot, 0, len(self._log))
        # What all of a book's entries share tells them apart no better than "the" does. A few entries
        # can't show what that is.
        along = pieces @ self._centre
        shared = np.outer(along, self._centre) * (len(self._rows) / (len(self._rows) + 50))
        query = np.asarray(pieces - shared, np.float32)
        cosines = best_matches(self._matrix[: self._used], query)
        np.maximum.at(by_slot, self._owners[: self._used], cosines)
        return _Known(query, by_slot, float(along.max()), len(self._log))

    def _settle_centre(self) -> None:
        """In a large book, a few changes don't move the centre enough to measure everything again."""
        if self._rows and len(self._log) > (len(self._rows) // 20 if len(self._rows) > SMALL_BOOK else 0):
            total = self._matrix[: self._used].sum(0)
            self._centre = total / max(float(np.linalg.norm(total)), 1e-9)
            self._log.clear()
            self._known.clear()

    def _take_rows(self, count: int, dimensions: int) -> list[int]:
        rows, self._free = self._free[:count], self._free[count:]
        first, self._used = self._used, self._used + count - len(rows)
        if self._used > len(self._matrix):
            # Untouched rows take no memory, so room is made for every entry that still waits.
            size = self._used + 3 * len(self.missing)
            self._matrix = grown(self._matrix if first else np.zeros((0, dimensions), np.float32), size)
            self._owners = grown(self._owners, len(self._matrix))
        return [*rows, *range(first, self._used)]

    def _forget(self, slot: int) -> None:
        name = self._digests.pop(slot)
        if slot in self.missing.get(name, ()):
            self.missing[name].remove(slot)
            if not self.missing[name]:
                del self.missing[name]
        if rows := self._rows.pop(slot, None):
            self._matrix[rows] = 0
            self._free += rows
            self._log.append(slot)
