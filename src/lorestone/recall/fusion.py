"""Signals to one relevance: the chance that the next reply needs an entry.

Each of the two ways to matter is a choice among the entries and "none of them", by a weighted sum of its
signals. `benchmarks/fit_weights.py` fits the weights.
"""

import json
import math
from collections.abc import Mapping
from importlib.resources import files

import numpy as np

from lorestone.index.arrays import Mask, Scores
from lorestone.recall.signals import Columns, Signals

# By the way to matter, with meaning and by words alone.
WEIGHTS: dict[str, dict[str, float]] = json.loads((files(__package__) / "weights.json").read_bytes())

# What an earlier message surely meant stays for this many more, and fades by this much with each.
_LINGERING, _FADING = 3, 0.6
# From about these chances on, what the latest message means goes ahead of old mentions; and an earlier one.
_LIKELY, _SURE = 0.035, 0.4


def fuse(signals: Signals) -> Scores:
    about = _chances("about", signals.about(), signals.usable, signals) * signals.in_the_world()
    meant = chances_meant(signals, 0, rivals(signals, 0))
    meant *= min(2 * float(meant.sum()), 1)
    # In a busy scene there are always old mentions to fill the limit with. A fresh allusion must get past
    # them, and a faint likeness mustn't.
    busy = min(float(signals.history.freshest.sum()) / 2 + (len(signals.texts) - 1) / 40, 1)
    meant = (1 - 0.95 * busy) * meant + 0.95 * busy * np.sqrt(meant) * _passing(meant, _LIKELY)
    for age in range(1, min(_LINGERING + 1, len(signals.spoken))):
        earlier = chances_meant(signals, age, rivals(signals, age))
        np.maximum(meant, earlier * _passing(earlier, _SURE) * _FADING**age, out=meant)
    return about + meant - about * meant


def chances_meant(signals: Signals, age: int, among: Mask) -> Scores:
    return _chances("meant", signals.meant(age), among, signals)


def rivals(signals: Signals, age: int) -> Mask:
    """What a message names outright would drown whatever else it means."""
    mask = signals.usable.copy()
    mask[
        [slot for slot, mention in signals.mentioned[age].by_slot.items() if mention.form in ("key", "title")]
    ] = False
    return mask


def weight_of_none(entries: int) -> float:
    """In a larger book, more entries fit by accident."""
    return math.sqrt(max(entries, 10) / 100)


def _chances(way: str, columns: Columns, among: Mask, signals: Signals) -> Scores:
    weights = WEIGHTS[way if signals.by_meaning else f"{way}, by words"]
    odds = np.exp(np.minimum(_weighted(columns, weights, signals.size), 60)) * among
    best = odds.max()
    total = float(odds.sum()) + weight_of_none(int(np.count_nonzero(among)))
    # A scene can need several entries, so the best one takes only a little from the others.
    return np.asarray(odds / np.where(odds == best, total, total - 0.7 * best), np.float32)


def _weighted(columns: Columns, weights: Mapping[str, float], size: int) -> Scores:
    total = np.full(size, weights["bias"], np.float32)
    for name, column in columns.items():
        total += np.float32(weights[name]) * column
    return total


def _passing(chances: Scores, threshold: float) -> Scores:
    """A soft step from 0 to 1."""
    odds = np.square(np.square(np.maximum(chances, 1e-6) / np.float32(threshold)))
    return odds / (1 + odds)
