"""Entries that come from another codex, and keep their ids and times."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, Table, bindparam, insert, select, update

from lorestone.core.entry import Entry
from lorestone.store import revisions, tables


def homes(connection: Connection, table: Table) -> dict[str, str]:
    """The book of each entry, or of each node."""
    return {row.id: row.book_id for row in connection.execute(select(table.c.id, table.c.book_id))}


def times(connection: Connection, book_ids: Sequence[str]) -> dict[str, dict[datetime, int]]:
    """By entry, when each of its versions was made."""
    made = tables.revisions.c
    query = select(made.entry_id, made.created_at, made.version).join(tables.entries)
    found: dict[str, dict[datetime, int]] = {}
    for entry_id, moment, version in connection.execute(
        query.where(tables.entries.c.book_id.in_(book_ids)).order_by(made.version)
    ):
        found.setdefault(entry_id, {})[tables.as_datetime(moment)] = version
    return found


def date_new(connection: Connection, dated: Sequence[tuple[Entry, datetime, datetime]], note: str) -> None:
    """Give entries that were just added the times at which they were made and last changed."""
    firsts, seconds, states = [], [], []
    for entry, created, updated in dated:
        # An entry's times are those of its first and last revisions, so two times take two.
        version = 1 if created == updated else 2
        firsts.append({"entry": entry.id, "moment": created.timestamp()})
        seconds += [{"entry_id": entry.id, "created_at": updated.timestamp()}] * (version - 1)
        state = entry.model_copy(update={"created_at": created, "updated_at": updated, "version": version})
        states.append(
            {"entry": entry.id, "state": state.model_dump_json(exclude_defaults=True), "newest": version}
        )
    if not dated:
        return
    history, entries = tables.revisions, tables.entries
    connection.execute(
        update(history)
        .where(history.c.entry_id == bindparam("entry"))
        .values(created_at=bindparam("moment")),
        firsts,
    )
    if seconds:
        connection.execute(
            insert(history).values(version=2, parent=1, author="import", note=note, changes={}), seconds
        )
    connection.execute(
        update(entries)
        .where(entries.c.id == bindparam("entry"))
        .values(settled=bindparam("state"), newest_version=bindparam("newest")),
        states,
    )


def date_revision(connection: Connection, entry: Entry, moment: datetime) -> None:
    """Give the revision that was just made the time of its original."""
    history = tables.revisions
    this = (history.c.entry_id == entry.id, history.c.version == entry.version)
    connection.execute(update(history).where(*this).values(created_at=moment.timestamp()))
    state = revisions.fold(entry.book_id, revisions.seen(revisions.history(connection, entry.id), ()))
    connection.execute(
        update(tables.entries)
        .where(tables.entries.c.id == entry.id)
        .values(settled=state.model_dump_json(exclude_defaults=True))
    )
