"""The few entries that need recall's attention whatever the scene says."""

import re
from collections.abc import Callable, Mapping

from lorestone.core.entry import NO_RULES, Entry, condition_of, conditions, is_standing, is_tracker
from lorestone.core.text import has_macro, split_decorators

_TAG = re.compile(r"<.+>|\[.+\]|\{.+\}")
_BRACKET = re.compile(r"[<\[{]")
# Rules that give an entry no trait, whatever their values.
_IDLE_RULES = {
    "priority",
    "selective",
    "exclude_recursion",
    "prevent_recursion",
    "whole_words",
    "case_sensitive",
}


def why_a_switch(entry: Entry) -> str | None:
    """What shows that an entry's keys work as a switch, and not as a topic."""
    rules = entry.rules
    for key in entry.keys:
        tag = key.lstrip().startswith(("<", "[", "{")) and _TAG.fullmatch(key.strip())
        if tag and not (has_macro(key) or condition_of(key)):
            return f"the key {key}"
    # Most entries share one set of default rules.
    if rules is NO_RULES and not entry.content.startswith("@@"):
        return None
    signs = {
        "a probability": rules.probability < 100,
        "an inclusion group": rules.groups,
        "a NOT condition": rules.selective and rules.secondary_keys and not rules.logic.startswith("and"),
        "a delay": rules.delay or rules.recursion_level,
        "a warm-up": rules.warmup > 1,
        "a decorator": split_decorators(entry.content)[0],
    }
    return next((sign for sign, present in signs.items() if present), None)


def _is_ordinary(entry: Entry) -> bool:
    """A quick look, which spares most of a large book the tests for each trait."""
    return (
        (entry.rules is NO_RULES or entry.rules.model_fields_set <= _IDLE_RULES)
        and not (entry.tracked or entry.revealed_by or entry.content.startswith("@@"))
        and not _BRACKET.search("".join((entry.title, *entry.keys)))
    )


class Traits:
    def __init__(self) -> None:
        self.forced: set[int] = set()
        self.bootstrap: set[int] = set()
        self.switches: set[int] = set()
        self.timed: set[int] = set()
        self.delayed_until_recursion: set[int] = set()
        self.own_scan: set[int] = set()
        self.trackers: set[int] = set()
        self.conditional: set[int] = set()
        self.revealable: set[int] = set()
        self.only_when_named: set[int] = set()
        self._tests: list[tuple[set[int], Callable[[Entry], object]]] = [
            (self.forced, lambda entry: is_standing(entry) or entry.content.startswith("@@")),
            (self.bootstrap, lambda entry: entry.rules.bootstrap),
            (self.switches, why_a_switch),
            (self.timed, lambda entry: entry.rules.sticky or entry.rules.cooldown),
            (self.delayed_until_recursion, lambda entry: entry.rules.recursion_level),
            (self.own_scan, lambda entry: entry.rules.scan_depth or entry.rules.also_scan),
            (self.trackers, is_tracker),
            (self.conditional, conditions),
            (self.revealable, lambda entry: entry.revealed_by),
            (self.only_when_named, lambda entry: entry.rules.only_when_named),
        ]
        self._by_title: dict[str, list[int]] = {}
        self._by_alias: dict[str, list[int]] = {}
        self._named: dict[int, Entry] = {}

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        unusual = {slot: entry for slot, entry in changed.items() if entry and not _is_ordinary(entry)}
        for members, test in self._tests:
            members.difference_update(changed)
            members.update(slot for slot, entry in unusual.items() if test(entry))
        for slot, entry in changed.items():
            if old := self._named.pop(slot, None):
                for slots in self._listing(old):
                    slots.remove(slot)
            if entry:
                self._named[slot] = entry
                for slots in self._listing(entry):
                    slots.append(slot)

    def titled(self, title: str) -> list[int]:
        """The entries with this title, in any case; else with this alias, which a former title may be."""
        wanted = title.strip().casefold()
        return (self._by_title.get(wanted) or self._by_alias.get(wanted, [])) if wanted else []

    def _listing(self, entry: Entry) -> list[list[int]]:
        by_alias = [self._by_alias.setdefault(each.strip().casefold(), []) for each in entry.aliases]
        return [self._by_title.setdefault(entry.title.strip().casefold(), []), *by_alias]
