"""Reading what a model meant. Small ones wrap JSON in prose, bend its grammar, and run out of tokens."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from lorestone.core.text import well_formed

_THOUGHT = "think|thinking|thought|reasoning"
_TAG = re.compile(rf"<(/?)(?:{_THOUGHT})>", re.IGNORECASE)
_LEADING_THOUGHT = re.compile(rf"\A\s*<({_THOUGHT})>.*?</\1>", re.DOTALL | re.IGNORECASE)
_OPENING = re.compile(r"[\[{]")
_FILLER = re.compile(r"(?:[\s,]|//[^\n]*)*")
_STRING = re.compile(r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'""", re.DOTALL)
_WORD = re.compile(r"""[^\s,:\[\]{}"'][^\n,:\[\]{}"]*""")
_WORDS = {"true": True, "false": False, "null": None, "none": None}
_NUMBER = re.compile(r"-?\d{1,18}(\.\d+)?")
_DEEPEST = 24
_LONGEST = 200_000
_CUT: Any = object()


def without_thinking(text: str) -> str:
    """A tag within a JSON string is the story's own."""
    text = _LEADING_THOUGHT.sub("", text)
    tags = list(_TAG.finditer(text))
    quoted = [span for parser, _ in _values(text[:_LONGEST]) for span in parser.tagged] if tags else []
    tags = [tag for tag in tags if not any(start < tag.start() < end for start, end in quoted)]
    # Some chat templates open the block themselves, so only its end is in the answer.
    start = max((tag.end() for tag in tags if tag[1]), default=0)
    end = min((tag.start() for tag in tags if tag.start() >= start), default=len(text))
    return text[start:end].strip()


def read_json(text: str, keys: Collection[str] = ()) -> dict[str, Any] | list[Any] | None:
    """The last object that has one of `keys`, else the longest object or list, else `None`.

    Of an answer that was cut off, all that is whole is kept.
    """
    found = list(_values(without_thinking(text)[:_LONGEST]))
    asked_for = [value for _, value in found if isinstance(value, dict) and not value.keys().isdisjoint(keys)]
    if asked_for:
        return asked_for[-1]
    return max(reversed(found), key=lambda each: each[0].position - each[0].start)[1] if found else None


class Roster:
    """What a prompt listed, to tell which of it an answer refers to."""

    def __init__(self, titles: Mapping[str, str]) -> None:
        """By id. An id is digits, perhaps after a letter."""
        self._by_title: dict[str, str] = {}
        self._by_number: dict[str, list[str]] = {}
        self._ids = {each.casefold(): each for each in titles}
        for each, title in titles.items():
            self._by_title.setdefault(_plain(title), each)
            self._by_number.setdefault(re.sub(r"^\D", "", each), []).append(each)

    def find(self, reference: object) -> str | None:
        """By id, bare number, title, an id and then its title, or an object with one. `None` if invented."""
        if isinstance(reference, dict):
            names = (self.find(reference.get(key)) for key in ("id", "title", "name", "label"))
            return next(filter(None, names), None)
        if isinstance(reference, float) and reference.is_integer():
            reference = int(reference)
        if isinstance(reference, bool) or not isinstance(reference, str | int):
            return None
        text = _plain(str(reference))
        if not text:
            return None
        first = re.split(r"[\s:.|)\]]", text, maxsplit=1)[0]
        return self._by_id(text) or self._by_title.get(text) or self._by_id(first)

    def _by_id(self, text: str) -> str | None:
        numbered = self._by_number.get(text, [])
        return self._ids.get(text) or (numbered[0] if len(numbered) == 1 else None)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).strip("#[]()*`'\". ")


def _values(text: str) -> Iterator[tuple["_Parser", dict[str, Any] | list[Any]]]:
    """Each outermost object or list, after the parser that read it."""
    position = 0
    while opening := _OPENING.search(text, position):
        parser = _Parser(text, opening.start())
        try:
            value = parser.value(0)
        except ValueError:
            position = opening.end()
            continue
        if value is not _CUT:
            yield parser, value
        position = parser.position


class _Parser:
    """JSON, with single quotes, bare words, comments, and commas missing or to spare."""

    def __init__(self, text: str, position: int) -> None:
        self._text = text
        self.start = self.position = position
        # Where its strings that hold a tag of thinking lie.
        self.tagged: list[tuple[int, int]] = []

    def value(self, depth: int) -> Any:
        """`_CUT` where the text ends before anything of it is whole."""
        first = self._peek()
        if first not in ("[", "{"):
            return self._scalar() if first else _CUT
        if depth > _DEEPEST:
            raise ValueError
        self.position += 1
        closing, items = "]" if first == "[" else "}", []
        while (following := self._peek()) and following != closing:
            item = self.value(depth + 1) if first == "[" else self._pair(depth + 1)
            if item is not _CUT:
                items.append(item)
        self.position += len(following)
        # A list that was only begun is not an answer of "none".
        return _CUT if not (following or items) else items if first == "[" else dict(items)

    def _pair(self, depth: int) -> Any:
        key = self._scalar()
        if key is _CUT or not self._peek():
            return _CUT
        if self._peek() != ":":
            raise ValueError
        self.position += 1
        value = self.value(depth)
        return _CUT if value is _CUT else (str(key), value)

    def _scalar(self) -> Any:
        if quoted := _STRING.match(self._text, self.position):
            self.position = quoted.end()
            if _TAG.search(quoted[0]):
                self.tagged.append(quoted.span())
            return _unescaped(quoted[1] if quoted[1] is not None else quoted[2])
        word = _WORD.match(self._text, self.position)
        if not word and self._peek() not in ("'", '"'):
            raise ValueError
        self.position = word.end() if word else len(self._text)
        # The 12 at the very end may have been going to be 125.
        if not word or self.position == len(self._text):
            return _CUT
        bare = word[0].strip()
        if number := _NUMBER.fullmatch(bare):
            return float(bare) if number[1] else int(bare)
        return _WORDS.get(bare.lower(), bare)

    def _peek(self) -> str:
        filler = _FILLER.match(self._text, self.position)
        self.position = filler.end() if filler else self.position
        return self._text[self.position : self.position + 1]


def _unescaped(written: str) -> str:
    try:
        text: str = json.loads(f'"{written}"', strict=False)
    except ValueError:
        text = re.sub(r"""\\(['"])""", r"\1", written)
    return well_formed(text)
