"""What recall needs of any embedding model, and loading each model once."""

import threading
import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from lorestone.core.errors import UnavailableError
from lorestone.index.arrays import Scores
from lorestone.index.embedders.kinship import Kinship
from lorestone.index.passages import Text, cues, cues_by_passage, cut
from lorestone.index.vectors import Calibration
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
_MESSAGES_KEPT = 3072

# Texts, and whether they are a query that a reply waits for.
Encode = Callable[[Sequence[str], bool], Scores]

_Model = TypeVar("_Model")
_RETRY_SECONDS = 30
_CROWDED = 0.1


class Embedder:
    def __init__(
        self,
        name: str,
        encode: Encode,
        is_common: Callable[[str], bool] = lambda _word: True,
        calibration: Calibration | None = None,
        *,
        is_remote: bool = False,
        kinship: Kinship | None = None,
    ) -> None:
        # Vectors are stored under this, so it changes whenever they would.
        self.name = name
        self._encode, self._is_remote = encode, is_remote
        # Whether a word in small letters may be an ordinary one of its language.
        self.is_common = is_common
        self._kept = LRUCache[str, Scores](_MESSAGES_KEPT)
        self.message = cached(self._kept, str, threading.Lock(), info=True)(self._message)
        self.kinship = kinship
        unrelated = self._unit(_UNRELATED, query=True)
        self.dimensions = int(unrelated.shape[1])
        self.chance = float((unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)].mean())
        # A model that finds unrelated texts alike has its cosines spread out again.
        crowded = Calibration(1 / (1.1 - self.chance), self.chance)
        self.calibration = calibration or (crowded if self.chance > _CROWDED else Calibration())

    def texts(self, texts: Sequence[Text]) -> list[Pieces]:
        pieces = [text.pieces() for text in texts]
        made = self._unit([piece for each in pieces for piece in each], query=False).astype(np.float16)
        return np.split(made, np.cumsum([len(each) for each in pieces])[:-1])

    def past(self, messages: Sequence[Text]) -> list[Pieces]:
        """As `texts`. A passage is the mean of its cues, which finds more, and a live chat has them made."""
        if self._is_remote:
            # A request for each message would take an imported chat hours.
            return self.texts(messages)
        return [self._passages(each.body).astype(np.float16) for each in messages]

    def _passages(self, text: str) -> Scores:
        if (shares := cues_by_passage(text)) is None:
            return np.stack([self._message(text[start:end])[-1] for start, end, _ in cut(text)])
        # An imported chat must not push the live ones out of what is kept.
        return _means(np.array(shares), text, (self.message if text in self._kept else self._message)(text))

    def _message(self, text: str) -> Scores:
        """A row for each of its cues, and after several, one for the whole. A chat asks turn after turn."""
        each = self._unit(cues(text), query=True)
        return np.vstack([each, _means(np.ones((1, len(each))), text, each)]) if len(each) > 1 else each

    def _unit(self, texts: Sequence[str], *, query: bool) -> Scores:
        return _of_length_one(self._encode(texts, query))


def _means(shares: NDArray[np.float64], message: str, of_cues: Scores) -> Scores:
    """A row for each row of shares. A longer cue counts for more."""
    weights = shares * np.sqrt([len(cue) for cue in cues(message)])
    return _of_length_one(weights.astype(np.float32) @ of_cues[: weights.shape[1]])


def _of_length_one(rows: Scores) -> Scores:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9), np.float32)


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
