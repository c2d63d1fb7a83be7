"""Arrays and texts as bytes for the codex, and back. Nothing in them is ever run."""

import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Packed = Mapping[str, NDArray[Any]]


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
