"""Lining a request's messages up with the turns of the chats that it may continue."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from heapq import nsmallest
from itertools import islice
from operator import itemgetter

from rapidfuzz.fuzz import ratio
from rapidfuzz.utils import default_process

from lorestone.chats.story import BREAK
from lorestone.chats.turn_tree import TurnTree
from lorestone.core.chat import Message, Turn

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
    return whole and is_at_the_end(match)


def is_at_the_end(match: PathMatch) -> bool:
    head = match.tree.head
    return head is not None and match.last.id in (head.id, head.parent_id)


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
