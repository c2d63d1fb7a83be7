"""Which entries point to which: by a link, or by naming them in their text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ahocorasick_rs import AhoCorasick, MatchKind

from lorestone.browse import catalogue
from lorestone.core.entry import Entry
from lorestone.core.errors import NotFoundError
from lorestone.core.view import View
from lorestone.formats.obsidian.inline import link_targets
from lorestone.index.keys import is_plain
from lorestone.index.names import is_everyday
from lorestone.runtime import Runtime

Tie = Literal["link", "mention"]

_SHORTEST_NAME = 3
# A hub has twice the average number of neighbours, and at least this many.
_FEWEST_FOR_A_HUB = 4
_MOST_DRAWN = 36
_MOST_LISTED = 40
# Scripts that put no space between words have no word boundary to check.
_SPACED_LETTER = re.compile(r"[^\W\u0e00-\u0eff\u2e80-\ud7ff]")


@dataclass(frozen=True, slots=True)
class Point:
    id: str
    title: str
    kind: str
    neighbours: int
    hub: bool
    # Steps from the centre, and the entry that the last step is from.
    distance: int = 0
    via: str | None = None


@dataclass(frozen=True, slots=True)
class Map:
    # The centre first.
    points: list[Point]
    ties: list[tuple[str, str, Tie]]
    left_off: int
    hubs: list[Point]
    orphans: list[Point]


class Graph:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = {entry.id: entry for entry in entries}
        self.ties = {(source, target): tie for source, target, tie in _ties(entries) if source != target}
        self.neighbours: dict[str, set[str]] = {entry.id: set() for entry in entries}
        for source, target in self.ties:
            self.neighbours[source].add(target)
            self.neighbours[target].add(source)
        average = sum(map(len, self.neighbours.values())) / max(len(entries), 1)
        self._hub_from = max(_FEWEST_FOR_A_HUB, 2 * average)
        self.busiest_first = sorted(self.entries, key=lambda each: -len(self.neighbours[each]))

    def point(self, entry_id: str, distance: int = 0, via: str | None = None) -> Point:
        entry, count = self.entries[entry_id], len(self.neighbours[entry_id])
        return Point(entry.id, entry.label, entry.kind, count, count >= self._hub_from, distance, via)

    def around(self, entry_id: str | None, depth: int) -> Map:
        """With no entry, around the one that has most neighbours."""
        if entry_id is not None and entry_id not in self.entries:
            raise NotFoundError("That entry is not in this campaign, or is in the bin. Choose another.")
        reached = self._reach(entry_id or self.busiest_first[0], depth) if self.entries else []
        drawn = {point.id for point in reached[:_MOST_DRAWN]}
        orphans = [each for each, others in self.neighbours.items() if not others]
        return Map(
            points=reached[:_MOST_DRAWN],
            ties=[
                (source, target, tie)
                for source in sorted(drawn)
                for target in sorted(self.neighbours[source] & drawn)
                if (tie := self.ties.get((source, target)))
            ],
            left_off=len(reached) - len(drawn),
            hubs=[point for point in map(self.point, self.busiest_first[:_MOST_LISTED]) if point.hub],
            orphans=list(map(self.point, orphans)),
        )

    def _reach(self, centre: str, depth: int) -> list[Point]:
        reached, seen = [self.point(centre)], {centre}
        for point in reached:
            if point.distance < depth:
                fresh = self.neighbours[point.id] - seen
                seen |= fresh
                ranked = sorted(
                    fresh, key=lambda each: (-len(self.neighbours[each]), self.entries[each].label)
                )
                reached += [self.point(each, point.distance + 1, point.id) for each in ranked]
        return reached


def graph_of(runtime: Runtime, view: View) -> Graph:
    entries = catalogue.standing(runtime, view)
    # A swipe changes what is seen and leaves the change counter alone.
    versions = hash(tuple((entry.id, entry.version) for entry in entries))
    return runtime.cached(
        ("graph", view.campaign_id, view.as_of, versions), lambda _connection: Graph(entries)
    )


def _ties(entries: Sequence[Entry]) -> Iterator[tuple[str, str, Tie]]:
    """Mentions come first, so that a link between the same two replaces them."""
    ids = catalogue.ids_by_name(entries)
    yield from _mentions(entries, ids)
    for entry in entries:
        rules = entry.rules
        wikilinks = link_targets(entry.content) if "[[" in entry.content else []
        for name in (*entry.links, *wikilinks, *rules.requires, *rules.cascade):
            if target := ids.get(name.strip().casefold()):
                yield entry.id, target, "link"


def _keys_that_name(entries: Sequence[Entry]) -> dict[str, Entry]:
    """Those that only one entry has."""
    owners: dict[str, dict[str, Entry]] = defaultdict(dict)
    for entry in entries:
        for key in filter(is_plain, entry.keys):
            owners[key.strip().casefold()][entry.id] = entry
    return {key: found.popitem()[1] for key, found in owners.items() if len(found) == 1}


def _mentions(entries: Sequence[Entry], ids: dict[str, str]) -> Iterator[tuple[str, str, Tie]]:
    """As for recall, a key names its entry unless the text has it as an everyday word."""
    keyed = _keys_that_name(entries)
    names = [name for name in keyed | ids if len(name) >= _SHORTEST_NAME or (name and not name.isascii())]
    if not names:
        return
    automaton = AhoCorasick(names, matchkind=MatchKind.LeftmostLongest)
    for entry in entries:
        text = entry.content.casefold()
        said = {
            names[number]
            for number, start, end in automaton.find_matches_as_indexes(text)
            if not (_SPACED_LETTER.match(text[start - 1 : start]) or _SPACED_LETTER.match(text, end))
        }
        for name in sorted(said):
            if name in ids:
                yield entry.id, ids[name], "mention"
            elif not is_everyday(name, entry.content, keyed[name], lambda _word: True):
                yield entry.id, keyed[name].id, "mention"
