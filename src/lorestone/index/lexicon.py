"""The parts of an index that share one language: its analyser, words, names and passages."""

from collections.abc import Mapping

from lorestone.index.analyser import Analyser
from lorestone.index.index import Index
from lorestone.index.languages import latin_language
from lorestone.index.names import NameIndex
from lorestone.index.passages import Passages
from lorestone.index.spelling import fold
from lorestone.index.words import WordIndex
from lorestone.model.entry import Entry

_SAMPLE = 40


class Lexicon:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._sample_size = 0
        self._start("english")

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        # A book that starts with one entry may not have shown its language yet.
        if len(self._index) < _SAMPLE or len(self._index) > 1.5 * self._sample_size:
            self._sample_size = len(self._index)
            sample = self._index.entries[:: max(1, len(self._index) // _SAMPLE)]
            language = latin_language(fold(entry.content[:500]) for entry in sample if entry)
            if language != self.analyser.language:
                self._start(language)
                changed = dict(enumerate(self._index.entries))
        self.words.update(changed)
        self.names.update(changed)
        self.passages.update(changed)

    def _start(self, language: str) -> None:
        self.analyser = Analyser(language)
        self.words = WordIndex(self.analyser)
        self.names = NameIndex(self.analyser, self.words)
        self.passages = Passages(self.analyser, self._index.positions)
