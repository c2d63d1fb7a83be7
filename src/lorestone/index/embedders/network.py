"""A transformer on this machine: text in, the model's first output out."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lorestone.core.errors import UnavailableError
from lorestone.index.arrays import Scores

_MOST_TOKENS = 256
# A model this small gains nothing from more.
_MOST_THREADS = 4
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_CROWDED_SECONDS = 10

Inputs = dict[str, NDArray[np.int64]]
Forward = Callable[[Inputs], list[Scores]]


class Network:
    def __init__(self, folder: Path, weights: Path) -> None:
        from tokenizers import Tokenizer, Truncation

        # More runs at once than the cores can serve end no sooner, and the memory of each is never returned.
        self._lanes = threading.Semaphore(min(_CORES, _MOST_THREADS))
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
                self._forward = cache(partial(_onnx, self.weights))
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

    def run(self, text: str | tuple[str, str]) -> Scores:
        """A row for each token, or a classifier's logits."""
        return self.run_together([text])[0]

    def run_together(self, texts: Sequence[str | tuple[str, str]]) -> list[Scores]:
        """Quicker than one by one, but a quantised model's answer for each depends a little on the others."""
        encodings = [self._tokenizer.encode(text) for text in texts]
        lengths = [len(encoding) for encoding in encodings]
        ids, types, mask = np.zeros((3, len(texts), max(lengths)), np.int64)
        for row, (encoding, length) in enumerate(zip(encodings, lengths, strict=True)):
            ids[row, :length], types[row, :length], mask[row, :length] = encoding.ids, encoding.type_ids, 1
        with self._lane() as forward:
            outputs = forward({"input_ids": ids, "token_type_ids": types, "attention_mask": mask})
        return [
            each[:length] if each.ndim > 1 else each for each, length in zip(outputs, lengths, strict=True)
        ]

    @contextmanager
    def _lane(self) -> Iterator[Forward]:
        """Threads that share a run end it sooner, but spend two fifths more. In a crowd each run has one."""
        with self._counting:
            self._running, now = self._running + 1, time.monotonic()
            self._crowded_until = now + _CROWDED_SECONDS if self._running > 2 else self._crowded_until
            forward = self._forward(1 if now < self._crowded_until else min(_CORES, _MOST_THREADS))
        try:
            with self._lanes:
                yield forward
        finally:
            with self._counting:
                self._running -= 1


def _onnx(weights: Path, threads: int) -> Forward:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = threads
    # Threads that spin for work take the cores from the rest of recall, and from a writer on this machine.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "30")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
    wanted = [each.name for each in session.get_inputs()]
    output = [session.get_outputs()[0].name]
    return lambda inputs: list(session.run(output, {name: inputs[name] for name in wanted})[0])
