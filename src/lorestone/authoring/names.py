"""Names that recur in a text, found by their capitals; and the names that entries answer to."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from lorestone.core.entry import Entry
from lorestone.core.text import sentences
from lorestone.inbox.likeness import name_key
from lorestone.index.keys import fold, is_plain
from lorestone.index.languages import COMMON_WORDS, EVERYDAY_ENGLISH, latin_language

_CAPITALISED = r"\p{Lu}[\p{Ll}\p{M}]*(?:['’-]?\p{Lu}[\p{Ll}\p{M}]+|['’-]\p{Ll}{3,})*(?![\p{L}\p{N}])"
_TITLE = r"(?:Mr|Mrs|Ms|Dr|St)\. "
_JOINT = r"(?:['’]s| (?:of the|of|von|van|de|del|du|di|al|ibn))? "
_NAME = regex.compile(
    rf"(?<![\p{{L}}\p{{N}}]){_CAPITALISED}(?:{_JOINT}{_CAPITALISED}){{0,4}}|[\p{{Katakana}}ー]{{3,}}"
)
_SMALL = regex.compile(r"(?<![\p{L}'’])\p{Ll}[\p{L}\p{M}]+")
_MARKUP = re.compile(rf"(?m)^#+ .*$|https?://\S+|\{{\{{.*?\}}\}}|</?\w[^<>\n]*>|\b{_TITLE}")
# Where any word takes a capital.
_OPENS = re.compile(r"""(?:^|[.!?…:"“„«(\[|—–•]|\s['‘-])[\s*_'‘>-]*$""")
_NOT_NAMES = """monday tuesday wednesday thursday friday saturday sunday january february april june july
    august september october november december chapter god sir madam mom dad ah aye nay hmm huh hi wow ooc"""
_LONGEST_NAME = 5
_ORDINARY = frozenset(f"{EVERYDAY_ENGLISH} {_NOT_NAMES}".split())
_ENDS_LIKE_A_WORD = re.compile(r"[a-z]{3}(?:ly|ing|ed|ever|less|ward|wise|while|times)$")
_GERMAN_ARTICLE = re.compile(
    r"\b(?:d(?:er|ie|as|e[mns])|[kmsd]?ein\w*|ihr\w*|[iav]o?m|zu[mr])(?: [a-zäöüß]+)? $", re.I
)


class Recurring(NamedTuple):
    name: str
    # Shorter forms of it that stand alone.
    parts: list[str]
    # Each with the number of its text.
    sentences: list[tuple[int, str]]


class KnownNames:
    """What the entries are called, in any of their titles, aliases and keys."""

    def __init__(self, every: Iterable[Entry], speakers: Iterable[str] = ()) -> None:
        self._whole = {name_key(name): name for name in speakers if name}
        self._parts = {part for name in self._whole for part in _runs(name.split())}
        for entry in every:
            for name in () if entry.recap else names_of(entry):
                self._whole.setdefault(name_key(name), entry.label)
                self._parts.update(_runs(name_key(name).split()))

    def owner(self, name: str) -> str | None:
        """The title of the entry that has this very name."""
        key = name_key(name)
        return self._whole.get(key) or self._whole.get(key.removesuffix("s")) or self._whole.get(f"{key}s")

    def covers(self, name: str) -> bool:
        """Also as part of a longer name, and with a rank before it: Marrow, Captain Old Marrow."""
        words = name_key(name).split()
        return bool(
            self.owner(name) or " ".join(words) in self._parts or self.owner(" ".join(words[1:]) or name)
        )


def _runs(words: Sequence[str]) -> Iterator[str]:
    for start in range(len(words)):
        yield from (" ".join(words[start : start + length]) for length in range(1, _LONGEST_NAME + 1))


def names_of(entry: Entry) -> list[str]:
    return list(
        dict.fromkeys(name.strip() for name in (entry.title, *entry.aliases, *entry.keys) if is_plain(name))
    )


def is_everyday(word: str, language: str = "english") -> bool:
    word = fold(word.strip())
    return (
        word in COMMON_WORDS[language]
        or word in COMMON_WORDS["russian"]
        or (language == "english" and word in _ORDINARY)
    )


def recurring(texts: Sequence[str], fewest: int) -> list[Recurring]:
    """Those in at least `fewest` sentences, the most frequent first."""
    language = latin_language(fold(text[:2000]) for text in texts[:200])
    small = Counter(word for text in texts for word in _SMALL.findall(text))
    seen = [
        (name, opens, (number, sentence.strip()))
        for number, text in enumerate(texts)
        for sentence in sentences(_MARKUP.sub("", text))
        for name, opens in _capitalised(sentence, language)
    ]
    certain = {name for name, opens, _ in seen if not opens}
    found: dict[str, dict[tuple[int, str], None]] = {}
    for name, opens, place in seen:
        first, _, rest = name.partition(" ")
        ordinary = (
            first.lower() in small or is_everyday(first, language) or _ENDS_LIKE_A_WORD.search(first.lower())
        )
        if name not in certain and opens and (ordinary or rest in certain):
            name = rest if rest[:1].isupper() else rest.rpartition(" ")[2]
        elif name not in certain and not rest and not _may_be_subject(name, place[1], language):
            continue
        if len(name) > 2 and not is_everyday(name, language):
            found.setdefault(name, {})[place] = None
    # A word that is as often written small is a word.
    found = {name: places for name, places in found.items() if small[name.lower()] < len(places)}
    return sorted(
        (each for each in _with_parts(found) if len(each.sentences) >= fewest),
        key=lambda each: -len(each.sentences),
    )


def _may_be_subject(word: str, sentence: str, language: str) -> bool:
    """For one that only ever opens sentences. Of no language but English do we know the ordinary words."""
    followed = re.search(rf"{re.escape(word)}(?:['’]s)? \w", sentence)
    return language == "english" and word.isascii() and followed is not None


def _is_filler(word: str, language: str) -> bool:
    bare = fold(re.sub("['’]s$", "", word))
    return word.islower() or bare in COMMON_WORDS[language] or bare == "let"


def _capitalised(sentence: str, language: str) -> Iterator[tuple[str, bool]]:
    for match in _NAME.finditer(sentence):
        name, before = match[0], sentence[max(match.start() - 40, 0) : match.start()]
        opens = name[0].isupper() and _OPENS.search(before) is not None
        while " " in name and _is_filler(first := name.split()[0], language):
            name, opens = name.partition(" ")[2], False
            before += f"{first} "
        name = name.removesuffix(" I")
        # German gives every noun a capital, and few names an article.
        if not (language == "german" and " " not in name and _GERMAN_ARTICLE.search(before)):
            yield name, opens


def _with_parts(found: dict[str, dict[tuple[int, str], None]]) -> Iterator[Recurring]:
    """A name that is the start or the end of just one longer name is counted as that one."""
    wholes: dict[str, list[str]] = {}
    for name in found:
        words = name.split()
        for cut in range(1, len(words)):
            ends = [words[:cut], words[cut:]] if all(word[0].isupper() for word in words) else []
            for end in ends:
                wholes.setdefault(" ".join(end), []).append(name)
    order = {name: place for place, name in enumerate(found)}
    joined = {
        part: whole
        for part, (whole, *others) in wholes.items()
        if part in found and not others
        # A name in full is given first, or often. A rare phrase that holds a name is something else.
        if order[whole] < order[part] or 2 * len(found[whole]) >= len(found[part])
    }
    parts: dict[str, list[str]] = {}
    for part, whole in joined.items():
        parts.setdefault(whole, []).append(part)
    for name in found:
        if name not in joined:
            places = {place for each in (name, *parts.get(name, ())) for place in found[each]}
            yield Recurring(name, parts.get(name, []), sorted(places, key=lambda place: (place[0], place[1])))
