"""Signals to one relevance: the chance that the next reply needs an entry.

Each of the two ways to matter is a choice among the entries and "none of them", by a weighted sum of its
signals. `benchmarks/fit_weights.py` fits the weights.
"""

import json
import math
from collections.abc import Iterator, Mapping
from importlib.resources import files

import numpy as np

from lorestone.index.arrays import Mask, Scores, best_first
from lorestone.index.index import Memo
from lorestone.recall.signals import Columns, Signals

# By the way to matter, with meaning and by words alone.
WEIGHTS: dict[str, dict[str, float]] = json.loads((files(__package__) / "weights.json").read_bytes())

# A story may turn to something that has no entry. That weighs as much as fifty unrelated entries.
_ELSEWHERE = 300
_LONE_LINK = 0.008
# From these chances on, the three entries that the latest message most likely means go ahead of old mentions.
_LIKELY = (0.05, 0.05, 0.1)
# What an earlier message meant stays for a few more, and fades with each, down to a least chance.
_LINGERING, _FADING = 4, 0.6
_LEAST_WHEN_QUIET, _LEAST_WHEN_BUSY = 0.02, 0.45


def fuse(signals: Signals) -> Scores:
    columns = signals.about()
    about = _chances("about", columns, signals.usable, signals) * signals.in_the_world()
    # The weights come from entries that link to a dozen others. A lone link says more.
    np.maximum(about, _LONE_LINK * np.square(columns["linked_from"]) * signals.usable, out=about)
    busy = min(float(signals.history.freshest.sum()) / 2 + (len(signals.texts) - 1) / 20, 1)
    latest = chances_meant(signals, 0, rivals(signals, 0))
    meant = _against_old_mentions(latest, busy, signals)
    for slot, chance in _lingering(latest, signals):
        if chance > _LEAST_WHEN_QUIET + busy**2 * (_LEAST_WHEN_BUSY - _LEAST_WHEN_QUIET):
            meant[slot] = max(meant[slot], chance)
    relevance = about + meant - about * meant
    # In a small book, any entry has a fair chance. One that nothing ties to the story must beat a blind pick.
    tied = np.asarray(columns["mentioned"] + columns["linked_from"] + columns["links_to"]) > 0
    blind = min(0.3 / max(int(np.count_nonzero(signals.usable)), 1), 0.03)
    return np.asarray(relevance * (tied | (relevance >= blind)))


def _lingering(latest: Scores, signals: Signals) -> Iterator[tuple[int, float]]:
    """What the messages before the latest meant, faded."""
    likely = _likely_by_text(signals)
    likely[signals.texts[0]] = _likeliest(latest)
    for age, text in enumerate(signals.texts[1 : _LINGERING + 1], 1):
        if text not in likely:
            likely[text] = _likeliest(chances_meant(signals, age, rivals(signals, age)))
        yield from ((slot, chance * _FADING**age) for slot, chance in likely[text].items())


def _likely_by_text(signals: Signals) -> dict[str, dict[int, float]]:
    """What messages were found to mean, until anything that went into that changes."""
    context = signals.context
    vectors = context.meaning and (context.meaning.embedder.name, len(context.meaning.vectors))
    memo = context.index.part(_likely_by_text, lambda: Memo[str, dict[int, float]](4096))
    return memo.under(vectors, context.settings.keywords, signals.usable.tobytes())


def _likeliest(chances: Scores) -> dict[int, float]:
    return {slot: float(chances[slot]) for slot in np.flatnonzero(chances > _LEAST_WHEN_QUIET).tolist()}


def _against_old_mentions(meant: Scores, busy: float, signals: Signals) -> Scores:
    """A busy story has old mentions to fill the limit with. An allusion must pass them, a likeness not."""
    ranked = zip(best_first(meant, len(_LIKELY)), _LIKELY, strict=False)
    best = [slot for slot, likely in ranked if meant[slot] > likely]
    # Where the message most likely means nothing, the chances of the entries are noise.
    fitting = meant * min(2 * float(meant.sum()), 1) ** 2
    weighed = fitting * (1 - 0.98 * busy)
    # Nobody mentions a passage, so its likeness is all that it has.
    passages = signals.context.lexicon.passages.slots
    weighed[passages] = fitting[passages] * (1 - 0.5 * busy)
    weighed[best] = (1 - busy) * meant[best] + busy * np.sqrt(meant[best])
    return weighed


def chances_meant(signals: Signals, age: int, among: Mask) -> Scores:
    columns = signals.meant(age)
    if not signals.by_meaning:
        # By words alone, nothing speaks for an entry that shares none and lies beside none that does.
        among = among & (columns["words"] + np.asarray(columns.get("follows_match", 0)) > 0)
    return _chances("meant", columns, among, signals)


def rivals(signals: Signals, age: int) -> Mask:
    """What a message names outright would drown whatever else it means."""
    mask = signals.usable.copy()
    mask[
        [slot for slot, mention in signals.mentioned[age].by_slot.items() if mention.form in ("key", "title")]
    ] = False
    return mask


def weight_of_none(entries: int) -> float:
    """In a larger book, more entries fit by accident."""
    return math.sqrt(max(entries, 4) / 100)


def _chances(way: str, columns: Columns, among: Mask, signals: Signals) -> Scores:
    weights = WEIGHTS[way if signals.by_meaning else f"{way}, by words"]
    odds = np.exp(np.minimum(_weighted(columns, weights, signals.size), 60)) * among
    none = _ELSEWHERE if way == "about" else weight_of_none(int(np.count_nonzero(among)))
    total = float(odds.sum()) + none
    # A scene can need several entries, so the best one takes only a little from the others.
    return np.asarray(odds / (np.float32(total - 0.7 * float(odds.max())) + np.float32(0.7) * odds))


def _weighted(columns: Columns, weights: Mapping[str, float], size: int) -> Scores:
    total = np.full(size, weights["bias"], np.float32)
    for name, column in columns.items():
        total += np.float32(weights[name]) * column
    return total
