"""From attempts to figures. The fields here are the JSON that `lorestone eval` prints."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, median

import numpy as np

from lorestone.core.results import Hit
from lorestone.evaluation.cases import Case
from lorestone.evaluation.contenders import CUTOFFS, Attempt

_RESAMPLES = 2000
_BANDS = (0, 0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 1)


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean over the cases, and its 95% confidence interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Band:
    """The hits that were given a relevance from `low` to `high`: its mean, and the share that were right."""

    low: float
    high: float
    hits: int
    relevance: float
    right: float


@dataclass(frozen=True, slots=True)
class Sent:
    """One turn under the campaign's own limit and budget. The time is a median, the rest are means."""

    recall: Estimate | None
    precision: Estimate | None
    entries: float
    tokens: float
    milliseconds: float


@dataclass(frozen=True, slots=True)
class ControllerCost:
    """Means for one turn."""

    calls: float
    input_tokens: float
    output_tokens: float
    # The share of turns on which a fallback chose.
    fallbacks: float
    # The share of the right entries that it was shown, which is the most that it could recall.
    ceiling: Estimate | None


@dataclass(frozen=True, slots=True)
class Score:
    """Recall is over the cases that have gold, precision over those that got hits. With none it is `None`."""

    mode: str
    recall: dict[int, Estimate | None]
    precision: dict[int, Estimate | None]
    sent: Sent
    calibration: list[Band]
    warnings: list[str]
    controller: ControllerCost | None


def score(mode: str, cases: Sequence[Case], attempts: Sequence[Attempt]) -> Score:
    ranked = {cutoff: [attempt.ranked[cutoff] for attempt in attempts] for cutoff in CUTOFFS}
    sent = [attempt.sent for attempt in attempts]
    return Score(
        mode,
        recall={cutoff: _recall(cases, hits) for cutoff, hits in ranked.items()},
        precision={cutoff: _precision(cases, hits) for cutoff, hits in ranked.items()},
        sent=Sent(
            _recall(cases, sent),
            _precision(cases, sent),
            entries=round(fmean(map(len, sent)), 2),
            tokens=round(fmean(attempt.tokens for attempt in attempts), 1),
            milliseconds=round(median(attempt.milliseconds for attempt in attempts), 2),
        ),
        calibration=_calibration(cases, ranked[max(CUTOFFS)]),
        warnings=list(dict.fromkeys(warning for attempt in attempts for warning in attempt.warnings)),
        controller=_controller_cost(cases, attempts),
    )


def estimate(values: Iterable[float]) -> Estimate | None:
    """A percentile bootstrap, seeded so that the same values give the same interval."""
    sample = np.fromiter(values, float)
    if not len(sample):
        return None
    dice = np.random.default_rng(0)
    means = [dice.choice(sample, len(sample)).mean() for _ in range(_RESAMPLES)]
    return Estimate(*(round(float(each), 4) for each in (sample.mean(), *np.percentile(means, (2.5, 97.5)))))


def ids_of(hits: Iterable[Hit]) -> set[str]:
    return {hit.entry.id for hit in hits}


def _recall(cases: Sequence[Case], found: Sequence[list[Hit]]) -> Estimate | None:
    pairs = zip(cases, found, strict=True)
    return estimate(len(case.gold & ids_of(hits)) / len(case.gold) for case, hits in pairs if case.gold)


def _precision(cases: Sequence[Case], found: Sequence[list[Hit]]) -> Estimate | None:
    pairs = zip(cases, found, strict=True)
    return estimate(len(case.gold & ids_of(hits)) / len(hits) for case, hits in pairs if hits)


def _controller_cost(cases: Sequence[Case], attempts: Sequence[Attempt]) -> ControllerCost | None:
    turns = [
        (case.gold, each.consulted) for case, each in zip(cases, attempts, strict=True) if each.consulted
    ]
    if not turns:
        return None
    return ControllerCost(
        calls=round(fmean(turn.usage.calls for _, turn in turns), 2),
        input_tokens=round(fmean(turn.usage.input_tokens for _, turn in turns), 1),
        output_tokens=round(fmean(turn.usage.output_tokens for _, turn in turns), 1),
        fallbacks=round(fmean(turn.fell_back for _, turn in turns), 4),
        ceiling=estimate(len(gold & turn.within_reach) / len(gold) for gold, turn in turns if gold),
    )


def _calibration(cases: Sequence[Case], found: Sequence[list[Hit]]) -> list[Band]:
    bands: list[list[tuple[float, bool]]] = [[] for _ in _BANDS[1:]]
    for case, hits in zip(cases, found, strict=True):
        for hit in hits:
            bands[bisect_right(_BANDS[1:-1], hit.relevance)].append(
                (hit.relevance, hit.entry.id in case.gold)
            )
    return [
        Band(low, high, len(band), *(round(fmean(column), 4) for column in zip(*band, strict=True)))
        for (low, high), band in zip(pairwise(_BANDS), bands, strict=True)
        if band
    ]
