"""What builders take and give."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from lorestone.core.entry import Entry
from lorestone.core.settings.books import Granularity
from lorestone.core.text import split_decorators
from lorestone.core.view import is_public
from lorestone.index.passages import digest
from lorestone.tree.visibility import is_quotable

_SIZES = {"broad": 24, "balanced": 12, "fine": 6}


@dataclass(frozen=True, slots=True)
class Leaf:
    """As much of an entry as a tree needs. A large book can't be held whole."""

    id: str
    title: str
    text: str
    # Names its vectors, and changes when its text does.
    digest: str
    quotable: bool
    public: bool
    node_id: str | None
    folder_id: str | None
    kind: str
    keys: tuple[str, ...]
    tags: tuple[str, ...]
    groups: tuple[str, ...]


@dataclass(slots=True)
class Branch:
    """A node that is not stored yet. The root's own leaves are the unassigned."""

    label: str = ""
    leaves: list[Leaf] = field(default_factory=list)
    children: list["Branch"] = field(default_factory=list)
    summary: str = ""
    label_sources: list[str] = field(default_factory=list)
    summary_sources: list[str] = field(default_factory=list)
    summary_by_model: bool = False
    # The folder that it stands for, as a node's id.
    folder_id: str | None = None

    def descendants(self) -> Iterator["Branch"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def all_leaves(self) -> list[Leaf]:
        return [leaf for branch in (self, *self.descendants()) for leaf in branch.leaves]

    def child(self, label: str) -> "Branch":
        """The child of that label in any case, made if it is missing."""
        for child in self.children:
            if child.label.casefold() == label.casefold():
                return child
        self.children.append(Branch(label))
        return self.children[-1]


def leaf_of(entry: Entry, characters: int | None = None) -> Leaf:
    return Leaf(
        entry.id,
        entry.label,
        f"{entry.summary}\n{split_decorators(entry.content)[1]}".strip()[:characters],
        digest(entry),
        is_quotable(entry),
        is_public(entry),
        entry.node_id,
        entry.node_id if entry.filed_from is None else entry.filed_from or None,
        entry.kind,
        (*entry.keys, *entry.aliases),
        tuple(entry.tags),
        tuple(entry.rules.groups),
    )


def characters_each(entries: int) -> int:
    """How much of each entry is read, so that the whole stays within a few megabytes."""
    return max(100, min(3000, 4_000_000 // max(entries, 1)))


def category_size(granularity: Granularity, entries: int) -> int:
    return _SIZES.get(granularity) or min(40, max(4, round(entries**0.4 * 1.1)))


def fingerprint(leaves: Iterable[Leaf]) -> str:
    """Changes when an entry comes, goes or is rewritten, and is the same in a copy of the book."""
    return f"{sum(int(leaf.digest, 16) for leaf in leaves if leaf.quotable) % 2**48:x}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
