"""Which keys stand in a text, and whose they are."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from lorestone.index.js_regex import parse_regex
from lorestone.index.phrases import PhraseFinder
from lorestone.index.spelling import Spelling
from lorestone.model.entry import Entry
from lorestone.model.markup import has_macro
from lorestone.model.settings.recall import KeywordSettings

_CONTENTS_KEPT = 1024


@dataclass(slots=True)
class Reading:
    """A text, and how often each plain key stands in it: anywhere, and as a word of its own."""

    text: str
    anywhere: dict[str, int] = field(default_factory=dict)
    alone: dict[str, int] = field(default_factory=dict)

    def count_in(self, other: "Reading") -> None:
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
        self._contents: dict[str, Reading] = {}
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

    def read(self, text: str) -> Reading:
        reading, folded = Reading(text), self.spelling.folded(text)
        for key, start in self._finder.find(folded):
            reading.anywhere[key] = reading.anywhere.get(key, 0) + 1
            if self.spelling.stands_alone(key, folded, start):
                reading.alone[key] = reading.alone.get(key, 0) + 1
        return reading

    def read_contents(self, lead: str, contents: Sequence[str]) -> Reading:
        """`read`, of entries' contents after a break, one to a line. The same ones come turn after turn."""
        whole = Reading(lead + "\n".join(contents))
        if self._spanning:
            return self.read(whole.text)
        if len(self._contents) > _CONTENTS_KEPT:
            self._contents.clear()
        for content in contents:
            if content not in self._contents:
                self._contents[content] = self.read(content)
            whole.count_in(self._contents[content])
        return whole

    def owners(self, reading: Reading, *, alone: bool = False) -> set[int]:
        """The entries with a primary key somewhere in the text, or as a word of its own."""
        return {
            slot
            for key in (reading.alone if alone else reading.anywhere)
            for slot in self._owners.get(key, ())
        }

    def possible(self, reading: Reading, settings: KeywordSettings) -> set[int]:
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
