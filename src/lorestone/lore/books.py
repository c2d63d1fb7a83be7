"""Books: which campaigns they serve, what is said of each, and their bin."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from sqlalchemy import Connection

from lorestone.core.book import Book, CampaignRecord, pick_book
from lorestone.core.errors import InvalidError, refusing
from lorestone.core.merging import merged_fields
from lorestone.core.view import is_read
from lorestone.lore.writes import writing
from lorestone.runtime import Runtime
from lorestone.store import books, campaigns, vaults


def every(runtime: Runtime, *, binned: bool = False) -> list[Book]:
    return runtime.read(books.every, binned=binned)


def served(runtime: Runtime) -> dict[str, list[str]]:
    """By book, the names of its campaigns."""
    names: dict[str, list[str]] = {}
    with runtime.database.read() as connection:
        for campaign in campaigns.every(connection):
            for book in books.of_campaign(connection, campaign.id):
                names.setdefault(book.id, []).append(campaign.name)
    return names


def suggested(runtime: Runtime, campaign: CampaignRecord) -> list[Book]:
    pattern = runtime.settings(campaign.id).books.suggest.casefold()
    with runtime.database.read() as connection:
        # Another campaign's memories are that story's.
        left_out = {book.id for book in books.of_campaign(connection, campaign.id)} | _own_books(
            connection
        ).keys()
        return [
            book
            for book in books.every(connection)
            if book.id not in left_out and fnmatchcase(book.name.casefold(), pattern)
        ]


def change(
    runtime: Runtime, id_or_name: str, fields: Mapping[str, Any], base: Mapping[str, Any] = {}
) -> Book:
    """A field that is `None` stays."""
    given = {name: value for name, value in fields.items() if value is not None}
    with writing(runtime) as write:
        connection = write.connection
        others = books.every(connection)
        others.remove(book := pick_book(others, id_or_name))
        given, was = merged_fields(book.name, base, given, book.model_dump()), book.name
        with refusing(f"The book {book.name} can't be changed that way"):
            book = Book.model_validate(book.model_dump() | given)
        if "name" in given:
            book = book.model_copy(update={"name": " ".join(book.name.split())})
            if not book.name:
                raise InvalidError("A book's name can't be empty. Type one.")
            # Two campaigns may each have imported a book of one name.
            if book.name.casefold() != was.casefold() and books.free_name(book.name, others) != book.name:
                raise InvalidError(f"The name {book.name} is another book's. Choose another.")
        books.save(connection, book)
        write.announce_book(book.id)
    return book


def attach(runtime: Runtime, id_or_name: str, campaign: CampaignRecord | None) -> Book:
    """With no campaign: to all, those that are made later too."""
    with writing(runtime) as write:
        connection = write.connection
        book = pick_book(books.every(connection), id_or_name)
        for each in [campaign] if campaign else campaigns.every(connection):
            books.attach(connection, each.id, book.id)
        if campaign is None:
            books.save(connection, book := book.model_copy(update={"everywhere": True}))
        write.announce_book(book.id, "attach", campaign.id if campaign else "")
    return book


def detach(runtime: Runtime, id_or_name: str, campaign: CampaignRecord | None) -> Book:
    """With no campaign: from all but the one whose own book it is. The book stays in the codex."""
    with writing(runtime) as write:
        connection = write.connection
        book = pick_book(
            books.of_campaign(connection, campaign.id) if campaign else books.every(connection), id_or_name
        )
        owner = _own_books(connection).get(book.id)
        if campaign and owner == campaign.id:
            raise InvalidError(
                f"{book.name} is where {campaign.name} keeps its memories. Switch it off instead."
            )
        for campaign_id in (
            {campaign.id} if campaign else {*books.campaign_ids(connection, book.id)} - {owner}
        ):
            books.detach(connection, campaign_id, book.id)
            write.announce_book(book.id, "book", campaign_id)
        if campaign is None:
            books.save(connection, book := book.model_copy(update={"everywhere": False}))
    return book


def delete(runtime: Runtime, id_or_name: str) -> Book:
    """It goes to the bin, and leaves every campaign."""
    with writing(runtime) as write:
        connection = write.connection
        book = pick_book(books.every(connection), id_or_name)
        if book.id in _own_books(connection):
            raise InvalidError(f"{book.name} is where a campaign keeps its memories. Switch it off instead.")
        if book.id in vaults.every(connection):
            raise InvalidError(f"{book.name} follows a vault. Stop following it first.")
        write.announce_book(book.id)
        books.put_in_bin(connection, book.id)
    return book


def restore(runtime: Runtime, id_or_name: str) -> Book:
    """From the bin, to the campaigns that it served."""
    with writing(runtime) as write:
        connection = write.connection
        book = books.take_from_bin(connection, pick_book(books.every(connection, binned=True), id_or_name).id)
        write.announce_book(book.id)
    return book


def _own_books(connection: Connection) -> dict[str, str]:
    return {campaign.own_book_id: campaign.id for campaign in campaigns.every(connection)}


def names_read(runtime: Runtime, campaign_id: str) -> list[str]:
    """Of the books that recall looks in."""
    attached = runtime.books(campaign_id)
    return [book.name for book in attached if is_read(book)]
