"""One measured figure, and whether it meets its target."""

import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.codices import Codices


@dataclass(frozen=True)
class Run:
    """What the command line asked for."""

    codices: Codices
    sizes: list[int]
    rounds: int
    charts: Path | None


@dataclass(frozen=True)
class Figure:
    what: str
    entries: int
    # The measurements that the value comes from.
    detail: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def holds(self):
        """`None` where there is no target."""
        if self.at_most is not None:
            return bool(self.value <= self.at_most)
        return None if self.at_least is None else bool(self.value >= self.at_least)

    @property
    def target(self):
        if self.holds is None:
            return ""
        return f"≥ {self.at_least:g}{self.unit}" if self.at_most is None else f"≤ {self.at_most:g}{self.unit}"


def milliseconds(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return (time.perf_counter() - started) * 1000


def checked(result):
    """A recall that fell back, or found nothing, would be quick for the wrong reason."""
    if result.trace.warnings or not result.hits:
        raise SystemExit(f"Recall didn't do its whole work: {result.trace.warnings or 'no hits'}")
    return result
