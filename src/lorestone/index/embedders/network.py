"""A transformer on this machine: text in, the model's first output out."""

import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lorestone.core.errors import UnavailableError
from lorestone.index.arrays import Scores
from lorestone.index.onnx import THREADS, Forward, Inputs, load

if TYPE_CHECKING:
    from tokenizers import Encoding

_MOST_TOKENS = 256
_FEWEST_PARTED = 4
_CROWDED_SECONDS = 10


class Network:
    def __init__(self, folder: Path, weights: Path) -> None:
        from tokenizers import Tokenizer, Truncation

        # More runs at once than the cores can serve end no sooner, and the memory of each is never returned.
        self._lanes = threading.Semaphore(THREADS)
        self._beside = ThreadPoolExecutor(1, thread_name_prefix="lorestone-embedder")
        self._running, self._crowded_until = 0, 0.0
        self._counting = threading.Lock()
        self.folder, self.weights = folder, weights
        # By the number of threads that share a run.
        self._forward: Callable[[int], Forward]
        try:
            tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
            tokenizer.padding = None
            tokenizer.truncation = Truncation(max_length=_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            if self.weights.suffix == ".onnx":
                self._forward = cache(partial(load, str(self.weights)))
            else:
                from lorestone.index.embedders.bert import Bert

                bert = Bert(self.weights, self.config("config.json"))
                self._forward = lambda _threads: bert
            self.run("Hello.")
        except UnavailableError:
            raise
        except Exception as error:
            # ONNX Runtime's errors share no base class.
            raise UnavailableError(
                f"{self.weights} can't be run ({' '.join(str(error).split())[:200]})"
            ) from error

    def config(self, name: str) -> dict[str, Any]:
        path = self.folder / name
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}

    def is_one_token(self, word: str) -> bool:
        """A vocabulary holds the common words whole, and spells the rest in pieces."""
        return len(self._tokenizer.encode(word)) <= len(self._tokenizer.encode("a"))

    def token_of(self, word: str) -> int | None:
        """Its number in the vocabulary, if that has it whole."""
        return int(self._tokenizer.encode(word).ids[1]) if self.is_one_token(word) else None

    def run(self, text: str | tuple[str, str]) -> Scores:
        """A row for each token, or a classifier's logits."""
        return self.run_together([text])[0]

    def run_together(self, texts: Sequence[str | tuple[str, str]]) -> list[Scores]:
        """Quicker than one by one, but a quantised model's answer for each depends a little on the others."""
        encodings = [self._tokenizer.encode(text) for text in texts]
        first, *others = batches = _batches(list(map(len, encodings)))
        with self._lane() as threads:
            # Two batches side by side end sooner than one whose threads wait for each other.
            forward = self._forward(max(threads // len(batches), 1))

            def run(batch: list[int]) -> Iterable[Scores]:
                return forward(_padded([encodings[number] for number in batch]))

            later = (self._beside.map if threads > 1 else map)(run, others)
            outputs = dict(zip(chain(*batches), chain(run(first), *later), strict=True))
        return [each[: len(encodings[n])] if each.ndim > 1 else each for n, each in sorted(outputs.items())]

    @contextmanager
    def _lane(self) -> Iterator[int]:
        """Threads that share a run end it sooner, but spend two fifths more. In a crowd each run has one."""
        with self._counting:
            self._running, now = self._running + 1, time.monotonic()
            self._crowded_until = now + _CROWDED_SECONDS if self._running > 2 else self._crowded_until
        try:
            with self._lanes:
                yield 1 if now < self._crowded_until else THREADS
        finally:
            with self._counting:
                self._running -= 1


def _batches(lengths: Sequence[int]) -> list[list[int]]:
    """The numbers of the shorter texts and of the longer, which are about as much work once padded."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    if len(order) < _FEWEST_PARTED:
        return [order]
    longest = lengths[order[-1]]
    at = min(range(1, len(order)), key=lambda n: max(n * lengths[order[n - 1]], (len(order) - n) * longest))
    return [order[:at], order[at:]]


def _padded(encodings: Sequence["Encoding"]) -> Inputs:
    ids, types, mask = np.zeros((3, len(encodings), max(map(len, encodings))), np.int64)
    for row, encoding in enumerate(encodings):
        length = len(encoding)
        ids[row, :length], types[row, :length], mask[row, :length] = encoding.ids, encoding.type_ids, 1
    return {"input_ids": ids, "token_type_ids": types, "attention_mask": mask}
