"""Books, and which campaigns they serve."""

import json
from itertools import chain, count
from typing import Any

from sqlalchemy import Connection, delete, func, insert, or_, select, update

from lorestone.core.book import Book
from lorestone.core.errors import NotFoundError
from lorestone.store.database import count_change, records
from lorestone.store.tables import attachments, book_tops, books, campaigns, entries, new_id, now


def create(connection: Connection, name: str, *, description: str = "") -> Book:
    return add(connection, Book(id=new_id(), name=name, description=description))


def add(connection: Connection, book: Book) -> Book:
    connection.execute(insert(books).values(**book.model_dump(), created_at=now()))
    count_change(connection)
    return book


def save(connection: Connection, book: Book) -> None:
    connection.execute(update(books).where(books.c.id == book.id).values(book.model_dump(exclude={"id"})))
    count_change(connection)


def get(connection: Connection, book_id: str) -> Book:
    if found := records(connection, select(books).where(books.c.id == book_id), Book):
        return found[0]
    raise NotFoundError(f"There is no book with the id {book_id}.")


def every(connection: Connection, *, binned: bool = False) -> list[Book]:
    query = select(books).where(books.c.binned.is_not(None) if binned else books.c.binned.is_(None))
    return records(connection, query.order_by(books.c.created_at), Book)


def remove(connection: Connection, book_id: str) -> None:
    """For good, with all that it holds."""
    connection.execute(delete(books).where(books.c.id == book_id))
    count_change(connection)


def put_in_bin(connection: Connection, book_id: str) -> None:
    """It leaves every campaign, and keeps all that it holds."""
    served = {"campaigns": campaign_ids(connection, book_id)}
    connection.execute(update(books).where(books.c.id == book_id).values(binned=served))
    connection.execute(delete(attachments).where(attachments.c.book_id == book_id))
    count_change(connection)


def take_from_bin(connection: Connection, book_id: str) -> Book:
    """Back to the campaigns that it served, and numbered if its name has been taken."""
    row = connection.execute(select(books).where(books.c.id == book_id)).one()
    name = free_name(row.name, every(connection))
    connection.execute(update(books).where(books.c.id == book_id).values(name=name, binned=None))
    for campaign_id in connection.scalars(select(campaigns.c.id)).all():
        if row.everywhere or campaign_id in row.binned["campaigns"]:
            attach(connection, campaign_id, book_id)
    count_change(connection)
    return get(connection, book_id)


def of_campaign(connection: Connection, campaign_id: str) -> list[Book]:
    """In the order that they were attached."""
    query = select(books).join(attachments).where(attachments.c.campaign_id == campaign_id)
    return records(connection, query.order_by(attachments.c.position), Book)


def have_entry_opening(connection: Connection, campaign_id: str, words: str) -> bool:
    """Whether the content of any entry in the campaign's books starts so."""
    start = json.dumps(words, ensure_ascii=False)[:-1]
    opens = (entries.c.settled.contains(f'"content":{space}{start}', autoescape=True) for space in ("", " "))
    query = select(entries.c.id).join(attachments, attachments.c.book_id == entries.c.book_id)
    query = query.where(attachments.c.campaign_id == campaign_id, or_(*opens))
    return connection.execute(query.limit(1)).first() is not None


def campaign_ids(connection: Connection, book_id: str) -> list[str]:
    return list(connection.scalars(select(attachments.c.campaign_id).where(attachments.c.book_id == book_id)))


def attach(connection: Connection, campaign_id: str, book_id: str) -> None:
    if campaign_id in campaign_ids(connection, book_id):
        return
    last = connection.scalar(
        select(func.max(attachments.c.position)).where(attachments.c.campaign_id == campaign_id)
    )
    connection.execute(
        insert(attachments).values(campaign_id=campaign_id, book_id=book_id, position=(last or 0) + 1)
    )
    count_change(connection)


def detach(connection: Connection, campaign_id: str, book_id: str) -> None:
    connection.execute(
        delete(attachments).where(attachments.c.campaign_id == campaign_id, attachments.c.book_id == book_id)
    )
    count_change(connection)


def free_name(name: str, among: list[Book]) -> str:
    """That name, numbered if one of these books has it."""
    taken = {book.name.casefold() for book in among}
    names = chain([name], (f"{name} ({number})" for number in count(2)))
    return next(each for each in names if each.casefold() not in taken)


def top(connection: Connection, book_id: str) -> dict[str, Any]:
    """What the book's file held beside its entries."""
    return connection.scalar(select(book_tops.c.top).where(book_tops.c.book_id == book_id)) or {}


def save_top(connection: Connection, book_id: str, fields: dict[str, Any]) -> None:
    connection.execute(delete(book_tops).where(book_tops.c.book_id == book_id))
    if fields:
        connection.execute(insert(book_tops).values(book_id=book_id, top=fields))
