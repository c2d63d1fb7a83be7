"""A chat's tree of turns in memory."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from itertools import chain, takewhile
from typing import NamedTuple

from lorestone.core.chat import Chat, Message, Turn
from lorestone.store.tables import as_datetime, new_id, now


class Path(NamedTuple):
    """A path as it stood for one request."""

    # Oldest first.
    turns: Sequence[Turn] = ()
    # With those of the turns that a branch has copied.
    ids: frozenset[str] = frozenset()
    # By their place: those that may be kept from a speaker.
    kept: Mapping[int, Turn] = {}


class TurnTree:
    def __init__(self, chat: Chat, turns: Iterable[Turn] | None = None, era: int = 0) -> None:
        """With `turns`, a chat from the codex, which was then in that `era`."""
        self.chat, self.era = chat, era
        self.turns: dict[str, Turn] = {}
        # Ids, oldest first.
        self._children: dict[str | None, list[str]] = {}
        self._by_content: dict[str, list[str]] = {}
        self.unsaved: dict[str, Turn] = {}
        # The path that was last asked for, oldest first, and its ids.
        self._line: list[Turn] = []
        self._on_line: set[str] = set()
        # The ids of the turns that are or were kept from someone.
        self._kept: set[str] = set()
        # The kinds of warning about size that its user has had.
        self.warned: set[str] = set()
        for turn in turns or ():
            self._put(turn)
        self.unsaved.clear()
        # The chat as the codex was last known to have it.
        self.saved = None if turns is None else chat
        self.is_deleted = False

    @property
    def is_changed(self) -> bool:
        return self.saved is not self.chat

    @property
    def head(self) -> Turn | None:
        return self.turns.get(self.chat.head_id or "")

    def parent(self, turn: Turn) -> Turn | None:
        return self.turns.get(turn.parent_id or "")

    def children(self, turn: Turn | None) -> list[Turn]:
        return [self.turns[child] for child in self._children.get(turn.id if turn else None, ())]

    def knows(self, content: str) -> bool:
        return bool(self._by_content.get(content))

    def saying(self, content: str, latest: int) -> list[Turn]:
        """The latest few turns with exactly this text."""
        return [self.turns[found] for found in self._by_content.get(content, ())[-latest:]]

    def back_from(self, turn: Turn | None) -> Iterator[Turn]:
        """A turn, then its ancestors."""
        while turn is not None:
            yield turn
            turn = self.turns.get(turn.parent_id or "")

    def path_to(self, last: Turn | None) -> "Path":
        """Only the turns that differ from the last path asked for are walked."""
        new = list(takewhile(lambda turn: turn.id not in self._on_line, self.back_from(last)))
        self._leave_from(new[-1].parent_id if new else last.id if last else None, 1)
        self._line += reversed(new)
        self._on_line.update(turn.id for turn in new)
        kept = {self._place_of(turn_id): self.turns[turn_id] for turn_id in self._kept & self._on_line}
        copied = (turn.copy_of for turn in self._line) if self.chat.fork_id else ()
        return Path(self._line.copy(), frozenset(chain(self._on_line, *copied)), kept)

    def _place_of(self, turn_id: str) -> int:
        return self.turns[turn_id].position - self._line[0].position

    def _leave_from(self, turn_id: str | None, offset: int = 0) -> None:
        place = self._place_of(turn_id) + offset if turn_id in self._on_line else 0
        self._on_line.difference_update(turn.id for turn in self._line[place:])
        del self._line[place:]

    def keep_from(self, turn: Turn, speakers: Set[str]) -> Turn:
        kept_from = tuple(sorted(speakers - {""}))
        return turn if kept_from == turn.kept_from else self._put(replace(turn, kept_from=kept_from))

    def add(self, parent: Turn | None, message: Message, *, position: int = 0, turn_id: str = "") -> Turn:
        """`position` counts only for a turn with no parent: the chat was first met midway."""
        parent_id, position = (parent.id, parent.position + 1) if parent else (None, position)
        return self._put(Turn(turn_id or new_id(), parent_id, position, *message))

    def rewrite(self, turn: Turn, content: str) -> Turn:
        return self._put(replace(turn, content=content))

    def hang(self, turn: Turn, parent: Turn | None) -> Turn:
        """Move a turn, with all that follows it, under another: a message between them came or went."""
        if parent is None or turn.parent_id == parent.id:
            return turn
        moved = self._put(replace(turn, parent_id=parent.id, position=parent.position + 1))
        waiting = [moved]
        while waiting:
            above = waiting.pop()
            waiting += [
                self._put(replace(each, position=above.position + 1)) for each in self.children(above)
            ]
        return moved

    def graft(self, path: Sequence[Turn]) -> None:
        """Take those turns that it lacks of a path, which is given from its end."""
        for turn in reversed(path):
            if turn.id not in self.turns:
                self._put(turn)

    def set_head(self, turn: Turn) -> None:
        self.chat = self.chat.model_copy(update={"head_id": turn.id, "updated_at": as_datetime(now())})

    def _put(self, turn: Turn) -> Turn:
        old = self.turns.get(turn.id)
        if turn.id in self._on_line:
            self._leave_from(turn.id)
        if turn.kept_from:
            self._kept.add(turn.id)
        if old is None or old.parent_id != turn.parent_id:
            if old:
                self._children[old.parent_id].remove(turn.id)
            self._children.setdefault(turn.parent_id, []).append(turn.id)
        if old is None or old.content != turn.content:
            if old:
                self._by_content[old.content].remove(turn.id)
            self._by_content.setdefault(turn.content, []).append(turn.id)
        self.turns[turn.id] = self.unsaved[turn.id] = turn
        return turn
