"""What work on a tree needs from the codex."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from sqlalchemy import Connection

from lorestone.core.book import Book, in_demand
from lorestone.core.errors import ForbiddenError, InvalidError, UnavailableError
from lorestone.core.view import View
from lorestone.index import embedding
from lorestone.runtime import Runtime
from lorestone.store import books, entries, nodes, revisions, trees, vectors
from lorestone.tree.meaning import Vectors, unit
from lorestone.tree.plan import Leaf, characters_each, leaf_of
from lorestone.tree.shape import Shape


def shape_of(connection: Connection, campaign_id: str, book_id: str, *, characters: int = 0) -> Shape:
    """As the owner sees it, with so many characters of each text: by default, what suits the book's size."""
    characters = characters or characters_each(trees.size(connection, book_id))
    leaves = {
        entry.id: leaf_of(entry, characters)
        for _, entry in entries.settled(connection, [book_id])
        if not entry.deleted
    }
    overlay = revisions.written_by_replies(connection, View(campaign_id))
    for entry_id, stored in entries.folded_many(connection, overlay).items():
        if stored.entry.book_id == book_id:
            # A swipe may take these words back, and other campaigns must not read them.
            leaves[entry_id] = leaf_of(stored.entry.model_copy(update={"enabled": False}), characters)
            if stored.entry.deleted:
                del leaves[entry_id]
    tree = in_demand(nodes.of_book(connection, book_id), (leaf.node_id for leaf in leaves.values()))
    return Shape(books.get(connection, book_id), tree, leaves.values())


def check_changeable(book: Book) -> None:
    if book.permission == "read-only":
        raise ForbiddenError(f"The book {book.name} is read-only. Make it read-write to change its tree.")


def check_buildable(shape: Shape) -> None:
    check_changeable(shape.book)
    if not shape.leaves:
        raise InvalidError(f"The book {shape.book.name} has no entries to make a tree of. Add some first.")


def embedder_name(runtime: Runtime, campaign_id: str) -> str | None:
    with suppress(UnavailableError):
        if model := embedding.embedder(runtime, campaign_id):
            return model.name
    return None


def stored_vectors(runtime: Runtime, model: str | None, leaves: Sequence[Leaf]) -> Vectors | None:
    """One for each entry, or `None` if any is missing. Nothing is embedded here."""
    rows: dict[str, list[int]] = {}
    for row, leaf in enumerate(leaves):
        rows.setdefault(leaf.digest, []).append(row)
    found: Vectors | None = None
    with runtime.database.read() as connection:
        for digest, pieces in vectors.load(connection, model, list(rows)) if model else ():
            if found is None:
                found = np.zeros((len(leaves), pieces.shape[1]), np.float16)
            found[rows.pop(digest)] = unit(pieces.astype(np.float32).mean(axis=0))
    return None if rows else found
