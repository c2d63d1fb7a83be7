"""A check is one function of a `Subject`. Its name is the check's, and its docstring says what it finds."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from propcache.api import cached_property

from lorestone.core.book import Book, CampaignRecord
from lorestone.core.change import Change
from lorestone.core.chapter_order import AsOf
from lorestone.core.connection import ConnectionTest
from lorestone.core.doctor import Severity
from lorestone.core.entry import Entry
from lorestone.core.settings import Settings
from lorestone.core.view import View, is_read
from lorestone.runtime import Runtime
from lorestone.store import books, entries
from lorestone.store.repairs import Mend
from lorestone.store.settings import CODEX


class Subject:
    def __init__(
        self,
        runtime: Runtime,
        campaign: CampaignRecord | None,
        tried: dict[str, ConnectionTest],
        as_of: AsOf | None = None,
    ) -> None:
        self.runtime = runtime
        self.read = runtime.read
        self.id = campaign.id if campaign else CODEX
        self.view = View(self.id, as_of=as_of)
        self.name = campaign.name if campaign else ""
        self.own_book_id = campaign.own_book_id if campaign else ""
        # By connection and model. One checkup shares them, since each costs two calls.
        self.tried = tried

    def command(self, *words: str) -> str:
        """As a cure quotes it. It names the campaign where leaving that out would mean something else."""
        needed = words[0] == "config" or len(self.runtime.campaigns()) > 1
        flag = ("--campaign", self.name) if self.name and needed else ()
        return f"`{shlex.join(('lorestone', *words, *flag))}`"

    @staticmethod
    def quoted(name: str) -> str:
        return shlex.quote(name)

    @property
    def settings(self) -> Settings:
        return self.runtime.settings(self.id)

    @cached_property
    def books(self) -> list[Book]:
        return self.read(books.of_campaign, self.id)

    @cached_property
    def entries(self) -> list[Entry]:
        return self.read(entries.visible, self.view)

    @cached_property
    def of_any_chapter(self) -> list[Entry]:
        """To tell a name that is lost from one that is only later."""
        return [*self.entries, *(self.read(entries.visible, View(self.id)) if self.view.as_of else ())]

    @cached_property
    def in_play(self) -> list[Entry]:
        """Those that a reply could be given."""
        read = {book.id for book in self.books if is_read(book)}
        return [
            each
            for each in self.entries
            if each.enabled and each.book_id in read and each.visibility in ("public", "secret")
        ]

    def may_change(self, entry: Entry) -> bool:
        closed = any(book.id == entry.book_id and book.permission == "read-only" for book in self.books)
        return not (closed or entry.locked)


class Rework(NamedTuple):
    """A fix that other code makes. It changes one book's tree; or, with no book, only what is derived."""

    run: Callable[[], object]
    book_id: str | None = None


class Fault(NamedTuple):
    subject: str
    cause: str
    cure: str
    fix: Sequence[Mend | Change] | Rework = ()
    entry_id: str | None = None

    @classmethod
    def of(cls, entry: Entry, cause: str, cure: str, fix: Sequence[Mend | Change] = ()) -> "Fault":
        return cls(entry.label, cause, cure, fix, entry.id)


Look = Callable[[Subject], Iterable[Fault]]


@dataclass(frozen=True, slots=True)
class Check:
    look: Look
    severity: Severity
    # It is made once, and not for each campaign.
    codex_wide: bool
    # It calls a model, an embedder or a vault.
    online: bool
    # What it finds is one campaign's alone, though another's may have the same name.
    of_chats: bool
    # What it reads can't be cut to a chapter.
    whole_story: bool

    @property
    def name(self) -> str:
        return self.look.__name__.replace("_", "-")

    @property
    def finds(self) -> str:
        return self.look.__doc__ or ""


def check(
    severity: Severity,
    *,
    codex_wide: bool = False,
    online: bool = False,
    of_chats: bool = False,
    whole_story: bool = False,
) -> Callable[[Look], Check]:
    return lambda look: Check(look, severity, codex_wide, online, of_chats, whole_story)
