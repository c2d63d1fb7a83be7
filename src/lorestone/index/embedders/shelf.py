"""Loads each model once in a process, and remembers for a while that one has failed."""

import threading
import time
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from lorestone.model.errors import UnavailableError

_Model = TypeVar("_Model")
_RETRY_SECONDS = 30


class Shelf(Generic[_Model]):
    def __init__(self) -> None:
        self._models: dict[Hashable, _Model] = {}
        self._failures: dict[Hashable, tuple[float, str]] = {}
        self._loading = threading.Lock()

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

    def fail(self, key: Hashable, error: UnavailableError) -> None:
        self._models.pop(key, None)
        self._failures[key] = time.monotonic() + _RETRY_SECONDS, str(error)
