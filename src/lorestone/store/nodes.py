"""The categories of each book's tree.

A node that a file gave remembers its `folder`, however it is renamed or moved, and is retired and not
deleted. So imports and exports go on seeing the file's own folders, whatever is done to the tree.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, insert, select

from lorestone.core.book import Node
from lorestone.store.database import count_change, delete_in
from lorestone.store.tables import new_id, nodes

_MADE = ("made_by", "label_sources", "summary_sources", "summary_by", "covers", "on_demand")


def of_book(connection: Connection, book_id: str) -> list[Node]:
    return [node for node in with_retired(connection, book_id) if not node.retired]


def with_retired(connection: Connection, book_id: str) -> list[Node]:
    rows = connection.execute(select(nodes).where(nodes.c.book_id == book_id))
    # Text is sorted here, since a server would sort it by its own language's rules.
    return sorted((from_row(row._asdict()) for row in rows), key=lambda node: (node.position, node.label))


def from_row(row: dict[str, Any]) -> Node:
    return Node.model_validate({name: row[name] for name in row if name != "made"} | (row["made"] or {}))


def as_row(node: Node) -> dict[str, Any]:
    made = {name: getattr(node, name) for name in _MADE}
    return node.model_dump() | {"folder": list(node.folder), "retired": node.retired, "made": made}


def paths(tree: Iterable[Node]) -> dict[str, tuple[str, ...]]:
    """By node id, its folder in the book's file. Empty for a node that was made here."""
    return {node.id: node.folder for node in tree}


def remove(connection: Connection, node_id: str) -> None:
    """A folder is gone. Its node stays if someone has made it theirs, or has put a node of theirs in it."""
    row = connection.execute(select(nodes).where(nodes.c.id == node_id)).one()
    children = connection.execute(select(nodes).where(nodes.c.parent_id == node_id, ~nodes.c.retired))
    if all(from_row(each._asdict()).made_by == "file" for each in (row, *children)):
        drop(connection, [node_id])


def drop(connection: Connection, node_ids: Collection[str]) -> None:
    if node_ids:
        delete_in(connection, nodes.c.id, node_ids)
        count_change(connection)


def add(connection: Connection, new: Sequence[Node]) -> None:
    if new:
        connection.execute(insert(nodes), [as_row(node) for node in new])
        count_change(connection)


def save(connection: Connection, *changed: Node) -> None:
    """Whether or not they are there already."""
    drop(connection, [node.id for node in changed])
    add(connection, changed)


def ensure_paths(
    connection: Connection, book_id: str, paths: Iterable[tuple[str, ...]]
) -> dict[tuple[str, ...], Node]:
    """The node of each folder, and of each step of the way to it; those missing are made."""
    there = with_retired(connection, book_id)
    known = {node.folder: node for node in there if node.folder}
    found: dict[tuple[str, ...], Node] = {}
    new: list[Node] = []
    for path in paths:
        for depth, label in enumerate(path, 1):
            folder, parent = path[:depth], known.get(path[: depth - 1])
            if folder not in known:
                known[folder] = Node(
                    id=new_id(),
                    book_id=book_id,
                    parent_id=parent.id if parent and not parent.retired else None,
                    label=label,
                    position=len(there) + len(new),
                    folder=folder,
                )
                new.append(known[folder])
            found[folder] = known[folder]
    add(connection, new)
    return found
