"""The indexes that a process holds, under a cap on their memory."""

import gc
import threading
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from lorestone.core.chapter_order import AsOf
from lorestone.core.view import View
from lorestone.runtime import Runtime

if TYPE_CHECKING:
    from lorestone.index.index import Index

# Fitted to what tracemalloc counts after a recall and a search, with the default embedder's vectors.
_BYTES_AN_ENTRY = 7000
_BYTES_A_CHARACTER = 8
_BYTES_WHEN_EMPTY = 50_000
_SAMPLED = 32
# Of one campaign: as of its setting, of a page's picker, and of a chapter that is being checked.
_MOST_AS_OF = 3

_Key = tuple[str, AsOf | None]


def showing(runtime: Runtime, view: View) -> AbstractContextManager["Index"]:
    """The campaign's index as a view sees it, held for the length of the block."""
    return runtime.derived(Indexes).of(runtime, view.campaign_id, view.as_of).showing(view)


class Indexes:
    def __init__(self) -> None:
        # The longest idle first.
        self._held: dict[_Key, Index] = {}
        self._weights: dict[_Key, tuple[int, int]] = {}
        self._latest: tuple[_Key, int] = ("", None), 0
        self._lock = threading.Lock()

    def __contains__(self, campaign_id: str) -> bool:
        return (campaign_id, None) in self._held

    def as_of_chapters(self, campaign_id: str) -> list["Index"]:
        return [each for each in list(self._held.values()) if each.as_of and each.campaign_id == campaign_id]

    def of(self, runtime: Runtime, campaign_id: str, as_of: AsOf | None = None) -> "Index":
        key = campaign_id, as_of
        with self._lock:
            index = self._held.pop(key, None)
            if index is None:
                # It brings NumPy, which a command that only lists or configures can do without.
                from lorestone.index.index import Index

                index = Index(runtime.database, campaign_id, as_of)
                for idle in self.as_of_chapters(campaign_id)[: 1 - _MOST_AS_OF] if as_of else ():
                    del self._held[campaign_id, idle.as_of]
                    self._weights.pop((campaign_id, idle.as_of), None)
            self._held[key] = index
            # So that one story, going on, pays nothing for the cap.
            before, self._latest = self._latest, (key, len(index))
            is_due = before != self._latest and len(self._held) > 1
        if is_due and (cap := runtime.settings().cache.megabytes * 2**20) and self._shed(cap):
            # An index and its parts refer to each other, and old objects are seldom looked at.
            gc.collect()
        return index

    def _shed(self, cap: int) -> bool:
        """Whoever is using a dropped index finishes with it."""
        with self._lock:
            weights = {key: self._weight(index) for key, index in self._held.items()}
            total = sum(weights.values())
            for key in list(weights)[:-1]:
                if total <= cap:
                    break
                total -= weights[key]
                del self._held[key], self._weights[key]
            return len(self._held) < len(weights)

    def _weight(self, index: "Index") -> int:
        """Estimated again only when it has gained entries."""
        size, weight = self._weights.get((index.campaign_id, index.as_of), (-1, 0))
        if size != len(index):
            size = len(index)
            lengths = [len(each.content) for each in index.entries[:: size // _SAMPLED + 1] if each]
            characters = sum(lengths) // max(len(lengths), 1)
            weight = _BYTES_WHEN_EMPTY + size * (_BYTES_AN_ENTRY + _BYTES_A_CHARACTER * characters)
            self._weights[index.campaign_id, index.as_of] = size, weight
        return weight
