"""Changes to a tree, each with what undoes it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from propcache.api import cached_property
from sqlalchemy import Connection

from lorestone.core.book import Node, TreeReport
from lorestone.core.change import FeedItem
from lorestone.core.entry import Author, Entry, state_of
from lorestone.core.errors import ConflictError, NotFoundError
from lorestone.core.view import View
from lorestone.lore.writes import writing
from lorestone.runtime import Runtime
from lorestone.store import books, entries, nodes, trees
from lorestone.store.entries import Origin
from lorestone.store.trees import Filing
from lorestone.tree.loader import check_changeable, shape_of
from lorestone.tree.shape import Shape


class TreeEdit:
    """One change, within one transaction. What it shows is the tree as it was before."""

    def __init__(self, connection: Connection, campaign_id: str, book_id: str) -> None:
        self.connection = connection
        self.book = books.get(connection, book_id)
        self.revised: list[Entry] = []
        self.campaign_id = campaign_id
        self._view = View(campaign_id)
        self._nodes = {node.id: node for node in nodes.with_retired(connection, book_id)}
        self._filings = trees.filings(connection, book_id)
        self._before: dict[str, dict[str, Any]] = {"nodes": {}, "filings": {}, "fields": {}}

    @cached_property
    def shape(self) -> Shape:
        """It reads every entry, which an edit may not need. Ask for it before changing anything."""
        return self.reread()

    def reread(self) -> Shape:
        """With the changes so far."""
        return shape_of(self.connection, self._view.campaign_id, self.book.id)

    @property
    def nodes(self) -> dict[str, Node]:
        return {key: node for key, node in self._nodes.items() if not node.retired}

    @property
    def folders(self) -> dict[str, Node]:
        return {key: node for key, node in self._nodes.items() if node.folder}

    def entry(self, entry_id: str) -> Entry:
        return entries.get(self.connection, self._view, entry_id)

    def save(self, *changed: Node) -> None:
        self._note(node.id for node in changed)
        nodes.save(self.connection, *changed)

    def remove(self, gone: Iterable[Node]) -> None:
        gone = list(gone)
        self.save(*(node.model_copy(update={"retired": True}) for node in gone if node.folder))
        self._note(node.id for node in gone)
        nodes.drop(self.connection, [node.id for node in gone if not node.folder])

    def file(self, places: Mapping[str, Filing]) -> None:
        places = {key: place for key, place in places.items() if self._filings.get(key, place) != place}
        self._before["filings"] |= {key: self._filings[key] for key in places}
        trees.file(self.connection, places)

    def revise(self, entry: Entry, fields: Mapping[str, Any], author: Author = "person") -> None:
        after = entries.revise(self.connection, entry, fields, Origin(author, "in the tree"))
        if after is not entry:
            old, new = state_of(entry), state_of(after)
            self._before["fields"][entry.id] = {name: (old[name], new[name]) for name in fields}
            self.revised.append(after)

    def note_binning(self, entry: Entry) -> None:
        self._before["fields"][entry.id] = {"deleted": (False, True)}

    def finish(self, done: str, node_id: str | None = None, warnings: Iterable[str] = ()) -> TreeReport:
        """Make it the edit that `undo` takes back, even an empty one: else an earlier one would go."""
        trees.push_edit(self.connection, self.book.id, self._before | {"done": done, "by": self.campaign_id})
        return TreeReport(done=done, node_id=node_id, warnings=list(warnings))

    def _note(self, node_ids: Iterable[str]) -> None:
        for key in node_ids:
            self._before["nodes"][key] = nodes.as_row(self._nodes[key]) if key in self._nodes else None


@contextmanager
def editing(runtime: Runtime, campaign_id: str, book_id: str) -> Iterator[TreeEdit]:
    with writing(runtime) as write:
        edit = TreeEdit(write.connection, campaign_id, book_id)
        check_changeable(edit.book)
        yield edit
        write.announce(campaign_id, *map(FeedItem, edit.revised))


def last_change(connection: Connection, campaign_id: str, book_id: str) -> dict[str, Any]:
    """What `undo` would take back. In a book that campaigns share, each undoes only its own."""
    last, name = trees.last_edit(connection, book_id), books.get(connection, book_id).name
    if last is None:
        raise NotFoundError(f"The tree of {name} has no edit left to undo.")
    others = set(books.campaign_ids(connection, book_id)) - {campaign_id}
    if last.get("by") in others:
        raise ConflictError(f"The last change to the tree of {name} was another campaign's. Undo it there.")
    return last


def undo(edit: TreeEdit, expected: str | None = None) -> TreeReport:
    """A field that has been changed again since is left as it is."""
    last = last_change(edit.connection, edit.campaign_id, edit.book.id)
    if expected not in (None, last["done"]):
        raise ConflictError(f"Nothing was undone, since the last change is now another: {last['done']}")
    trees.drop_last_edit(edit.connection, edit.book.id)
    nodes.drop(edit.connection, last["nodes"])
    nodes.add(edit.connection, [nodes.from_row(row) for row in last["nodes"].values() if row])
    edit.file({key: Filing(*place) for key, place in last["filings"].items()})
    warnings = []
    for entry_id, changes in last["fields"].items():
        entry = edit.entry(entry_id)
        now = state_of(entry)
        untouched = {name: old for name, (old, new) in changes.items() if now[name] == new}
        edit.revise(entry, untouched)
        if len(untouched) < len(changes):
            warnings.append(f"{entry.label} has been edited since, and keeps that edit.")
    return TreeReport(done=f"Undone: {last['done']}", warnings=warnings)
