"""One entry as a person names it and edits it. `writes` makes the writes."""

import difflib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from lorestone.core.book import Book
from lorestone.core.change import Change
from lorestone.core.entry import Entry, Lore, Revision
from lorestone.core.errors import InvalidError, NotFoundError
from lorestone.core.view import View
from lorestone.lore.writes import writing
from lorestone.runtime import Runtime
from lorestone.store import entries, nodes, revisions, trees
from lorestone.store.entries import Origin
from lorestone.store.trees import UNASSIGNED, Filing


def find(runtime: Runtime, view: View, id_or_title: str, *, book: Book | None = None) -> Entry:
    """In the whole campaign, or in one of its books."""

    def here(entry: Entry) -> bool:
        return book is None or entry.book_id == book.id

    with runtime.database.read() as connection:
        with suppress(NotFoundError):
            if here(entry := entries.get(connection, view, id_or_title)):
                return entry
        live = list(filter(here, entries.visible(connection, view)))
        wanted = " ".join(id_or_title.split()).casefold()
        found = [entry for entry in live if entry.label.casefold() == wanted] or [
            entry
            for entry in entries.visible(connection, view, deleted=True)
            if here(entry) and entry.label.casefold() == wanted
        ]
    if len(found) > 1:
        ids = ", ".join(entry.id for entry in found[:5])
        raise InvalidError(f"{len(found)} entries are titled {id_or_title}. Name one by its id: {ids}.")
    if not found:
        labels = {entry.label.casefold(): entry.label for entry in live}
        close = [label for label in labels if wanted in label] or difflib.get_close_matches(
            wanted, labels, n=1
        )
        cure = f"Did you mean {labels[close[0]]}?" if close else "`lorestone list` shows them."
        raise NotFoundError(
            f"There is no entry titled {id_or_title}{f' in {book.name}' if book else ''}. {cure}"
        )
    return found[0]


def record(runtime: Runtime, view: View, fields: Mapping[str, Any], book: str | None = None) -> Entry:
    with writing(runtime) as write:
        [entry] = write.apply(view, [Change(book_id=book, fields=dict(fields))], Origin())
        _check_node(write.connection, entry.book_id, entry.node_id)
    return _as_followed(runtime, view, entry)


def revise(
    runtime: Runtime, view: View, entry_id: str, fields: Mapping[str, Any], version: int | None
) -> Entry:
    """A new `node_id` files the entry, which is no revision."""
    written = {name: value for name, value in fields.items() if name != "node_id"}
    with writing(runtime) as write:
        [entry] = write.apply(view, [Change(entry_id=entry_id, version=version, fields=written)], Origin())
        if (node_id := fields.get("node_id", entry.node_id)) != entry.node_id:
            _check_node(write.connection, entry.book_id, node_id)
            trees.file(write.connection, {entry.id: Filing(node_id or UNASSIGNED, pinned=True)})
    return _as_followed(runtime, view, entry)


def restore(
    runtime: Runtime,
    view: View,
    entry_id: str,
    to_version: int | None,
    fields_at: Callable[[Connection, Entry, int], dict[str, Any]],
) -> Entry:
    """Out of the bin, and back to a version if one is given."""
    note = "restored" if to_version is None else f"restored version {to_version}"
    with writing(runtime) as write:
        entry = entries.get(write.connection, view, entry_id)
        fields = {} if to_version is None else fields_at(write.connection, entry, to_version)
        change = Change(entry_id=entry.id, fields=fields | {"deleted": False})
        write.apply(replace(view, as_of=None), [change], Origin(note=note))
    return _as_followed(runtime, view, entry)


def history(runtime: Runtime, view: View, entry_id: str) -> list[Revision]:
    with runtime.database.read() as connection:
        seen, whole = (entries.get(connection, each, entry_id) for each in (view, replace(view, as_of=None)))
        every = revisions.history(connection, seen.id)
    # An older version may tell what is now untold, and with no date on it.
    untold = {name for name in Lore.model_fields if getattr(seen, name) != getattr(whole, name)}
    untold |= {each.field for each in view.as_of.later(whole)} if view.as_of else set()
    return [
        each.model_copy(
            update={"changes": {name: each.changes[name] for name in each.changes if name not in untold}}
        )
        for each in every
    ]


def _as_followed(runtime: Runtime, view: View, entry: Entry) -> Entry:
    """The tree may have filed it since, and writing its note may have revised it."""
    return runtime.read(entries.get, view, entry.id)


def _check_node(connection: Connection, book_id: str, node_id: str | None) -> None:
    if node_id is not None and all(node.id != node_id for node in nodes.of_book(connection, book_id)):
        raise NotFoundError(
            f"The entry's book has no node {node_id}. `lorestone tree --json` gives their ids."
        )
