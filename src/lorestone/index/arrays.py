"""Arrays by slot, which grow as entries come."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]
Mask = NDArray[np.bool_]
Slots = NDArray[np.intp]

# Up to this many entries, statistics of the whole book are worked out again after each change.
SMALL_BOOK = 500

_Number = TypeVar("_Number", bound=np.generic)


def grown(array: NDArray[_Number], size: int) -> NDArray[_Number]:
    """The array with at least this many rows. It grows with room to spare, so that adding stays cheap."""
    if size <= len(array):
        return array
    larger = np.zeros((size + size // 8 + 16, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def best_first(scores: Scores, count: int) -> Slots:
    """The slots of the highest scores above zero. Ties go to the lower slot."""
    slots = np.flatnonzero(scores > 0)
    if 0 < count < len(slots):
        positive = scores[slots]
        slots = slots[positive >= np.partition(positive, -count)[-count]]
    return slots[np.argsort(-scores[slots], kind="stable")][: count or None]
