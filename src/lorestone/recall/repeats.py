"""Near-duplicates, which would spend the budget on saying one thing twice."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np
from rapidfuzz.distance import Indel

from lorestone.recall.context import Candidate
from lorestone.recall.signals import Signals

_SAME_WORDING = 0.88
# Only texts this near in meaning are compared word by word.
_SAME_MEANING = 0.75
_MOST_COMPARED, _MOST_COMPARED_BY_WORDS = 200, 25


def without_repeats(guesses: list[Candidate], firm: list[Candidate], signals: Signals) -> list[Candidate]:
    """Leave out a guess that says what a better candidate says, unless the story has named it by itself."""
    ranked = [*firm, *guesses]
    repeated: dict[int, Candidate] = {}
    for better, worse in _alike(ranked, signals):
        guess, original = ranked[worse], ranked[better]
        if worse < len(firm) or better in repeated or worse in repeated:
            continue
        if guess.entry.label != original.entry.label and signals.history.outright[guess.slot]:
            continue
        if _same_wording(original.entry.content, guess.entry.content):
            repeated[worse] = original
            signals.context.trace.reject(
                guess.entry, f"it says the same as {original.entry.label}", guess.relevance
            )
    return [guess for number, guess in enumerate(guesses, len(firm)) if number not in repeated]


def _alike(ranked: list[Candidate], signals: Signals) -> Iterable[Sequence[int]]:
    """Pairs of places in the ranking that are worth comparing, the better first."""
    meaning = signals.context.meaning
    if meaning is None or not signals.by_meaning:
        return combinations(range(min(len(ranked), _MOST_COMPARED_BY_WORDS)), 2)
    vectors = meaning.vectors.openings([candidate.slot for candidate in ranked[:_MOST_COMPARED]])
    # Not `@`, which would wake BLAS's threads.
    cosines = np.einsum("id,jd->ij", vectors, vectors)
    pairs: list[list[int]] = np.argwhere(np.triu(cosines, 1) > _SAME_MEANING).tolist()
    return pairs


def _same_wording(first: str, second: str) -> bool:
    """By words and not letters: entries written to one pattern differ in few letters, and those matter."""
    return Indel.normalized_similarity(first.lower().split(), second.lower().split()) >= _SAME_WORDING
