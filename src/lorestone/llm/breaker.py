"""Leaving a model that keeps failing alone for a while."""

from dataclasses import dataclass

FAILURES = 2
SECONDS = 30.0


@dataclass(slots=True)
class Breaker:
    """Times are those of `time.monotonic`."""

    _failures: int = 0
    _until: float = 0

    def wait(self, moment: float) -> float:
        """Seconds until a call may be tried. Asking changes nothing."""
        return max(self._until - moment, 0)

    def admit(self, moment: float) -> bool:
        """After a pause, one trial call is let through, and the rest wait for how it ends."""
        if self.wait(moment):
            return False
        if self._failures >= FAILURES:
            self._until = moment + SECONDS
        return True

    def failed(self, moment: float) -> None:
        self._failures += 1
        if self._failures >= FAILURES:
            self._until = moment + SECONDS

    def succeeded(self) -> None:
        self._failures, self._until = 0, 0
