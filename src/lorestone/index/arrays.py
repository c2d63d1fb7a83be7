"""Arrays by slot: growing them, ranking by them, and packing them as bytes that hold no code."""

import io
import json
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]
Mask = NDArray[np.bool_]
Slots = NDArray[np.intp]

# Up to this many entries, statistics of the whole book are worked out again after each change.
SMALL_BOOK = 500

_Number = TypeVar("_Number", bound=np.generic)

Packed = Mapping[str, NDArray[Any]]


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


def to_bytes(packed: Packed) -> bytes:
    np.savez(file := io.BytesIO(), allow_pickle=False, **packed)
    return file.getvalue()


def from_bytes(data: bytes) -> Packed:
    """Each array has a checksum, so damage raises."""
    with np.load(io.BytesIO(data), allow_pickle=False) as file:
        return dict(file)


def pack_texts(texts: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer(json.dumps(texts).encode(), np.uint8)


def unpack_texts(array: NDArray[np.uint8]) -> list[str]:
    return list(json.loads(array.tobytes()))
