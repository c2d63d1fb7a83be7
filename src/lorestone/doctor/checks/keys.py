"""Entries that can't fire, or that fire when they shouldn't."""

import re
from collections.abc import Iterator
from dataclasses import replace

from lorestone.authoring.names import is_everyday
from lorestone.core.change import revision_of
from lorestone.core.entry import Entry, is_recap, is_standing
from lorestone.core.text import listed, split_decorators
from lorestone.doctor.definition import Fault, Subject, check
from lorestone.index.js_regex import JsRegex, SlowRegexError, parse_regex
from lorestone.index.keys import fold, is_plain
from lorestone.index.languages import latin_language
from lorestone.index.traits import why_a_switch

_MEANT_AS_REGEX = re.compile(r"/.+/[a-z]{0,6}", re.DOTALL)
_PROSE = "the ferry slid over the black water and no one on the bank said a word " * 20
_RUN = 200


@check("warning")
def never_fires(subject: Subject) -> Iterator[Fault]:
    """An entry has no way to go in."""
    by_keys = subject.settings.recall.mode == "keywords"
    brought = {title.strip().casefold() for entry in subject.in_play for title in entry.rules.cascade}
    for entry in subject.in_play:
        rules = entry.rules
        forced = is_standing(entry) or rules.bootstrap or "@@activate" in split_decorators(entry.content)[0]
        if not entry.content.strip():
            continue
        if rules.probability == 0:
            yield Fault.of(entry, "Its probability is 0.", "Raise that, or disable it.")
        elif forced or entry.title.strip().casefold() in brought or is_recap(entry):
            continue
        elif rules.logic == "never" and rules.selective and rules.secondary_keys:
            cause = "Its file gives its secondary keys a logic that doesn't exist."
            yield Fault.of(entry, cause, "Edit it, and choose the logic of its secondary keys.")
        elif not any(map(str.strip, (*entry.keys, *entry.aliases))) and (by_keys or why_a_switch(entry)):
            why = "recall.mode is keywords" if by_keys else f"having {why_a_switch(entry)} it needs one"
            named = revision_of(entry, {"keys": [entry.title.strip()]})
            # A switch's title is seldom what should throw it.
            mendable = subject.may_change(entry) and is_plain(entry.title) and not why_a_switch(entry)
            cure = "Give it a key, such as its title, or make it a constant."
            yield Fault.of(entry, f"It has no key, and {why}.", cure, [named] * mendable)


@check("warning")
def bad_regex(subject: Subject) -> Iterator[Fault]:
    """A key is written as a regular expression, and isn't a valid one."""
    for entry in subject.in_play:
        for key in _keys(entry):
            if _MEANT_AS_REGEX.fullmatch(key) and parse_regex(key) is None:
                cause = f"Its key {key} is no valid JavaScript regex, so it is looked for as plain text."
                yield Fault.of(entry, cause, "Correct the pattern and its flags.")


@check("warning")
def slow_regex(subject: Subject) -> Iterator[Fault]:
    """A key's regular expression backtracks for so long that recall gives it up."""
    for entry in subject.in_play:
        for key in _keys(entry):
            if (pattern := parse_regex(key)) and _is_slow(pattern, key):
                cause = f"Its key {key} takes too long on some texts, and is then left out for minutes."
                cure = "Rewrite it without a repeat inside a repeat, or choices that overlap."
                yield Fault.of(entry, cause, cure)


@check("advice")
def everyday_key(subject: Subject) -> Iterator[Fault]:
    """Keys are everyday words, in a campaign that goes by keys alone."""
    if subject.settings.recall.mode != "keywords":
        return
    language = latin_language(fold(entry.content[:500]) for entry in subject.in_play[:200])
    for entry in subject.in_play:
        narrowed = is_standing(entry) or entry.rules.secondary_keys or entry.rules.case_sensitive
        if not narrowed and (words := [key for key in entry.keys if is_everyday(key, language)]):
            cause = f"It fires on everyday words: {listed(words)}."
            yield Fault.of(entry, cause, f"Run {subject.command('optimise-keys', entry.label)}.")


def _keys(entry: Entry) -> list[str]:
    return [key.strip() for key in (*entry.keys, *entry.rules.secondary_keys)]


def _is_slow(pattern: JsRegex, key: str) -> bool:
    """Tried on prose, and on long runs of its own letters and words that end in a mismatch."""
    own = [*dict.fromkeys(re.findall(r"\w+", key) + re.findall(r"\w", key))][:20]
    texts = [_PROSE, *(unit * _RUN for unit in (*own, "a", "1", " ", "a "))]

    def times_out(text: str) -> bool:
        try:
            # A copy, so that the trial doesn't put recall's own to rest.
            replace(pattern, resting_until=0).count(f"{text}\0!")
        except SlowRegexError:
            return True
        return False

    # Twice, since a busy machine can hold up anything once.
    return any(times_out(text) and times_out(text) for text in texts)
