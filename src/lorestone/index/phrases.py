"""Finds any of many phrases in a text in one pass, and takes new phrases without a rebuild."""

from collections.abc import Iterable, Iterator

from ahocorasick_rs import AhoCorasick

# Beyond this many, looking for new phrases one by one costs more than building the automaton again.
_MOST_WAITING = 64


class PhraseFinder:
    def __init__(self) -> None:
        self._uses: dict[str, int] = {}
        self._built: list[str] = []
        self._in_automaton: set[str] = set()
        self._automaton: AhoCorasick | None = None
        self._waiting: set[str] = set()

    def add(self, phrases: Iterable[str]) -> None:
        for phrase in phrases:
            self._uses[phrase] = self._uses.get(phrase, 0) + 1
            if phrase not in self._in_automaton:
                self._waiting.add(phrase)

    def remove(self, phrases: Iterable[str]) -> None:
        for phrase in phrases:
            self._uses[phrase] -= 1
            if not self._uses[phrase]:
                del self._uses[phrase]
                self._waiting.discard(phrase)

    def find(self, text: str) -> Iterator[tuple[str, int]]:
        """Each occurrence, overlapping ones too, with where it starts."""
        if len(self._waiting) > _MOST_WAITING:
            self._built = list(self._uses)
            self._in_automaton = set(self._built)
            self._automaton = AhoCorasick(self._built, store_patterns=False)
            self._waiting.clear()
        if self._automaton is not None:
            for number, start, _ in self._automaton.find_matches_as_indexes(text, overlapping=True):
                if (phrase := self._built[number]) in self._uses:
                    yield phrase, start
        for phrase in self._waiting:
            for start in occurrences(phrase, text):
                yield phrase, start


def occurrences(phrase: str, text: str) -> Iterator[int]:
    start = text.find(phrase)
    while start >= 0:
        yield start
        start = text.find(phrase, start + 1)
