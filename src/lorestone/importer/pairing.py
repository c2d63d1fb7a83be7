"""Which entries of a campaign are a file's entries, imported before.

Ids and file names prove little: every book numbers its entries from 0, and many are called `lorebook.json`.
So a book is taken for the file's only when their entries agree, and in doubt the file gets a new book.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lorestone.core.book import Book
from lorestone.core.entry import Entry, Lore
from lorestone.formats.document import Item
from lorestone.importer.baseline import Marks, mark


class StoredEntry(NamedTuple):
    """A stored entry, and what imports have noted of it."""

    entry: Entry
    imported: dict[str, Any]


class IncomingEntry(NamedTuple):
    book: Book
    known: list[StoredEntry]
    # It was imported from this very path; from a file or a book of this name.
    same_path: bool
    same_name: bool


@dataclass(slots=True)
class Pairing:
    # Where the file's other entries go. With none, they need a new book.
    home: IncomingEntry | None = None
    # By place in the file.
    pairs: dict[int, StoredEntry] = field(default_factory=dict)


class _Signs(NamedTuple):
    source_id: Any
    title: Any
    content: Any
    keys: Any


def _both(one: Any, other: Any) -> Hashable:
    return None if one is None or other is None else (one, other)


# Surest first; `None` pairs with nothing. The weight is what such a pair says about the whole book.
_Test = tuple[Callable[[_Signs], Hashable], float]
_TESTS: tuple[_Test, ...] = (
    (lambda signs: signs if signs.content or signs.title or signs.keys else None, 1),
    (lambda signs: _both(signs.title, signs.content), 1),
    (lambda signs: _both(signs.source_id, signs.content), 1),
    (lambda signs: _both(signs.source_id, signs.title), 0.5),
    (lambda signs: signs.content, 1),
    (lambda signs: _both(signs.title, signs.keys), 0.5),
    (lambda signs: _both(signs.source_id, signs.keys), 0.5),
    (lambda signs: signs.title, 0.25),
    (lambda signs: signs.keys, 0.25),
)
# In the same file, an entry with nothing left but its id was rewritten; a wholly blank one is still there.
_SAME_FILE_TESTS: tuple[_Test, ...] = ((lambda signs: signs.source_id, 0), (lambda signs: signs, 0))


def pair(items: Sequence[Item], candidates: Sequence[IncomingEntry], *, chosen: bool = False) -> Pairing:
    """With `chosen`, the user has said that the only candidate is the file's book."""
    by_id = {known.entry.id: known for candidate in candidates for known in candidate.known}
    pairing = Pairing()
    for place, item in enumerate(items):
        if known := by_id.pop(item.stamp.partition("@")[0], None):
            pairing.pairs[place] = known
    stamped = dict(pairing.pairs)
    signs = {place: _signs(item.lore) for place, item in enumerate(items) if by_id and place not in stamped}
    for candidate in sorted(candidates, key=lambda each: (not each.same_path, not each.same_name)):
        known_here = [known for known in candidate.known if known.entry.id in by_id]
        pairs, score = _pair_with(signs, known_here, candidate)
        if chosen or _is_kin(candidate, known_here, len(signs), pairs, score):
            pairing.home = pairing.home or candidate
            pairing.pairs |= pairs
            signs = {place: each for place, each in signs.items() if place not in pairs}
    home = pairing.home
    if home and not (chosen or home.same_path or home.same_name) and 2 * len(pairing.pairs) < len(items):
        # Another book, which happens to include a small one.
        return Pairing(None, stamped)
    if home is None and stamped:
        book_id = next(iter(stamped.values())).entry.book_id
        pairing.home = next(each for each in candidates if each.book.id == book_id)
    return pairing


def _is_kin(
    candidate: IncomingEntry, known: list[StoredEntry], size: int, pairs: dict[int, StoredEntry], score: float
) -> bool:
    if candidate.same_path:
        return 4 * score >= min(len(known), size) and (score > 0 or not known or not size)
    # What the user has added to a book, or put in its bin, is no sign that this is another.
    paired = {each.entry.id for each in pairs.values()}
    expected = sum(
        each.entry.id in paired or bool(each.imported and not each.entry.deleted) for each in known
    )
    return score > 0 and (2 * score >= expected if candidate.same_name else 2 * score > expected)


def _pair_with(
    signs: dict[int, _Signs], known: list[StoredEntry], candidate: IncomingEntry
) -> tuple[dict[int, StoredEntry], float]:
    pairs: dict[int, StoredEntry] = {}
    score = 0.0
    # An entry is known by what it was in each file, and by what it is now.
    free = {each.entry.id: (each, _all_signs(each)) for each in known} if signs else {}
    for test, weight in _TESTS + (_SAME_FILE_TESTS if candidate.same_path else ()):
        waiting: dict[Hashable, deque[str]] = defaultdict(deque)
        for entry_id, (_, versions) in free.items():
            for key in {test(version) for version in versions} - {None}:
                waiting[key].append(entry_id)
        for place, each in signs.items() if waiting else ():
            queue = waiting.get(test(each)) if place not in pairs else None
            while queue and queue[0] not in free:
                queue.popleft()
            if queue:
                pairs[place] = free.pop(queue.popleft())[0]
                score += weight
    return pairs, score


def _all_signs(known: StoredEntry) -> set[_Signs]:
    noted: list[Marks] = [marks for _, marks in known.imported.get("files", ())]
    return {_signs(known.entry), *(_Signs(*map(marks.get, _Signs._fields)) for marks in noted)}


def _signs(lore: Lore) -> _Signs:
    return _Signs(*(mark(value) if (value := getattr(lore, name)) else None for name in _Signs._fields))
