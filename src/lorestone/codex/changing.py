"""Writing entries, and what must follow a write. Several changes are made together or not at all."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Connection

from lorestone.codex import embedding, vaults
from lorestone.codex.runtime import Runtime
from lorestone.codex.trees import upkeep
from lorestone.model.book import own_book_of, pick_book
from lorestone.model.change import Change
from lorestone.model.entry import Entry, Lore, flatten, nest
from lorestone.model.errors import InvalidError, describe_invalid
from lorestone.model.view import View, check_writable
from lorestone.store import books, campaigns, entries
from lorestone.store.entries import Origin


def apply(runtime: Runtime, view: View, changes: Sequence[Change], origin: Origin) -> list[Entry]:
    """The entries as they then stand, one for each change."""
    with runtime.database.write() as connection:
        written = write(connection, view, changes, origin)
    follow_up(runtime, view, changes, written, origin)
    return written


def write(connection: Connection, view: View, changes: Sequence[Change], origin: Origin) -> list[Entry]:
    """For a caller with more to do in the same transaction. It calls `follow_up` once that has ended."""
    return [
        revise(connection, view, change.entry_id, change.fields, origin, change.version)
        if change.entry_id
        else add(connection, view, change.book_id, change.fields, origin)
        for change in changes
    ]


def follow_up(
    runtime: Runtime, view: View, changes: Sequence[Change], written: Sequence[Entry], origin: Origin
) -> None:
    """Vectors, the tree and vaults. What a reply wrote reaches a vault once the story has moved on."""
    embedding.keep_up(runtime, view.campaign_id, written)
    for change, entry in zip(changes, written, strict=True):
        (upkeep.after_revision if change.entry_id else upkeep.after_record)(runtime, view.campaign_id, entry)
        if not origin.reply:
            vaults.pass_on(runtime, entry)


def add(
    connection: Connection, view: View, book: str | None, fields: Mapping[str, Any], origin: Origin
) -> Entry:
    try:
        lore = Lore.model_validate(nest(flatten(fields)))
    except ValidationError as error:
        raise InvalidError(f"{fields.get('title')} can't be recorded. {describe_invalid(error)}.") from None
    if not (lore.title.strip() or lore.content.strip()):
        raise InvalidError("An entry needs a title or some content.")
    own = own_book_of(campaigns.every(connection), view.campaign_id)
    target = pick_book(books.of_campaign(connection, view.campaign_id), book or own)
    check_writable(target)
    return entries.add(connection, target.id, [lore], origin)[0]


def revise(
    connection: Connection,
    view: View,
    entry_id: str,
    fields: Mapping[str, Any],
    origin: Origin,
    version: int | None = None,
) -> Entry:
    entry = entries.get(connection, view, entry_id)
    check_writable(books.get(connection, entry.book_id))
    return entries.revise(connection, entry, fields, origin, version=version)
