"""A tree in a portable campaign.

A portable entry's `node_id` is the one that its revisions hold, and merges as any field does. Where entries
are filed, and how each node came about, travel under one key of the book's `top`.
"""

from collections.abc import Callable, Sequence
from typing import Any

from pydantic import Field, ValidationError
from sqlalchemy import Connection

from lorestone.core.book import Maker, Node, in_demand
from lorestone.core.entry import Entry, Frozen, filed_in
from lorestone.core.errors import FormatError, describe_invalid
from lorestone.core.portable import PortableBook, PortableNode
from lorestone.store import nodes, trees
from lorestone.store.trees import Filing
from lorestone.tree.visibility import safe_label, safe_summary

_KEY = "lorestone_tree"


class _CarriedNode(PortableNode):
    folder: tuple[str, ...]
    retired: bool
    made_by: Maker
    summary_by: Maker
    covers: str
    label_sources: list[str]
    summary_sources: list[str]


class _Carried(Frozen):
    # Each after its parent.
    nodes: list[_CarriedNode] = Field(default_factory=list)
    filings: dict[str, Filing] = Field(default_factory=dict)


def with_tree(connection: Connection, book: PortableBook, held: Sequence[Entry], cut: bool) -> PortableBook:
    """`held` are its entries, as the export's view has them. That may be `cut` to a chapter."""
    written = {entry.id: filed_in(entry, None).node_id for entry in held}
    filed = (*written.values(), *(entry.node_id for entry in held))
    tree = [
        _of_only(node, written.__contains__) if cut else node
        for node in nodes.with_retired(connection, book.id)
    ]
    tree = _parents_first(in_demand(tree, filed))
    filings = trees.filings(connection, book.id)
    carried = _Carried(
        nodes=[_CarriedNode.model_validate(node, from_attributes=True) for node in tree],
        filings={key: filings[key] for key in written if filings[key] != Filing()},
    )
    changes = {
        "nodes": [PortableNode.model_validate(node, from_attributes=True) for node in tree],
        "entries": [each.model_copy(update={"node_id": written[each.id]}) for each in book.entries],
        "top": book.top | ({_KEY: carried.model_dump(mode="json")} if tree else {}),
    }
    return book.model_copy(update=changes)


def _of_only(node: Node, is_seen: Callable[[str], bool]) -> Node:
    """It travels only with an entry, and without words that were made from others."""
    words = {"label": safe_label(node, is_seen), "summary": safe_summary(node, is_seen)}
    return node.model_copy(update=words | {"on_demand": True})


def top_of(incoming: PortableBook) -> dict[str, Any]:
    return {name: value for name, value in incoming.top.items() if name != _KEY}


def nodes_of(book_id: str, incoming: PortableBook, local_id: Callable[[str], str]) -> list[Node]:
    """The file's nodes, as this codex would hold them."""
    known = {node.id: node for node in _read(incoming).nodes}
    paths: dict[str | None, tuple[str, ...]] = {None: ()}
    made = []
    for node in incoming.nodes:
        paths[node.id] = (*paths[node.parent_id], node.label)
        fields = known[node.id].model_dump() if node.id in known else {"folder": paths[node.id]}
        fields |= node.model_dump() | {"id": local_id(node.id), "book_id": book_id}
        fields["parent_id"] = node.parent_id and local_id(node.parent_id)
        for name in ("label_sources", "summary_sources"):
            fields[name] = [local_id(each) for each in fields.get(name, ())]
        made.append(Node.model_validate(fields))
    return made


def take_filings(
    connection: Connection, book_id: str, incoming: PortableBook, local_id: Callable[[str], str]
) -> None:
    """An entry that is filed here stays, unless no person put it there and one filed it in the file."""
    ours, there = trees.filings(connection, book_id), {node.id for node in nodes.of_book(connection, book_id)}
    places = {}
    for entry_id, (node_id, pinned) in _read(incoming).filings.items():
        place, own = Filing(node_id and local_id(node_id), pinned), ours.get(local_id(entry_id))
        fits = not place.node_id or place.node_id in there
        if own and fits and not own.pinned and (pinned or own.node_id is None):
            places[local_id(entry_id)] = place
    trees.file(connection, places)


def _read(incoming: PortableBook) -> _Carried:
    try:
        return _Carried.model_validate(incoming.top.get(_KEY, {}))
    except ValidationError as error:
        raise FormatError(
            f"The tree of {incoming.name} is damaged ({describe_invalid(error)}). Export the campaign again."
        ) from None


def _parents_first(tree: list[Node]) -> list[Node]:
    """A retired node may have outlived its parent, and is put at the top."""
    live = {node.id for node in tree if not node.retired}
    children: dict[str | None, list[Node]] = {}
    for node in tree:
        parent_id = node.parent_id if node.parent_id in live else None
        children.setdefault(parent_id, []).append(node.model_copy(update={"parent_id": parent_id}))
    ordered = children.get(None, [])
    for node in ordered:
        ordered += children.get(node.id, [])
    return ordered
