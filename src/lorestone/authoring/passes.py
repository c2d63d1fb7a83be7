"""What every pass works with, its questions to its model, and what it has come to so far."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

from lorestone.connections import asking
from lorestone.core.authoring import Finding, WorkReport
from lorestone.core.book import Book, own_book_of, pick_book
from lorestone.core.connection import Feature, Prompt
from lorestone.core.entry import Entry
from lorestone.core.inbox import Proposal
from lorestone.core.job import Progress, no_progress
from lorestone.core.settings import Settings
from lorestone.core.text import counted
from lorestone.core.view import View, check_writable
from lorestone.inbox import queue
from lorestone.llm import prompts
from lorestone.llm.answers import read_json
from lorestone.runtime import Runtime
from lorestone.store import books, entries, vaults
from lorestone.store.tables import as_datetime, now

_T = TypeVar("_T")
_PROSE = ("recap", "summary")


def is_connected(runtime: Runtime) -> bool:
    return bool(asking.every(runtime))


class PassModel:
    def __init__(self, runtime: Runtime, campaign_id: str, feature: Feature) -> None:
        """Raises if the feature has no model to ask."""
        self._asker = asking.asker_for(runtime, feature, campaign_id)
        self._asker.endpoint()
        self.unusable = 0

    def at_most(self, tokens: int, beside: int = 0) -> int:
        """That many tokens of text, or the fewer that fit the model's context `beside` others."""
        return self._asker.at_most(tokens, beside)

    def ask(
        self,
        name: str,
        question: str,
        key: str,
        read: Callable[[Any], _T | None],
        *,
        fields: Mapping[str, object] | None = None,
        known_by: str = "",
        overridable: bool = True,
    ) -> _T | None:
        """What `read` makes of the JSON object that has `key`. `None` if the answer is of no use.

        An answer is kept under its question, or under `known_by` where the rest of the question may drift.
        """
        guidance = prompts.instructions(name, self._asker.own.prompt if overridable else "", fields or {})
        known_as = self._asker.key_of(Prompt(instructions=guidance, question=known_by or question))
        if (text := (kept := self._asker.remembered(known_as))) is None:
            reply = self._asker.ask(Prompt(instructions=guidance, question=question))
            text = "" if reply.cut_off else reply.text
        # Small models give a recap or a summary bare.
        answer = {key: text} if key in _PROSE and text and "{" not in text else read_json(text, [key])
        # Small models leave out the object around a list.
        answer = {key: answer} if isinstance(answer, list) else answer
        found = read(answer) if isinstance(answer, dict) and key in answer else None
        if found is None:
            self.unusable += 1
        elif kept is None:
            self._asker.remember({known_as: text})
        return found

    def warnings(self) -> list[str]:
        if not self.unusable:
            return []
        return [
            f"{self.unusable} of the model's answers could not be used. Run it again to repeat those alone, "
            f"or give {self._asker.feature}.connection a stronger model."
        ]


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
    # Those that were in the inbox before it began.
    _found_again: dict[str, Finding] = field(default_factory=dict)
    _began: datetime = field(default_factory=lambda: as_datetime(now()))
    _askers: dict[Feature, PassModel] = field(default_factory=dict)

    @property
    def settings(self) -> Settings:
        return self.runtime.settings(self.view.campaign_id)

    def asker(self, feature: Feature) -> PassModel:
        if feature not in self._askers:
            self._askers[feature] = PassModel(self.runtime, self.view.campaign_id, feature)
        return self._askers[feature]

    def books(self) -> list[Book]:
        return self.runtime.read(books.of_campaign, self.view.campaign_id)

    def entries(self, book: str | None = None) -> list[Entry]:
        book_id = pick_book(self.books(), book).id if book else None
        return [
            each for each in self.runtime.read(entries.visible, self.view) if book_id in (None, each.book_id)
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
        dated = [each.model_copy(update={"as_of": each.as_of or self.view.chapter}) for each in proposals]
        for item in queue.propose_all(self.runtime, self.view.campaign_id, dated):
            found = self._found_again if item.created_at < self._began else self.proposed
            found[item.id] = Finding(
                kind=item.kind, title=item.title, reason=item.reason, quotes=item.quotes, item_id=item.id
            )

    def report(self, nothing: str) -> WorkReport:
        """`nothing` is what to say if it wrote and proposed nothing."""
        said = [f"Wrote {counted(len(self.written), 'recap')}."] if self.written else []
        said += [f"Put {counted(len(self.proposed), 'item')} in the inbox."] if self.proposed else []
        doubts = [warning for asker in self._askers.values() for warning in asker.warnings()]
        held = f"The inbox already held {counted(len(self._found_again), 'item')} that it found."
        return WorkReport(
            done=" ".join(said) or ("Nothing came of the model's answers." if doubts else nothing),
            findings=[*self.proposed.values(), *self.remarks, *self._found_again.values()],
            written=self.written,
            warnings=list(dict.fromkeys([*self.warnings, *[held] * bool(self._found_again), *doubts])),
            unusable=sum(asker.unusable for asker in self._askers.values()),
        )


def text_in(value: object, longest: int = 20_000) -> str:
    if isinstance(value, list):
        value = "\n".join(each for each in value if isinstance(each, str))
    return value.replace("\0", "").strip()[:longest] if isinstance(value, str) else ""


def line_in(value: object, longest: int = 120) -> str:
    return " ".join(text_in(value).split())[:longest]


def names_in(value: object, most: int = 12) -> list[str]:
    listed = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return list(dict.fromkeys(filter(None, (line_in(each, 60) for each in listed))))[:most]


def objects_in(value: object) -> list[dict[str, Any]] | None:
    """`None` where there is no list, or one with nothing of use in it."""
    listed = [value] if isinstance(value, dict) else value
    if not isinstance(listed, list):
        return None
    found = [each for each in listed if isinstance(each, dict)]
    return found if found or not listed else None
