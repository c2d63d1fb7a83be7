"""Reading what a model meant. Small ones wrap JSON in prose, bend its grammar, and run out of tokens."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

import json_repair

from lorestone.core.text import well_formed

_THOUGHT = "think|thinking|thought|reasoning"
_TAG = re.compile(rf"<(/?)(?:{_THOUGHT})>", re.IGNORECASE)
_LEADING_THOUGHT = re.compile(rf"\A\s*<({_THOUGHT})>.*?</\1>", re.DOTALL | re.IGNORECASE)
_OPENING = re.compile(r"[\[{]")
# A bracket, a string or a comment. An apostrophe opens a string only where a key or a value may start.
_TOKEN = re.compile(
    r"""[\[{,:]\s*+'(?:[^'\\]|\\.)*+'|[\[\]{}]|"(?:[^"\\]|\\.)*+"?|(?<!:)//[^\n]*""", re.DOTALL
)
# Unlike a stray bracket in prose.
_BEGUN = re.compile(r"""[\[{\s]++(?:["'\]}\d-]|//|\w+\s*[:,\]]|\Z)""")
_DEEPEST = 24
_LONGEST = 200_000


def without_thinking(text: str) -> str:
    """A tag within a JSON string is the story's own."""
    text = _LEADING_THOUGHT.sub("", text)
    tags = list(_TAG.finditer(text))
    quoted = list(_spans(text[:_LONGEST])) if tags else []
    tags = [tag for tag in tags if not any(start < tag.start() < (end or 0) for start, end in quoted)]
    # Some chat templates open the block themselves, so only its end is in the answer.
    start = max((tag.end() for tag in tags if tag[1]), default=0)
    end = min((tag.start() for tag in tags if tag.start() >= start), default=len(text))
    return text[start:end].strip()


def read_json(text: str, keys: Collection[str] = ()) -> dict[str, Any] | list[Any] | None:
    """The last object that has one of `keys`, else the longest object or list, else `None`.

    An answer that was cut off is none: what is missing may be what mattered, and a 12 may have been 125.
    """
    text = without_thinking(text)[:_LONGEST]
    found: list[tuple[int, Any]] = []
    for start, end in _spans(text):
        if end is None:
            return None
        with suppress(ValueError, RecursionError):
            # Through JSON again, since an escape may have been half an emoji.
            mended = json.dumps(json_repair.loads(text[start:end], strict=True), ensure_ascii=False)
            if isinstance(value := json.loads(well_formed(mended)), dict | list):
                found.insert(0, (end - start, value))
    asked_for = (value for _, value in found if isinstance(value, dict) and not value.keys().isdisjoint(keys))
    return next(asked_for, max(found, key=lambda each: each[0])[1] if found else None)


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


def _spans(text: str) -> Iterator[tuple[int, int | None]]:
    """Where each outermost object or list starts and ends. json-repair would close one that has no end."""
    position = 0
    while opening := _OPENING.search(text, position):
        if not _BEGUN.match(text, opening.start()):
            position = opening.end()
            continue
        depth = 0
        for token in _TOKEN.finditer(text, opening.start()):
            depth += (token[0][0] in "[{") - (token[0] in ("]", "}"))
            if not 0 < depth <= _DEEPEST:
                break
        yield opening.start(), None if depth else (position := token.end())
        if depth:
            return
