"""A chat's tree of turns in memory, and finding the path in it that a request continues."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from heapq import nsmallest
from itertools import chain, islice, takewhile
from operator import attrgetter, itemgetter
from typing import NamedTuple

from rapidfuzz.fuzz import ratio
from rapidfuzz.utils import default_process

from lorestone.chats.story import BREAK, Story
from lorestone.core.chat import EVERYONE, Chat, Generation, Hints, Message, Turn
from lorestone.store.tables import as_datetime, new_id, now

# Anchors: the latest messages that a chat knows, and for each, the latest turns with its text.
_ANCHOR_MESSAGES = 4
_ANCHOR_TURNS = 8
SEARCHED = 40
# Unrelated prose scores about 0.45.
_ALIKE = 0.65
_EXCERPT = 24
# How many messages and turns may be stepped over to find the next exact pair, nearest first.
_STEPS = sorted(((m, t) for m in range(5) for t in range(5) if m or t), key=lambda s: (max(s), s[0] != s[1]))
_EDIT_COST = 0.3
_GAP_COST = 0.5

_TITLE_LENGTH = 60
_SAME_REPLY = 0.9
# Merged replies are looked for in the latest few chats only.
LATEST = 3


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


@dataclass(slots=True)
class PathMatch:
    tree: TurnTree
    # By the number of the message.
    pairs: dict[int, Turn] = field(default_factory=dict)
    evidence: float = 0
    # Edits and gaps ahead of the newest reply, which a client often trims.
    flaws: int = 0

    @property
    def last(self) -> Turn:
        return self.pairs[max(self.pairs)]


def likeness(stored: str, sent: str) -> float:
    """From 0 to 1. Clients trim a reply at both ends, expand its macros, and let people edit it."""
    if stored == sent:
        return 1
    shorter, longer = sorted((default_process(stored), default_process(sent)), key=len)
    score = ratio(shorter, longer) / 100
    if len(shorter) >= _EXCERPT // 2 and (
        shorter[: _EXCERPT * 3] in longer or shorter[-_EXCERPT * 3 :] in longer
    ):
        score = max(score, 0.8 + score / 10)
    return min(score, 0.99) if score >= _ALIKE else 0


def find_match(
    trees: Sequence[TurnTree], messages: Sequence[Message], *, index: int | None = None, certain: bool = False
) -> PathMatch | None:
    """The best convincing alignment; in a `certain` chat, any that fits the index. Latest chats first."""
    found: list[PathMatch] = []
    for tree in trees:
        matches = list(_alignments(tree, messages, recent=tree is trees[0]))
        found += matches
        if any(_is_beyond_doubt(match, len(messages)) for match in matches):
            break

    def fits(match: PathMatch) -> bool:
        return match.last.position + len(messages) - 1 - max(match.pairs) == index

    def rank(match: PathMatch) -> tuple[float, bool, bool]:
        return round(match.evidence, 3), fits(match), match.last is match.tree.head

    kept = (match for match in found if _is_convincing(match) or (certain and (index is None or fits(match))))
    return max(kept, key=rank, default=None)


def unmerge(trees: Sequence[TurnTree], message: Message) -> list[Message]:
    """Two replies in a row that the client has made one message, as the two that they were."""
    end = message.content.find(BREAK) if message.role == "assistant" else -1
    while end > 0:
        first = message.content[:end]
        for tree in trees:
            followers = [child for turn in tree.saying(first, _ANCHOR_TURNS) for child in tree.children(turn)]
            if any(child.role == "assistant" for child in followers):
                rest = message._replace(content=message.content[end:].strip())
                return [message._replace(content=first), *unmerge([tree], rest)]
        end = message.content.find(BREAK, end + 1)
    return [message]


def _alignments(tree: TurnTree, messages: Sequence[Message], *, recent: bool) -> Iterator[PathMatch]:
    tried: list[PathMatch] = []
    for number, turn in _anchors(tree, messages, recent=recent):
        if not any(match.pairs.get(number) is turn for match in tried):
            match = PathMatch(tree)
            _pair(match, messages, number, turn, likeness(turn.content, messages[number].content))
            _align_back(match, messages, number, turn)
            _align_on(match, messages, number, turn)
            tried.append(match)
            yield match


def _anchors(tree: TurnTree, messages: Sequence[Message], *, recent: bool) -> Iterator[tuple[int, Turn]]:
    numbers = range(len(messages) - 1, max(len(messages) - 1 - SEARCHED, -1), -1)
    for number in islice((each for each in numbers if tree.knows(messages[each].content)), _ANCHOR_MESSAGES):
        turns = tree.saying(messages[number].content, _ANCHOR_TURNS)
        yield from ((number, turn) for turn in reversed(turns) if turn.role == messages[number].role)
    # In a window too small to hold anything unchanged, the latest chat's last reply may still be told.
    reply = next((number for number in numbers if messages[number].role == "assistant"), None)
    if recent and reply is not None and tree.head and _alike(tree.head, messages[reply]):
        yield reply, tree.head


def _pair(match: PathMatch, messages: Sequence[Message], number: int, turn: Turn, alike: float) -> None:
    """Replies are the steadier evidence: people repeat themselves, above all in their newest message."""
    match.pairs[number] = turn
    match.flaws += alike < 1 and number < len(messages) - 2
    weight = 0.05 if number == len(messages) - 1 and turn.role != "assistant" else _weight(turn)
    match.evidence += weight if alike == 1 else weight * alike * 0.7 if alike else -_EDIT_COST


def _weight(turn: Turn) -> float:
    length = len(turn.content) / 40 if len(turn.content) < 40 else 1
    return 0.6 + 0.4 * length if turn.role == "assistant" else 0.1 + 0.3 * length


def _alike(turn: Turn, message: Message) -> float:
    return likeness(turn.content, message.content) if turn.role == message.role else 0


def _align_back(match: PathMatch, messages: Sequence[Message], number: int, turn: Turn) -> None:
    looks_far = True
    while number > 0 and (parent := match.tree.parent(turn)):
        number, turn = number - 1, parent
        role, content, _ = messages[number]
        if turn.content == content and turn.role == role:
            match.pairs[number] = turn
            match.evidence += _weight(turn)
            continue
        turns = list(islice(match.tree.back_from(turn), 5))
        near = (
            (m, turns[t])
            for m, t in _STEPS
            if m <= number and t < len(turns) and turns[t].message[:2] == messages[number - m][:2]
        )
        step = next(near, None)
        if step is None and looks_far:
            looks_far = bool(step := _far_step(match.tree, messages[: number + 1], turn))
        alike = _alike(turn, messages[number])
        if turn.role == role and (step[0] == turn.position - step[1].position if step else alike):
            _pair(match, messages, number, turn, alike)
        elif step:
            # A gap that is known from an earlier request casts no doubt.
            is_news = not turn.kept_from
            match.evidence += _returning(match.tree, step[1], messages[number - step[0] + 1 : number + 1])
            number, turn = number - step[0], step[1]
            _pair(match, messages, number, turn, 1)
            match.evidence -= _GAP_COST * is_news
            match.flaws += is_news
        else:
            match.evidence -= _GAP_COST * min(number + 1, len(turns), 3)
            return


def _returning(tree: TurnTree, turn: Turn, messages: Sequence[Message]) -> float:
    """The evidence of messages that once followed a turn, and had left the path."""
    evidence = 0.0
    for message in messages:
        if not (same := [each for each in tree.children(turn) if each.message[:2] == message[:2]]):
            break
        evidence += _weight(turn := same[-1])
    return evidence


def _far_step(tree: TurnTree, messages: Sequence[Message], turn: Turn) -> tuple[int, Turn] | None:
    """How many messages back the next exact pair is, and its turn. What was said only once is surer."""
    steps = [
        (len(same) > 1, m + turn.position - each.position, m, each)
        for m, message in enumerate(reversed(messages))
        for same in [tree.saying(message.content, _ANCHOR_TURNS)]
        for each in same
        if each.role == message.role and each.position <= turn.position
    ]
    for _, distance, m, each in nsmallest(_ANCHOR_TURNS, steps, key=itemgetter(0, 1)):
        if next(islice(tree.back_from(turn), distance - m, None), None) is each:
            return m, each
    return None


def _align_on(match: PathMatch, messages: Sequence[Message], anchor: int, turn: Turn) -> None:
    tree = match.tree
    for number in range(anchor + 1, len(messages)):
        message = messages[number]
        scored = [(_alike(child, message), child) for child in reversed(tree.children(turn))]
        if message.role == "user":
            # Other words from the user start a branch, unless the reply to the old ones is still there.
            reply = messages[number + 1 : number + 2]
            scored = [
                (alike or 0.01, child)
                for alike, child in scored
                if child.role == "user"
                and (alike == 1 or any(_alike(old, new) for old in tree.children(child) for new in reply))
            ]
        alike, turn = max(scored, key=lambda each: (each[0], each[1] is tree.head), default=(0, turn))
        if not alike:
            return
        _pair(match, messages, number, turn, alike)


def _is_beyond_doubt(match: PathMatch, length: int) -> bool:
    """The whole story, unchanged, up to where the chat stands. No older chat need be looked at."""
    whole = 0 in match.pairs and len(match.pairs) >= max(length - 1, 3) and not match.flaws
    return whole and _is_at_the_end(match)


def _is_convincing(match: PathMatch) -> bool:
    tree, first = match.tree, match.pairs.get(0)
    from_the_root = first is not None and first.parent_id is None
    if not any(turn.role == "user" for turn in match.pairs.values()):
        before = islice(tree.back_from(match.last), SEARCHED)
        if not any(turn.role == "user" and turn.parent_id for turn in before):
            # A greeting is the same in every chat with its character.
            return from_the_root and all(turn.role != "user" for turn in tree.turns.values())
    if from_the_root:
        return match.evidence > 0
    return match.evidence >= (0.6 if first is not None and match.last is tree.head else 1)


@dataclass(frozen=True, slots=True)
class Place:
    """Where a request stands."""

    # The story as the client sent it, less any prefill.
    messages: list[Message]
    generation: Generation
    # None for a background request in no known chat.
    tree: TurnTree | None = None
    # The story's last turn, and the last that was known before this request.
    last: Turn | None = None
    last_known: Turn | None = None
    # The last of the turns that the client has cut off.
    before: Turn | None = None
    # The length of the whole chat.
    length: int = 0
    # The ids of the path's turns that a request lacks which may change nothing.
    left_out: frozenset[str] = frozenset()

    @property
    def makes_a_turn(self) -> bool:
        return self.generation not in ("quiet", "impersonate")


def follow(trees: Sequence[TurnTree], campaign_id: str, story: Story, hints: Hints) -> Place:
    """Find the story among these chats, the latest first, or start a new one. Its turns are added."""
    named = [tree for tree in trees if hints.chat and tree.chat.hint == hints.chat]
    among = named or trees
    # Of swipes with the same text, matching takes the one that the chat stands at.
    if named and hints.reply in named[0].turns and story.generation not in ("quiet", "impersonate"):
        named[0].set_head(named[0].turns[hints.reply])
    messages = _unmerged(among[:LATEST], story.messages)
    match = find_match(among, messages, index=hints.index, certain=bool(named))
    generation = story.generation
    if story.open_ended and generation != "continue":
        messages, generation, match = _settle_open_end(messages, generation, match, story, hints)
    is_new_name = bool(hints.chat and not named)
    if is_new_name and match and not _shares_a_story(match):
        match = None

    length = max(len(messages), 0 if hints.index is None else hints.index + 1)
    tree = match.tree if match else named[0] if named else None
    if generation in ("quiet", "impersonate") or not messages:
        if match is None:
            return Place(messages, generation, tree, length=length)
        length = match.last.position + len(messages) - max(match.pairs)
        left_out = frozenset(turn.id for turn in _left_out(match, story))
        return Place(messages, generation, tree, match.last, match.last, _before(match), length, left_out)

    # A chat that had no name takes this one, if the story goes on from its end.
    if tree is None or (is_new_name and match and (tree.chat.hint or not _is_at_the_end(match))):
        tree = _new_tree(campaign_id, story, messages)
        match = match and _branch(match, tree)
    if is_new_name:
        tree.chat = tree.chat.model_copy(update={"hint": hints.chat})
    known: Turn | None
    if match:
        before, known, last = _before(match), match.last, _lay(match, messages, story, hints.index)
    else:
        cut = length - len(messages)
        before = known = next((turn for turn in tree.back_from(tree.head) if turn.position == cut - 1), None)
        last = tree.add(before, messages[0], position=cut)
        for message in messages[1:]:
            last = tree.add(last, message)
    if generation == "normal" and not hints.type and any(_is_reply(each) for each in tree.children(last)):
        generation = "normal" if story.tool_round else "swipe"
    tree.set_head(last)
    return Place(messages, generation, tree, last, known, before, last.position + 1)


def _shares_a_story(match: PathMatch) -> bool:
    """Many chats have the same greeting and the same first words. A reply to those is one story's alone."""
    reply = next((turn for _, turn in sorted(match.pairs.items(), reverse=True) if _is_reply(turn)), None)
    is_sure = 0 in match.pairs or len(match.pairs) >= 3
    return is_sure and any(turn.role == "user" for turn in match.tree.back_from(reply))


def _is_at_the_end(match: PathMatch) -> bool:
    head = match.tree.head
    return head is not None and match.last.id in (head.id, head.parent_id)


def _branch(match: PathMatch, tree: TurnTree) -> PathMatch:
    """Copy the path up to the fork, so that nothing done to the one chat reaches the other."""
    copies: dict[str | None, Turn] = {}
    for turn in match.tree.path_to(match.last).turns:
        parent_id = copies[turn.parent_id].id if turn.parent_id in copies else None
        copies[turn.id] = replace(turn, id=new_id(), parent_id=parent_id, copy_of=(turn.id, *turn.copy_of))
    tree.graft([*reversed(copies.values())])
    tree.chat = tree.chat.model_copy(update={"fork_id": match.last.id, "after_id": match.tree.chat.after_id})
    return PathMatch(tree, {number: copies[turn.id] for number, turn in match.pairs.items()})


def add_reply(place: Place, reply: Message, turn_id: str = "") -> Turn | None:
    """Hang the writer's answer on the path, and give back its turn."""
    words = reply.content.strip()
    if not (place.makes_a_turn and place.tree and place.last and words):
        return None
    tree = place.tree
    last = tree.turns[place.last.id]
    if place.generation == "continue" and _is_reply(last):
        turn = tree.rewrite(last, f"{last.content} {words}".lstrip())
    else:
        turn = tree.add(last, reply._replace(content=words), turn_id=turn_id)
    tree.set_head(turn)
    return turn


def _is_reply(turn: Turn) -> bool:
    return turn.role == "assistant"


def _before(match: PathMatch) -> Turn | None:
    return match.tree.parent(match.pairs[min(match.pairs)])


def _unmerged(trees: Sequence[TurnTree], messages: Sequence[Message]) -> list[Message]:
    parts: list[Message] = []
    for message in messages:
        may_be_two = message.role == "assistant" and "\n" in message.content
        if may_be_two and not any(tree.knows(message.content) for tree in trees):
            parts += unmerge(trees, message)
        else:
            parts.append(message)
    return parts


def _settle_open_end(
    messages: list[Message], generation: Generation, match: PathMatch | None, story: Story, hints: Hints
) -> tuple[list[Message], Generation, PathMatch | None]:
    """The assistant's closing words are story if they are a known reply or a greeting, else a prefill."""
    end = len(messages) - 1
    turn = match.pairs.get(end) if match else None
    if turn and likeness(turn.content, messages[end].content) >= _SAME_REPLY:
        told = hints.type or story.cast.members or generation != "normal" or turn.parent_id is None
        return messages, generation if told else "continue", match
    if end == 0:
        return messages, generation, match
    if match:
        match.pairs.pop(end, None)
    return messages[:end], generation, match if match and match.pairs else None


def _left_out(match: PathMatch, story: Story) -> list[Turn]:
    """The turns up to the last that was matched which the client could have sent, and didn't."""
    first, sent = match.pairs[min(match.pairs)], {turn.id for turn in match.pairs.values()}
    has_no_gap = match.last.position - first.position + 1 == len(sent)
    path = match.tree.back_from(first if has_no_gap else match.last)
    within = path if story.is_whole else takewhile(lambda turn: turn is not first, path)
    return [turn for turn in within if turn.id not in sent]


def _passed_over(match: PathMatch, new: int, speaker: str, index: int | None) -> list[Turn]:
    """Others' turns at the chat's end that this speaker isn't sent, though the index still counts them."""
    head = match.tree.head
    if not (new and speaker and head and head.position + new == index):
        return []
    turns = list(islice(match.tree.back_from(head), max(head.position - match.last.position, 0)))
    voices = {turn.name for turn in turns if _is_reply(turn)}
    return turns if voices and turns[-1].parent_id == match.last.id and not voices & {"", speaker} else []


def _withhold(match: PathMatch, story: Story, turns: Sequence[Turn]) -> set[str]:
    """Mark what a request lacks, and give the ids of those that leave the path.

    What its speaker once had was deleted or hidden. What they never had is kept from them alone.
    """
    speaker, first = story.cast.character, match.pairs[min(match.pairs)]
    own = (
        turn for turn in match.tree.back_from(match.last) if _is_reply(turn) and turn.name in ("", speaker)
    )
    spoke_at = next((turn.position for turn in own), -1) if turns and speaker else match.last.position
    leaving = set()
    for turn in turns:
        is_hidden = (turn.position <= spoke_at or turn.role == "system") and speaker not in turn.kept_from
        # The oldest are often hidden only to make room, so they stay on the path, with what they wrote.
        is_oldest = turn.position < first.position
        match.tree.keep_from(turn, {*turn.kept_from, speaker, EVERYONE if is_hidden and is_oldest else ""})
        if is_hidden and not is_oldest:
            leaving.add(turn.id)
    return leaving


def _lay(match: PathMatch, messages: Sequence[Message], story: Story, index: int | None) -> Turn:
    """Bring the path into line with the story. An edited turn stays itself, and so keeps what it caused."""
    tree, start, end, speaker = match.tree, min(match.pairs), max(match.pairs), story.cast.character
    if match.pairs[start].parent_id is None:
        # The client now sends more of the past than when the chat was first met.
        position, start = max(match.pairs[start].position - start, 0), 0
    passed = _passed_over(match, len(messages) - 1 - end, speaker, index)
    lacking = _left_out(match, story) + passed
    leaving = _withhold(match, story, lacking)
    # By the number of the message that they come before.
    staying: dict[int, list[Turn]] = {}
    numbers = sorted(match.pairs) if lacking else []
    for kept in sorted(lacking, key=attrgetter("position")):
        ahead = bisect(numbers, kept.position, key=lambda number: match.pairs[number].position)
        if ahead and kept.id not in leaving:
            staying.setdefault(numbers[ahead - 1] + 1, []).append(kept)
    taken = {turn.id for turn in match.pairs.values()}
    previous: Turn | None = None
    for number in range(start, len(messages)):
        for kept in staying.get(number, ()):
            previous = tree.hang(tree.turns[kept.id], previous)
        message, paired = messages[number], match.pairs.get(number)
        turn = tree.turns[paired.id] if paired else None
        if previous and (turn is None or turn.content != message.content):
            # A turn that had left the path is back.
            same = (each for each in reversed(tree.children(previous)) if each.message[:2] == message[:2])
            turn = next((each for each in same if each.id not in taken), turn)
        if turn is None:
            turn = tree.add(previous, message) if previous else tree.add(None, message, position=position)
        if turn.content != message.content:
            turn = tree.rewrite(turn, message.content)
        if not paired and previous and number < end and message.role != "system":
            # Those who have spoken since did so without it.
            since = {each.name for n, each in match.pairs.items() if n > number and _is_reply(each)}
            turn = tree.keep_from(turn, {*turn.kept_from, *since})
        if turn.kept_from:
            turn = tree.keep_from(turn, {*turn.kept_from} - {speaker, EVERYONE})
        previous = tree.hang(turn, previous)
    assert previous is not None
    return previous


def _new_tree(campaign_id: str, story: Story, messages: Sequence[Message]) -> TurnTree:
    opening = next((message for message in messages if message.role == "user"), messages[0])
    words = " ".join(opening.content.split())
    words = words if len(words) <= _TITLE_LENGTH else words[: _TITLE_LENGTH - 1].rstrip() + "…"
    title = ": ".join(filter(None, (", ".join(story.cast.members) or story.cast.character, words)))
    moment = as_datetime(now())
    return TurnTree(
        Chat(id=new_id(), campaign_id=campaign_id, title=title, created_at=moment, updated_at=moment)
    )
