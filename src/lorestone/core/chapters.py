"""The names of chapters and parts, as authors write them: `Chapter 5`, `CHAPTER V. The Ferry`, `Book Two`."""

import re
from typing import NamedTuple

_UNITS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_WORDS = {word: value for value, word in enumerate(_UNITS)} | {
    word: 20 + 10 * place for place, word in enumerate(_TENS)
}
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}
_HAN = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "〇": 0}
_HAN_POWERS = {"十": 10, "百": 100, "千": 1000}

_NUMBER = (
    rf"\d{{1,5}}|(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_UNITS[1:10])}))?|{'|'.join(_UNITS)}"
    r"|(?=[ivxlc])c{0,3}(?:x[cl]|l?x{0,3})(?:i[xv]|v?i{0,3})"
)
_CHAPTER = (
    "chapter|chap|ch|session|episode|chapitre|kapitel|cap[ií]tulo|capitolo|hoofdstuk|rozdział|глава|розділ"
)
_VOLUME = "book|volume|vol|season|livre|tome|buch|libro|книга|том"
_PART = f"{_VOLUME}|part|act|partie|teil|parte|часть"
_THEN = r"[\s.,:;)|—–-]*(?P<title>.*)"
# These have no number, and their words say where they stand.
OPENING = re.compile(r"(?i)(?:prolog(?:ue)?|pr[oó]logo|prelude|пролог|序章)\b")
CLOSING = re.compile(r"(?i)(?:epilog(?:ue)?|[eé]p[ií]log(?:o|ue)|эпилог|终章)\b")


def _patterns(words: str, han: str) -> tuple[re.Pattern[str], ...]:
    return (
        re.compile(
            rf"(?is)(?:{words})(?:[\s._#-]+|(?=\d))(?P<number>{_NUMBER})(?![^\W_]|['’]|\.\d)_?{_THEN}"
        ),
        re.compile(
            rf"(?s)第\s*(?P<number>\d{{1,5}}|[{''.join(_HAN | _HAN_POWERS)}]{{1,9}})\s*[{han}]：?{_THEN}"
        ),
    )


_CHAPTERS, _PARTS = _patterns(_CHAPTER, "章回話话"), _patterns(_PART, "卷巻部")
# "One Ring" and "I Am" are titles, so only digits go without a mark after them.
_BARE = re.compile(rf"(?is)(?P<number>{_NUMBER})(?:$|(?<=\d)\s|\s*[.:)—–](?!\d)|\s-){_THEN}")


class Numbered(NamedTuple):
    number: int
    # What follows the number.
    title: str


def as_chapter(heading: str, *, bare: bool = False) -> Numbered | None:
    """With `bare`, a number counts without the word for a chapter."""
    return _numbered(heading, (*_CHAPTERS, _BARE) if bare else _CHAPTERS)


def as_part(heading: str) -> Numbered | None:
    return _numbered(heading, _PARTS)


def is_a_volume(part: str) -> bool:
    """Whether a part is one of a series' books, which may have parts of its own."""
    return re.match(rf"(?i)\s*(?:{_VOLUME}|第.{{1,9}}[卷巻])", part) is not None


def opens_a_chapter(line: str) -> bool:
    """Whether a line with no mark of a heading is one by its words. "Chapter 5 was hard to write" is not."""
    if len(line) > 100 or "\n" in line:
        return False
    if found := as_chapter(line) or as_part(line):
        return not (found.title[:1].islower() or (found.title.endswith((".", ",")) and not line.isupper()))
    named = OPENING.match(line) or CLOSING.match(line)
    return named is not None and line[named.end() :].strip()[:1] in ("", ":", "—", "–", "-")


def _numbered(heading: str, patterns: tuple[re.Pattern[str], ...]) -> Numbered | None:
    for pattern in patterns:
        if (found := pattern.match(heading.strip())) and found["number"]:
            return Numbered(_value(found["number"].casefold()), found["title"].strip())
    return None


def _value(number: str) -> int:
    if number.isdecimal():
        return int(number)
    if (words := re.split("[- ]", number))[0] in _WORDS:
        return sum(_WORDS.get(word, 0) for word in words)
    if number[0] not in _HAN | _HAN_POWERS:
        values = [_ROMAN.get(letter, 1) for letter in number]
        return sum(-each if each < max(values[place:]) else each for place, each in enumerate(values))
    total = digits = 0
    for sign in number:
        if sign in _HAN_POWERS:
            total, digits = total + (digits or 1) * _HAN_POWERS[sign], 0
        else:
            digits = 10 * digits + _HAN[sign]
    return total + digits
