"""The categories of each book's tree. An entry names its own node."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, delete, insert, select, update

from lorestone.model.book import Node
from lorestone.store.database import count_change
from lorestone.store.tables import new_id, nodes


def of_book(connection: Connection, book_id: str) -> list[Node]:
    rows = connection.execute(select(nodes).where(nodes.c.book_id == book_id).order_by(nodes.c.position))
    return [Node.model_validate(row._asdict()) for row in rows]


def paths(tree: Iterable[Node]) -> dict[str, tuple[str, ...]]:
    """By node id, the labels down to it."""
    by_id = {node.id: node for node in tree}

    def path(node: Node) -> tuple[str, ...]:
        return (*(path(by_id[node.parent_id]) if node.parent_id in by_id else ()), node.label)

    return {node.id: path(node) for node in by_id.values()}


def remove(connection: Connection, node_id: str) -> None:
    connection.execute(delete(nodes).where(nodes.c.id == node_id))
    count_change(connection)


def add(connection: Connection, new: Sequence[Node]) -> None:
    if new:
        connection.execute(insert(nodes), [node.model_dump() for node in new])
        count_change(connection)


def save(connection: Connection, node: Node) -> None:
    connection.execute(update(nodes).where(nodes.c.id == node.id).values(node.model_dump(exclude={"id"})))
    count_change(connection)


def ensure_paths(
    connection: Connection, book_id: str, paths: Iterable[tuple[str, ...]]
) -> dict[tuple[str, ...], Node]:
    """The node at the end of each path of labels, and at each step of it; those missing are made."""
    children = {(node.parent_id, node.label): node for node in of_book(connection, book_id)}
    found: dict[tuple[str, ...], Node] = {}
    new = []
    for path in paths:
        parent_id = None
        for depth, label in enumerate(path, 1):
            if (parent_id, label) not in children:
                node = Node(
                    id=new_id(), book_id=book_id, parent_id=parent_id, label=label, position=len(children)
                )
                children[parent_id, label] = node
                new.append(node)
            found[path[:depth]] = children[parent_id, label]
            parent_id = found[path[:depth]].id
    add(connection, new)
    return found
