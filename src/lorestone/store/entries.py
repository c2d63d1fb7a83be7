"""Entries: read through a view, written as revisions."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update

from lorestone.core import swipes
from lorestone.core.entry import (
    Author,
    Entry,
    Lore,
    Revision,
    fields_of,
    filed_in,
    flatten,
    lore_in,
    nest,
)
from lorestone.core.errors import ConflictError, NotFoundError, refusing
from lorestone.core.tracker import check_tracker
from lorestone.core.view import View, as_seen, check_open_to_models, why_hidden
from lorestone.store import books, revisions, tables
from lorestone.store.database import batches, begin_era, count_change, many_rows
from lorestone.store.tables import as_datetime, entries, new_id, now


@dataclass(frozen=True, slots=True)
class Origin:
    """Who writes, and for a model, the view of the reply that it writes during."""

    author: Author = "person"
    note: str = ""
    reply: View | None = None

    def columns(self) -> dict[str, Any]:
        return {
            "author": self.author,
            "note": self.note,
            "turn_id": self.reply.turn_id if self.reply else None,
            "campaign_id": self.reply.campaign_id if self.reply else None,
        }


class Stored(NamedTuple):
    """An entry, and its place in its book."""

    position: int
    entry: Entry


def add(
    connection: Connection, book_id: str, lores: Sequence[Lore], origin: Origin, ids: Sequence[str] = ()
) -> list[Entry]:
    """New entries at the end of a book."""
    if not lores:
        return []
    last = connection.scalar(select(func.max(entries.c.position)).where(entries.c.book_id == book_id)) or 0
    change, moment = count_change(connection), now()
    stamps = {"created_at": as_datetime(moment), "updated_at": as_datetime(moment)}
    made, entry_rows, revision_rows = [], [], []
    for offset, lore in enumerate(lores):
        fields = fields_of(lore, all_fields=False)
        entry_id = ids[offset] if ids else new_id()
        entry = Entry.model_validate(
            nest(fields) | stamps | {"id": entry_id, "book_id": book_id, "version": 1}
        )
        check_tracker(entry)
        made.append(entry)
        settled = None if origin.reply else dump(entry)
        entry_rows.append({"id": entry.id, "position": last + offset + 1, "settled": settled})
        revision_rows.append({"entry_id": entry.id, "changes": fields})
    connection.execute(insert(entries).values(book_id=book_id, newest_version=1, changed=change), entry_rows)
    connection.execute(
        insert(tables.revisions).values(version=1, created_at=moment, **origin.columns()), revision_rows
    )
    return made


def revise(
    connection: Connection,
    seen: Entry,
    changes: Mapping[str, Any],
    origin: Origin,
    *,
    version: int | None = None,
    counted: Collection[str] = (),
) -> Entry:
    """Append a revision to an entry that was read in this transaction.

    `changes` holds fields of `Lore`, nested or as `rules.sticky`, and `deleted`. Those that are `counted`
    are numbers that went up or down, and do so from wherever another path has them.
    """
    if origin.author == "model":
        check_open_to_models(seen)
    if version is not None and version != seen.version:
        raise ConflictError(
            f"{seen.label} has changed: it is at version {seen.version}, and this edit is based on "
            f"{version}. Read it again, then repeat the edit."
        )
    before, after = _state(seen), _state(seen, changes)
    differences = {name: value for name, value in after.items() if value != before.get(name)}
    if not differences:
        return seen
    if any(name == "fields" or name.startswith("values.") for name in differences):
        check_tracker(lore_in(after))
    row = connection.execute(select(entries).where(entries.c.id == seen.id)).one()
    history = revisions.history(connection, seen.id)
    # An entry that only replies have written is a person's from their first edit on, whatever is swiped.
    differences = after if origin.reply is None and row.settled is None else differences
    bases = {
        name: before.get(name)
        for name, value in differences.items()
        if name in counted or value == before.get(name) or swipes.merges(name, before.get(name), value)
    }
    may_differ = origin.reply or any(each.turn_id for each in history)
    newest, moment = row.newest_version + 1, now()
    connection.execute(
        insert(tables.revisions).values(
            entry_id=seen.id,
            version=newest,
            parent=seen.version,
            created_at=moment,
            changes=differences,
            bases=bases if may_differ else None,
            **origin.columns(),
        )
    )
    settled = swipes.seen(revisions.history(connection, seen.id), ())
    # A file that moves an entry has the last word, unless a person has filed it.
    moved = after["node_id"] != before["node_id"] and origin.reply is None
    filed = None if moved and not row.pinned else row.filed
    connection.execute(
        update(entries)
        .where(entries.c.id == seen.id)
        .values(
            settled=dump(revisions.fold(seen.book_id, settled)) if settled else None,
            newest_version=newest,
            filed=filed,
            changed=count_change(connection),
        )
    )
    stamps = seen.model_dump(include={"id", "book_id", "created_at"})
    stamps |= {"version": newest, "updated_at": as_datetime(moment)}
    shown = None if "node_id" in differences and not row.pinned else filed
    return filed_in(Entry.model_validate(nest(after) | stamps), shown)


def settle(connection: Connection, entry: Entry, versions: Collection[int]) -> Entry:
    """These revisions leave their replies, and count on every path. Gives the settled entry."""
    column, history = tables.revisions.c, revisions.history(connection, entry.id)
    before, applied = swipes.seen(history, ()), swipes.seen(history, versions)
    theirs = column.entry_id == entry.id, column.version.in_([each.version for each in applied])
    connection.execute(update(tables.revisions).where(*theirs).values(turn_id=None, campaign_id=None))
    was = _state(revisions.fold(entry.book_id, before)) if before else {}
    state = _state(revisions.fold(entry.book_id, applied))
    changes = {name: value for name, value in state.items() if name not in was or value != was[name]}
    # A version to tell of it. Its changes are its bases, so it undoes no other playthrough's.
    newest = history[-1].version + 1
    row = {"entry_id": entry.id, "version": newest, "parent": (before or applied)[-1].version}
    row |= Origin(note="made canon").columns()
    connection.execute(
        insert(tables.revisions).values(created_at=now(), changes=changes, bases=changes, **row)
    )
    made = revisions.fold(entry.book_id, swipes.seen(revisions.history(connection, entry.id), ()))
    values = {"settled": dump(made), "newest_version": newest, "changed": count_change(connection)}
    connection.execute(update(entries).where(entries.c.id == entry.id).values(values))
    return made


def copy_to_bin(connection: Connection, entry: Entry, origin: Origin) -> None:
    """A revision that is the whole entry, deleted, and so needs none of those before it to be in sight."""
    newest = connection.execute(select(entries.c.newest_version).where(entries.c.id == entry.id)).scalar_one()
    connection.execute(
        insert(tables.revisions).values(
            entry_id=entry.id,
            version=newest + 1,
            created_at=now(),
            changes=_state(entry, {"deleted": True}),
            **origin.columns(),
        )
    )
    counts = {"newest_version": newest + 1, "changed": count_change(connection)}
    connection.execute(update(entries).where(entries.c.id == entry.id).values(counts))


def state_at(connection: Connection, entry: Entry, version: int) -> dict[str, Any]:
    """Every field as it stood at one version, to give to `revise`."""
    by_version = {revision.version: revision for revision in revisions.history(connection, entry.id)}
    if version not in by_version:
        raise NotFoundError(f"{entry.label} has no version {version}. Its newest is {max(by_version)}.")
    line: list[Revision] = [by_version[version]]
    while (parent := line[-1].parent) is not None:
        # A fork leaves behind what other campaigns' replies wrote.
        if not (earlier := [each for each in by_version if each <= parent]):
            break
        line.append(by_version[max(earlier)])
    later_values = {f"values.{name}": None for name in entry.values}
    return later_values | _state(revisions.fold(entry.book_id, line[::-1]))


def get(connection: Connection, view: View, entry_id: str) -> Entry:
    """One entry, in the bin or not."""
    attached = {book.id: book for book in books.of_campaign(connection, view.campaign_id)}
    versions = revisions.written_by_replies(connection, view).get(entry_id, frozenset())
    found = folded(connection, entry_id, versions)
    if found is None or found.entry.book_id not in attached:
        raise NotFoundError(f"This campaign has no entry with the id {entry_id}.")
    if why_hidden(view, found.entry, attached[found.entry.book_id]):
        raise NotFoundError(f"This campaign has no entry with the id {entry_id}.")
    return as_seen(view, found.entry)


def visible(connection: Connection, view: View, *, deleted: bool = False) -> list[Entry]:
    """The entries that a view sees, or those in its bin: book by book, in order."""
    attached = {book.id: book for book in books.of_campaign(connection, view.campaign_id)}
    found = {stored.entry.id: stored for stored in settled(connection, attached)}
    overlaid = folded_many(connection, revisions.written_by_replies(connection, view))
    found |= {entry_id: stored for entry_id, stored in overlaid.items() if stored.entry.book_id in attached}
    rank = {book_id: place for place, book_id in enumerate(attached)}
    ordered = sorted(found.values(), key=lambda stored: (rank[stored.entry.book_id], stored.position))
    return [
        as_seen(view, entry)
        for _, entry in ordered
        if entry.deleted == deleted and not why_hidden(view, entry, attached[entry.book_id])
    ]


def settled(connection: Connection, book_ids: Collection[str], *, since: int = 0) -> Iterator[Stored]:
    """Entries as they stand without any reply's writes, the bin included; or those changed since a count."""
    query = select(entries.c.position, entries.c.book_id, entries.c.settled, entries.c.filed).where(
        entries.c.settled.is_not(None)
    )
    # One condition or the other, so that the database takes the index that narrows it most.
    query = query.where(entries.c.changed > since) if since else query.where(entries.c.book_id.in_(book_ids))
    rows = connection.execute(query.order_by(*([] if since else _IN_ORDER)))
    for position, book_id, dumped, filed in many_rows(rows):
        if book_id in book_ids:
            yield Stored(position, filed_in(Entry.model_validate_json(dumped), filed))


def folded(connection: Connection, entry_id: str, versions: Collection[int]) -> Stored | None:
    """An entry with these versions by replies laid over it. `None` if nothing is left of it."""
    return folded_many(connection, {entry_id: versions}).get(entry_id)


def folded_many(connection: Connection, overlay: Mapping[str, Collection[int]]) -> dict[str, Stored]:
    """`folded`, by id, of those that anything is left of."""
    columns = (entries.c[name] for name in ("id", "book_id", "position", "filed", "pinned"))
    query, histories, found = select(*columns), revisions.histories(connection, overlay), {}
    for some in batches(overlay):
        for row in connection.execute(query.where(entries.c.id.in_(some))).all():
            if applied := swipes.seen(histories[row.id], overlay[row.id]):
                filed = row.filed if row.pinned or not _moved_by_reply(connection, applied) else None
                found[row.id] = Stored(row.position, filed_in(revisions.fold(row.book_id, applied), filed))
    return found


def _moved_by_reply(connection: Connection, applied: Sequence[Revision]) -> bool:
    """Such a move lies over the tree's own filing, for as long as its node stands."""
    move = next((each for each in reversed(applied[1:]) if "node_id" in each.changes), None)
    if move is None or move.turn_id is None:
        return False
    standing = select(tables.nodes.c.id).where(
        tables.nodes.c.id == move.changes["node_id"], ~tables.nodes.c.retired
    )
    return connection.scalar(standing) is not None


def by_note(connection: Connection, book_ids: Collection[str], note: str) -> tuple[list[str], list[str]]:
    """The ids of the entries that are as an import with this note made them, and of all the others."""
    first = tables.revisions.c
    is_as_made = (entries.c.newest_version == 1) & (first.author == "import") & (first.note == note)
    query = select(entries.c.id, is_as_made).join(tables.revisions).where(first.version == 1)
    rows = connection.execute(query.where(entries.c.book_id.in_(book_ids))).all()
    return [key for key, as_made in rows if as_made], [key for key, as_made in rows if not as_made]


def remove(connection: Connection, entry_ids: Collection[str]) -> None:
    """For good, history and all."""
    for some in batches(entry_ids):
        connection.execute(delete(entries).where(entries.c.id.in_(some)))
    begin_era(connection)


def count(connection: Connection, campaign_id: str) -> int:
    """Of a campaign's books, the bin included."""
    return connection.execute(select(func.count()).where(_in_campaign(connection, campaign_id))).scalar_one()


def sample(connection: Connection, campaign_id: str, most: int) -> list[Entry]:
    """Settled entries from all over a campaign, the same each time."""
    step = count(connection, campaign_id) // most + 1
    query = select(entries.c.settled).where(
        _in_campaign(connection, campaign_id), entries.c.position % step == 0
    )
    return [Entry.model_validate_json(dumped) for dumped in connection.scalars(query) if dumped]


def _in_campaign(connection: Connection, campaign_id: str) -> ColumnElement[bool]:
    return entries.c.book_id.in_([book.id for book in books.of_campaign(connection, campaign_id)])


def changed_since(connection: Connection, change: int) -> list[str]:
    return list(connection.scalars(select(entries.c.id).where(entries.c.changed > change)))


def book_of(connection: Connection, entry_id: str) -> str:
    return str(connection.scalar(select(entries.c.book_id).where(entries.c.id == entry_id)))


def last_imported(connection: Connection, book_id: str) -> dict[str, Any]:
    """What `note_imported` was last told of each entry of a book."""
    rows = connection.execute(select(entries.c.id, entries.c.imported).where(entries.c.book_id == book_id))
    return {entry_id: imported for entry_id, imported in rows if imported is not None}


def note_imported(connection: Connection, imported: Mapping[str, Any]) -> None:
    if imported:
        statement = (
            update(entries).where(entries.c.id == bindparam("entry")).values(imported=bindparam("known"))
        )
        connection.execute(statement, [{"entry": key, "known": value} for key, value in imported.items()])


_IN_ORDER = (entries.c.book_id, entries.c.position)


def _state(entry: Entry, changes: Mapping[str, Any] | None = None) -> dict[str, Any]:
    fields = fields_of(entry) | flatten(changes or {})
    deleted = bool(fields.pop("deleted", entry.deleted))
    with refusing(f"{entry.label} can't be changed that way"):
        return fields_of(Lore.model_validate(nest(fields))) | {"deleted": deleted}


def dump(entry: Entry) -> str:
    fields = nest(fields_of(entry, all_fields=False))
    stamps = entry.model_dump(mode="json", include=_STAMPS)
    return json.dumps(fields | stamps, ensure_ascii=False)


_STAMPS = set(Entry.model_fields) - set(Lore.model_fields)
