"""Signals to one calibrated relevance."""

import numpy as np

from lorestone.index.arrays import Scores
from lorestone.recall.context import Context
from lorestone.recall.signals import Signals


def fuse(signals: Signals, context: Context) -> Scores:
    c = signals.columns
    x = -7 + 12 * c["c0"] + c["w0"] + 3 * np.log1p(c["m10"]) + 2 * c["out"]
    return np.asarray(signals.usable / (1 + np.exp(-x)), np.float32)


def reasons_for(slot: int, signals: Signals, context: Context) -> list[str]:
    return ["fits"]
