"""Entries that say the same of one thing, gathered into groups that are each one item."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lorestone.authoring import related
from lorestone.authoring.names import is_everyday, names_of
from lorestone.authoring.passes import Pass
from lorestone.authoring.quotes import has_name
from lorestone.core.entry import Entry
from lorestone.core.inbox import Proposal, Quote
from lorestone.core.text import listed, sentences
from lorestone.core.tokens import opening
from lorestone.inbox.changes import can_stand_for, changes_for
from lorestone.inbox.likeness import name_key, named_apart, numbers_in
from lorestone.index.keys import fold
from lorestone.store import books

_SAME_WORDING = 0.88
_QUOTE_TOKENS = 80


@dataclass(slots=True)
class _Group:
    entries: list[Entry]
    reason: str = ""
    # By entry id.
    quotes: dict[str | None, Quote] = field(default_factory=dict)


class Copies:
    def __init__(self, work: Pass) -> None:
        self._work = work
        # By the id of each of its entries.
        self._groups: dict[str, _Group] = {}

    def join(self, first: Entry, second: Entry, reason: str, quotes: Sequence[Quote] = ()) -> None:
        """Unless that would put two of a series in one group."""
        one, other = (self._groups.get(each.id) or _Group([each]) for each in (first, second))
        if one is other or any(_of_a_series(a, b) for a in one.entries for b in other.entries):
            return
        quoted = {each.entry_id: each for each in quotes} | other.quotes | one.quotes
        both = _Group(one.entries + other.entries, one.reason or other.reason or reason, quoted)
        self._groups |= {each.id: both for each in both.entries}

    def are_joined(self, first: Entry, second: Entry) -> bool:
        return first.id in self._groups and self._groups[first.id] is self._groups.get(second.id)

    def proposals(self) -> list[Proposal]:
        return [self._merger(group) for key, group in self._groups.items() if group.entries[0].id == key]

    def _merger(self, group: _Group) -> Proposal:
        kept, *others = every = sorted(group.entries, key=lambda each: -len(each.content))
        possible = len(self._work.changeable(every)) == len(every) and all(
            can_stand_for(kept, each) and self._served(kept) <= self._served(each) for each in others
        )
        return Proposal(
            kind="merge",
            title=f"{listed(each.label for each in every[:-1])} and {every[-1].label}",
            reason=group.reason,
            entry_id=kept.id,
            changes=changes_for(kept, others) if possible else [],
            quotes=[
                group.quotes.get(each.id)
                or Quote(source=each.label, text=opening(each.content, _QUOTE_TOKENS), entry_id=each.id)
                for each in every
            ],
            source="review",
        )

    def _served(self, entry: Entry) -> set[str]:
        """The campaigns that read its book."""
        return set(self._work.runtime.read(books.campaign_ids, entry.book_id))


def is_plain_copy(first: Entry, second: Entry) -> bool:
    """Two that differ in a word, a number or a name may be two things, and are left to a model."""
    if related.same_wording(first.content, second.content) < _SAME_WORDING:
        return False
    ours, theirs = (set(map(name_key, sentences(each.content))) for each in (first, second))
    return (
        (ours <= theirs or theirs <= ours)
        and numbers_in(first.content) == numbers_in(second.content)
        and _are_of_one_thing(first, second)
    )


def _of_a_series(first: Entry, second: Entry) -> bool:
    return named_apart(first.label, second.label) and not _share_a_name(first, second)


def _share_a_name(first: Entry, second: Entry) -> bool:
    ours, theirs = (
        {(name_key(name), frozenset(numbers_in(name))) for name in (each.label, *each.aliases)}
        for each in (first, second)
    )
    return not ours.isdisjoint(theirs)


def _are_of_one_thing(first: Entry, second: Entry) -> bool:
    """Paper and Parchment may have one text. A text that names its subject is of that subject alone."""
    if _share_a_name(first, second):
        return True
    ours, theirs = (set(name_key(each.label).split()) for each in (first, second))
    return ours.isdisjoint(theirs) and _names_itself(first) != _names_itself(second)


def _names_itself(entry: Entry) -> bool:
    words = [word for word in entry.label.split() if word.istitle() and not is_everyday(word)]
    names = [*names_of(entry), *(word for word in words if word in entry.content)]
    return any(has_name(fold(entry.content), name) for name in names)
