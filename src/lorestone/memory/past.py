"""Messages that have left the client's window, recalled by meaning."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from lorestone.core.chat import Message
from lorestone.core.errors import LorestoneError
from lorestone.core.tokens import estimate_tokens
from lorestone.index.arrays import Scores, best_matches, grown
from lorestone.index.embedders import Embedder
from lorestone.runtime import Runtime
from lorestone.store import vectors

# Of the way from a model's score for unrelated texts to 1.
_BEARS_ON_IT = 0.36
_BATCH = 32
_SHORTEST = 20
_MESSAGES_HELD, _CHATS_HELD = 30_000, 200
NOT_AN_ENTRY = "message "


def digest_of(text: str) -> str:
    """What a message's vectors are stored under."""
    return NOT_AN_ENTRY + hashlib.sha256(text.encode()).hexdigest()[:24]


class _Vectors:
    """One chat's, under one model: a row for each piece of each text."""

    def __init__(self, dimensions: int) -> None:
        self.numbers: dict[str, int] = {}
        self.filling = False
        self._lock = threading.Lock()
        self._matrix = np.zeros((0, dimensions), np.float32)
        self._owners = np.zeros(0, np.intp)
        self._used = 0

    def add(self, text: str, pieces: Scores) -> None:
        with self._lock:
            first, self._used = self._used, self._used + len(pieces)
            self._matrix, self._owners = grown(self._matrix, self._used), grown(self._owners, self._used)
            self._matrix[first : self._used] = pieces
            self._owners[first : self._used] = self.numbers.setdefault(text, len(self.numbers))

    def nearness(self, query: Scores) -> dict[str, float]:
        with self._lock:
            best = np.zeros(len(self.numbers), np.float32)
            np.maximum.at(best, self._owners[: self._used], best_matches(self._matrix[: self._used], query))
            return dict(zip(self.numbers, best.tolist(), strict=True))


class Past:
    def __init__(self) -> None:
        self._later: Callable[[Callable[[], None]], object] = lambda work: work()
        self._chats: OrderedDict[tuple[str, str], _Vectors] = OrderedDict()
        self._waiting: dict[str, tuple[list[str], _Vectors, Embedder]] = {}

    def bearing_on(
        self,
        runtime: Runtime,
        chat_id: str,
        gone: Sequence[Message],
        going: Sequence[Message],
        latest: str,
        model: Embedder,
        budget: int,
    ) -> list[Message]:
        """Those of `gone` that are nearest to the latest words and fit the budget, in the story's order.

        It embeds none of them: `catch_up` does, along with those that are `going` out of the window next.
        """
        self._runtime = runtime
        held = self._chats.pop((chat_id, model.name), None) or _Vectors(model.dimensions)
        self._chats[chat_id, model.name] = held
        held_in_all = sum(len(each.numbers) for each in list(self._chats.values()))
        if len(self._chats) > (1 if held_in_all > _MESSAGES_HELD else _CHATS_HELD):
            self._chats.popitem(last=False)
        texts = dict.fromkeys(each.content for each in reversed(gone) if len(each.content) >= _SHORTEST)
        wanted = (*(each.content for each in going if len(each.content) >= _SHORTEST), *texts)
        if missing := [text for text in wanted if text not in held.numbers]:
            self._waiting[chat_id] = missing, held, model
        nearness = held.nearness(model.message(latest))
        least = model.chance + (1 - model.chance) * _BEARS_ON_IT
        chosen = set()
        for text in sorted(
            (each for each in texts if nearness.get(each, 0) >= least), key=lambda each: -nearness[each]
        ):
            if (tokens := estimate_tokens(text) + 4) <= budget:
                budget -= tokens
                chosen.add(text)
        return list({each.content: each for each in gone if each.content in chosen}.values())

    def catch_up(self, chat_id: str, later: Callable[[Callable[[], None]], object]) -> None:
        """Once a reply is over: make the vectors that it went without, and those that the next will want."""
        self._later = later
        if waiting := self._waiting.pop(chat_id, None):
            _, held, _ = waiting
            if not held.filling:
                held.filling = True
                self._later(lambda: self._fill(*waiting))

    def _fill(self, texts: list[str], held: _Vectors, model: Embedder) -> None:
        """From the codex where it has them. The rest are made and stored, one batch before other work."""
        by_digest = {digest_of(text): text for text in texts}
        rest: list[str] = []
        with suppress(LorestoneError):
            with self._runtime.database.read() as connection:
                found = dict(vectors.load(connection, model.name, by_digest))
            waiting = [name for name in by_digest if name not in found]
            made = {name: model.message(by_digest[name]).astype(np.float16) for name in waiting[:_BATCH]}
            for name, pieces in (found | made).items():
                if by_digest[name] not in held.numbers:
                    held.add(by_digest[name], pieces.astype(np.float32))
            with self._runtime.database.write() as connection:
                vectors.save(connection, model.name, made, of_entries=False)
            rest = [by_digest[name] for name in waiting[_BATCH:]]
        held.filling = bool(rest)
        if rest:
            self._later(lambda: self._fill(rest, held, model))
