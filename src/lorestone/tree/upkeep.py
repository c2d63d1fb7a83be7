"""What happens to a tree unasked. It writes no revision, and a fault here fails no import and no edit."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from lorestone.core.change import FeedEvent
from lorestone.core.entry import Entry
from lorestone.core.errors import LorestoneError
from lorestone.index import embedding
from lorestone.runtime import Runtime
from lorestone.store import nodes, trees, vaults
from lorestone.store.trees import UNASSIGNED, Filing
from lorestone.tree import builders, journal, loader, stale_labels
from lorestone.tree.meaning import Sorter, WordSpace
from lorestone.tree.plan import Leaf, leaf_of
from lorestone.tree.shape import Shape
from lorestone.tree.visibility import is_quotable

# A smaller book is read at a glance.
_FEWEST = 8
# Of each node, for finding the place of a new entry.
_EXAMPLES = 12


@dataclass(frozen=True, slots=True)
class _Filer:
    # The nodes and the embedder that it was made for.
    stamp: object
    sorter: Sorter
    # An embedder's name, or what stands in for one.
    space: str | WordSpace


class _Filers(dict[str, _Filer]):
    """By book, so that recording an entry doesn't read them all."""


def follow(runtime: Runtime, written: FeedEvent) -> None:
    for entry, is_new, _ in written.entries:
        with suppress(LorestoneError):
            (_after_record if is_new else _after_revision)(runtime, written.campaign_id, entry)


def tend_campaign(runtime: Runtime, campaign_id: str, book_ids: Collection[str]) -> None:
    """Those of these books that still serve it."""
    for book in runtime.books(campaign_id):
        if book.id in book_ids:
            tend(runtime, campaign_id, book.id)


def tend(runtime: Runtime, campaign_id: str, book_id: str) -> None:
    """Give a book its first tree, or a better one while no one has touched it; else file what is loose."""
    runtime.derived(_Filers).pop(book_id, None)
    with suppress(LorestoneError):
        with runtime.database.read() as connection:
            shape = loader.shape_of(connection, campaign_id, book_id)
            filings, edited = trees.filings(connection, book_id), trees.is_edited(connection, book_id)
        loader.check_changeable(shape.book)
        loose = [leaf for leaf in shape.held[None] if filings[leaf.id].node_id != UNASSIGNED]
        makers = {node.made_by for node in shape.nodes.values()}
        untouched = not (edited or any(place.pinned for place in filings.values()))
        if untouched and makers <= {"auto"} and len(loose) >= max(_FEWEST, len(shape.leaves) / 2):
            _build(runtime, campaign_id, shape)
        elif untouched and makers == {"auto", "file"} and _mostly_in_folders(shape):
            _give_way(runtime, campaign_id, book_id)
        else:
            _refile(runtime, campaign_id, shape, filings)
            _remake_hidden(runtime, campaign_id, shape)
        _note_coverage(runtime, campaign_id, shape)


def refile(runtime: Runtime, campaign_id: str, book_id: str) -> None:
    """After a tree was put in place that knows nothing of the latest entries."""
    with suppress(LorestoneError):
        with runtime.database.read() as connection:
            shape = loader.shape_of(connection, campaign_id, book_id)
            filings = trees.filings(connection, book_id)
        _refile(runtime, campaign_id, shape, filings)
        if stale_labels.tells_a_secret(shape):
            _remake_hidden(runtime, campaign_id, shape)


def _after_record(runtime: Runtime, campaign_id: str, entry: Entry) -> None:
    with runtime.database.read() as connection:
        tree, size = nodes.of_book(connection, entry.book_id), trees.size(connection, entry.book_id)
        untouched = not trees.is_edited(connection, entry.book_id)
    # A new note would go in its entry's folder, which is for the vault's owner to choose.
    if entry.book_id in runtime.cached("vaults", vaults.every) and any(node.folder for node in tree):
        return
    # A tree that no one has touched is made afresh each time that its book doubles.
    due = size >= _FEWEST and (not tree or size.bit_count() == 1)
    if due and untouched and all(node.made_by == "auto" for node in tree):
        _build(runtime, campaign_id, runtime.read(loader.shape_of, campaign_id, entry.book_id))
    elif tree and entry.node_id is None:
        leaves = [leaf_of(entry)]
        filer = runtime.derived(_Filers).get(entry.book_id)
        stamp = [node.id for node in tree], embedding.choice(runtime, campaign_id)
        if not (filer and filer.stamp == stamp and _file_with(runtime, filer, leaves)):
            _file(runtime, campaign_id, runtime.read(loader.shape_of, campaign_id, entry.book_id), leaves)


def _after_revision(runtime: Runtime, campaign_id: str, entry: Entry) -> None:
    if is_quotable(entry):
        return
    tree = runtime.read(nodes.of_book, entry.book_id)
    if any(entry.id in (*node.label_sources, *node.summary_sources) for node in tree):
        _remake_hidden(runtime, campaign_id, runtime.read(loader.shape_of, campaign_id, entry.book_id))


def _refile(runtime: Runtime, campaign_id: str, shape: Shape, filings: Mapping[str, Filing]) -> None:
    # An entry that a file keeps outside its folders stays there.
    as_given = all(node.folder for node in shape.nodes.values())
    loose = [leaf for leaf in shape.held[None] if filings[leaf.id].node_id != UNASSIGNED]
    _file(runtime, campaign_id, shape, [leaf for leaf in loose if leaf.node_id or not as_given])


def _note_coverage(runtime: Runtime, campaign_id: str, shape: Shape) -> None:
    """A summary that came in a file is taken to be made from its entries, as they are now."""
    if new := [node.id for node in shape.nodes.values() if node.summary and not node.covers]:
        with journal.editing(runtime, campaign_id, shape.book.id) as edit:
            now = edit.shape
            fresh = (now.nodes[key] for key in new if key in now.nodes)
            edit.save(*(stale_labels.covering(node, now.under(node)) for node in fresh))


def _build(runtime: Runtime, campaign_id: str, shape: Shape) -> None:
    if len(shape.leaves) < _FEWEST or any(leaf.folder_id for leaf in shape.leaves):
        return
    root = builders.default_plan(runtime, campaign_id, shape.leaves)
    with journal.editing(runtime, campaign_id, shape.book.id) as edit:
        # Someone may have got there first.
        if not trees.is_edited(edit.connection, shape.book.id) and edit.nodes == shape.nodes:
            builders.replace(edit, root, "auto")


def _mostly_in_folders(shape: Shape) -> bool:
    return sum(leaf.folder_id is not None for leaf in shape.leaves) >= len(shape.leaves) / 2


def _give_way(runtime: Runtime, campaign_id: str, book_id: str) -> None:
    """The file has brought a tree of its own."""
    with journal.editing(runtime, campaign_id, book_id) as edit:
        edit.remove(node for node in edit.nodes.values() if node.made_by == "auto")
        edit.file({leaf.id: Filing() for leaf in edit.shape.leaves})


def _file(runtime: Runtime, campaign_id: str, shape: Shape, loose: Sequence[Leaf]) -> None:
    # A category that a secret or a reply named would outlast it, with another entry in it.
    lasting = (
        key
        for key, node in shape.nodes.items()
        if not node.on_demand or any(leaf.quotable for leaf in shape.held[key])
    )
    examples = [leaf for key in lasting for leaf in shape.held[key][:_EXAMPLES]]
    if not (loose and examples):
        return
    model, every = loader.embedder_name(runtime, campaign_id), [*examples, *loose]
    known = loader.stored_vectors(runtime, model, every)
    space: str | WordSpace
    if model and known is not None:
        space = model
    else:
        space = WordSpace(examples)
        known = space.vectors(examples)
    sorter = Sorter([leaf.node_id or "" for leaf in examples], known)
    filer = _Filer((list(shape.nodes), embedding.choice(runtime, campaign_id)), sorter, space)
    runtime.derived(_Filers)[shape.book.id] = filer
    _file_with(runtime, filer, loose)


def _file_with(runtime: Runtime, filer: _Filer, loose: Sequence[Leaf]) -> bool:
    space = filer.space
    vectors = loader.stored_vectors(runtime, space, loose) if isinstance(space, str) else space.vectors(loose)
    if vectors is None:
        return False
    places = filer.sorter.places(loose, vectors)
    with runtime.database.write() as connection:
        trees.file(connection, {key: Filing(node_id) for key, node_id in places.items()})
    return True


def _remake_hidden(runtime: Runtime, campaign_id: str, shape: Shape) -> None:
    if stale_labels.has_lost_sources(shape):
        with journal.editing(runtime, campaign_id, shape.book.id) as edit:
            edit.save(*stale_labels.remade(edit.shape))
