"""The books' trees as the controller sees them: only nodes that hold an entry which the view may use."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from lorestone.core.book import Book, Node
from lorestone.core.entry import Entry
from lorestone.tree.visibility import safe_label, safe_summary

UNASSIGNED = "Unassigned"


@dataclass(slots=True)
class OutlineBranch:
    label: str
    summary: str = ""
    # The short ids of the entries filed here, and not further down.
    own: list[str] = field(default_factory=list)
    children: list["OutlineBranch"] = field(default_factory=list)
    id: str = ""
    # A book is level 0, and the top of its tree level 1.
    level: int = 1

    def walk(self) -> Iterator["OutlineBranch"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def entries(self) -> list[str]:
        return [each for branch in self.walk() for each in branch.own]


def branches_of(
    usable: Mapping[str, Entry],
    trees: Sequence[tuple[Book, Sequence[Node]]],
    *,
    by_book: bool,
) -> list[OutlineBranch]:
    """The top level: the books, or else their trees as one, in which nodes of the same label are merged."""
    book_of = {node.id: book.id for book, nodes in trees for node in nodes}
    filed: dict[str, list[str]] = defaultdict(list)
    for short, entry in usable.items():
        in_tree = entry.node_id is not None and book_of.get(entry.node_id) == entry.book_id
        filed[entry.node_id if entry.node_id and in_tree else entry.book_id].append(short)
    is_visible = {entry.id for entry in usable.values()}.__contains__
    books = [
        OutlineBranch(book.name, book.description, children=children)
        for book, nodes in trees
        if (children := _of_book(book, nodes, filed, is_visible))
    ]
    apart = by_book and len(books) > 1
    top = books if apart else _merged([child for book in books for child in book.children])
    _number(top, 0 if apart else 1, count(1))
    return top


def _of_book(
    book: Book, nodes: Sequence[Node], filed: Mapping[str, list[str]], is_visible: Callable[[str], bool]
) -> list[OutlineBranch]:
    below: dict[str | None, list[Node]] = defaultdict(list)
    for node in nodes:
        below[node.parent_id].append(node)

    def grown(parent_id: str | None) -> list[OutlineBranch]:
        branches = (
            OutlineBranch(
                safe_label(node, is_visible),
                safe_summary(node, is_visible),
                filed.get(node.id, []),
                grown(node.id),
            )
            for node in below[parent_id]
        )
        return [branch for branch in branches if branch.own or branch.children]

    return grown(None) + ([OutlineBranch(UNASSIGNED, own=filed[book.id])] if book.id in filed else [])


def _merged(branches: Sequence[OutlineBranch]) -> list[OutlineBranch]:
    by_label: dict[str, OutlineBranch] = {}
    for branch in branches:
        first = by_label.setdefault(branch.label.casefold(), branch)
        if first is not branch:
            first.summary = " ".join(filter(None, dict.fromkeys((first.summary, branch.summary))))
            first.own = first.own + branch.own
            first.children = _merged(first.children + branch.children)
    return list(by_label.values())


def _number(branches: Sequence[OutlineBranch], level: int, numbers: Iterator[int]) -> None:
    for branch in branches:
        branch.id, branch.level = f"c{next(numbers)}", level
        _number(branch.children, level + 1, numbers)
