"""Books, the nodes of their trees, and the campaigns that they serve."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from pydantic import Field

from lorestone.core.entry import Frozen
from lorestone.core.errors import InvalidError, NotFoundError

Permission = Literal["read-write", "read-only", "write-only"]
BuildMethod = Literal["metadata", "meaning", "model"]
# `auto` is a build that no one asked for, which a better one may replace.
Maker = Literal["file", "auto", "metadata", "meaning", "model", "person"]


class Book(Frozen):
    """Entries and their tree. One book may serve many campaigns."""

    id: str
    name: str
    description: str = ""
    enabled: bool = True
    permission: Permission = "read-write"
    # Campaigns that are made later get it too.
    everywhere: bool = False
    # Its entries go in only when the story names them, as for spoilers.
    only_when_named: bool = False
    # Which files it was imported from.
    source: dict[str, Any] = Field(default_factory=dict, repr=False)

    @property
    def chapters(self) -> list[str]:
        """Of a manuscript, in order."""
        return list(self.source.get("chapters", ()))


class Node(Frozen):
    """A category of a book's tree."""

    id: str
    book_id: str
    parent_id: str | None = None
    label: str
    summary: str = ""
    position: int = 0
    # The rest is bookkeeping, which no dump shows. `store.nodes` says what these two mean.
    folder: tuple[str, ...] = Field((), exclude=True, repr=False)
    retired: bool = Field(False, exclude=True, repr=False)
    made_by: Maker = Field("file", exclude=True, repr=False)
    summary_by: Maker = Field("file", exclude=True, repr=False)
    # A digest of the entries that were under it when its summary was written. Empty if that isn't known.
    covers: str = Field("", exclude=True, repr=False)
    # The ids of the entries that each text was made from. `tree.visibility` hides it with any of them.
    label_sources: list[str] = Field(default_factory=list, exclude=True, repr=False)
    summary_sources: list[str] = Field(default_factory=list, exclude=True, repr=False)
    # A model named it for an entry that it wrote. Its label may tell as much, so it goes when its entries do.
    on_demand: bool = Field(False, exclude=True, repr=False)


def in_demand(tree: Sequence[Node], filed_in: Iterable[str | None]) -> list[Node]:
    """Without the nodes made on demand under which there is no entry, and no node that stands for itself."""
    parents, needed = {node.id: node.parent_id for node in tree}, set[str]()
    for node_id in {*filed_in, *(node.id for node in tree if not node.on_demand)}:
        while node_id and node_id not in needed:
            needed.add(node_id)
            node_id = parents.get(node_id)
    return [node for node in tree if node.id in needed]


class OutlineEntry(Frozen):
    id: str
    title: str


class OutlineNode(Frozen):
    id: str
    label: str
    summary: str
    # `auto` is the tree that a book gets at import.
    made_by: Maker
    # Its entries have changed since its summary was written.
    stale: bool
    # How many entries are in it and under it.
    size: int
    entries: list[OutlineEntry]
    children: list["OutlineNode"]


class Outline(Frozen):
    """A book's tree, as its owner sees it."""

    book: str
    book_id: str
    nodes: list[OutlineNode]
    unassigned: list[OutlineEntry]


class TreeReport(Frozen):
    """What was done to a tree."""

    # In a sentence.
    done: str
    # The node that was made or changed, if it was one.
    node_id: str | None = None
    # Where the work goes on in the background.
    job_id: str | None = None
    warnings: list[str] = Field(default_factory=list)


class CampaignRecord(Frozen):
    id: str
    name: str
    # Where new memories go.
    own_book_id: str
    sample: bool = False


def pick_book(among: Sequence[Book], id_or_name: str) -> Book:
    found = [book for book in among if book.id == id_or_name] or [
        book for book in among if book.name.casefold() == id_or_name.casefold()
    ]
    if len(found) > 1:
        ids = ", ".join(book.id for book in found)
        raise InvalidError(f"{len(found)} books are named {id_or_name}. Name one by its id: {ids}.")
    if not found:
        names = ", ".join(book.name for book in among) or "none"
        raise NotFoundError(f"There is no book named {id_or_name} here. There are: {names}.")
    return found[0]


def own_book_of(among: Sequence[CampaignRecord], campaign_id: str) -> str:
    """Its id."""
    for campaign in among:
        if campaign.id == campaign_id:
            return campaign.own_book_id
    raise NotFoundError("The campaign has been deleted.")
