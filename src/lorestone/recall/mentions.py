"""Which entries a text names, and how surely. Kept by text, since a chat sends its history each turn."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from lorestone.index.arrays import Scores, Slots
from lorestone.index.keys import is_plain
from lorestone.index.names import Form, capitalised, may_stand_for
from lorestone.index.spelling import fold
from lorestone.model.entry import Entry
from lorestone.recall.context import Context
from lorestone.recall.matching import Matcher

_SURENESS: dict[Form, float] = {"key": 1, "title": 1, "inflection": 0.7, "misspelling": 0.6, "part": 0.5}
_MOST_KEPT = 4096
_MOST_FOLLOWED = 16
_WORD = re.compile(r"[^\W_]{2,}")


class Mention(NamedTuple):
    form: Form
    name: str
    sureness: float


@dataclass(frozen=True, slots=True)
class Mentioned:
    by_slot: dict[int, Mention]
    slots: Slots
    sureness: Scores
    folded: str
    proper_words: list[str]


class _Kept:
    """Forgets the texts that a changed name could be in."""

    def __init__(self) -> None:
        self.texts: dict[str, Mentioned] = {}
        self.terms: object = None
        self._entries: dict[int, Entry | None] = {}

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        if len(changed) > _MOST_FOLLOWED:
            self.texts.clear()
        elif self.texts:
            for slot, entry in changed.items():
                before = self._entries.get(slot)
                if _naming(before) != _naming(entry):
                    self._forget([name for each in (before, entry) if each for name in _names(each)])
        self._entries.update(changed)

    def _forget(self, names: list[str]) -> None:
        if not all(map(is_plain, names)):
            self.texts.clear()
        phrases, parts = set(map(_openings, names)), capitalised(" ".join(names))
        said = {word for found in self.texts.values() for word in found.proper_words}
        near = {word for word in said for part in parts if may_stand_for(word, part)}
        self.texts = {
            text: found
            for text, found in self.texts.items()
            if near.isdisjoint(found.proper_words)
            and not any(all(opening in found.folded for opening in phrase) for phrase in phrases)
        }


def _openings(name: str) -> tuple[str, ...]:
    """What a text that has the whole name must have, however its words are inflected."""
    return tuple(word[: 3 if len(word) > 3 else 2] for word in _WORD.findall(fold(name)))


def _names(entry: Entry) -> list[str]:
    return [name for name in (entry.title, *entry.keys, *entry.aliases) if name.strip()]


def _naming(entry: Entry | None) -> object:
    return entry and (_names(entry), entry.rules.case_sensitive, entry.rules.whole_words)


class Mentions:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._matcher = Matcher(context)
        self._kept = context.index.part(_Kept, _Kept)
        keywords = context.settings.keywords
        speakers = context.speakers if context.keys.irregular else None
        terms = context.lexicon.analyser, keywords.case_sensitive, keywords.whole_words, speakers
        texts = self._kept.texts
        if terms != self._kept.terms:
            self._kept.terms = terms
            texts.clear()
        for idlest in list(islice(texts, max(len(texts) - _MOST_KEPT, 0))):
            del texts[idlest]

    def of(self, text: str) -> Mentioned:
        texts = self._kept.texts
        found = texts[text] = texts.pop(text) if text in texts else self._read(text)
        return found

    def _read(self, text: str) -> Mentioned:
        context = self._context
        found: dict[int, Mention] = {}
        if not context.settings.keywords.case_sensitive:
            for slot, form, name, sharing in context.lexicon.names.find(text):
                sureness = _SURENESS[form] / (1 if form == "title" else sharing)
                if slot not in found or sureness > found[slot].sureness:
                    found[slot] = Mention(form, name, sureness)
        texts = [context.keys.read(text)]
        by_key: dict[str, list[int]] = {}
        for slot in context.keys.possible(texts[0], context.settings.keywords):
            if key := self._matcher.first_key(context.index[slot], texts):
                by_key.setdefault(key, []).append(slot)
        for key, slots in by_key.items():
            found.update(dict.fromkeys(slots, Mention("key", key.strip(), len(slots) ** -0.5)))
        sureness_of_each = np.array([mention.sureness for mention in found.values()], np.float32)
        proper_words = context.lexicon.names.proper_words(text)
        return Mentioned(found, np.fromiter(found, np.intp), sureness_of_each, fold(text), proper_words)
