"""The entries' vectors under one model, and how near a query is to each entry."""

from collections.abc import Iterable, Mapping

import numpy as np

from lorestone.index.arrays import Mask, Scores, Slots, grown
from lorestone.index.pieces import digest
from lorestone.model.entry import Entry
from lorestone.store import vectors
from lorestone.store.database import Database
from lorestone.store.vectors import Pieces


class VectorIndex:
    def __init__(self, model: str) -> None:
        self.model = model
        self.has_vector: Mask = np.zeros(0, np.bool_)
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

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        self.has_vector = grown(self.has_vector, max(changed) + 1)
        for slot, entry in changed.items():
            wanted = digest(entry) if entry else None
            if wanted == self._digests.get(slot):
                continue
            self._forget(slot)
            if wanted:
                self._digests[slot] = wanted
                self.missing.setdefault(wanted, []).append(slot)
                self._unasked.add(wanted)

    def load_stored(self, database: Database, change: int) -> None:
        """Take what the codex has of the missing vectors."""
        if self.missing and (self._unasked or change != self._change):
            with database.read() as connection:
                asked_before = self.missing.keys() - self._unasked
                self.fill(vectors.load(connection, self.model, sorted(self._unasked)))
                if asked_before:
                    self.fill(vectors.load(connection, self.model, since=self._change))
        self._unasked.clear()
        self._change = change

    def fill(self, made: Iterable[tuple[str, Pieces]]) -> None:
        for name, pieces in made:
            for slot in self.missing.pop(name, ()):
                rows = self._rows[slot] = [self._take_row(pieces.shape[1]) for _ in pieces]
                for row, piece in zip(rows, pieces, strict=True):
                    self._matrix[row] = piece
                    self._owners[row] = slot
                self.has_vector[slot] = True

    @property
    def dimensions(self) -> int:
        return int(self._matrix.shape[1])

    def nearness(self, queries: Scores, size: int) -> Scores:
        """For each query and each slot, the cosine of the nearest piece; 0 where it is below or unknown."""
        nearest = np.zeros((len(queries), size), np.float32)
        if self._used:
            cosines = self._matrix[: self._used] @ queries.T
            for column, row in enumerate(nearest):
                np.maximum.at(row, self._owners[: self._used], np.ascontiguousarray(cosines[:, column]))
        return nearest

    def opening(self, slot: int) -> Scores | None:
        """The vector of an entry's first piece."""
        return self._matrix[self._rows[slot][0]] if slot in self._rows else None

    def _take_row(self, dimensions: int) -> int:
        if self._free:
            return self._free.pop()
        if self._used == len(self._matrix):
            # Untouched rows take no memory, so room is made for every entry that still waits.
            size = self._used + 1 + 2 * len(self.missing)
            self._matrix = grown(self._matrix if self._used else np.zeros((0, dimensions), np.float32), size)
            self._owners = grown(self._owners, len(self._matrix))
        self._used += 1
        return self._used - 1

    def _forget(self, slot: int) -> None:
        name = self._digests.pop(slot, "")
        if slot in self.missing.get(name, ()):
            self.missing[name].remove(slot)
            if not self.missing[name]:
                del self.missing[name]
        rows = self._rows.pop(slot, [])
        self._matrix[rows] = 0
        self._free += rows
        self.has_vector[slot] = False
