"""Unit vectors into groups of about one size. The same vectors always give the same groups."""

import math

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float16]
Rows = NDArray[np.intp]
Floats = NDArray[np.float32]

_MOST_GROUPS = 9
# A group may be this many times its even share.
_SLACK = 1.7
_SAMPLE = 1500
_BLOCK = 8192
_ROUNDS = 12


def split(vectors: Vectors, rows: Rows, size: int) -> list[Rows]:
    """One level of a tree whose last groups have about `size` rows. Largest first, typical rows first."""
    wanted = max(2, round(len(rows) / size))
    levels = math.ceil(math.log(wanted, _MOST_GROUPS) - 1e-9)
    count = min(_MOST_GROUPS, math.ceil(wanted ** (1 / levels)) + (levels > 1))
    sample = vectors[rows[:: math.ceil(len(rows) / _SAMPLE)]].astype(np.float32)
    # What the rows have in common says nothing of how they differ.
    mean = sample.mean(axis=0)
    centres = _centres(unit(sample - mean), count, tries=8 if len(vectors) <= 2000 else 1)
    blocks = (rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK))
    likeness = np.concatenate([unit(vectors[block] - mean) @ centres.T for block in blocks])
    chosen = _balanced(likeness)
    order = np.argsort(-likeness[np.arange(len(rows)), chosen], kind="stable")
    groups = [rows[order[chosen[order] == group]] for group in range(count)]
    return sorted((group for group in groups if len(group)), key=len, reverse=True)


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def _centres(sample: Floats, count: int, tries: int) -> Floats:
    """Spherical k-means, the best of a few starts."""
    random = np.random.default_rng(0)
    found = []
    for _ in range(tries):
        centres = sample[random.choice(len(sample), count, replace=False)]
        for _ in range(_ROUNDS):
            members = (sample @ centres.T).argmax(axis=1) == np.arange(count)[:, None]
            centres, before = unit(members.astype(np.float32) @ sample), centres
            if np.array_equal(centres, before):
                break
        found.append(centres)
    return max(found, key=lambda centres: float((sample @ centres.T).max(axis=1).sum()))


def _balanced(likeness: Floats) -> Rows:
    """Each row's group. A full group keeps its best rows, and the others take their next choice."""
    total, count = likeness.shape
    room = min(total - 1, math.ceil(total / count * _SLACK))
    chosen: Rows = likeness.argmax(axis=1)
    open_to = likeness.copy()
    # A group that has filled takes no more, so this ends within as many rounds as there are groups.
    while len(full := np.flatnonzero(np.bincount(chosen, minlength=count) > room)):
        open_to[:, full] = -np.inf
        for group in full:
            members = np.flatnonzero(chosen == group)
            spare = members[np.argsort(-likeness[members, group], kind="stable")[room:]]
            chosen[spare] = open_to[spare].argmax(axis=1)
    return chosen
