"""The indexes that a process holds, under a cap on their memory."""

import gc
import threading
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from lorestone.core.view import View
from lorestone.runtime import Runtime

if TYPE_CHECKING:
    from lorestone.index.index import Index

# Fitted to what tracemalloc counts after a recall and a search, with the default embedder's vectors.
_BYTES_AN_ENTRY = 7000
_BYTES_A_CHARACTER = 8
_BYTES_WHEN_EMPTY = 50_000
_SAMPLED = 32


def showing(runtime: Runtime, view: View) -> AbstractContextManager["Index"]:
    """The campaign's index as a view sees it, held for the length of the block."""
    return runtime.derived(Indexes).of(runtime, view.campaign_id).showing(view)


class Indexes:
    def __init__(self) -> None:
        # By campaign, the longest idle first.
        self._held: dict[str, Index] = {}
        self._weights: dict[str, tuple[int, int]] = {}
        self._latest = ("", 0)
        self._lock = threading.Lock()

    def __contains__(self, campaign_id: str) -> bool:
        return campaign_id in self._held

    def of(self, runtime: Runtime, campaign_id: str) -> "Index":
        with self._lock:
            index = self._held.pop(campaign_id, None)
            if index is None:
                # It brings NumPy, which a command that only lists or configures can do without.
                from lorestone.index.index import Index

                index = Index(runtime.database, campaign_id)
            self._held[campaign_id] = index
            # So that one story, going on, pays nothing for the cap.
            before, self._latest = self._latest, (campaign_id, len(index))
            is_due = before != self._latest and len(self._held) > 1
        if is_due and (cap := runtime.settings().cache.megabytes * 2**20) and self._shed(cap):
            # An index and its parts refer to each other, and old objects are seldom looked at.
            gc.collect()
        return index

    def _shed(self, cap: int) -> bool:
        """Whoever is using a dropped index finishes with it."""
        with self._lock:
            weights = {campaign_id: self._weight(index) for campaign_id, index in self._held.items()}
            total = sum(weights.values())
            for campaign_id in list(weights)[:-1]:
                if total <= cap:
                    break
                total -= weights[campaign_id]
                del self._held[campaign_id], self._weights[campaign_id]
            return len(self._held) < len(weights)

    def _weight(self, index: "Index") -> int:
        """Estimated again only when it has gained entries."""
        size, weight = self._weights.get(index.campaign_id, (-1, 0))
        if size != len(index):
            size = len(index)
            lengths = [len(each.content) for each in index.entries[:: size // _SAMPLED + 1] if each]
            characters = sum(lengths) // max(len(lengths), 1)
            weight = _BYTES_WHEN_EMPTY + size * (_BYTES_AN_ENTRY + _BYTES_A_CHARACTER * characters)
            self._weights[index.campaign_id] = size, weight
        return weight
