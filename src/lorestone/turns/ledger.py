"""A campaign's chats in memory, read as requests need them. The codex is told of changes afterwards."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import filterfalse

from cachetools import LRUCache

from lorestone.chats.alignment import SEARCHED
from lorestone.chats.paths import LATEST, Place, follow
from lorestone.chats.standing import Standing, forerunners_of, timers_before
from lorestone.chats.story import Habits, Story
from lorestone.chats.turn_tree import Path, TurnTree
from lorestone.core.chat import Hints, Message, Timers, TraceRecord, Turn, as_told
from lorestone.store import books, campaigns, chats, papers, revisions, traces
from lorestone.store.database import Database, era, last_change
from lorestone.store.tables import as_datetime, new_id

# Beyond either, the chats that have been idle longest are left to the codex.
CHATS_HELD, TURNS_HELD = 128, 50_000
# The chats that share the most messages with a request, among which it finds its own.
_CANDIDATES = 8
_TIMERS_HELD = 256
# Clients inject lore among the latest messages. A shorter line could open an entry by chance.
_INJECTED, _SHORTEST_LORE = 12, 20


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
        self._lore_lines: LRUCache[str, bool] = LRUCache(CHATS_HELD)
        self._unsaved_timers: dict[str, Timers] = {}
        self._unsaved_traces: list[tuple[TraceRecord, int]] = []

    def follow(self, story: Story, hints: Hints, warnings: list[str]) -> Standing:
        """Find the story's chat, or start one, and add its new messages."""
        messages = as_told(story.messages)
        messages[-_INJECTED:] = filterfalse(self._is_injected, messages[-_INJECTED:])
        with self._holding(partial(self._stored, hints.chat, messages)) as trees:
            place = follow(trees, self._campaign_id, replace(story, messages=messages), hints)
            if tree := place.tree:
                self.keep(tree)
            own = tree.path_to(place.last) if tree else Path()
            known = tree.back_from(place.last_known) if tree else ()
            stored_id = next((turn.id for turn in known if tree and turn.id not in tree.unsaved), None)
            under_way = self.unfinished.get(place.last.id) if place.last and story.tool_round else None
        # One reply may take several requests.
        last = place.last
        reply_id = (
            last.id if last and place.generation == "continue" and last.role == "assistant" else under_way
        )
        timers = timers_before(self._timers_of, own.turns[:-17:-1], place, story)
        line = self._forerunners(place, hints.after, warnings)
        with self.lock:
            earlier = [held.path_to(held.head) for held in map(self.keep, reversed(line))]
        inherited = frozenset[str]().union(*(each.ids for each in earlier))
        # A forgotten chat has no messages to recall, but what it wrote may have been kept.
        if (oldest := line[-1] if line else tree) and oldest.chat.after_id:
            with self._database.read() as connection:
                inherited |= revisions.inherited_from(connection, oldest.chat.after_id)
        reply_id = reply_id or new_id()
        return Standing(
            story, place, own, reply_id, stored_id, timers, forerunners=earlier, inherited=inherited
        )

    def _is_injected(self, message: Message) -> bool:
        """A client's own lore looks like a narrator's line, unless it is one of the campaign's entries."""
        if message.role != "system" or len(line := message.content.partition("\n")[0]) < _SHORTEST_LORE:
            return False
        with self.lock:
            is_lore = self._lore_lines.get(line)
        if is_lore is None:
            with self._database.read() as connection:
                is_lore = books.have_entry_opening(connection, self._campaign_id, line[:200])
            with self.lock:
                self._lore_lines[line] = is_lore
        return is_lore

    def _forerunners(self, place: Place, after: str, warnings: list[str]) -> list[TurnTree]:
        """A chat remembers the one that it continues, so the hint need be sent only once."""
        tree, named = place.tree, self._find(after, by_hint=True) or self._find(after) if after else None
        if tree and tree.saved:
            self._take_link(tree)
        line = [named, *forerunners_of(named, self._find)] if named else []
        if after and not named:
            warnings.append(f"The hint `after` was ignored: this campaign has no chat called {after!r:.60}.")
        elif tree and any(each.chat.id == tree.chat.id for each in line):
            warnings.append(
                "The hint `after` was ignored: a chat can't come after itself, or its own sequel."
            )
            line = []
        if tree and not line:
            line = list(forerunners_of(tree, self._find))
        with self.lock:
            if tree and line and place.makes_a_turn and tree.chat.after_id != line[0].chat.id:
                tree.chat = tree.chat.model_copy(update={"after_id": line[0].chat.id})
        return line

    def _take_link(self, tree: TurnTree) -> None:
        """A person may have changed what it continues while a reply was under way."""
        stored = chats.after_of(self._database, tree.chat.id)
        with self.lock:
            if tree.saved and tree.saved.after_id == tree.chat.after_id != stored:
                tree.saved = tree.saved.model_copy(update={"after_id": stored})
                tree.chat = tree.chat.model_copy(update={"after_id": stored})

    def _find(self, key: str, *, by_hint: bool = False) -> TurnTree | None:
        ask = partial(chats.named, self._database, self._campaign_id, key, "hint" if by_hint else "id")
        with self._holding(ask) as trees:
            return next(
                (each for each in trees if key == (each.chat.hint if by_hint else each.chat.id)), None
            )

    @contextmanager
    def _holding(self, ask: Callable[[], Mapping[str, float]]) -> Iterator[list[TurnTree]]:
        """The chats that the codex names and those that are unsaved, the latest first. Holds the lock."""
        with self.lock:
            held = dict(self._trees)
            # First, since one that is saved while the codex is asked would be in neither.
            unsaved = {chat_id: tree for chat_id, tree in held.items() if tree.is_changed}
        stored = ask()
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
                        chats.save(connection, chat, turns, own, was=tree.saved)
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
        saying = chats.saying(database, campaign_id, texts, _CANDIDATES)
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
