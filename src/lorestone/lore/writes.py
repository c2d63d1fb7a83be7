"""Writing entries, and what must follow a write. Several changes are made together or not at all."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Connection

from lorestone.core.book import Book, own_book_of, pick_book
from lorestone.core.change import Change
from lorestone.core.entry import Entry, Lore, flatten, nest
from lorestone.core.errors import InvalidError, describe_invalid
from lorestone.core.view import View, check_writable
from lorestone.index import embedding
from lorestone.lore import categories, links
from lorestone.runtime import Runtime
from lorestone.store import books, campaigns, entries
from lorestone.store.entries import Origin
from lorestone.tree import upkeep
from lorestone.vault import linked


def apply(runtime: Runtime, view: View, changes: Sequence[Change], origin: Origin) -> list[Entry]:
    """The entries as they then stand, one for each change."""
    with runtime.database.write() as connection:
        written = write(connection, view, changes, origin)
    follow_up(runtime, view, changes, written, origin)
    return written


def write(connection: Connection, view: View, changes: Sequence[Change], origin: Origin) -> list[Entry]:
    """For a caller with more to do in the same transaction. It calls `follow_up` once that has ended."""
    written: list[Entry] = []
    renamed: dict[str, str] = {}
    for change in changes:
        if change.entry_id is None:
            written.append(_add(connection, view, change, origin))
            continue
        entry = entries.get(connection, view, change.entry_id)
        written.append(_revise(connection, entry, change, origin))
        renamed |= {entry.id: entry.title} if entry.title != written[-1].title else {}
    # Last, since the other changes are based on the versions that this replaces.
    relinked = links.follow(connection, view, renamed, origin) if renamed else {}
    return [relinked.get(entry.id, entry) for entry in written]


def follow_up(
    runtime: Runtime, view: View, changes: Sequence[Change], written: Sequence[Entry], origin: Origin
) -> None:
    """Vectors, the tree and vaults. What a reply wrote reaches a vault once the story has moved on."""
    embedding.keep_up(runtime, view.campaign_id, written)
    for change, entry in zip(changes, written, strict=True):
        (upkeep.after_revision if change.entry_id else upkeep.after_record)(runtime, view.campaign_id, entry)
        if not origin.reply:
            linked.pass_on(runtime, entry)


def _add(connection: Connection, view: View, change: Change, origin: Origin) -> Entry:
    own = own_book_of(campaigns.every(connection), view.campaign_id)
    book = pick_book(books.of_campaign(connection, view.campaign_id), change.book_id or own)
    fields = _filed(connection, book, change)
    try:
        lore = Lore.model_validate(nest(flatten(fields)))
    except ValidationError as error:
        raise InvalidError(f"{fields.get('title')} can't be recorded. {describe_invalid(error)}.") from None
    if not (lore.title.strip() or lore.content.strip()):
        raise InvalidError("An entry needs a title or some content.")
    return entries.add(connection, book.id, [lore], origin)[0]


def _revise(connection: Connection, entry: Entry, change: Change, origin: Origin) -> Entry:
    fields = _filed(connection, books.get(connection, entry.book_id), change)
    revised = entries.revise(
        connection, entry, fields, origin, version=change.version, counted=change.counted
    )
    if origin.reply is None:
        linked.check_written(connection, revised)
    return revised


def _filed(connection: Connection, book: Book, change: Change) -> Mapping[str, Any]:
    check_writable(book)
    if not change.category:
        return change.fields
    return change.fields | {"node_id": categories.node_for(connection, book, change.category)}
