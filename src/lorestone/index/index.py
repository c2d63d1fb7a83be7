"""One campaign's entries as one view sees them, kept up to date one entry at a time.

Keys, words and vectors are its parts, each made when it is first asked for.
"""

import threading
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from sqlalchemy import Connection

from lorestone.core import swipes
from lorestone.core.book import Book
from lorestone.core.bulk import in_bulk
from lorestone.core.chapter_order import AsOf
from lorestone.core.dating import Dates
from lorestone.core.entry import Entry
from lorestone.core.view import View, is_secret, why_hidden
from lorestone.index.arrays import Mask, grown
from lorestone.store import books, entries, revisions
from lorestone.store.database import Database, last_change

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class Memo(Generic[_Key, _Value]):
    """Forgets everything when an entry changes, when it is asked under other terms, or when it is full."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._terms: object = None
        self._known: dict[_Key, _Value] = {}

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        self._known.clear()

    def under(self, *terms: object) -> dict[_Key, _Value]:
        if terms != self._terms or len(self._known) > self._most:
            self._terms, self._known = terms, {}
        return self._known


class IndexPart(Protocol):
    def update(self, changed: Mapping[int, Entry | None]) -> None:
        """These slots now hold these entries, or none."""


_Part = TypeVar("_Part", bound=IndexPart)


class Index:
    def __init__(self, database: Database, campaign_id: str, as_of: AsOf | None = None) -> None:
        """An index as of a chapter never holds what is later, so no part of it can tell of that."""
        self.as_of = as_of
        self.database = database
        self.campaign_id = campaign_id
        self.change = 0
        self.books: dict[str, Book] = {}
        self.entries: list[Entry | None] = []
        self.positions: list[int] = []
        self.slots: dict[str, int] = {}
        self._view = View(campaign_id)
        self._reply_writes: list[swipes.ReplyWrite] = []
        self._latest = revisions.WritingTurns(campaign_id)
        # What the overlay was last worked out for.
        self._paths: object = None
        self._overlay: dict[str, frozenset[int]] = {}
        self._parts: dict[Hashable, tuple[Any, set[int]]] = {}
        self._lock = threading.RLock()

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, slot: int) -> Entry:
        entry = self.entries[slot]
        if entry is None:
            raise KeyError(slot)
        return entry

    @contextmanager
    def showing(self, view: View) -> Iterator["Index"]:
        """The index, held for this view alone until the block ends."""
        with self._lock:
            paths = view.turn_id, view.chat_id, view.path, view.inherited, view.alone, view.audience
            moved = self._reply_writes and paths != self._paths
            if self.database.last_change() != self.change or (moved and self._differs_for(view)):
                with self.database.read() as connection, in_bulk():
                    self._catch_up(connection, view)
            self._paths = paths
            self._view = view
            yield self

    def reveal(self, entry_ids: frozenset[str]) -> None:
        """For the rest of this showing, these secrets are out."""
        self._view = replace(self._view, revealed=entry_ids)

    def part(self, key: Hashable, make: Callable[[], _Part]) -> _Part:
        """A part, made if this is its first use, and told of what has changed since its last."""
        if key not in self._parts:
            self._parts[key] = make(), set(range(len(self.entries)))
        part: _Part
        part, changed = self._parts[key]
        if changed:
            try:
                with in_bulk():
                    part.update({slot: self.entries[slot] for slot in sorted(changed)})
            except BaseException:
                # Half an update can't be trusted; the next use builds it afresh.
                del self._parts[key]
                raise
            changed.clear()
        return part

    def drop_parts(self, kind: type, *, but: Hashable = None) -> None:
        self._parts = {
            key: held for key, held in self._parts.items() if key == but or not isinstance(held[0], kind)
        }

    def why_unusable(self, entry: Entry) -> str | None:
        """What keeps an entry from this view's recall and search, whatever the scene."""
        hidden = why_hidden(self._view, entry, self.books[entry.book_id])
        return hidden or (None if entry.enabled else "it is disabled")

    def usable(self) -> Mask:
        plain = View(self.campaign_id, audience=self._view.audience)

        def is_usable(entry: Entry) -> bool:
            return entry.enabled and why_hidden(plain, entry, self.books[entry.book_id]) is None

        common = self.part((_Usable, plain.audience), lambda: _Usable(is_usable))
        mask = grown(common.mask, len(self))[: len(self)].copy()
        # These few depend on the character and the chat, so they are asked each time.
        blocked = (self.slots[each] for each in self._view.blocked if each in self.slots)
        for slot in (*common.secrets, *blocked):
            mask[slot] = (entry := self.entries[slot]) is not None and self.why_unusable(entry) is None
        return mask

    def _catch_up(self, connection: Connection, view: View) -> None:
        change = last_change(connection)
        touched: set[str] = set()
        if change != self.change:
            touched = self._read_settled(connection)
            self._reply_writes = revisions.by_replies(connection, self.campaign_id)
            if self._reply_writes:
                self._latest.catch_up(connection)
        overlay = self._overlay_for(revisions.placed(connection, view)) if self._reply_writes else {}
        due = {
            entry_id: overlay.get(entry_id, frozenset())
            for entry_id in sorted(overlay.keys() | self._overlay.keys())
            if entry_id in touched or overlay.get(entry_id) != self._overlay.get(entry_id)
        }
        folded = entries.folded_many(connection, due)
        for entry_id in due:
            self._put(entry_id, folded.get(entry_id))
        self._overlay = overlay
        self.change = change

    def _overlay_for(self, view: View) -> dict[str, frozenset[int]]:
        return swipes.overlay(self._reply_writes, swipes.visible_among(self._latest, view))

    def _differs_for(self, view: View) -> bool:
        """Chats that take turns mostly see the same, which is told without the codex."""
        return view.path is None or self._overlay_for(view) != self._overlay

    def _read_settled(self, connection: Connection) -> set[str]:
        before = self.books
        self.books = {book.id: book for book in books.of_campaign(connection, self.campaign_id)}
        touched: set[str] = set()
        if _access(before) != _access(self.books):
            self.drop_parts(_Usable)
            touched.update(self._overlay)
            for entry in self.entries:
                if entry and entry.book_id not in self.books:
                    self._put(entry.id, None)
        kept = [book_id for book_id in self.books if book_id in before]
        found = list(entries.settled(connection, kept, since=self.change)) if kept else []
        for book_id in self.books:
            if book_id not in before:
                found += entries.settled(connection, [book_id])
        if kept and self._overlay:
            # One that only replies have written has no settled state, and may have been filed since.
            touched.update(entries.changed_since(connection, self.change))
        for stored in found:
            self._put(stored.entry.id, stored)
            touched.add(stored.entry.id)
        return touched

    def _put(self, entry_id: str, stored: entries.Stored | None) -> None:
        if stored and self.as_of:
            is_told = not self.as_of.why_untold(
                Dates(stored.entry.since, stored.entry.until), stored.entry.book_id
            )
            stored = stored._replace(entry=self.as_of.seen(stored.entry)) if is_told else None
        live = stored is not None and not stored.entry.deleted and stored.entry.book_id in self.books
        if entry_id not in self.slots:
            if not live:
                return
            self.slots[entry_id] = len(self.entries)
            self.entries.append(None)
            self.positions.append(0)
        slot = self.slots[entry_id]
        self.entries[slot] = stored.entry if stored and live else None
        self.positions[slot] = stored.position if stored else 0
        for _, changed in self._parts.values():
            changed.add(slot)


def _access(attached: Mapping[str, Book]) -> list[tuple[str, bool, str]]:
    return [(book.id, book.enabled, book.permission) for book in attached.values()]


class _Usable:
    def __init__(self, is_usable: Callable[[Entry], bool]) -> None:
        self._is_usable = is_usable
        self.mask: Mask = np.zeros(0, np.bool_)
        self.secrets: set[int] = set()

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        self.mask = grown(self.mask, max(changed) + 1)
        self.secrets -= changed.keys()
        for slot, entry in changed.items():
            self.mask[slot] = entry is not None and self._is_usable(entry)
            if entry and is_secret(entry):
                self.secrets.add(slot)
