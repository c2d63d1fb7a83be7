"""What recall needs of any embedding model, and loading each model once."""

import threading
import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Generic, TypeVar

import numpy as np

from lorestone.core.entry import Entry
from lorestone.core.errors import UnavailableError
from lorestone.index.arrays import Scores
from lorestone.index.passages import entry_pieces, message_pieces
from lorestone.store.vectors import Pieces

# Models differ in how alike they find texts that have nothing in common. These measure it.
_UNRELATED = (
    "The invoice is due on the first of the month.",
    "A dragon sleeps beneath the northern mountain.",
    "She forgot her umbrella on the bus.",
    "Whisk the eggs with sugar until pale.",
    "The striker scored twice in the second half.",
    "Radio telescopes have mapped the distant galaxy.",
)

# Each recall reads a chat's last 24 messages, so this serves about 150 chats at once.
_MESSAGES_KEPT = 4096

# Texts, and whether they are a query that a reply waits for.
Encode = Callable[[Sequence[str], bool], Scores]

_Model = TypeVar("_Model")
_RETRY_SECONDS = 30


class Embedder:
    def __init__(self, name: str, encode: Encode) -> None:
        # Vectors are stored under this, so it changes whenever they would.
        self.name = name
        self._encode = encode
        self.message = lru_cache(maxsize=_MESSAGES_KEPT)(self._message)
        unrelated = self._unit(_UNRELATED, query=True)
        self.dimensions = int(unrelated.shape[1])
        self.chance = float((unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)].mean())

    def entries(self, entries: Sequence[Entry]) -> list[Pieces]:
        pieces = [entry_pieces(entry) for entry in entries]
        made = self._unit([piece for each in pieces for piece in each], query=False).astype(np.float16)
        return np.split(made, np.cumsum([len(each) for each in pieces])[:-1])

    def _message(self, text: str) -> Scores:
        """A row for each piece of a message. Kept, since a chat sends the same messages turn after turn."""
        return self._unit(message_pieces(text) or [""], query=True)

    def _unit(self, texts: Sequence[str], *, query: bool) -> Scores:
        made = self._encode(texts, query)
        return np.asarray(made / np.maximum(np.linalg.norm(made, axis=1, keepdims=True), 1e-9), np.float32)


class ModelCache(Generic[_Model]):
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
