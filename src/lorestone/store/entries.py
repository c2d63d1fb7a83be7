"""Entries: read through a view, written as revisions."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, func, insert, select, update

from lorestone.core import swipes
from lorestone.core.dating import DRAWN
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
from lorestone.store import books, revisions, tables, trees
from lorestone.store.database import begin_era, count_change, delete_in, many_rows, rows_in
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
    connection: Connection,
    book_id: str,
    lores: Sequence[Lore],
    origin: Origin,
    originals: Sequence[tuple[str, datetime, datetime]] = (),
) -> list[Entry]:
    """New entries at the end of a book. `originals` are their ids, and when each was made and changed."""
    if not lores:
        return []
    last, moment = trees.size(connection, book_id), as_datetime(now())
    made, entry_rows, revision_rows = [], [], []
    for offset, lore in enumerate(lores):
        entry_id, created, updated = originals[offset] if originals else (new_id(), moment, moment)
        fields = fields_of(lore, all_fields=False)
        revision = {"entry_id": entry_id, "version": 1, "parent": None, "created_at": created.timestamp()}
        revision_rows.append(revision | {"changes": fields})
        # An entry's times are those of its first and last revisions, so two times take two.
        version = 1 if created == updated else 2
        if version == 2:
            revision |= {"version": 2, "parent": 1, "created_at": updated.timestamp()}
            revision_rows.append(revision | {"changes": {}})
        stamps = {"id": entry_id, "created_at": created, "updated_at": updated, "version": version}
        made.append(entry := Entry.model_validate(nest(fields) | stamps | {"book_id": book_id}))
        check_tracker(entry)
        row = {"id": entry_id, "position": last + offset + 1, "newest_version": version}
        entry_rows.append(row | {"settled": None if origin.reply else dump(entry)})
    connection.execute(insert(entries).values(book_id=book_id, changed=count_change(connection)), entry_rows)
    connection.execute(insert(tables.revisions).values(origin.columns()), revision_rows)
    return made


def revise(
    connection: Connection,
    seen: Entry,
    changes: Mapping[str, Any],
    origin: Origin,
    *,
    version: int | None = None,
    counted: Collection[str] = (),
    at: datetime | None = None,
) -> Entry:
    """Append a revision to an entry that was read in this transaction.

    `changes` holds fields of `Lore`, nested or as `rules.sticky`, and `deleted`. Those that are `counted`
    are numbers that went up or down, and do so from wherever another path has them. `at` is for a
    revision that was first made in another codex.
    """
    if origin.author == "model":
        check_open_to_models(seen)
    if version is not None and version != seen.version:
        raise ConflictError(
            f"{seen.label} has changed: it is at version {seen.version}, and this edit is based on "
            f"{version}. Read it again, then repeat the edit."
        )
    before, after = _state(seen), _state(seen, changes)
    if DRAWN in seen.extras:  # No file holds these dates, so reading one again must not drop them.
        after["extras"].setdefault(DRAWN, seen.extras[DRAWN])
    differences = {name: value for name, value in after.items() if value != before.get(name)}
    if not differences:
        return seen
    if any(name == "fields" or name.startswith("values.") for name in differences):
        check_tracker(lore_in(after))
    row = connection.execute(select(entries).where(entries.c.id == seen.id)).one()
    # An entry that only replies have written is a person's from their first edit on, whatever is swiped.
    differences = after if origin.reply is None and row.settled is None else differences
    bases = {
        name: before.get(name)
        for name, value in differences.items()
        if name in counted or value == before.get(name) or swipes.merges(name, before.get(name), value)
    }
    may_differ = origin.reply or any(each.turn_id for each in revisions.history(connection, seen.id))
    columns = {"parent": seen.version, "changes": differences, "bases": bases if may_differ else None}
    made = _append(connection, seen, origin, created_at=at.timestamp() if at else now(), **columns)
    # A file that moves an entry has the last word, unless a person has filed it.
    moved = after["node_id"] != before["node_id"] and origin.reply is None
    if moved and not row.pinned:
        trees.file(connection, {seen.id: trees.Filing()})
    stamps = seen.model_dump(include={"id", "book_id", "created_at"})
    stamps |= {"version": made.version, "updated_at": made.created_at}
    shown = None if "node_id" in differences and not row.pinned else row.filed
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
    parent, origin = (before or applied)[-1].version, Origin(note="made canon")
    _append(connection, entry, origin, created_at=now(), parent=parent, changes=changes, bases=changes)
    return revisions.fold(entry.book_id, swipes.seen(revisions.history(connection, entry.id), ()))


def copy_to_bin(connection: Connection, entry: Entry, origin: Origin) -> None:
    """A revision that is the whole entry, deleted, and so needs none of those before it to be in sight."""
    _append(connection, entry, origin, created_at=now(), changes=_state(entry, {"deleted": True}))


def _append(connection: Connection, entry: Entry, origin: Origin, **columns: Any) -> Revision:
    """Store an entry's next revision, and bring the entry's row up to date."""
    this = entries.c.id == entry.id
    newest = connection.execute(select(entries.c.newest_version + 1).where(this)).scalar_one()
    columns |= origin.columns()
    connection.execute(insert(tables.revisions).values(entry_id=entry.id, version=newest, **columns))
    history = revisions.history(connection, entry.id)
    state = dump(revisions.fold(entry.book_id, applied)) if (applied := swipes.seen(history, ())) else None
    values = {"settled": state, "newest_version": newest, "changed": count_change(connection)}
    connection.execute(update(entries).where(this).values(values))
    return history[-1]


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
    if not (found and (book := attached.get(found.entry.book_id))) or why_hidden(view, found.entry, book):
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
    for row in rows_in(connection, query, entries.c.id, overlay):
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
    delete_in(connection, entries.c.id, entry_ids)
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
