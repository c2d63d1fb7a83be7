"""The calls to one model: a least gap between them, and a breaker for each feature that makes them."""

import math
import threading
import time
from collections import defaultdict
from dataclasses import dataclass

from lorestone.core.errors import UnavailableError
from lorestone.llm.endpoint import Endpoint, Reply, Request

FAILURES = 2
SECONDS = 30.0


@dataclass(slots=True)
class Breaker:
    """Leaves a model that keeps failing alone for a while. Times are those of `time.monotonic`."""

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


class NotCalledError(UnavailableError):
    """The model was not asked, so this says nothing new of it."""


class Pacer:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last_start = -math.inf
        # A model too slow for a turn's deadline may still be good for a job that can wait minutes.
        self._breakers: dict[tuple[str, str], Breaker] = defaultdict(Breaker)
        # By model, so that only its first call is spent on finding them out.
        self._objections: dict[str, set[str]] = defaultdict(set)

    def call(
        self, feature: str, endpoint: Endpoint, request: Request, gap: float, seconds: float, deadline: float
    ) -> Reply:
        """`seconds` start when the call's turn has come. The `deadline` holds for the wait too."""
        from lorestone.llm.calling import call

        with self._lock:
            breaker, now = self._breakers[feature, endpoint.model], time.monotonic()
            start = max(now, self._last_start + gap)
            if start >= deadline:
                raise NotCalledError(
                    f"No time was left to ask the model at {endpoint.host}. Raise {feature}.timeout."
                )
            if not breaker.admit(now):
                raise NotCalledError(
                    f"The model at {endpoint.host} failed {FAILURES} times in a row, and is left alone for "
                    f"another {math.ceil(breaker.wait(now))} s."
                )
            self._last_start = start
        time.sleep(start - now)
        try:
            seconds = min(seconds, deadline - time.monotonic())
            reply = call(endpoint, request, seconds, self._objections[endpoint.model])
        except UnavailableError:
            with self._lock:
                breaker.failed(time.monotonic())
            raise
        with self._lock:
            breaker.succeeded()
        return reply
