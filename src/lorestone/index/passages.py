"""Which passage comes after which. In a diary or a document, the answer often lies next to the match."""

from collections.abc import Mapping

import numpy as np

from lorestone.index.arrays import Scores, Slots, grown
from lorestone.index.index import Index
from lorestone.model.entry import Entry


class Passages:
    """A passage is an entry with no keys: a line of a diary, a section of a document."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._books: dict[str, int] = {}
        # Book and position in one number, or 0 for what is no passage.
        self._places = np.zeros(0, np.int64)
        self._pairs: dict[int, tuple[Slots, Slots]] = {}

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        self._places = grown(self._places, max(changed) + 1)
        for slot, entry in changed.items():
            place = 0
            if entry and not (entry.keys or entry.aliases or entry.rules.constant):
                place = self._books.setdefault(entry.book_id, len(self._books) + 1) << 32
                place += self._index.positions[slot]
            if place != self._places[slot]:
                self._places[slot] = place
                self._pairs.clear()

    def mask(self, size: int) -> Scores:
        return (grown(self._places, size)[:size] > 0).astype(np.float32)

    def beside(self, scores: Scores, offset: int) -> Scores:
        """For each passage, the score of the one `offset` places on in its book, if that is a passage too."""
        if abs(offset) not in self._pairs:
            slots = np.flatnonzero(self._places)
            slots = slots[np.argsort(self._places[slots])]
            places = self._places[slots]
            at = np.minimum(np.searchsorted(places, places + abs(offset)), len(slots) - 1)
            found = places[at] == places + abs(offset)
            self._pairs[abs(offset)] = slots[found], slots[at[found]]
        earlier, later = self._pairs[abs(offset)]
        result = np.zeros_like(scores)
        result[earlier if offset > 0 else later] = scores[later if offset > 0 else earlier]
        return result
