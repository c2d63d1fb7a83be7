"""What the checks look at: a codex, or one campaign of it. Each part is read when it is first asked for."""

import shlex
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from lorestone.codex.runtime import Runtime
from lorestone.model.book import Book, CampaignRecord
from lorestone.model.connection import ConnectionTest
from lorestone.model.entry import Entry
from lorestone.model.once import cached_property
from lorestone.model.settings import Settings
from lorestone.model.view import View, is_read
from lorestone.store import books, entries
from lorestone.store.settings import CODEX

_P = ParamSpec("_P")
_T = TypeVar("_T")


class Patient:
    def __init__(
        self, runtime: Runtime, campaign: CampaignRecord | None, tried: dict[str, ConnectionTest]
    ) -> None:
        self.runtime = runtime
        self.id = campaign.id if campaign else CODEX
        self.name = campaign.name if campaign else ""
        self.own_book_id = campaign.own_book_id if campaign else ""
        # By connection and model. One checkup shares them, since each costs two calls.
        self.tried = tried

    def read(
        self, query: Callable[Concatenate[Connection, _P], _T], *args: _P.args, **kwargs: _P.kwargs
    ) -> _T:
        with self.runtime.database.read() as connection:
            return query(connection, *args, **kwargs)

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
        return self.read(entries.visible, View(self.id))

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
