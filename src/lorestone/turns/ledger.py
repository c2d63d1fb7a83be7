"""A campaign's latest chats in memory, where a request finds them at once. The codex is told afterwards."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lorestone.chats.scaffolding import Habits
from lorestone.chats.tree import Tree
from lorestone.model.chat import TraceRecord
from lorestone.model.scene import Timers
from lorestone.store import campaigns, chats, traces
from lorestone.store.database import Database
from lorestone.store.tables import as_datetime

# A chat older than these is met again as a new one.
CHATS_FOLLOWED = 200
_TIMERS_KEPT = 64


class Ledger:
    def __init__(self, database: Database, campaign_id: str) -> None:
        self.habits = Habits()
        # Held for work in memory only, never across a read or a write of the codex.
        self.lock = threading.RLock()
        # The last seed, and the user's turn that it was for.
        self.dice: tuple[str, int] = ("", 0)
        # The ids of replies that have no words yet, by the turn that each follows.
        self.unfinished: dict[str, str] = {}
        self._database = database
        self._campaign_id = campaign_id
        self._trees: dict[str, Tree] = {}
        # None for a reply that has none: they are stored with it, or never.
        self._timers: dict[str, Timers | None] = {}
        self._unsaved_timers: dict[str, Timers] = {}
        self._unsaved_traces: list[tuple[TraceRecord, int]] = []
        self._saves = 0

    @contextmanager
    def trees(self) -> Iterator[list[Tree]]:
        """The chats, the latest first, with what other processes have done to them. Holds the lock."""
        self._refresh()
        with self.lock:
            standing = (tree for tree in self._trees.values() if not tree.is_deleted)
            yield sorted(standing, key=lambda tree: tree.chat.updated_at, reverse=True)

    def keep(self, tree: Tree) -> None:
        self._trees[tree.chat.id] = tree

    def timers_of(self, turn_id: str) -> Timers | None:
        with suppress(KeyError):
            return self._timers[turn_id]
        with self._database.read() as connection:
            stored = chats.timers_of(connection, turn_id)
        with self.lock:
            return self._timers.setdefault(turn_id, stored)

    def note_timers(self, turn_id: str, timers: Timers) -> None:
        self._timers[turn_id] = self._unsaved_timers[turn_id] = timers

    def note_unfinished(self, after: str, reply_id: str | None) -> None:
        self.unfinished.pop(after, None)
        if reply_id:
            self.unfinished[after] = reply_id
        if len(self.unfinished) > CHATS_FOLLOWED:
            del self.unfinished[next(iter(self.unfinished))]

    def note_trace(self, record: TraceRecord, *, keep: int) -> None:
        self._unsaved_traces.append((record, keep))

    def is_saved(self) -> bool:
        with self.lock:
            return not (self._unsaved_traces or any(tree.is_changed for tree in self._trees.values()))

    def save(self) -> None:
        """Tell the codex all that is new. What fails stays unsaved, for the next time. One thread only."""
        with self.lock:
            changed = [
                (tree, tree.chat, list(tree.unsaved.values()))
                for tree in self._trees.values()
                if tree.is_changed
            ]
            timers, records = dict(self._unsaved_timers), list(self._unsaved_traces)
        if not (changed or records):
            return
        with self._database.write() as connection:
            # With the codex in hand, a trace has its one try: a bad one must not block all that follow.
            with self.lock:
                del self._unsaved_traces[: len(records)]
            # A chat that was deleted while it got a reply must not come back as that reply alone.
            deleted = chats.missing(connection, [chat.id for tree, chat, _ in changed if tree.saved])
            # What a deleted campaign left could never be saved, and would be tried for ever.
            if any(each.id == self._campaign_id for each in campaigns.every(connection)):
                for tree, chat, turns in changed:
                    if chat.id not in deleted:
                        own = {turn_id: each for turn_id, each in timers.items() if turn_id in tree.turns}
                        chats.save(connection, chat, turns, own)
                for record, keep in records:
                    if record.chat_id not in deleted:
                        traces.add(connection, record, keep=keep)
        with self.lock:
            self._saves += 1
            for tree, chat, turns in changed:
                tree.saved, tree.is_deleted = chat, chat.id in deleted
                for turn in turns:
                    if tree.unsaved.get(turn.id) is turn:
                        del tree.unsaved[turn.id]
            for turn_id in timers:
                del self._unsaved_timers[turn_id]
            for turn_id in (
                self._timers.keys() - list(self._timers)[-_TIMERS_KEPT:] - set(self._unsaved_timers)
            ):
                del self._timers[turn_id]

    def _refresh(self) -> None:
        saves = self._saves
        stored = chats.last_updates(self._database, self._campaign_id, CHATS_FOLLOWED)
        behind = {chat_id for chat_id, moment in stored.items() if self._is_behind(chat_id, moment)}
        loaded = self._load(behind) if behind else []
        with self.lock:
            for tree in loaded:
                if self._is_behind(tree.chat.id, stored[tree.chat.id]):
                    self._trees[tree.chat.id] = tree
            # A chat that was saved since the list was read is not gone.
            for chat_id in self._trees.keys() - stored.keys() if saves == self._saves else ():
                if not self._trees[chat_id].is_changed:
                    del self._trees[chat_id]

    def _load(self, chat_ids: set[str]) -> list[Tree]:
        with self._database.read() as connection:
            return [
                Tree(chats.get(connection, self._campaign_id, chat_id), chats.tree(connection, chat_id))
                for chat_id in chat_ids - chats.missing(connection, chat_ids)
            ]

    def _is_behind(self, chat_id: str, moment: float) -> bool:
        tree = self._trees.get(chat_id)
        if tree is None or tree.is_deleted:
            return True
        return not tree.is_changed and tree.chat.updated_at < as_datetime(moment)
