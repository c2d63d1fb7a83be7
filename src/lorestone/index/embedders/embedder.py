"""What recall needs of any embedding model."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from lorestone.index.arrays import Scores
from lorestone.index.pieces import entry_pieces, message_pieces
from lorestone.model.entry import Entry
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
