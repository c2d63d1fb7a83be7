"""A campaign's entries as its owner browses them: narrowed, ordered, searched and counted."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from lorestone.core.entry import Entry
from lorestone.core.text import sentences
from lorestone.core.trace import Trace
from lorestone.core.view import View
from lorestone.index.cache import showing
from lorestone.index.words import searchable_text
from lorestone.recall import search
from lorestone.runtime import Runtime
from lorestone.store import revisions

Order = Literal["newest", "title", "book"]

_MOST_HITS = 200
# Beyond the first few, a long shot only makes it seem that everything matches.
_ALWAYS_SHOWN, _WORTH_A_CARD = 6, 0.01
# A title that has the typed words counts as this relevant, so that half a name finds its entry.
_TITLE_RELEVANCE = 0.3
_FACETS_LISTED = 200
_ORDERS: dict[Order, Callable[[Entry], Any]] = {
    "newest": lambda entry: -entry.updated_at.timestamp(),
    "title": lambda entry: entry.label.casefold(),
    "book": lambda _entry: 0,
}
_OFFERED = 4
_LONGEST_NAME = 32
_BY_KIND = {
    "character": "What does {} want?",
    "person": "What does {} want?",
    "npc": "What does {} want?",
    "place": "What goes on at {}?",
    "location": "What goes on at {}?",
    "event": "Who remembers {}?",
    "faction": "Who belongs to {}?",
    "item": "Who knows about {}?",
}
_ANY_KIND = ("What do we know about {}?", "Who has to do with {}?", "What is the story of {}?")


@dataclass(frozen=True, slots=True)
class EntryFilter:
    """An empty field lets every entry through."""

    book_id: str = ""
    kind: str = ""
    tag: str = ""
    thread: str = ""

    def admits(self, entry: Entry) -> bool:
        return (
            self.book_id in ("", entry.book_id)
            and self.kind in ("", entry.kind)
            and self.thread in ("", entry.thread)
            and (not self.tag or self.tag in entry.tags)
        )


@dataclass(frozen=True, slots=True)
class ListedEntry:
    entry: Entry
    # None where search had no say.
    relevance: float | None = None
    reasons: Sequence[str] = ()
    # The one that matched, unless it is the opening.
    passage: str = ""
    # Where it stands in its document.
    place: str = ""


def standing(runtime: Runtime, view: View) -> list[Entry]:
    """Every entry outside the bin, book by book. From the index, so a large book isn't read again."""
    with showing(runtime, view) as index:
        rank = {book_id: place for place, book_id in enumerate(index.books)}
        placed = [
            (rank[entry.book_id], position, entry)
            for entry, position in zip(index.entries, index.positions, strict=True)
            if entry
        ]
    return [entry for _, _, entry in sorted(placed, key=lambda each: each[:2])]


def provisional(runtime: Runtime, campaign_id: str) -> set[str]:
    """The ids of the entries that a chat's newest reply wrote to. A swipe would take that back."""
    with runtime.database.read() as connection:
        shown = revisions.written_by_replies(connection, View(campaign_id))
        told = revisions.written_by_replies(connection, View(campaign_id, None, "writer"))
    return {entry_id for entry_id, versions in shown.items() if versions != told.get(entry_id)}


def browsed(
    runtime: Runtime, view: View, some: Iterable[Entry], query: str, order: Order, trace: Trace
) -> list[ListedEntry]:
    """In that order; or with a query, those that answer it, best first."""
    if not query.strip():
        return ordered(some, order)
    some = list(some)
    # Search doesn't look in the bin.
    if all(entry.deleted for entry in some):
        words = query.casefold().split()
        return ordered(
            (each for each in some if all(map(searchable_text(each).casefold().__contains__, words))), "book"
        )
    return _searched(runtime, view, some, query, trace)


def ordered(some: Iterable[Entry], order: Order) -> list[ListedEntry]:
    return [ListedEntry(entry) for entry in sorted(some, key=_ORDERS[order])]


def named(among: Iterable[Entry], typed: str) -> list[Entry]:
    """Those whose title or an alias has every typed word, the closest first."""
    words = typed.casefold().split()
    whole = " ".join(words)
    found = [
        entry
        for entry in among
        if (names := f"{entry.label} {' '.join(entry.aliases)}".casefold())
        and all(word in names for word in words)
    ]
    return sorted(found, key=lambda entry: (not entry.label.casefold().startswith(whole), len(entry.label)))


def _from_the_match(passage: str, query: str) -> str:
    """A card has room for a sentence or two, so it starts at the one with the most of the query."""
    parts, words = sentences(passage), re.findall(r"\w{4,}", query.casefold())
    shared = [sum(word in part.casefold() for word in words) for part in parts]
    return "".join(parts[shared.index(max(shared)) :]) if parts else ""


def _searched(
    runtime: Runtime, view: View, among: Sequence[Entry], query: str, trace: Trace
) -> list[ListedEntry]:
    """What search finds among these, and what it can't: disabled entries, and titles still being typed."""
    wanted = {entry.id for entry in among}
    settings = runtime.settings(view.campaign_id)
    hits = search.search(runtime, view, query, settings, limit=_MOST_HITS, trace=trace)
    found = {
        hit.entry.id: ListedEntry(
            hit.entry, hit.relevance, hit.reasons, _from_the_match(hit.passage, query), hit.place
        )
        for place, hit in enumerate(hits)
        if hit.entry.id in wanted and (place < _ALWAYS_SHOWN or hit.relevance >= _WORTH_A_CARD)
    }
    for entry in named(among, query)[:_MOST_HITS]:
        if entry.id not in found or (found[entry.id].relevance or 0) < _TITLE_RELEVANCE:
            found.pop(entry.id, None)
            found[entry.id] = ListedEntry(entry, None, ["its name has these letters"])
    return sorted(
        found.values(), key=lambda each: -(_TITLE_RELEVANCE if each.relevance is None else each.relevance)
    )


def facets(among: Sequence[Entry]) -> dict[str, list[tuple[str, int]]]:
    """The commonest values of each field that narrows, with their counts."""
    counted = {
        "book": Counter(entry.book_id for entry in among),
        "kind": Counter(entry.kind for entry in among if entry.kind),
        "tag": Counter(tag for entry in among for tag in entry.tags),
        "thread": Counter(entry.thread for entry in among if entry.thread),
    }
    return {name: counts.most_common(_FACETS_LISTED) for name, counts in counted.items()}


def ids_by_name(among: Sequence[Entry]) -> dict[str, str]:
    """What a link may call an entry, case-folded. A title beats another entry's alias."""
    aliases = {alias.strip().casefold(): entry.id for entry in among for alias in entry.aliases}
    return aliases | {entry.title.strip().casefold(): entry.id for entry in reversed(among) if entry.title}


def among(runtime: Runtime, campaign_id: str, entry_ids: Iterable[str]) -> list[Entry]:
    """Those of these that still stand."""
    with showing(runtime, View(campaign_id)) as index:
        return [
            entry for each in entry_ids if each in index.slots and (entry := index.entries[index.slots[each]])
        ]


def suggested_questions(entries: Sequence[Entry]) -> list[str]:
    """About the latest thread, and the entries that most others link to: one of each kind first."""
    return list(islice(dict.fromkeys(_questions(entries)), _OFFERED))


def _questions(entries: Sequence[Entry]) -> Iterator[str]:
    usable = [entry for entry in entries if entry.enabled and entry.visibility == "public"]
    if threaded := [entry for entry in usable if 0 < len(entry.thread) <= _LONGEST_NAME]:
        yield f"What has happened in “{max(threaded, key=lambda entry: entry.updated_at).thread}”?"
    linked = Counter(title for entry in usable for title in entry.links)
    subjects = sorted(
        (each for each in usable if 0 < len(each.title) <= _LONGEST_NAME and not each.rules.constant),
        key=lambda entry: (-linked[entry.title], -entry.updated_at.timestamp()),
    )
    by_form: dict[str, Entry] = {}
    for entry in subjects:
        if form := _BY_KIND.get(entry.kind.casefold()):
            by_form.setdefault(form, entry)
    yield from (form.format(_in_a_sentence(entry)) for form, entry in by_form.items())
    rest = (entry for entry in subjects if entry not in by_form.values())
    yield from (form.format(_in_a_sentence(entry)) for form, entry in zip(_ANY_KIND, rest, strict=False))


def _in_a_sentence(entry: Entry) -> str:
    article, _, rest = entry.label.partition(" ")
    return f"{article.lower()} {rest}" if rest and article in ("The", "A", "An") else entry.label
