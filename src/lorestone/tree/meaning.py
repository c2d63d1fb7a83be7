"""A tree from where entries lie in a space of vectors, and the place in one of an entry that comes later.

The same vectors always give the same groups.
"""

import math
import zlib
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from lorestone.index.keys import fold
from lorestone.index.languages import latin_language
from lorestone.index.words import Analyser
from lorestone.tree.plan import Branch, Leaf

Vectors = NDArray[np.float16]
Rows = NDArray[np.intp]
Floats = NDArray[np.float32]

_MOST_GROUPS = 9
# A group may be this many times its even share.
_SLACK = 1.7
_SAMPLE = 1500
_BLOCK = 8192
_ROUNDS = 12


class WordSpace:
    """Stands in for an embedder: an entry's terms, weighted by rarity and hashed into a short vector."""

    def __init__(self, leaves: Sequence[Leaf]) -> None:
        sample = leaves[:: len(leaves) // 2000 + 1]
        self._analyser = Analyser(latin_language(fold(leaf.text) for leaf in sample[:200]))
        self._dimensions = 2048 if len(leaves) <= 2000 else 512 if len(leaves) <= 20_000 else 256
        terms = [term for leaf in sample for term in self._terms(leaf)]
        counts = np.bincount(np.array(terms, np.intp), minlength=len(self._analyser.vocabulary))
        # A word that one entry has joins it to nothing yet, and would drown those that do.
        self._weights = np.log((len(sample) + 1) / np.maximum(counts, 1)) * np.where(counts > 1, 1, 0.3)
        hashes = np.array([zlib.crc32(term.encode()) for term in self._analyser.vocabulary], np.int64)
        self._weights *= np.where(hashes >> 31, 1, -1)
        self._columns = hashes % self._dimensions

    def vectors(self, leaves: Sequence[Leaf]) -> Vectors:
        made = np.zeros((len(leaves), self._dimensions), np.float16)
        known = len(self._columns)
        for row, leaf in enumerate(leaves):
            terms = np.array([term for term in self._terms(leaf) if term < known], np.intp)
            vector = np.bincount(self._columns[terms], self._weights[terms], self._dimensions)
            made[row] = vector / (np.sqrt(vector @ vector) or 1)
        return made

    def _terms(self, leaf: Leaf) -> list[int]:
        terms = self._analyser.terms(" ".join((leaf.title, *leaf.keys[:8], leaf.text)))
        return [term for term in dict.fromkeys(terms) if term >= self._analyser.everyday]


def divide(branches: Sequence[Branch], leaves: Sequence[Leaf], vectors: Vectors, size: int) -> None:
    """Sort each branch's own entries into new children, with no labels yet. `vectors` are of `leaves`."""
    row_of = {leaf.id: row for row, leaf in enumerate(leaves)}

    def grow(rows: Rows) -> Branch:
        if len(rows) <= size * 1.7:
            return Branch(leaves=[leaves[row] for row in rows])
        return parted(rows)

    def parted(rows: Rows) -> Branch:
        groups = split(vectors, rows, size)
        # A category of an entry or two is only a longer way to them.
        fewest = max(2, min(size // 2, 4))
        strays = [leaves[row] for group in groups if len(group) < fewest for row in group]
        children = [grow(group) for group in groups if len(group) >= fewest]
        homes = [each for child in children for each in (child, *child.descendants()) if each.leaves]
        if strays and homes:
            centres = np.array(
                [_centre(vectors[[row_of[leaf.id] for leaf in home.leaves]]) for home in homes]
            )
            for stray in strays:
                homes[int(np.argmax(centres @ vectors[row_of[stray.id]]))].leaves.append(stray)
        if len(children) == 1:
            return children[0]
        return Branch(children=children) if children else Branch(leaves=strays)

    for branch in branches:
        own = np.array([row_of[leaf.id] for leaf in branch.leaves], np.intp)
        if len(own):
            whole = parted(own) if len(own) > 3 else Branch(leaves=branch.leaves)
            branch.children += whole.children or [whole]
            branch.leaves = []


class Sorter:
    """Finds the node whose entries are most like a new one."""

    def __init__(self, node_ids: Sequence[str], vectors: Vectors) -> None:
        """The node of each filed entry, and its vector."""
        rows: dict[str, list[int]] = {}
        for row, node_id in enumerate(node_ids):
            rows.setdefault(node_id, []).append(row)
        self._node_ids = list(rows)
        self._centres = np.array([_centre(vectors[each]) for each in rows.values()])

    def places(self, leaves: Sequence[Leaf], vectors: Vectors) -> Mapping[str, str]:
        """By entry id. One that is like nothing in the book is left out."""
        found = {}
        for leaf, vector in zip(leaves, vectors, strict=True):
            likeness = self._centres @ vector.astype(np.float32)
            if likeness.max() > 0.02:
                found[leaf.id] = self._node_ids[int(likeness.argmax())]
        return found


def _centre(vectors: Vectors) -> Floats:
    return unit(vectors.astype(np.float32).mean(axis=0))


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
