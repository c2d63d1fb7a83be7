"""Where a new entry goes: its category in a book's tree, or its folder in a vault."""

from sqlalchemy import Connection

from lorestone.core.book import Book, Node
from lorestone.core.change import Change
from lorestone.core.errors import InvalidError
from lorestone.store import nodes, vaults
from lorestone.store.tables import new_id

_DEEPEST, _LONGEST_LABEL = 6, 80


def labels_of(category: str) -> tuple[str, ...]:
    """Of a path such as `People/Ferrymen`."""
    path = tuple(filter(None, (" ".join(label.split()).strip(". ") for label in category.split("/"))))
    if not 0 < len(path) <= _DEEPEST or max(map(len, path)) > _LONGEST_LABEL:
        raise InvalidError(
            f"A category is up to {_DEEPEST} short labels with / between them, such as People/Smugglers."
        )
    return path


def node_for(connection: Connection, book: Book, category: str) -> str:
    """The id of the node at that path, or with that label. A missing one is made."""
    path, tree = labels_of(category), nodes.of_book(connection, book.id)
    return (_at(tree, path) or _made(connection, book, tree, path)).id


def default_category(tree: list[Node], kind: str) -> str:
    """Empty leaves it to a tree that was built, which files by meaning. Otherwise it goes by its kind."""
    label = " ".join(kind.replace("/", " ").split()).strip(". ")[:_LONGEST_LABEL].capitalize()
    return "" if any(not node.folder for node in tree) else label or "Memories"


def _made(connection: Connection, book: Book, tree: list[Node], path: tuple[str, ...]) -> Node:
    """The rest of the path, under as much of it as is there."""
    start = path[:-1]
    above = (_at(tree, start) or _made(connection, book, tree, start)) if start else None
    if above and not above.folder:
        # A node that was built stands for no folder, so nor does one under it.
        made = Node(
            id=new_id(),
            book_id=book.id,
            parent_id=above.id,
            label=path[-1],
            position=len(tree),
            made_by="model",
            on_demand=True,
        )
        nodes.add(connection, [made])
        return made
    folder = (*(above.folder if above else ()), path[-1])
    made = nodes.ensure_paths(connection, book.id, [folder])[folder]
    revived = {"retired": False, "parent_id": above and above.id} if made.retired else {}
    nodes.save(connection, made.model_copy(update={**revived, "on_demand": True}))
    return made


def _at(tree: list[Node], path: tuple[str, ...]) -> Node | None:
    by_id = {node.id: node for node in tree}

    def ends_with(node: Node | None, labels: tuple[str, ...]) -> bool:
        if not labels:
            return True
        if node is None or node.label.casefold() != labels[-1].casefold():
            return False
        return ends_with(by_id.get(node.parent_id or ""), labels[:-1])

    return next((node for node in tree if ends_with(node, path)), None)


def placed(connection: Connection, change: Change, folder: str, summary: str = "") -> Change:
    """The change with that folder's node, made if it is missing. Other books file their entries themselves.

    A sync drops the node of a folder with no notes yet, unless it has a summary.
    """
    steps = (step.strip() for step in folder.replace("\\", "/").split("/"))
    path = tuple(step for step in steps if step.strip("."))
    if change.entry_id or not path or not change.book_id or change.book_id not in vaults.every(connection):
        return change
    node = nodes.ensure_paths(connection, change.book_id, [path])[path]
    if summary and not node.summary:
        nodes.save(connection, node.model_copy(update={"summary": summary}))
    return change.model_copy(update={"fields": {**change.fields, "node_id": node.id}})
