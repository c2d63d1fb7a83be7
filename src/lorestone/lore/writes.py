"""The one way to write entries. Changes are made together or not at all, and then go on the change feed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from lorestone.core.book import Book, own_book_of, pick_book
from lorestone.core.change import Change, FeedEvent, FeedItem, WriteKind
from lorestone.core.chapter_order import ChapterOrder
from lorestone.core.dating import drawn_in, is_dated
from lorestone.core.entry import Entry, Lore, flatten, nest
from lorestone.core.errors import ForbiddenError, InvalidError, refusing
from lorestone.core.view import View, as_seen, check_writable
from lorestone.lore import categories, dated_edits, links
from lorestone.runtime import Runtime
from lorestone.store import books, campaigns, entries
from lorestone.store.entries import Origin


class Write:
    """One transaction. Whatever else belongs in it goes through `connection`."""

    def __init__(self, runtime: Runtime, connection: Connection) -> None:
        self.connection = connection
        # By campaign.
        self.edits: dict[str, list[FeedItem]] = {}
        self.of_books: list[FeedEvent] = []
        self._checks = runtime.feed.checks

    def apply(
        self, view: View, changes: Sequence[Change], origin: Origin, *, drafted: bool = False
    ) -> list[Entry]:
        """The whole entries as they then stand, one for each change. `drafted`: by a model, for a person."""
        drawn = drafted or origin.author == "model"
        made: list[Entry] = []
        renamed: dict[str, str] = {}
        for change in changes:
            if change.entry_id is None:
                fields = dated_edits.of_a_new_entry(view.as_of if drawn else None, change.fields)
                made.append(_add(self.connection, view, change.model_copy(update={"fields": fields}), origin))
                continue
            entry = entries.get(self.connection, replace(view, as_of=None), change.entry_id)
            made.append(revised := _revise(self.connection, view, entry, change, origin, drawn))
            for check in () if origin.reply else self._checks:
                check(self.connection, revised)
            # Earlier chapters go on naming it by the title that it had, which stays as an alias.
            is_dated_title = any(
                (each.field, each.value) == ("title", revised.title) for each in drawn_in(revised)
            )
            renamed |= {entry.id: entry.title} if entry.title != revised.title and not is_dated_title else {}
        # Last, since the other changes are based on the versions that this replaces.
        relinked = links.follow(self.connection, view, renamed, origin) if renamed else {}
        made = [relinked.pop(entry.id, entry) for entry in made]
        new = {entry.id for change, entry in zip(changes, made, strict=True) if change.entry_id is None}
        for entry in (*made, *relinked.values()):
            self.announce(view.campaign_id, FeedItem(entry, entry.id in new, bool(origin.reply)))
        return made

    def announce(self, campaign_id: str, *written: FeedItem) -> None:
        """For revisions that a tree or an import has made by rules of its own."""
        for each in written:
            self.edits.setdefault(campaign_id, []).append(each)

    def announce_book(self, book_id: str, kind: WriteKind = "book", campaign_id: str = "") -> None:
        """In this campaign, else in one that it serves now: so announce a book before it leaves them."""
        for served in [campaign_id] if campaign_id else books.campaign_ids(self.connection, book_id)[:1]:
            self.of_books.append(FeedEvent(kind, served, book_ids=[book_id]))


@contextmanager
def writing(runtime: Runtime) -> Iterator[Write]:
    with runtime.database.write() as connection:
        yield (write := Write(runtime, connection))
    for written in (*(FeedEvent("edit", *each) for each in write.edits.items()), *write.of_books):
        publish(runtime, written)


def publish(runtime: Runtime, written: FeedEvent) -> list[str]:
    """Gives the followers' warnings. An import or a sync calls this itself, after its last transaction."""
    for kinds, follow in runtime.feed.followers:
        if written.kind in kinds:
            follow(runtime, written)
    return written.warnings


def apply(runtime: Runtime, view: View, changes: Sequence[Change], origin: Origin) -> list[Entry]:
    """A write of these changes and nothing else. Gives the entries as the view sees them."""
    with writing(runtime) as write:
        return [as_seen(view, each) for each in write.apply(view, changes, origin)]


def _add(connection: Connection, view: View, change: Change, origin: Origin) -> Entry:
    own = own_book_of(campaigns.every(connection), view.campaign_id)
    book = pick_book(books.of_campaign(connection, view.campaign_id), change.book_id or own)
    fields = _filed(connection, book, change)
    with refusing(f"{fields.get('title')} can't be recorded"):
        lore = Lore.model_validate(nest(flatten(fields)))
    if not (lore.title.strip() or lore.content.strip()):
        raise InvalidError("An entry needs a title or some content.")
    return entries.add(connection, book.id, [lore], origin)[0]


def _revise(
    connection: Connection, view: View, entry: Entry, change: Change, origin: Origin, drawn: bool
) -> Entry:
    fields = _filed(connection, books.get(connection, entry.book_id), change)
    if as_of := view.as_of:
        seen = entries.get(connection, view, entry.id)
        if drawn and fields.get("deleted") and as_of.keeps_back(entry):
            raise ForbiddenError(f"{seen.label} can't go to the bin as of {as_of.name}. Revise it instead.")
    if as_of or is_dated(entry):
        order = as_of.order if as_of else ChapterOrder.of(books.of_campaign(connection, view.campaign_id))
        fields = dated_edits.of_the_whole(order, as_of, entry, dict(fields), drawn)
    return entries.revise(connection, entry, fields, origin, version=change.version, counted=change.counted)


def _filed(connection: Connection, book: Book, change: Change) -> Mapping[str, Any]:
    check_writable(book)
    if not change.category:
        return change.fields
    return change.fields | {"node_id": categories.node_for(connection, book, change.category)}
