"""Loads each model once in a process, and remembers for a while that one has failed."""

import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Generic, TypeVar

from lorestone.model.errors import UnavailableError

_Model = TypeVar("_Model")
_RETRY_SECONDS = 30


class Shelf(Generic[_Model]):
    def __init__(self) -> None:
        self._models: dict[Hashable, _Model] = {}
        self._failures: dict[Hashable, tuple[float, str]] = {}
        self._loading = threading.Lock()
        self._started: dict[Hashable, tuple[threading.Thread, float]] = {}

    def loaded(self, key: Hashable) -> _Model | None:
        """The model if it is ready, without waiting. Raises its last failure while that is recent."""
        retry_at, failure = self._failures.get(key, (0, ""))
        if time.monotonic() < retry_at:
            raise UnavailableError(failure)
        return self._models.get(key)

    def load(self, key: Hashable, make: Callable[[], _Model]) -> _Model:
        if (model := self.loaded(key)) is not None:
            return model
        with self._loading:
            if (model := self.loaded(key)) is None:
                try:
                    model = self._models[key] = make()
                except UnavailableError as error:
                    self.fail(key, error)
                    raise
            return model

    def load_aside(self, key: Hashable, make: Callable[[], _Model], patience: float) -> _Model | None:
        """Load on another thread, and wait only while the loading is younger than `patience` seconds.

        So a model on disk is there for the very first request, and a slow download holds up few.
        """

        def load() -> None:
            with suppress(UnavailableError):
                self.load(key, make)

        if self.loaded(key) is None:
            thread, since = self._started.get(key, (None, 0))
            if thread is None or not thread.is_alive():
                thread, since = threading.Thread(target=load, daemon=True), time.monotonic()
                thread.start()
                self._started[key] = thread, since
            thread.join(max(since + patience - time.monotonic(), 0))
        return self.loaded(key)

    def fail(self, key: Hashable, error: UnavailableError) -> None:
        self._models.pop(key, None)
        self._failures[key] = time.monotonic() + _RETRY_SECONDS, str(error)
