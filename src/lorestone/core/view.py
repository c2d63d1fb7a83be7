"""Who is looking, and from where in the story. Every read takes a view."""

from dataclasses import dataclass
from typing import Literal

from lorestone.core.book import Book
from lorestone.core.chapter_order import AsOf
from lorestone.core.dating import Dates, all_dates
from lorestone.core.entry import Entry, Lore, is_tracker, unaware
from lorestone.core.errors import ForbiddenError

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
    # Given with `path`: the chat's `fork_id` and `after_id`, and the turns of the chats that it continues.
    fork_id: str | None = None
    after_id: str | None = None
    inherited: frozenset[str] = frozenset()
    # It sees nothing that other playthroughs wrote. With no chat, that leaves canon.
    alone: bool = False
    # The ids of the secrets that its story has brought out.
    revealed: frozenset[str] = frozenset()
    # The ids of the entries that its chat has blocked.
    blocked: frozenset[str] = frozenset()
    # How far the story has come. With none, all of it is told.
    as_of: AsOf | None = None

    @property
    def chapter(self) -> str:
        return self.as_of.chapter if self.as_of else ""

    def has_reached(self, chapter: str | None) -> bool:
        return self.as_of is None or self.as_of.has_reached(chapter)


def is_read(book: Book) -> bool:
    return book.enabled and book.permission != "write-only"


def why_hidden(view: View, entry: Entry, book: Book) -> str | None:
    """The one place that decides who may see an entry. `None` means that this view may."""
    if view.as_of and (untold := view.as_of.why_untold(Dates(entry.since, entry.until), entry.book_id)):
        return untold
    if view.audience == "owner":
        return None
    if not is_read(book):
        return f"its book, {book.name}, is {'write-only' if book.enabled else 'switched off'}"
    if entry.visibility == "draft":
        return "it is a draft"
    if entry.id in view.blocked:
        return "it is blocked in this chat"
    if view.audience == "librarian":
        return None
    if entry.visibility == "guide":
        return "it is a guide, for the librarian alone"
    speaker = view.character.casefold()
    if (kept_from := unaware(entry)) and (
        view.audience == "player" or speaker in map(str.casefold, kept_from)
    ):
        return f"it is kept from {', '.join(kept_from)}"
    knows = view.audience == "writer" and speaker and speaker in map(str.casefold, entry.known_to)
    return None if entry.visibility == "public" or knows or entry.id in view.revealed else "it is a secret"


def as_seen(view: View, entry: Entry) -> Entry:
    """What a view is shown of an entry that it may see."""
    return view.as_of.seen(entry) if view.as_of else entry


def is_secret(entry: Entry) -> bool:
    """Whether seeing it depends on who is speaking, or on how far the story has come."""
    return entry.visibility == "secret" or bool(unaware(entry))


def is_public(lore: Lore) -> bool:
    """Whether anyone who may read its book may see it."""
    return lore.visibility == "public" and not unaware(lore)


def have_same_readers(one: Lore, other: Lore) -> bool:
    """Whether one text can stand for both, within one book."""

    def readers(lore: Lore) -> object:
        lists = lore.known_to, lore.revealed_by, unaware(lore)
        return lore.visibility, lore.enabled, *map(sorted, lists), *all_dates(lore)

    return readers(one) == readers(other)


def check_writable(book: Book) -> None:
    """The one place that decides whether a book takes an edit."""
    if book.permission == "read-only":
        raise ForbiddenError(f"The book {book.name} is read-only. Make it read-write to change its entries.")


def check_open_to_models(entry: Entry) -> None:
    """The one place that decides whether a model may change an entry."""
    if entry.locked:
        raise ForbiddenError(f"{entry.label} is locked, and only a person can change it.")
    if entry.rules.constant and not is_tracker(entry):
        raise ForbiddenError(f"{entry.label} is a constant, and only a person can change it.")
