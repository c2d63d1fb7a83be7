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
    # The chat and the turns of its path, the reply under way too, where the codex may not know them yet.
    chat_id: str | None = None
    path: frozenset[str] | None = None
    # It sees nothing that other chats' replies wrote.
    alone: bool = False
    # The ids of the secrets that its story has brought out.
    revealed: frozenset[str] = frozenset()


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
    if entry.id in view.revealed:
        return None
    knows = view.character.casefold() in {name.casefold() for name in entry.known_to}
    return None if view.audience == "writer" and knows else "it is a secret"


def check_writable(book: Book) -> None:
    """The one place that decides whether a book takes an edit."""
    if book.permission == "read-only":
        raise ForbiddenError(f"The book {book.name} is read-only. Make it read-write to change its entries.")


def check_open_to_models(entry: Entry) -> None:
    """The one place that decides whether a model may change an entry."""
    if entry.locked:
        raise ForbiddenError(f"{entry.label} is locked, and only a person can change it.")
    if entry.rules.constant and not entry.tracked:
        raise ForbiddenError(f"{entry.label} is a constant, and only a person can change it.")
