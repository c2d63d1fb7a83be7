"""What every pass works with, and what it has come to so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lorestone.authoring.pass_model import PassModel
from lorestone.core.authoring import Finding, WorkReport
from lorestone.core.book import Book, own_book_of, pick_book
from lorestone.core.connection import Feature
from lorestone.core.entry import Entry
from lorestone.core.inbox import Proposal
from lorestone.core.job import Progress, no_progress
from lorestone.core.settings import Settings
from lorestone.core.text import counted
from lorestone.core.view import View, check_writable
from lorestone.inbox import queue
from lorestone.runtime import Runtime
from lorestone.store import books, entries, vaults


@dataclass(slots=True)
class Pass:
    runtime: Runtime
    view: View
    progress: Progress = no_progress
    # The story set it going, and no person.
    unasked: bool = False
    # By item id.
    proposed: dict[str, Finding] = field(default_factory=dict)
    remarks: list[Finding] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _askers: dict[Feature, PassModel] = field(default_factory=dict)

    @property
    def settings(self) -> Settings:
        return self.runtime.settings(self.view.campaign_id)

    def asker(self, feature: Feature) -> PassModel:
        if feature not in self._askers:
            self._askers[feature] = PassModel(self.runtime, self.view.campaign_id, feature)
        return self._askers[feature]

    def books(self) -> list[Book]:
        with self.runtime.database.read() as connection:
            return books.of_campaign(connection, self.view.campaign_id)

    def entries(self, book: str | None = None) -> list[Entry]:
        book_id = pick_book(self.books(), book).id if book else None
        with self.runtime.database.read() as connection:
            return [
                each for each in entries.visible(connection, self.view) if book_id in (None, each.book_id)
            ]

    def changeable(self, some: Sequence[Entry]) -> list[Entry]:
        """Those for which a proposal could be accepted, and is welcome."""
        closed = {book.id for book in self.books() if book.permission == "read-only"}
        return [entry for entry in some if not (entry.locked or entry.book_id in closed)]

    def target(self, named: str) -> Book:
        """The book for new entries: by default a writable vault, else the campaign's own.

        Raises if it is missing or read-only.
        """
        attached = self.books()
        own = own_book_of(self.runtime.campaigns(), self.view.campaign_id)
        followed = [
            book.id
            for book in attached
            if self.is_vault(book) and book.enabled and book.permission == "read-write"
        ]
        book = pick_book(attached, named or (followed[0] if followed else own))
        check_writable(book)
        return book

    def is_vault(self, book: Book) -> bool:
        return book.id in self.runtime.cached("vaults", vaults.every)

    def propose(self, *proposals: Proposal) -> None:
        for item in queue.propose_all(self.runtime, self.view.campaign_id, proposals):
            self.proposed[item.id] = Finding(
                kind=item.kind, title=item.title, reason=item.reason, quotes=item.quotes, item_id=item.id
            )

    def report(self, nothing: str) -> WorkReport:
        """`nothing` is what to say if it wrote and proposed nothing."""
        said = [f"Wrote {counted(len(self.written), 'recap')}."] if self.written else []
        said += [f"Put {counted(len(self.proposed), 'item')} in the inbox."] if self.proposed else []
        doubts = [warning for asker in self._askers.values() for warning in asker.warnings()]
        return WorkReport(
            done=" ".join(said) or ("Nothing came of the model's answers." if doubts else nothing),
            findings=[*self.proposed.values(), *self.remarks],
            written=self.written,
            warnings=list(dict.fromkeys([*self.warnings, *doubts])),
            unusable=sum(asker.unusable for asker in self._askers.values()),
        )
