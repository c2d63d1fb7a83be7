"""The looser ways that people name an entry: its title, an inflection, one part of a name, a misspelling."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from lorestone.core.entry import Entry
from lorestone.index.arrays import Packed, Scores, grown, pack_texts, unpack_texts
from lorestone.index.keys import PhraseFinder, fold, is_plain
from lorestone.index.passages import is_date_or_number
from lorestone.index.words import Analyser, WordIndex

Form = Literal["key", "title", "inflection", "part", "misspelling"]

_CAPITALISED = re.compile(r"(?<![^\W_])[^\W\d_a-z][^\W\d_]{2,}")
_ARTICLES = ("the", "a", "an")
_LONGEST_TITLE = 6
# A title or a part that more entries than this share names none of them.
_MOST_SHARING = 4
_FAME_NAMES, _FAME_TERMS = 3, 3
# Of the entries that have the rarest word of a longer name, about this share have the name.
_TOGETHER = 0.15


class Naming(NamedTuple):
    slot: int
    form: Form
    name: str
    # How many entries answer to it.
    sharing: int


class _Name(NamedTuple):
    slot: int
    text: str
    is_title: bool


class _Names(NamedTuple):
    """One entry's."""

    # By its stems: each name, and whether it is the title.
    forms: dict[str, tuple[str, bool]]
    parts: list[str]
    # The length in words, and the terms, of the shortest.
    shortest: list[tuple[int, list[int]]]


class NameIndex:
    def __init__(self, analyser: Analyser, words: WordIndex[Entry]) -> None:
        self._analyser = analyser
        self._words = words
        self._finder = PhraseFinder()
        self._by_stems: dict[str, list[_Name]] = {}
        self._by_part: dict[str, list[int]] = {}
        self._parts_by_initial: dict[str, set[str]] = {}
        self._named: dict[int, Entry] = {}
        self._name_terms = np.zeros((0, _FAME_NAMES, _FAME_TERMS), np.int32)
        self._shares: Scores = np.zeros((0, _FAME_NAMES), np.float32)
        # Whether it can be named in one word, as what people often speak of can.
        self.short: Scores = np.zeros(0, np.float32)
        self._fame: Scores | None = None

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        self._make_room(max(changed, default=0) + 1)
        self._fame = None
        for slot in changed.keys() & self._named.keys():
            self._forget(slot)
        shortest = {}
        for slot, entry in changed.items():
            if entry and (names := self._read(entry)).forms:
                self._named[slot], shortest[slot] = entry, names.shortest
                forms = [(form, _Name(slot, *name)) for form, name in names.forms.items()]
                self._file(forms, [(part, slot) for part in names.parts])
        self._shares[list(changed)] = self.short[list(changed)] = 0
        if shortest:
            lengths = np.array([[length for length, _ in names] for names in shortest.values()])
            self.short[list(shortest)] = lengths[:, 0] == 1
            self._shares[list(shortest)] = np.where(lengths == 1, 1, _TOGETHER)
            self._name_terms[list(shortest)] = [[terms for _, terms in names] for names in shortest.values()]

    def packed(self, numbers: NDArray[np.integer]) -> Packed:
        """`numbers` gives each term the one that it is packed under."""
        names = [name for each in self._by_stems.values() for name in each]
        return {
            "forms": pack_texts([form for form, each in self._by_stems.items() for _ in each]),
            "names": pack_texts([name.text for name in names]),
            "name_slots": np.array([name.slot for name in names], np.int32),
            "titles": np.array([name.is_title for name in names], np.bool_),
            "parts": pack_texts([part for part, slots in self._by_part.items() for _ in slots]),
            "part_slots": np.array([slot for slots in self._by_part.values() for slot in slots], np.int32),
            "name_terms": numbers[self._name_terms].astype(np.int32) if names else self._name_terms,
            "shares": self._shares,
            "short": self.short,
        }

    def restore(self, packed: Packed, moved: NDArray[np.int32], entries: Sequence[Entry | None]) -> None:
        """`moved` gives each packed slot's present one, or -1."""
        self._make_room(len(entries))
        kept = np.flatnonzero(moved >= 0)
        for array, name in (
            (self._name_terms, "name_terms"),
            (self._shares, "shares"),
            (self.short, "short"),
        ):
            array[moved[kept]] = packed[name][kept]
        slots, part_slots = moved[packed["name_slots"]], moved[packed["part_slots"]]
        self._named = {slot: entry for slot in slots[slots >= 0].tolist() if (entry := entries[slot])}
        names = map(_Name, slots.tolist(), unpack_texts(packed["names"]), packed["titles"].tolist())
        forms = zip(unpack_texts(packed["forms"]), names, strict=True)
        parts = zip(unpack_texts(packed["parts"]), part_slots.tolist(), strict=True)
        self._file(compress(forms, (slots >= 0).tolist()), compress(parts, (part_slots >= 0).tolist()))

    def find(self, text: str) -> Iterator[Naming]:
        words = self._analyser.words(text)
        stems = _spaced([stem for _, stem in words])
        found = {phrase for phrase, _ in self._finder.find(stems)}
        spelt = _spaced([word for word, _ in words]) if found else ""
        for phrase in found:
            names = self._by_stems[phrase]
            crowded = len(names) > _MOST_SHARING
            for name in names:
                if name.is_title and not crowded and _spaced(self._spelling(name.text)) in spelt:
                    yield Naming(name.slot, "title", name.text, len(names))
                elif not (name.is_title and crowded):
                    yield Naming(name.slot, "inflection", name.text, len(names))
        taken = {stem for phrase in found for stem in phrase.split()}
        for word in self.proper_words(text):
            if self._analyser.stem(word) not in taken:
                yield from self._by_one_word(word)

    def proper_words(self, text: str) -> list[str]:
        """The capitalised words of a text, folded, less the commonest words."""
        return [word for word in capitalised(text) if word not in self._analyser.common]

    def fame(self, size: int) -> Scores:
        """About how many other entries mention each one."""
        if self._fame is None or len(self._fame) != size:
            self._fame = np.zeros(size, np.float32)
            if self._named:
                holders = self._words.holders(self._name_terms[:size].transpose(2, 1, 0).copy())
                self._fame[:] = (np.maximum(holders.min(0) - 1, 0) * self._shares[:size].T).max(0)
        return self._fame

    def _by_one_word(self, word: str) -> Iterator[Naming]:
        form: Form = "part"
        if word not in self._by_part and _slips_in(word) and not self._in_the_book(word):
            near = process.extract(
                word,
                self._parts_by_initial.get(word[0], ()),
                scorer=OSA.distance,
                score_cutoff=_slips_in(word),
                limit=None,
            )
            if near:
                form, word = "misspelling", min((distance, part) for part, distance, _ in near)[1]
        slots = self._by_part.get(word, [])
        # "Nobara" is Nobara Kugisaki, and not also the technique that has her name in its title.
        slots = [
            slot for slot in slots if any(word in fold(key).split() for key in self._named[slot].keys[:1])
        ] or slots
        if len(slots) <= _MOST_SHARING:
            yield from (Naming(slot, form, word.title(), len(slots)) for slot in slots)

    def _in_the_book(self, word: str) -> bool:
        return bool(self._words.holders(np.array(self._analyser.terms(word), np.intp)).any())

    def _spelling(self, name: str) -> list[str]:
        return [word for word, _ in self._analyser.words(name)]

    def _read(self, entry: Entry) -> _Names:
        names = {key.strip(): False for key in (*entry.keys, *entry.aliases) if is_plain(key)}
        title = entry.title.strip()
        if title and len(title.split()) <= _LONGEST_TITLE and not is_date_or_number(title):
            names.setdefault(title, True)
        forms: dict[str, tuple[str, bool]] = {}
        loose, terms = [], []
        for text, is_title in names.items():
            own = self._analyser.terms(text)
            # Symbols or a set case make a key exact: `#oath` is not "oath".
            if not own or entry.rules.case_sensitive or not (is_title or (text[0] + text[-1]).isalnum()):
                continue
            loose.append(text)
            stems = _spaced([stem for _, stem in self._analyser.words(text)])
            if stems not in forms:
                terms.append((len(text.split()), (own * _FAME_TERMS)[:_FAME_TERMS]))
            # A stemmer may take a name's own last letters for an ending: паром gives пар, but парома паром.
            for form in (stems,) if text.isascii() else (stems, _spaced(self._spelling(text))):
                forms.setdefault(form, (text, is_title))
        parts = list(dict.fromkeys(self.proper_words(" ".join(loose))))
        return _Names(forms, parts, (sorted(terms) * _FAME_NAMES)[:_FAME_NAMES])

    def _file(self, forms: Iterable[tuple[str, _Name]], parts: Iterable[tuple[str, int]]) -> None:
        phrases = []
        for form, name in forms:
            self._by_stems.setdefault(form, []).append(name)
            phrases.append(form)
        self._finder.add(phrases)
        for part, slot in parts:
            self._by_part.setdefault(part, []).append(slot)
            self._parts_by_initial.setdefault(part[0], set()).add(part)

    def _forget(self, slot: int) -> None:
        forms, parts, _ = self._read(self._named.pop(slot))
        self._finder.remove(forms)
        for form in forms:
            self._by_stems[form] = [name for name in self._by_stems[form] if name.slot != slot]
        for part in parts:
            self._by_part[part].remove(slot)
            if not self._by_part[part]:
                del self._by_part[part]
                self._parts_by_initial[part[0]].discard(part)

    def _make_room(self, size: int) -> None:
        self._name_terms, self._shares = grown(self._name_terms, size), grown(self._shares, size)
        self.short = grown(self.short, size)


def capitalised(text: str) -> list[str]:
    return [fold(word) for word in dict.fromkeys(_CAPITALISED.findall(text)) if word[0].isupper()]


def is_everyday(name: str, text: str, entry: Entry, is_common: Callable[[str], bool]) -> bool:
    """Whether a key that a text has is a common word there, as in "I order the salmon", and no name."""
    words = [word for word in name.split() if word.lower() not in _ARTICLES]
    if len(words) != 1 or not (word := words[0]).isalpha():
        return False
    if word.lower() == word.upper():
        # In a script with no capitals, only a single character is too common.
        return len(word) == 1
    if not is_common(word.lower()):
        return False
    root = word[: max(len(word) - 2, 4)]
    if (said := _cases_of(root, text)) != {"opening"}:
        return "name" not in said
    written = _cases_of(root, entry.content)
    return "word" in written or (word.islower() and not written)


def cases_of(name: str, text: str) -> set[str]:
    """How a text writes a name's longest word. In a script with no capitals, as a name."""
    word = max(name.split(), key=len, default="")
    return {"name"} if word.lower() == word.upper() else _cases_of(word, text)


def _cases_of(root: str, text: str) -> set[str]:
    """How a text writes the words that start so. A capital that opens a sentence says nothing."""
    cases = set()
    for spelt in {root.lower(), root.capitalize(), root.upper(), root}:
        at = -1
        while spelt and (at := text.find(spelt, at + 1)) >= 0:
            if not text[at - 1 : at].isalnum():
                follows_a_word = (
                    text[at - 1 : at] == " " and text[max(at - 3, 0) : at].rstrip(", ")[-1:].isalnum()
                )
                cases.add("word" if spelt.islower() else "name" if follows_a_word else "opening")
    return cases


def may_stand_for(word: str, part: str) -> bool:
    """Whether a word of a text could be taken for this part of a name."""
    return word[0] == part[0] and OSA.distance(word, part) <= _slips_in(word)


def _slips_in(word: str) -> int:
    return 0 if len(word) < 5 else 1 if len(word) < 8 else 2


def _spaced(words: list[str]) -> str:
    return f" {' '.join(words)} "
