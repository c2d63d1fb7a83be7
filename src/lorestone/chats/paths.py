"""Following a request: the chat and the path that it continues, brought into line with its messages."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from operator import attrgetter

from lorestone.chats.alignment import PathMatch, find_match, is_at_the_end, likeness, unmerge
from lorestone.chats.story import Story
from lorestone.chats.turn_tree import TurnTree
from lorestone.core.chat import EVERYONE, Chat, Generation, Hints, Message, Turn
from lorestone.store.tables import as_datetime, new_id, now

_TITLE_LENGTH = 60
_SAME_REPLY = 0.9
# Merged replies are looked for in the latest few chats only.
LATEST = 3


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
    if tree is None or (is_new_name and match and (tree.chat.hint or not is_at_the_end(match))):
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
