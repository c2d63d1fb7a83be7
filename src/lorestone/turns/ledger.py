"""A campaign's chats in memory, read as requests need them. The codex is told of changes afterwards."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from cachetools import LRUCache

from lorestone.chats.paths import LATEST, SEARCHED, TurnTree, follow
from lorestone.chats.standing import Standing, timers_before
from lorestone.chats.story import Habits, Story
from lorestone.core.chat import Hints, Message, Timers, TraceRecord, Turn
from lorestone.store import campaigns, chats, papers, traces
from lorestone.store.database import Database, era, last_change
from lorestone.store.tables import as_datetime, new_id

# Beyond either, the chats that have been idle longest are left to the codex.
CHATS_HELD, TURNS_HELD = 128, 50_000
# The chats that share the most messages with a request, among which it finds its own.
_CANDIDATES = 8
_TIMERS_HELD = 256


class Ledger:
    def __init__(self, database: Database, campaign_id: str) -> None:
        with database.read() as connection:
            self._saved_habits: list[str] = papers.get(connection, campaign_id, "habits", "moving") or []
        self.habits = Habits(self._saved_habits)
        # Held for work in memory only, never across a read or a write of the codex.
        self.lock = threading.RLock()
        # The ids of replies that have no words yet, by the turn that each follows.
        self.unfinished: LRUCache[str, str] = LRUCache(CHATS_HELD)
        self._database = database
        self._campaign_id = campaign_id
        # The longest idle first.
        self._trees: dict[str, TurnTree] = {}
        # None for a reply that has none: they are stored with it, or never.
        self._timers: LRUCache[str, Timers | None] = LRUCache(_TIMERS_HELD)
        self._unsaved_timers: dict[str, Timers] = {}
        self._unsaved_traces: list[tuple[TraceRecord, int]] = []

    def follow(self, story: Story, hints: Hints) -> Standing:
        """Find the story's chat, or start one, and add its new messages."""
        with self._candidates(hints.chat, story.messages) as trees:
            place = follow(trees, self._campaign_id, story, hints)
            if (tree := place.tree) is None:
                return Standing(story, place)
            self.keep(tree)
            path = list(tree.back_from(place.last))
            stored = (turn.id for turn in tree.back_from(place.last_known) if turn.id not in tree.unsaved)
            stored_id = next(stored, None)
            under_way = self.unfinished.get(path[0].id) if path and story.tool_round else None
        # One reply may take several requests.
        goes_on = path and place.generation == "continue" and path[0].role == "assistant"
        reply_id = path[0].id if goes_on else under_way or new_id()
        return Standing(
            story, place, path, reply_id, stored_id, timers_before(self._timers_of, path, place, story)
        )

    @contextmanager
    def _candidates(self, hint: str, messages: Sequence[Message]) -> Iterator[list[TurnTree]]:
        """The chats that a request may continue, however old, the latest first. Holds the lock."""
        with self.lock:
            held = dict(self._trees)
            # First, since one that is saved while the codex is asked would be in neither.
            unsaved = {chat_id: tree for chat_id, tree in held.items() if tree.is_changed}
        stored = self._stored(hint, messages)
        present_era = era(self._database.last_change())
        behind = [
            chat_id
            for chat_id, moment in stored.items()
            if chat_id not in held or _is_behind(held[chat_id], moment, present_era)
        ]
        loaded = self._load(behind) if behind else {}
        with self.lock:
            # Another request may have got to one meanwhile.
            self._trees |= {
                chat_id: tree
                for chat_id, tree in loaded.items()
                if chat_id not in self._trees
                or _is_behind(self._trees[chat_id], stored[chat_id], present_era)
            }
            wanted = {*stored, *unsaved, *(key for key, tree in self._trees.items() if tree.is_changed)}
            found = (self._trees.get(chat_id) or held.get(chat_id) for chat_id in wanted)
            standing = (tree for tree in found if tree and not tree.is_deleted)
            yield sorted(standing, key=lambda tree: tree.chat.updated_at, reverse=True)
            self._shed()

    def keep(self, tree: TurnTree, path: Sequence[Turn] = ()) -> TurnTree:
        """Gives the chat as it is held now. If it was read afresh since `tree` was, it gains that path."""
        held = self._trees[tree.chat.id] = self._trees.pop(tree.chat.id, tree)
        if held is not tree:
            held.graft(path)
        return held

    def _timers_of(self, turn_id: str) -> Timers | None:
        with self.lock:
            if turn_id in self._unsaved_timers or turn_id in self._timers:
                return self._unsaved_timers.get(turn_id) or self._timers[turn_id]
        with self._database.read() as connection:
            stored = chats.timers_of(connection, turn_id)
        with self.lock:
            return self._timers.setdefault(turn_id, stored)

    def note_timers(self, turn_id: str, timers: Timers) -> None:
        self._timers[turn_id] = self._unsaved_timers[turn_id] = timers

    def note_trace(self, record: TraceRecord, *, keep: int) -> None:
        self._unsaved_traces.append((record, keep))

    def is_saved(self) -> bool:
        with self.lock:
            return not (self._unsaved_traces or any(tree.is_changed for tree in self._trees.values()))

    def save(self) -> None:
        """Tell the codex all that is new. What fails stays unsaved, for the next time. One thread only."""
        if self.is_saved():
            return
        with self._database.write() as connection:
            present_era = era(last_change(connection))
            with self.lock:
                # A codex that was restored may lack any turn, and a reply is nothing without those before it.
                changed = [
                    (tree, tree.chat, [*(tree.unsaved if tree.era == present_era else tree.turns).values()])
                    for tree in self._trees.values()
                    if tree.is_changed
                ]
                timers, habits = dict(self._unsaved_timers), list(self.habits.moving)
                # A trace has its one try: a bad one must not block all that follow.
                records, self._unsaved_traces = self._unsaved_traces, []
            # A chat that was deleted while it got a reply must not come back as that reply alone.
            deleted = chats.missing(connection, [chat.id for tree, chat, _ in changed if tree.saved])
            # What a deleted campaign left could never be saved, and would be tried for ever.
            if any(each.id == self._campaign_id for each in campaigns.every(connection)):
                for tree, chat, turns in changed:
                    if chat.id not in deleted:
                        own = {turn_id: each for turn_id, each in timers.items() if turn_id in tree.turns}
                        chats.save(connection, chat, turns, own)
                if habits != self._saved_habits:
                    papers.save(connection, self._campaign_id, "habits", "moving", habits)
                gone = chats.missing(connection, {record.chat_id for record, _ in records if record.chat_id})
                for record, keep in records:
                    if record.chat_id not in gone:
                        traces.add(connection, record, keep=keep)
        with self.lock:
            self._saved_habits = habits
            for tree, chat, turns in changed:
                tree.era = tree.era if tree.saved else present_era
                tree.saved, tree.is_deleted = chat, chat.id in deleted
                for turn in turns:
                    if tree.unsaved.get(turn.id) is turn:
                        del tree.unsaved[turn.id]
            for turn_id in timers:
                del self._unsaved_timers[turn_id]

    def _stored(self, hint: str, messages: Sequence[Message]) -> Mapping[str, float]:
        database, campaign_id = self._database, self._campaign_id
        if hint and (named := chats.named(database, campaign_id, hint)):
            return named
        texts = {message.content for message in messages[-SEARCHED:]}
        saying = chats.saying(database, campaign_id, texts, _CANDIDATES, unnamed=bool(hint))
        return saying | chats.latest(database, campaign_id, LATEST)

    def _load(self, chat_ids: Sequence[str]) -> dict[str, TurnTree]:
        with self._database.read() as connection:
            present_era = era(last_change(connection))
            return {
                key: TurnTree(
                    chats.get(connection, self._campaign_id, key), chats.tree(connection, key), present_era
                )
                for key in set(chat_ids) - chats.missing(connection, chat_ids)
            }

    def _shed(self) -> None:
        turns = sum(len(tree.turns) for tree in self._trees.values())
        for chat_id, tree in list(self._trees.items())[:-LATEST]:
            if len(self._trees) <= CHATS_HELD and turns <= TURNS_HELD:
                break
            if not tree.is_changed:
                turns -= len(self._trees.pop(chat_id).turns)


def _is_behind(tree: TurnTree, stored_at: float, present_era: int) -> bool:
    if tree.is_changed:
        return False
    return tree.is_deleted or tree.era != present_era or tree.chat.updated_at < as_datetime(stored_at)
