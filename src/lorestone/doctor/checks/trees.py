"""The trees of books."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from lorestone.codex.trees import building, reading, summarising
from lorestone.doctor.definition import Fault, Rework, check
from lorestone.doctor.patient import Patient
from lorestone.model.book import Book, Node
from lorestone.model.text import listed
from lorestone.store import nodes, repairs, trees

# A smaller book is read at a glance.
_FEWEST = 8


def _trees(patient: Patient) -> Iterator[tuple[Book, dict[str, Node]]]:
    for book in patient.books:
        yield book, {node.id: node for node in patient.read(nodes.of_book, book.id)}


@check("error")
def tree_cycle(patient: Patient) -> Iterator[Fault]:
    """A node is under itself."""
    for book, tree in _trees(patient):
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


@check("warning")
def orphan_node(patient: Patient) -> Iterator[Fault]:
    """A node's parent is gone."""
    for book, tree in _trees(patient):
        for node in tree.values():
            if node.parent_id and node.parent_id not in tree:
                cause = f"Its parent in the tree of {book.name} is gone."
                yield Fault(node.label, cause, "The fix moves it to the top.", [repairs.to_top(node.id)])


@check("warning")
def stale_filing(patient: Patient) -> Iterator[Fault]:
    """An entry is filed under a node that is gone."""
    for book, tree in _trees(patient):
        filings = patient.read(trees.filings, book.id)
        for entry in patient.entries:
            if entry.book_id == book.id and (filed := filings[entry.id].node_id) and filed not in tree:
                cause = f"It is filed under a node that the tree of {book.name} no longer has."
                yield Fault(entry.label, cause, "The fix unfiles it.", [repairs.unfile(entry.id)], entry.id)


@check("warning")
def missing_tree(patient: Patient) -> Iterator[Fault]:
    """A book of eight entries or more has no tree."""
    sizes = Counter(entry.book_id for entry in patient.in_play)
    for book, tree in _trees(patient):
        if sizes[book.id] >= _FEWEST and not tree:
            cause = f"Its {sizes[book.id]} entries have no tree, which a controller and the writer browse."
            build = partial(building.build, patient.runtime, patient.id, book.id, "meaning")
            cure = f"Run {patient.command('tree', '--build', 'meaning', '--book', book.name)}."
            if book.permission == "read-only":
                yield Fault(book.name, cause, f"Make it read-write for a moment. {cure}")
            else:
                yield Fault(book.name, cause, "The fix builds one from meaning.", Rework(build, book.id))


@check("advice")
def stale_summary(patient: Patient) -> Iterator[Fault]:
    """A node's entries have changed since its summary was written."""
    for book, tree in _trees(patient):
        if not tree or book.permission == "read-only":
            continue
        shape = patient.read(reading.shape_of, patient.id, book.id, characters=1)
        reached = [node for top in shape.children[None] for node in shape.branch(top)]
        stale = [node for node in reached if shape.is_stale(node)]
        # Words that a person or a model wrote are better than any that the fix could put in their place.
        ours = [node for node in stale if node.summary_by in ("auto", "meaning", "metadata")]
        for some, flags in ((ours, ()), ([node for node in stale if node not in ours], ("--model",))):
            if some:
                again = partial(
                    summarising.of_nodes, patient.runtime, patient.id, book.id, [n.id for n in some], None
                )
                yield Fault(
                    book.name,
                    f"Entries have changed under the summary of {listed(node.label for node in some)}.",
                    f"Run {patient.command('tree', 'summarise', '--stale', *flags, '--book', book.name)}."
                    if flags
                    else "The fix writes those summaries again. No person, file or model wrote them.",
                    () if flags else Rework(again, book.id),
                )
