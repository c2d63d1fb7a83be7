"""How near single English words are in meaning, as "ship" is to "boat". A sentence's vector blurs that.

A model's first layer is a table with a row for each word, so this runs no model.
"""

import math
import mmap
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lorestone.index.arrays import Scores, Slots
from lorestone.index.languages import COMMON_WORDS

_WORD = re.compile(r"\b[a-z]{2,}\b")
# In an ONNX file, a tensor's bytes follow its name, the tag of `raw_data` and their number.
_TABLE = re.compile(rb"word_embeddings\.weight_quantized\x4a\x80\xae\xcb\x05")
_SHAPE = 30_522, 384
_KEPT = 4096
# BERT's vocabulary lists its whole words by frequency, from about here.
_FIRST_WORD, _COMMONEST, _RAREST = 1950, 20, 28_000
_LONG_WORD = 9

TokenOf = Callable[[str], int | None]


class Kinship:
    """Of the words that the vocabulary has whole."""

    def __init__(self, table: NDArray[np.uint8], token_of: TokenOf) -> None:
        self._table, self._token_of = table, lru_cache(_KEPT)(token_of)
        self._centre = table[_FIRST_WORD::16].mean(0, np.float32)
        self._tokens_in = lru_cache(_KEPT)(self._read)

    def weight(self, word: str) -> float:
        """From 0 to 1. A word says more if it is long, and rare in the language and not just in one book."""
        rank = (self._token_of(word) or _FIRST_WORD + _RAREST) - _FIRST_WORD
        rarity = math.log(min(max(rank, _COMMONEST), _RAREST) / _COMMONEST, _RAREST / _COMMONEST)
        return (rarity + min(len(word) / _LONG_WORD, 1)) / 2

    def between(self, words: Sequence[str], texts: Sequence[str]) -> Scores:
        """By word and text, the cosine of the text's nearest word, from 0."""
        theirs = list(map(self._tokens_in, texts))
        distinct, places = np.unique(np.concatenate(theirs), return_inverse=True)
        own = np.array([self._token_of(word) or 0 for word in words])
        # Not `@`, which would wake BLAS's threads.
        cosines = np.einsum("td,wd->tw", self._vectors(distinct), self._vectors(own))
        return np.asarray(np.maximum.reduceat(cosines[places], np.cumsum([0, *map(len, theirs[:-1])])).T)

    def _read(self, text: str) -> Slots:
        """Token 0 has no vector. It keeps a text with no words from being empty."""
        words = set(_WORD.findall(text.lower())) - COMMON_WORDS["english"]
        return np.array([0, *filter(None, map(self._token_of, words))], np.intp)

    def _vectors(self, tokens: Slots) -> Scores:
        rows = self._table[tokens] - self._centre
        rows *= ((tokens > 0) / np.sqrt(np.einsum("td,td->t", rows, rows)))[:, None]
        return np.asarray(rows)


def kinship_in(weights: Path, token_of: TokenOf) -> Kinship | None:
    """`None` for a file that has no such table."""
    with weights.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if found := _TABLE.search(data):
        return Kinship(np.ndarray(_SHAPE, np.uint8, data, found.end()), token_of)
    return None
