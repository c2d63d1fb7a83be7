"""The trees of books."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from lorestone.core.book import Book, Node
from lorestone.core.text import listed
from lorestone.doctor.definition import Fault, Rework, Subject, check
from lorestone.store import nodes, repairs, trees
from lorestone.tree import builders, loader, summaries

# A smaller book is read at a glance.
_FEWEST = 8


def _trees(subject: Subject) -> Iterator[tuple[Book, dict[str, Node]]]:
    for book in subject.books:
        yield book, {node.id: node for node in subject.read(nodes.of_book, book.id)}


@check("error", whole_story=True)
def tree_cycle(subject: Subject) -> Iterator[Fault]:
    """A node is under itself."""
    for book, tree in _trees(subject):
        walked: set[str] = set()
        for start in tree:
            way, at = [], start
            while at in tree and at not in walked:
                walked.add(at)
                way.append(at)
                at = tree[at].parent_id or ""
            if at in way:
                ring = listed(tree[each].label for each in way[way.index(at) :])
                cause = f"Its tree has a ring, which no one can reach from the top: {ring}."
                yield Fault(
                    book.name, cause, f"The fix moves {tree[at].label} to the top.", [repairs.to_top(at)]
                )


@check("warning", whole_story=True)
def orphan_node(subject: Subject) -> Iterator[Fault]:
    """A node's parent is gone."""
    for book, tree in _trees(subject):
        for node in tree.values():
            if node.parent_id and node.parent_id not in tree:
                cause = f"Its parent in the tree of {book.name} is gone."
                yield Fault(node.label, cause, "The fix moves it to the top.", [repairs.to_top(node.id)])


@check("warning")
def stale_filing(subject: Subject) -> Iterator[Fault]:
    """An entry is filed under a node that is gone."""
    for book, tree in _trees(subject):
        filings = subject.read(trees.filings, book.id)
        for entry in subject.entries:
            if entry.book_id == book.id and (filed := filings[entry.id].node_id) and filed not in tree:
                cause = f"It is filed under a node that the tree of {book.name} no longer has."
                yield Fault.of(entry, cause, "The fix unfiles it.", [repairs.unfile(entry.id)])


@check("warning")
def missing_tree(subject: Subject) -> Iterator[Fault]:
    """A book of eight entries or more has no tree."""
    sizes = Counter(entry.book_id for entry in subject.in_play)
    for book, tree in _trees(subject):
        if sizes[book.id] >= _FEWEST and not tree:
            cause = f"Its {sizes[book.id]} entries have no tree, which a controller and the writer browse."
            build = partial(builders.build, subject.runtime, subject.id, book.id, "meaning")
            cure = f"Run {subject.command('tree', '--build', 'meaning', '--book', book.name)}."
            if book.permission == "read-only":
                yield Fault(book.name, cause, f"Make it read-write for a moment. {cure}")
            else:
                yield Fault(book.name, cause, "The fix builds one from meaning.", Rework(build, book.id))


@check("advice", whole_story=True)
def stale_summary(subject: Subject) -> Iterator[Fault]:
    """A node's entries have changed since its summary was written."""
    for book, tree in _trees(subject):
        if not tree or book.permission == "read-only":
            continue
        shape = subject.read(loader.shape_of, subject.id, book.id, characters=1)
        reached = [node for top in shape.children[None] for node in shape.branch(top)]
        stale = [node for node in reached if shape.is_stale(node)]
        # Words that a person or a model wrote are better than any that the fix could put in their place.
        ours = [node for node in stale if node.summary_by in ("auto", "meaning", "metadata")]
        for some, flags in ((ours, ()), ([node for node in stale if node not in ours], ("--model",))):
            if some:
                again = partial(
                    summaries.of_nodes, subject.runtime, subject.id, book.id, [n.id for n in some], None
                )
                yield Fault(
                    book.name,
                    f"Entries have changed under the summary of {listed(node.label for node in some)}.",
                    f"Run {subject.command('tree', 'summarise', '--stale', *flags, '--book', book.name)}."
                    if flags
                    else "The fix writes those summaries again. No person, file or model wrote them.",
                    () if flags else Rework(again, book.id),
                )
