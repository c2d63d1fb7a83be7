"""Which entries are worth comparing. Each gets a few partners, so the pairs grow as the book does."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np

from lorestone.authoring.quotes import roots
from lorestone.core.entry import Entry
from lorestone.inbox.likeness import name_key
from lorestone.runtime import Runtime
from lorestone.tree import loader
from lorestone.tree.plan import leaf_of

# A word that more entries than this have says nothing of any two of them.
_MOST_HOLDERS = 40
_RAREST = 24
# Entries are compared by meaning within groups of at most this many.
_GROUP = 1024
_NEAR = 0.45


def pairs(
    runtime: Runtime, campaign_id: str, some: Sequence[Entry], neighbours: int
) -> list[tuple[int, int]]:
    """Places in `some`, the lower first: at most `neighbours` pairs for each entry."""
    found: set[tuple[int, int]] = set()
    rankings = zip(
        _by_title(some),
        _by_words(some, neighbours),
        _by_meaning(runtime, campaign_id, some, neighbours),
        strict=True,
    )
    for place, (titled, worded, meant) in enumerate(rankings):
        mixed = [other for both in zip_longest(worded, meant) for other in both if other is not None]
        partners = list(dict.fromkeys([*titled, *mixed]))[:neighbours]
        found.update((min(place, other), max(place, other)) for other in partners)
    return sorted(found)


def _by_title(some: Sequence[Entry]) -> Iterator[list[int]]:
    first: dict[str, int] = {}
    for place, entry in enumerate(some):
        earlier = {
            first.setdefault(name_key(name), place) for name in (entry.title, *entry.aliases) if name.strip()
        }
        yield sorted(earlier - {place})


def _by_words(some: Sequence[Entry], most: int) -> list[list[int]]:
    """Those that share its rarest words, names among them."""
    words = [roots(f"{entry.title} {' '.join(entry.keys)} {entry.content}") for entry in some]
    holders: dict[str, list[int]] = {}
    for place, held in enumerate(words):
        for word in held:
            holders.setdefault(word, []).append(place)
    ranked = []
    for place, held in enumerate(words):
        shared = sorted(
            (len(holders[word]), word) for word in held if 1 < len(holders[word]) <= _MOST_HOLDERS
        )
        scores: Counter[int] = Counter()
        for count, word in shared[:_RAREST]:
            scores.update(dict.fromkeys(holders[word], round(100 * math.log(1 + len(some) / count))))
        del scores[place]
        ranked.append([other for other, _ in scores.most_common(most)])
    return ranked


def _by_meaning(runtime: Runtime, campaign_id: str, some: Sequence[Entry], most: int) -> list[list[int]]:
    leaves = [leaf_of(entry) for entry in some]
    stored = (
        loader.stored_vectors(runtime, loader.embedder_name(runtime, campaign_id), leaves) if some else None
    )
    near: list[dict[int, float]] = [{} for _ in some]
    if stored is not None:
        vectors, chance = stored.astype(np.float32), np.random.default_rng(0)
        # Two neighbours that one cut parts are seldom parted by the next.
        waiting = [np.arange(len(some))] * (1 if len(some) <= _GROUP else 3)
        while waiting:
            group = waiting.pop()
            if len(group) > _GROUP:
                one, other = vectors[chance.choice(group, 2, replace=False)]
                waiting += np.array_split(group[np.argsort(vectors[group] @ (one - other))], 2)
                continue
            cosines = vectors[group] @ vectors[group].T
            np.fill_diagonal(cosines, -1)
            for place, row, best in zip(group, cosines, np.argsort(-cosines, axis=1)[:, :most], strict=True):
                near[place].update({int(group[at]): float(row[at]) for at in best if row[at] >= _NEAR})
    return [heapq.nlargest(most, each, key=each.__getitem__) for each in near]
