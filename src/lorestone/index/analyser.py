"""Text to terms: folded and stemmed words, and pairs of characters where a script has no spaces."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, pairwise
from typing import TypeVar

import regex
import Stemmer

from lorestone.index.languages import COMMON_WORDS, EVERYDAY_ENGLISH
from lorestone.index.spelling import UNSPACED, fold

_WORDS = regex.compile(f"([{UNSPACED}]+)|((?:(?![{UNSPACED}])[\\p{{L}}\\p{{N}}\\p{{M}}])+)")
_ASCII_WORDS = re.compile("()([a-z0-9]+)")
_CYRILLIC = re.compile("[\u0400-\u04ff]")
_HAN = re.compile("[\u3400-\u9fff]")

# Terms are worked out for whole books, and words only for names and messages.
_TERMS_KEPT, _WORDS_KEPT = 50_000, 5000

_Item = TypeVar("_Item")


class _ByChunk(dict[str, tuple[_Item, ...]]):
    """Most of a book is the same few thousand chunks between spaces, so each is worked out once."""

    def __init__(self, work_out: Callable[[str], Iterator[_Item]], most: int) -> None:
        self._work_out = work_out
        self._most = most

    def __missing__(self, chunk: str) -> tuple[_Item, ...]:
        items = tuple(self._work_out(chunk))
        if len(self) > self._most:
            self.clear()
        if len(chunk) <= 32:
            self[chunk] = items
        return items

    def of(self, text: str) -> list[_Item]:
        return list(chain.from_iterable(map(self.__getitem__, text.split())))


class Analyser:
    def __init__(self, language: str) -> None:
        self.language = language
        self.common = COMMON_WORDS[language] | COMMON_WORDS["russian"]
        self.vocabulary: dict[str, int] = {}
        self._latin = Stemmer.Stemmer(language, 0)
        self._cyrillic = Stemmer.Stemmer("russian", 0)
        # Everyday words are numbered first, so that they are the terms below this.
        for word in EVERYDAY_ENGLISH.split() if language == "english" else ():
            self.vocabulary.setdefault(self.stem(word), len(self.vocabulary))
        self.everyday = len(self.vocabulary)
        self._terms = _ByChunk(self._number_terms, _TERMS_KEPT)
        self._words = _ByChunk(self._split_words, _WORDS_KEPT)

    def terms(self, text: str) -> list[int]:
        """The numbers of a text's terms, less the commonest words."""
        return self._terms.of(text)

    def words(self, text: str) -> list[tuple[str, str]]:
        """Every word, folded, with its stem. Where a script has no spaces, each character is a word."""
        return self._words.of(text)

    def stem(self, word: str) -> str:
        stemmer = self._cyrillic if not word.isascii() and _CYRILLIC.match(word) else self._latin
        return str(stemmer.stemWord(word))

    def _split_words(self, chunk: str) -> Iterator[tuple[str, str]]:
        for run, word in _runs_and_words(chunk):
            if word:
                yield word, self.stem(word)
            else:
                yield from zip(run, run, strict=True)

    def _number_terms(self, chunk: str) -> Iterator[int]:
        for run, word in _runs_and_words(chunk):
            if word:
                terms = [] if word in self.common else [self.stem(word)]
            else:
                terms = [first + second for first, second in pairwise(run)] + _HAN.findall(run)
            for term in terms:
                yield self.vocabulary.setdefault(term, len(self.vocabulary))


def _runs_and_words(chunk: str) -> list[tuple[str, str]]:
    return _ASCII_WORDS.findall(chunk.lower()) if chunk.isascii() else _WORDS.findall(fold(chunk))
