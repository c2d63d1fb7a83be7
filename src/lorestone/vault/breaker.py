"""Leaving a vault that doesn't answer alone, for longer each time."""

from dataclasses import dataclass

_FIRST_SECONDS = 2.0
_MOST_SECONDS = 120.0


@dataclass(slots=True)
class Breaker:
    """Times are those of `time.monotonic`. Asking changes nothing."""

    _pause: float = 0
    _until: float = 0

    def allows(self, moment: float) -> bool:
        return moment >= self._until

    def is_tripped(self) -> bool:
        return self._pause > 0

    def failed(self, moment: float) -> None:
        self._pause = min(2 * self._pause or _FIRST_SECONDS, _MOST_SECONDS)
        self._until = moment + self._pause

    def succeeded(self) -> None:
        self._pause = self._until = 0
