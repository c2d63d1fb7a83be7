"""The vectors of some texts' passages under one model, and how near cues are to them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from lorestone.index.arrays import SMALL_BOOK, Scores, Slots, grown
from lorestone.index.onnx import products
from lorestone.store import vectors
from lorestone.store.database import Database
from lorestone.store.vectors import Pieces

_Item = TypeVar("_Item")

_BATCH = 2000
_MOST_MENDED = 64
_FEWEST_KEPT, _MOST_KEPT, _KEPT_SCORES = 64, 2048, 8_000_000


class Calibration(NamedTuple):
    """What makes a model's cosines read as those of the model that the weights were fitted with."""

    scale: float = 1
    # The cosine of texts that have nothing in common, and what is left of it once the centre is taken out.
    chance: float = 0
    excess: float = 0


class Nearness(NamedTuple):
    """The cosines of some cues."""

    # By the cue and a passage's row.
    by_row: Scores
    # By the cue and the slot: that of its nearest passage, or 0.
    by_slot: Scores
    # By the cue, with the texts as a whole.
    on_topic: Scores


@dataclass(slots=True)
class Echo:
    """The same of one whole message."""

    by_slot: Scores
    on_topic: float
    query: Scores
    offset: np.float32
    logged: int


class VectorIndex(Generic[_Item]):
    def __init__(self, model: str, calibration: Calibration, digest_of: Callable[[_Item], str]) -> None:
        self.model = model
        self._calibration = calibration
        # The slots that wait for each digest's vectors.
        self.missing: dict[str, list[int]] = {}
        self._digest_of = digest_of
        self._digests: dict[int, str] = {}
        self._unasked: set[str] = set()
        self._change = 0
        # A text has a block of rows, one for each piece. Block 0 is a row of zeros, for slots that have none.
        # The block of a text that is gone stays for a while, since a swipe may bring the text back.
        # A row is bytes and their step: a quarter of the memory to read, for an error of a thousandth.
        # The matrix is kept transposed, which `products` reads quickest.
        self._matrix = np.zeros((0, 1), np.int8)
        self._steps: Scores = np.zeros(1, np.float32)
        self._starts: Slots = np.arange(2)
        self._blocks: dict[str, int] = {}
        self._block_of: Slots = np.zeros(0, np.intp)
        self._centre: Scores = np.zeros(0, np.float32)
        # The slots whose rows have changed since the centre was found.
        self._log: list[int] = []
        self._echoes: dict[str, Echo] = {}

    def __len__(self) -> int:
        return int(np.count_nonzero(self._block_of))

    @property
    def is_mostly_made(self) -> bool:
        return len(self) > 4 * len(self.missing)

    def update(self, changed: Mapping[int, _Item | None]) -> None:
        self._block_of = grown(self._block_of, max(changed) + 1)
        for slot, item in changed.items():
            wanted = self._digest_of(item) if item else None
            if wanted == self._digests.get(slot):
                continue
            if slot in self._digests:
                self._forget(slot)
            if wanted in self._blocks:
                self._digests[slot], self._block_of[slot] = wanted, self._blocks[wanted]
                self._log.append(slot)
            elif wanted:
                self._digests[slot] = wanted
                self.missing.setdefault(wanted, []).append(slot)
                self._unasked.add(wanted)
        if len(self._blocks) > 1.5 * len(self._digests) + _MOST_MENDED:
            self._drop_unused()

    def load_stored(self, database: Database, change: int = 0) -> None:
        """Take what the codex has of the missing vectors."""
        if self.missing and (self._unasked or change != self._change):
            with database.read() as connection:
                asked_before = self.missing.keys() - self._unasked
                self.fill(vectors.load(connection, self.model, sorted(self._unasked)))
                if asked_before and change != self._change:
                    self.fill(vectors.load(connection, self.model, since=self._change))
        self._unasked.clear()
        self._change = change

    def fill(self, made: Iterable[tuple[str, Pieces]]) -> None:
        wanted = ((name, pieces) for name, pieces in made if name in self.missing)
        while batch := dict(islice(wanted, _BATCH)):
            rows, first = np.concatenate(list(batch.values()), dtype=np.float32), int(self._starts[-1])
            if first + len(rows) > len(self._steps):
                # Untouched rows take no memory, so room is made for every text that still waits.
                self._steps = grown(self._steps, first + len(rows) * len(self.missing) // len(batch))
                held, self._matrix = self._matrix, np.zeros((rows.shape[1], len(self._steps)), np.int8)
                self._matrix[: len(held), :first] = held[:, :first]
            steps = self._steps[first : first + len(rows)] = np.abs(rows).max(1) / 127 + 1e-12
            self._matrix[:, first : first + len(rows)] = np.rint(rows / steps[:, None]).astype(np.int8).T
            self._starts = np.append(self._starts, first + np.cumsum(list(map(len, batch.values()))))
            for name in batch:
                block = self._blocks[name] = len(self._blocks) + 1
                for slot in self.missing.pop(name):
                    self._block_of[slot] = block
                    self._log.append(slot)

    def rows(self, slots: Slots, passages: Slots) -> Slots:
        """Those of these texts' passages of these numbers."""
        blocks = self._block_of[slots]
        return np.asarray(np.minimum(self._starts[blocks] + passages, self._starts[blocks + 1] - 1))

    def nearness(self, text: str, cues: Scores, size: int) -> Nearness:
        """The last of the cues stands for the whole text, and is kept as its echo."""
        self._settle_centre()
        # What all the texts share tells them apart no better than "the" does. A few can't show what that is.
        scale, chance, excess = self._calibration
        along, shared = cues @ self._centre, len(self) / (len(self) + 50)
        query = np.asarray((cues - np.outer(along, self._centre) * shared) * scale, np.float32)
        offset, on_topic = (
            np.float32((chance * (1 - shared) + excess) * scale),
            (along - chance - excess) * scale,
        )
        by_row = products(query, self._matrix)
        by_row *= self._steps
        by_row -= offset
        by_slot = _best_of_each(by_row, self._starts).take(grown(self._block_of, size)[:size], 1)
        self._echoes[text] = Echo(by_slot[-1].copy(), float(on_topic[-1]), query[-1], offset, len(self._log))
        if len(self._echoes) > max(_FEWEST_KEPT, min(_MOST_KEPT, _KEPT_SCORES // size)):
            del self._echoes[next(iter(self._echoes))]
        return Nearness(by_row, by_slot, on_topic.astype(np.float32))

    def echo(self, text: str, cues: Callable[[str], Scores], size: int) -> Echo:
        """Kept by text, and mended where texts have changed since."""
        self._settle_centre()
        known = self._echoes.pop(text, None)
        if known is None or len(self._log) - known.logged > _MOST_MENDED:
            self.nearness(text, cues(text)[-1:], size)
            return self._echoes[text]
        known.by_slot = grown(known.by_slot, size)[:size]
        for slot in self._log[known.logged :]:
            block = self._block_of[slot]
            rows = self._at(slice(*self._starts[block : block + 2]))
            known.by_slot[slot] = (rows @ known.query - known.offset).max(initial=0)
        known.logged = len(self._log)
        self._echoes[text] = known
        return known

    def let_go(self, texts: Iterable[str]) -> None:
        """Of messages that their chat has left behind."""
        for text in texts:
            self._echoes.pop(text, None)

    def openings(self, slots: Sequence[int]) -> Scores:
        """The vector of each text's first passage, or zeros."""
        return self._at(self._starts[self._block_of[list(slots)]])

    def _at(self, rows: Slots | slice) -> Scores:
        return np.asarray(self._matrix.T[rows] * self._steps[rows, None])

    def _settle_centre(self) -> None:
        """Among many texts, a few changes don't move the centre enough to measure everything again."""
        if len(self._log) > (len(self._digests) // 20 if len(self._digests) > SMALL_BOOK else 0):
            users = np.bincount(self._block_of, minlength=len(self._starts) - 1).astype(np.float32)
            weights = users.repeat(np.diff(self._starts)) * self._steps[: self._starts[-1]]
            total = np.einsum("r,dr->d", weights, self._matrix[:, : self._starts[-1]])
            self._centre = total / max(float(np.linalg.norm(total)), 1e-9)
            self._log.clear()
            self._echoes.clear()

    def _drop_unused(self) -> None:
        used = np.bincount(self._block_of, minlength=len(self._starts) - 1) > 0
        used[0] = True
        sizes, numbers = np.diff(self._starts), np.cumsum(used) - 1
        kept = np.flatnonzero(used.repeat(sizes))
        self._matrix, self._steps = self._matrix.take(kept, 1), self._steps[kept]
        self._starts = np.append(0, np.cumsum(sizes[used]))
        self._blocks = {name: int(numbers[block]) for name, block in self._blocks.items() if used[block]}
        self._block_of = numbers[self._block_of]

    def _forget(self, slot: int) -> None:
        name = self._digests.pop(slot)
        if slot in self.missing.get(name, ()):
            self.missing[name].remove(slot)
            if not self.missing[name]:
                del self.missing[name]
        if self._block_of[slot]:
            self._block_of[slot] = 0
            self._log.append(slot)


def _best_of_each(by_row: Scores, starts: Slots) -> Scores:
    """By cue and block, from 0. Most have a row or two, where `reduceat` takes five times as long."""
    best = np.zeros((len(by_row), len(starts) - 1), np.float32)
    blocks = np.arange(len(starts) - 1).repeat(np.diff(starts))
    for of_blocks, of_rows in zip(best, by_row, strict=True):
        np.maximum.at(of_blocks, blocks, of_rows[: len(blocks)])
    return best
