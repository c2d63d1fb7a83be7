"""Which keys stand in a text, and whose they are: by SillyTavern's spelling, or as people write."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from ahocorasick_rs import AhoCorasick

from lorestone.core.entry import Entry
from lorestone.core.settings.recall import KeywordSettings
from lorestone.core.text import has_macro, well_formed
from lorestone.index.js_regex import parse_regex

# Scripts that put no space between words, and Korean, which glues particles to them.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"

_UNSPACED = re.compile(f"[{UNSPACED}]")
# Russian's й is a letter of its own, not an accented и.
_ACCENTS = re.compile("(?<![иИ])\u0306|[\u0300-\u0305\u0307-\u036f]")
_APOSTROPHES = re.compile("[‘’ʼ]")
_ASCII_WORD = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")

# Beyond this many, looking for new phrases one by one costs more than building the automaton again.
_MOST_WAITING = 64

_CONTENTS_KEPT = 1024


@dataclass(frozen=True, slots=True)
class Spelling:
    # The form in which a key and a text are compared, with case and without.
    cased: Callable[[str], str]
    folded: Callable[[str], str]
    # Whether the key at this offset of the text is a word of its own.
    stands_alone: Callable[[str, str, int], bool]


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", _APOSTROPHES.sub("'", well_formed(text))))
    return unicodedata.normalize("NFC", bare)


def fold(text: str) -> str:
    return unaccented(text).casefold()


def _alone_in_ascii(key: str, text: str, start: int) -> bool:
    end = start + len(key)
    if (start == 0 or text[start - 1] not in _ASCII_WORD) and text[end : end + 1] not in _ASCII_WORD:
        return True
    # SillyTavern checks word boundaries only for keys of one word.
    return len(key.split()) > 1


def _alone_in_any_script(key: str, text: str, start: int) -> bool:
    before, after = text[start - 1 : start] if start else "", text[start + len(key) : start + len(key) + 1]
    return not (_joins(before) and _joins(key[0])) and not (_joins(after) and _joins(key[-1]))


@lru_cache(maxsize=8192)
def _joins(character: str) -> bool:
    if not character or _UNSPACED.match(character):
        return False
    return character.isalnum() or unicodedata.category(character) in ("Mn", "Mc")


SILLYTAVERN = Spelling(well_formed, lambda text: well_formed(text).lower(), _alone_in_ascii)
NATURAL = Spelling(unaccented, fold, _alone_in_any_script)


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


@dataclass(slots=True)
class KeyCounts:
    """A text, and how often each plain key stands in it: anywhere, and as a word of its own."""

    text: str
    anywhere: dict[str, int] = field(default_factory=dict)
    alone: dict[str, int] = field(default_factory=dict)

    def count_in(self, other: "KeyCounts") -> None:
        for total, counts in ((self.anywhere, other.anywhere), (self.alone, other.alone)):
            for key, count in counts.items():
                total[key] = total.get(key, 0) + count


class KeyIndex:
    def __init__(self, spelling: Spelling) -> None:
        self.spelling = spelling
        # Entries with a key that has to be tried by itself: a regex, or one with a macro in it.
        self.irregular: set[int] = set()
        # Entries whose own rules may let a key match within a word.
        self._loose: set[int] = set()
        # Those with a key that might run from one line into the next.
        self._spanning: set[int] = set()
        self._contents: dict[str, KeyCounts] = {}
        self._finder = PhraseFinder()
        self._owners: dict[str, list[int]] = {}
        self._held: dict[int, tuple[list[str], list[str]]] = {}

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        self._contents.clear()
        for slot, entry in changed.items():
            if slot in self._held:
                self._forget(slot)
            if entry is None or not (keys := entry.keys + entry.aliases):
                continue
            primary = self._plain(keys)
            secondary = self._plain(entry.rules.secondary_keys) if entry.rules.secondary_keys else []
            self._held[slot] = primary, secondary
            self._finder.add(primary + secondary)
            if not "".join(primary + secondary).isprintable():
                self._spanning.add(slot)
            for key in primary:
                self._owners.setdefault(key, []).append(slot)
            if len(primary) < len(keys) and not all(map(is_plain, filter(None, keys))):
                self.irregular.add(slot)
            if entry.rules.whole_words is False or entry.rules.case_sensitive:
                self._loose.add(slot)

    def read(self, text: str) -> KeyCounts:
        reading, folded = KeyCounts(text), self.spelling.folded(text)
        for key, start in self._finder.find(folded):
            reading.anywhere[key] = reading.anywhere.get(key, 0) + 1
            if self.spelling.stands_alone(key, folded, start):
                reading.alone[key] = reading.alone.get(key, 0) + 1
        return reading

    def read_contents(self, lead: str, contents: Sequence[str]) -> KeyCounts:
        """`read`, of entries' contents after a break, one to a line. The same ones come turn after turn."""
        whole = KeyCounts(lead + "\n".join(contents))
        if self._spanning:
            return self.read(whole.text)
        if len(self._contents) > _CONTENTS_KEPT:
            self._contents.clear()
        for content in contents:
            if content not in self._contents:
                self._contents[content] = self.read(content)
            whole.count_in(self._contents[content])
        return whole

    def owners(self, reading: KeyCounts, *, alone: bool = False) -> set[int]:
        """The entries with a primary key somewhere in the text, or as a word of its own."""
        return {
            slot
            for key in (reading.alone if alone else reading.anywhere)
            for slot in self._owners.get(key, ())
        }

    def possible(self, reading: KeyCounts, settings: KeywordSettings) -> set[int]:
        """Every entry whose keys might pass in the text. The rest needn't be tried."""
        if settings.case_sensitive or not settings.whole_words:
            return self.owners(reading) | self.irregular
        within = self.owners(reading) & self._loose if self._loose else ()
        return self.owners(reading, alone=True).union(within, self.irregular)

    def _forget(self, slot: int) -> None:
        primary, secondary = self._held.pop(slot)
        self._finder.remove(primary + secondary)
        for key in primary:
            self._owners[key].remove(slot)
        self.irregular.discard(slot)
        self._loose.discard(slot)
        self._spanning.discard(slot)

    def _plain(self, keys: Iterable[str]) -> list[str]:
        folded = map(self.spelling.folded, map(str.strip, filter(is_plain, keys)))
        return list(dict.fromkeys(filter(None, folded)))


def is_plain(key: str) -> bool:
    key = key.strip()
    return bool(key) and not has_macro(key) and parse_regex(key) is None
