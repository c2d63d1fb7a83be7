"""Which folder of a vault a new entry's note goes in."""

from sqlalchemy import Connection

from lorestone.model.change import Change
from lorestone.store import nodes, vaults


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
