"""The calls to one model: a least gap between them, and a breaker for each feature that makes them."""

import math
import threading
import time
from collections import defaultdict

from lorestone.core.errors import UnavailableError
from lorestone.llm.breaker import FAILURES, Breaker
from lorestone.llm.dialects import Reply, Request
from lorestone.llm.endpoint import Endpoint


class NotCalledError(UnavailableError):
    """The model was not asked, so this says nothing new of it."""


class Line:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last_start = -math.inf
        # A model too slow for a turn's deadline may still be good for a job that can wait minutes.
        self._breakers: dict[tuple[str, str], Breaker] = defaultdict(Breaker)

    def call(
        self, feature: str, endpoint: Endpoint, request: Request, gap: float, seconds: float, deadline: float
    ) -> Reply:
        """`seconds` start when the call's turn has come. The `deadline` holds for the wait too."""
        from lorestone.llm.calling import call

        with self._lock:
            breaker, now = self._breakers[feature, request.model], time.monotonic()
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
            reply = call(endpoint, request, min(seconds, deadline - time.monotonic()))
        except UnavailableError:
            with self._lock:
                breaker.failed(time.monotonic())
            raise
        with self._lock:
            breaker.succeeded()
        return reply
