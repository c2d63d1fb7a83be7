"""The facade of a book's tree."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from typing import Any, get_args

from lorestone.core.book import Book, BuildMethod, CampaignRecord, Outline, TreeReport, pick_book
from lorestone.core.connection import Prompt
from lorestone.core.entry import Entry
from lorestone.core.errors import ConflictError, InvalidError, NotFoundError
from lorestone.core.job import Progress, no_progress
from lorestone.core.view import View
from lorestone.lore import dated_edits, editor
from lorestone.runtime import Runtime
from lorestone.store import books, entries, trees
from lorestone.tree import builders, edits, jobs, journal, loader, model_builder, summaries, upkeep
from lorestone.tree.shape import Shape


class Tree:
    """A book's categories. Get one from `Campaign.tree`.

    A node is named by its id, its path (`Places/Inns`) or its label, and an entry by its id or title.
    """

    def __init__(self, runtime: Runtime, campaign_id: str, book: Book, view: View | None = None) -> None:
        self._view = view or View(campaign_id)
        self._runtime = runtime
        self._campaign_id = campaign_id
        self._book = book

    def __repr__(self) -> str:
        return f"<Tree of {self._book.name}>"

    def outline(self) -> Outline:
        shape = self._shape()
        if self._view.as_of is None:
            return shape.outline()
        seen = {each.id: each for each in self._runtime.read(entries.visible, self._view)}
        then = (
            replace(leaf, title=seen[leaf.id].label, node_id=seen[leaf.id].node_id)
            for leaf in shape.leaves
            if leaf.id in seen
        )
        return Shape(shape.book, shape.nodes.values(), then).of_only(seen).outline()

    def build(
        self, method: BuildMethod = "meaning", *, wait: bool = True, progress: Progress = no_progress
    ) -> TreeReport:
        """Replace the tree. Without `wait`, a model's build is left as a job for the server."""
        if method not in get_args(BuildMethod):
            raise InvalidError(f"A tree can't be built from {method}. Choose metadata, meaning or model.")
        if method != "model":
            return builders.build(self._runtime, self._campaign_id, self._book.id, method)
        model_builder.material(self._runtime, self._campaign_id, self._book.id)
        return self._by_model({}, wait, progress)

    def preview(self) -> Prompt:
        """The first prompt that `build("model")` would send."""
        return model_builder.first_prompt(self._runtime, self._campaign_id, self._book.id)

    def summarise(
        self,
        node: str | None = None,
        *,
        entry: str | None = None,
        stale: bool = False,
        model: bool = False,
        wait: bool = True,
        progress: Progress = no_progress,
    ) -> TreeReport:
        """Write again the summary of an entry, a node, or every node (with `stale`, every stale one)."""
        if entry is not None and (node is not None or stale):
            raise InvalidError("Summarise an entry or nodes, and not both at once.")
        shape = self._shape()
        loader.check_changeable(shape.book)
        where = self._runtime, self._campaign_id, self._book.id
        if entry is not None:
            found = self._entry(entry)
            if model:
                return self._by_model({"entry": found.id}, wait, progress)
            return summaries.of_entry(*where, found.id, None)
        if not shape.nodes:
            raise InvalidError(f"The book {shape.book.name} has no nodes to summarise. Build its tree first.")
        chosen = shape.nodes.values() if node is None else [shape.find(node)]
        ids = [each.id for each in chosen if not stale or shape.is_stale(each)]
        return (
            self._by_model({"nodes": ids}, wait, progress) if model else summaries.of_nodes(*where, ids, None)
        )

    def create(self, label: str, *, parent: str | None = None, summary: str = "") -> TreeReport:
        with self._editing() as edit:
            return edits.create(edit, label, parent, summary)

    def change(
        self,
        node: str,
        *,
        label: str | None = None,
        summary: str | None = None,
        base: Mapping[str, Any] | None = None,
    ) -> TreeReport:
        """Rename a node, or write its summary. `base` holds the two as they were read, to merge against."""
        with self._editing() as edit:
            return edits.change(edit, node, label, summary, base or {})

    def move(self, node: str, parent: str | None, *, position: int | None = None) -> TreeReport:
        """Under another node, or with `None` to the top. `position` counts from 0; the default is last."""
        with self._editing() as edit:
            return edits.move(edit, node, parent, position)

    def delete(self, node: str, *, into: str | None = None) -> TreeReport:
        """Its entries and nodes go into another, by default its parent. No entry is deleted."""
        with self._editing() as edit:
            return edits.delete(edit, node, into)

    def file(self, entries: str | Iterable[str], node: str | None) -> TreeReport:
        """Move entries to a node, or with `None` to Unassigned. Their versions don't change."""
        some = [self._entry(each) for each in ([entries] if isinstance(entries, str) else entries)]
        with self._editing() as edit:
            return edits.file(edit, some, node)

    def flag(
        self,
        node: str,
        *,
        constant: bool | None = None,
        enabled: bool | None = None,
        selective: bool | None = None,
    ) -> TreeReport:
        """Set or clear flags on every entry of a branch."""
        flags = {"rules.constant": constant, "enabled": enabled, "rules.selective": selective}
        with self._editing() as edit:
            return edits.flag(edit, node, flags)

    def describe(
        self,
        entry: str,
        *,
        summary: str | None = None,
        aliases: list[str] | None = None,
        tags: list[str] | None = None,
    ) -> TreeReport:
        """Replace those of an entry's summary, aliases and tags that are given."""
        found = self._entry(entry)
        fields: dict[str, Any] = {"summary": summary, "aliases": aliases, "tags": tags}
        given = {name: value for name, value in fields.items() if value is not None}
        if given and (as_of := self._view.as_of):
            fields = {"tags": found.tags} | dated_edits.of_the_whole(as_of.order, as_of, found, given, False)
        with self._editing() as edit:
            return edits.describe(edit, found.id, fields)

    def last_change(self) -> str:
        """What `undo` would take back, in words. Empty if there is nothing that this campaign can undo."""
        if self._view.as_of:
            # It may name any entry or node.
            return ""
        with self._runtime.database.read() as connection, suppress(NotFoundError, ConflictError):
            return str(journal.last_change(connection, self._campaign_id, self._book.id)["done"])
        return ""

    def undo(self, expected: str | None = None) -> TreeReport:
        """Take back the latest build or edit. Raises `ConflictError` if that is not the `expected` one."""
        with self._editing() as edit:
            report = journal.undo(edit, expected)
        upkeep.refile(self._runtime, self._campaign_id, self._book.id)
        return report

    def _editing(self) -> AbstractContextManager[journal.TreeEdit]:
        return journal.editing(self._runtime, self._campaign_id, self._book.id)

    def _shape(self) -> Shape:
        return self._runtime.read(loader.shape_of, self._campaign_id, self._book.id)

    def _entry(self, id_or_title: str) -> Entry:
        return editor.find(self._runtime, View(self._campaign_id), id_or_title, book=self._book)

    def _by_model(self, work: dict[str, Any], wait: bool, progress: Progress) -> TreeReport:
        payload = {"campaign": self._campaign_id, "book": self._book.id} | work
        if wait:
            return jobs.finish(self._runtime, payload, progress)
        return TreeReport(done="Queued for the model.", job_id=jobs.start(self._runtime, payload).id)


def trees_of(runtime: Runtime, campaign: CampaignRecord, book: str | None) -> list[Tree]:
    """The tree of that book; else those of the books that have had entries; else that of its own."""
    with runtime.database.read() as connection:
        attached = books.of_campaign(connection, campaign.id)
        filled = [each for each in attached if trees.size(connection, each.id)]
    chosen = filled if filled and book is None else [pick_book(attached, book or campaign.own_book_id)]
    return [Tree(runtime, campaign.id, each) for each in chosen]


def tree_of(runtime: Runtime, campaign: CampaignRecord, book: str | None, view: View) -> Tree:
    first, *others = every = trees_of(runtime, campaign, book)
    if others:
        names = ", ".join(tree._book.name for tree in every)
        raise InvalidError(f"{campaign.name} has several books. Name the one that you mean: {names}.")
    return Tree(runtime, campaign.id, first._book, view)
