"""Making planned changes: all of them in one transaction, or none."""

from collections.abc import Sequence

from pydantic import ValidationError
from sqlalchemy import Connection

from lorestone.codex import editing, embedding, vaults
from lorestone.codex.runtime import Runtime
from lorestone.codex.trees import upkeep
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
        _revise(connection, view, change.entry_id, change, origin)
        if change.entry_id
        else _add(connection, view, change, origin)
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


def _add(connection: Connection, view: View, change: Change, origin: Origin) -> Entry:
    try:
        lore = Lore.model_validate(nest(flatten(change.fields)))
    except ValidationError as error:
        title = change.fields.get("title")
        raise InvalidError(f"{title} can't be recorded. {describe_invalid(error)}.") from None
    if not (lore.title.strip() or lore.content.strip()):
        raise InvalidError("An entry needs a title or some content.")
    own = next(each.own_book_id for each in campaigns.every(connection) if each.id == view.campaign_id)
    book = editing.pick_book(books.of_campaign(connection, view.campaign_id), change.book_id or own)
    check_writable(book)
    return entries.add(connection, book.id, [lore], origin)[0]


def _revise(connection: Connection, view: View, entry_id: str, change: Change, origin: Origin) -> Entry:
    entry = entries.get(connection, view, entry_id)
    check_writable(books.get(connection, entry.book_id))
    return entries.revise(connection, entry, change.fields, origin, version=change.version)
