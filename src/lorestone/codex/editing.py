"""A person's changes to single entries."""

import difflib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Connection

from lorestone.codex import embedding
from lorestone.codex.runtime import Runtime
from lorestone.codex.trees import upkeep
from lorestone.model.book import Book, CampaignRecord
from lorestone.model.entry import Entry, Lore, Revision, filed_in
from lorestone.model.errors import InvalidError, NotFoundError, describe_invalid
from lorestone.model.view import View, check_writable
from lorestone.store import books, entries, nodes, revisions, trees
from lorestone.store.entries import Origin
from lorestone.store.trees import UNASSIGNED, Filing


def find(runtime: Runtime, view: View, id_or_title: str, *, book: Book | None = None) -> Entry:
    """In the whole campaign, or in one of its books."""

    def here(entry: Entry) -> bool:
        return book is None or entry.book_id == book.id

    with runtime.database.read() as connection:
        with suppress(NotFoundError):
            if here(entry := entries.get(connection, view, id_or_title)):
                return entry
        live = list(filter(here, entries.visible(connection, view)))
        wanted = " ".join(id_or_title.split()).casefold()
        found = [entry for entry in live if entry.label.casefold() == wanted] or [
            entry
            for entry in entries.visible(connection, view, deleted=True)
            if here(entry) and entry.label.casefold() == wanted
        ]
    if len(found) > 1:
        ids = ", ".join(entry.id for entry in found[:5])
        raise InvalidError(f"{len(found)} entries are titled {id_or_title}. Name one by its id: {ids}.")
    if not found:
        labels = {entry.label.casefold(): entry.label for entry in live}
        close = [label for label in labels if wanted in label] or difflib.get_close_matches(
            wanted, labels, n=1
        )
        cure = f"Did you mean {labels[close[0]]}?" if close else "`lorestone list` shows them."
        raise NotFoundError(
            f"There is no entry titled {id_or_title}{f' in {book.name}' if book else ''}. {cure}"
        )
    return found[0]


def pick_book(among: Sequence[Book], id_or_name: str) -> Book:
    found = [book for book in among if book.id == id_or_name] or [
        book for book in among if book.name.casefold() == id_or_name.casefold()
    ]
    if len(found) > 1:
        ids = ", ".join(book.id for book in found)
        raise InvalidError(f"{len(found)} books are named {id_or_name}. Name one by its id: {ids}.")
    if not found:
        names = ", ".join(book.name for book in among) or "none"
        raise NotFoundError(f"There is no book named {id_or_name} here. There are: {names}.")
    return found[0]


def record(
    runtime: Runtime, campaign: CampaignRecord, fields: Mapping[str, Any], book: str | None = None
) -> Entry:
    try:
        lore = Lore.model_validate(fields)
    except ValidationError as error:
        raise InvalidError(f"{fields.get('title')} can't be recorded. {describe_invalid(error)}.") from None
    if not (lore.title.strip() or lore.content.strip()):
        raise InvalidError("An entry needs a title or some content.")
    with runtime.database.write() as connection:
        target = pick_book(books.of_campaign(connection, campaign.id), book or campaign.own_book_id)
        check_writable(target)
        _check_node(connection, target.id, lore.node_id)
        entry = entries.add(connection, target.id, [lore], Origin())[0]
    embedding.keep_up(runtime, campaign.id, [entry])
    upkeep.after_record(runtime, campaign.id, entry)
    with runtime.database.read() as connection:
        return filed_in(entry, trees.filing(connection, entry.id).node_id)


def revise(
    runtime: Runtime, view: View, entry_id: str, fields: Mapping[str, Any], version: int | None
) -> Entry:
    with runtime.database.write() as connection:
        entry = entries.get(connection, view, entry_id)
        check_writable(books.get(connection, entry.book_id))
        written = {name: value for name, value in fields.items() if name != "node_id"}
        entry = entries.revise(connection, entry, written, Origin(), version=version)
        if (node_id := fields.get("node_id", entry.node_id)) != entry.node_id:
            _check_node(connection, entry.book_id, node_id)
            trees.file(connection, {entry.id: Filing(node_id or UNASSIGNED, pinned=True)})
            entry = filed_in(entry, node_id or UNASSIGNED)
    embedding.keep_up(runtime, view.campaign_id, [entry])
    upkeep.after_revision(runtime, view.campaign_id, entry)
    return entry


def restore(runtime: Runtime, view: View, entry_id: str, to_version: int | None = None) -> Entry:
    with runtime.database.write() as connection:
        entry = entries.get(connection, view, entry_id)
        check_writable(books.get(connection, entry.book_id))
        fields = {} if to_version is None else entries.state_at(connection, entry, to_version)
        note = "restored" if to_version is None else f"restored version {to_version}"
        entry = entries.revise(connection, entry, fields | {"deleted": False}, Origin(note=note))
    embedding.keep_up(runtime, view.campaign_id, [entry])
    upkeep.after_revision(runtime, view.campaign_id, entry)
    return entry


def history(runtime: Runtime, view: View, entry_id: str) -> list[Revision]:
    with runtime.database.read() as connection:
        return revisions.history(connection, entries.get(connection, view, entry_id).id)


def _check_node(connection: Connection, book_id: str, node_id: str | None) -> None:
    if node_id is not None and all(node.id != node_id for node in nodes.of_book(connection, book_id)):
        raise NotFoundError(
            f"The entry's book has no node {node_id}. `lorestone tree --json` gives their ids."
        )
