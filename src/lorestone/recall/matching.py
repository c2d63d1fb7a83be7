"""Whether one entry's keys pass in a text."""

import re
import time
from collections.abc import Sequence
from typing import NamedTuple

from lorestone.index.js_regex import JsRegex, SlowRegexError, parse_regex
from lorestone.index.keys import Reading
from lorestone.index.phrases import occurrences
from lorestone.model.conventions import condition_of
from lorestone.model.entry import Entry
from lorestone.model.markup import expand_key, has_macro
from lorestone.recall.context import Context

# For all the regex keys of one recall.
_REGEX_SECONDS = 0.5
_EMPTY_WORD = re.compile(r"(?:^|\W)(?:$|\W)", re.ASCII)
_LOGICS = {
    "and_any": (any, "none of its secondary keys is there"),
    "and_all": (all, "not all of its secondary keys are there"),
    "not_any": (lambda found: not any(found), "one of its NOT keys is there"),
    "never": (lambda found: False, "its file gives its secondary keys a logic that doesn't exist"),
    "not_all": (lambda found: not all(found), "all of its NOT keys are there"),
}


class Match(NamedTuple):
    """The first primary key that was found, and what, if anything, stops the entry all the same."""

    key: str
    objection: str | None


class Matcher:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._settings = context.settings.keywords
        self._spelling = context.keys.spelling
        self._regex_seconds = 0.0

    def match(self, entry: Entry, texts: Sequence[Reading]) -> Match | None:
        key = self.first_key(entry, texts)
        return None if key is None else Match(key.strip(), self.objection(entry, texts))

    def first_key(self, entry: Entry, texts: Sequence[Reading]) -> str | None:
        return next((key for key in (*entry.keys, *entry.aliases) if self.count(key, entry, texts)), None)

    def objection(self, entry: Entry, texts: Sequence[Reading]) -> str | None:
        rules = entry.rules
        secondary = (
            rules.secondary_keys
            if self._context.exact
            else [key for key in rules.secondary_keys if key.strip() and not condition_of(key)]
        )
        if rules.selective and secondary:
            holds, objection = _LOGICS[rules.logic]
            if not holds([self.count(key, entry, texts) > 0 for key in secondary]):
                return objection
        if rules.warmup > 1 and (found := self.occurrences(entry, texts)) < rules.warmup:
            return f"its warm-up needs {rules.warmup} occurrences of its keys, and there are {found}"
        return None

    def occurrences(self, entry: Entry, texts: Sequence[Reading]) -> int:
        return sum(self.count(key, entry, texts) for key in (*entry.keys, *entry.aliases))

    def score(self, entry: Entry, texts: Sequence[Reading]) -> int:
        """For inclusion groups: how many of its keys are there."""
        primary = sum(self.count(key, entry, texts) > 0 for key in entry.keys)
        secondary = [self.count(key, entry, texts) > 0 for key in entry.rules.secondary_keys]
        counted = entry.rules.logic == "and_any" or (entry.rules.logic == "and_all" and all(secondary))
        return primary + (sum(secondary) if counted and entry.keys else 0)

    def count(self, key: str, entry: Entry, texts: Sequence[Reading]) -> int:
        """How often one key stands in the texts."""
        indexed = not has_macro(key)
        key = key if indexed else expand_key(key, self._context.speakers)
        if not key:
            return 0
        key = key.strip()
        rules = entry.rules
        whole = self._settings.whole_words if rules.whole_words is None else rules.whole_words
        cased = self._settings.case_sensitive if rules.case_sensitive is None else rules.case_sensitive
        if regex := parse_regex(key):
            return self._count_regex(regex, entry, _joined(texts))
        folded = self._spelling.folded(key)
        if not folded:
            # SillyTavern tries a key of spaces as the empty string, which is nearly everywhere.
            return int(self._context.exact and (not whole or _EMPTY_WORD.search(_joined(texts)) is not None))
        if indexed and not cased:
            return sum((text.alone if whole else text.anywhere).get(folded, 0) for text in texts)
        form = self._spelling.cased if cased else self._spelling.folded
        key, text = form(key), form(_joined(texts))
        return sum(not whole or self._spelling.stands_alone(key, text, at) for at in occurrences(key, text))

    def _count_regex(self, regex: JsRegex, entry: Entry, text: str) -> int:
        if self._regex_seconds > _REGEX_SECONDS:
            self._context.trace.warn("The regex keys took too long, so some were skipped.")
            return 0
        started = time.perf_counter()
        try:
            return regex.count(text)
        except SlowRegexError:
            self._context.trace.warn(f"A regex key of {entry.label} is too slow, and was skipped.")
            return 0
        finally:
            self._regex_seconds += time.perf_counter() - started


def _joined(texts: Sequence[Reading]) -> str:
    return "".join(text.text for text in texts)
