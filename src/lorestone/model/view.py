"""Who is looking, and from where in the story. Every read takes a view."""

from dataclasses import dataclass
from typing import Literal

from lorestone.model.book import Book
from lorestone.model.entry import Entry
from lorestone.model.errors import ForbiddenError

Audience = Literal["owner", "librarian", "writer", "player"]


@dataclass(frozen=True, slots=True)
class View:
    campaign_id: str
    # The last turn of the path. With none, every chat's latest path is seen.
    turn_id: str | None = None
    audience: Audience = "owner"
    # Whom the writer speaks as.
    character: str = ""


def is_read(book: Book) -> bool:
    return book.enabled and book.permission != "write-only"


def why_hidden(view: View, entry: Entry, book: Book) -> str | None:
    """The one place that decides who may see an entry. `None` means that this view may."""
    if view.audience == "owner":
        return None
    if not is_read(book):
        return f"its book, {book.name}, is {'write-only' if book.enabled else 'switched off'}"
    if entry.visibility == "draft":
        return "it is a draft"
    if entry.visibility == "public" or view.audience == "librarian":
        return None
    if entry.visibility == "guide":
        return "it is a guide, for the librarian alone"
    knows = view.character.casefold() in {name.casefold() for name in entry.known_to}
    return None if view.audience == "writer" and knows else "it is a secret"


def check_writable(book: Book) -> None:
    """The one place that decides whether a book takes an edit."""
    if book.permission == "read-only":
        raise ForbiddenError(f"The book {book.name} is read-only. Make it read-write to change its entries.")
