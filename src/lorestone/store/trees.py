"""Where entries are filed, and what undoes each edit of a tree.

Filing lies over the folder that an entry's revisions give it. It is no revision, and changes no version.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from lorestone.store.database import count_change
from lorestone.store.tables import entries, tree_edits

UNASSIGNED = ""
_EDITS_KEPT = 50


class Filing(NamedTuple):
    # A node's id, `UNASSIGNED`, or `None` to follow the entry's folder.
    node_id: str | None = None
    # A person put it there, so it stays when its file moves it.
    pinned: bool = False


def filings(connection: Connection, book_id: str) -> dict[str, Filing]:
    query = select(entries.c.id, entries.c.filed, entries.c.pinned).where(entries.c.book_id == book_id)
    return {entry_id: Filing(filed, pinned) for entry_id, filed, pinned in connection.execute(query)}


def filing(connection: Connection, entry_id: str) -> Filing:
    return Filing(
        *connection.execute(select(entries.c.filed, entries.c.pinned).where(entries.c.id == entry_id)).one()
    )


def file(connection: Connection, places: Mapping[str, Filing]) -> None:
    if places:
        statement = (
            update(entries)
            .where(entries.c.id == bindparam("entry"))
            .values(filed=bindparam("node"), pinned=bindparam("pin"), changed=count_change(connection))
        )
        rows = [{"entry": key, "node": node, "pin": pin} for key, (node, pin) in places.items()]
        connection.execute(statement, rows)


def size(connection: Connection, book_id: str) -> int:
    """How many entries a book has ever had."""
    return connection.scalar(select(func.max(entries.c.position)).where(entries.c.book_id == book_id)) or 0


def is_edited(connection: Connection, book_id: str) -> bool:
    return _last_number(connection, book_id) > 0


def push_edit(connection: Connection, book_id: str, edit: dict[str, Any]) -> None:
    number = _last_number(connection, book_id) + 1
    connection.execute(insert(tree_edits).values(book_id=book_id, number=number, edit=edit))
    old = tree_edits.c.number <= number - _EDITS_KEPT
    connection.execute(delete(tree_edits).where(tree_edits.c.book_id == book_id, old))


def last_edit(connection: Connection, book_id: str) -> dict[str, Any] | None:
    query = select(tree_edits.c.edit).where(tree_edits.c.book_id == book_id)
    edit: dict[str, Any] | None = connection.scalar(query.order_by(tree_edits.c.number.desc()).limit(1))
    return edit


def drop_last_edit(connection: Connection, book_id: str) -> None:
    last = tree_edits.c.number == _last_number(connection, book_id)
    connection.execute(delete(tree_edits).where(tree_edits.c.book_id == book_id, last))


def _last_number(connection: Connection, book_id: str) -> int:
    return connection.scalar(select(func.max(tree_edits.c.number)).filter_by(book_id=book_id)) or 0
