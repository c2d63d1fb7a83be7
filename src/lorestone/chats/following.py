"""Making a request's story the path of its chat."""

from collections.abc import Sequence
from dataclasses import dataclass

from lorestone.chats.matching import Match, find_match, likeness, unmerge
from lorestone.chats.story import Story
from lorestone.chats.tree import Tree
from lorestone.model.chat import Chat, Hints, Turn
from lorestone.model.scene import Generation, Message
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
    tree: Tree | None = None
    # The story's last turn, and the last that was known before this request.
    last: Turn | None = None
    last_known: Turn | None = None
    # The last of the turns that the client has cut off.
    before: Turn | None = None
    # The length of the whole chat.
    length: int = 0

    @property
    def makes_a_turn(self) -> bool:
        return self.generation not in ("quiet", "impersonate")


def follow(trees: Sequence[Tree], campaign_id: str, story: Story, hints: Hints) -> Place:
    """Find the story among these chats, the latest first, or start a new one. Its turns are added."""
    named = [tree for tree in trees if hints.chat and tree.chat.hint == hints.chat]
    among = named or [tree for tree in trees if not (hints.chat and tree.chat.hint)]
    # Of swipes with the same text, matching takes the one that the chat stands at.
    if named and hints.reply in named[0].turns and story.generation not in ("quiet", "impersonate"):
        named[0].set_head(named[0].turns[hints.reply])
    messages = _unmerged(among[:LATEST], story.messages)
    match = find_match(among, messages, index=hints.index, certain=bool(named))
    generation = story.generation
    if story.open_ended and generation != "continue":
        messages, generation, match = _settle_open_end(messages, generation, match, story, hints)
    if hints.chat and not named and match and len(match.pairs) < 3:
        # A chat with a new name is a new chat, unless it plainly carries on one that had none.
        match = None

    length = max(len(messages), 0 if hints.index is None else hints.index + 1)
    tree = match.tree if match else named[0] if named else None
    if generation in ("quiet", "impersonate") or not messages:
        if match is None:
            return Place(messages, generation, tree, length=length)
        length = match.last.position + len(messages) - max(match.pairs)
        return Place(messages, generation, tree, match.last, match.last, _before(match), length)

    tree = tree or _new_tree(campaign_id, story, messages)
    if hints.chat and not named:
        tree.chat = tree.chat.model_copy(update={"hint": hints.chat})
    known: Turn | None
    if match:
        before, known, last = _before(match), match.last, _lay(match, messages)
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


def add_reply(place: Place, reply: Message, turn_id: str = "") -> Turn | None:
    """Hang the writer's answer on the path, and give back its turn."""
    if not (place.makes_a_turn and place.tree and place.last and reply.content.strip()):
        return None
    tree = place.tree
    last = tree.turns[place.last.id]
    if place.generation == "continue" and _is_reply(last):
        turn = tree.rewrite(last, f"{last.content} {reply.content.strip()}")
    else:
        turn = tree.add(last, reply._replace(content=reply.content.strip()), turn_id=turn_id)
    tree.set_head(turn)
    return turn


def _is_reply(turn: Turn) -> bool:
    return turn.role == "assistant"


def _before(match: Match) -> Turn | None:
    return match.tree.parent(match.pairs[0]) if 0 in match.pairs else None


def _unmerged(trees: Sequence[Tree], messages: Sequence[Message]) -> list[Message]:
    parts: list[Message] = []
    for message in messages:
        may_be_two = message.role == "assistant" and "\n" in message.content
        if may_be_two and not any(tree.knows(message.content) for tree in trees):
            parts += unmerge(trees, message)
        else:
            parts.append(message)
    return parts


def _settle_open_end(
    messages: list[Message], generation: Generation, match: Match | None, story: Story, hints: Hints
) -> tuple[list[Message], Generation, Match | None]:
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


def _lay(match: Match, messages: Sequence[Message]) -> Turn:
    """Bring the path into line with the story. An edited turn stays itself, and so keeps what it caused."""
    tree, start = match.tree, min(match.pairs)
    if match.pairs[start].parent_id is None:
        # The client now sends more of the past than when the chat was first met.
        position, start = max(match.pairs[start].position - start, 0), 0
    taken = {turn.id for turn in match.pairs.values()}
    previous: Turn | None = None
    for number in range(start, len(messages)):
        message, paired = messages[number], match.pairs.get(number)
        turn = tree.turns[paired.id] if paired else None
        if turn and previous and turn.parent_id == previous.id and turn.content == message.content:
            previous = turn
            continue
        if previous and (turn is None or turn.content != message.content):
            # A turn that had left the path is back.
            same = (each for each in reversed(tree.children(previous)) if each.message[:2] == message[:2])
            turn = next((each for each in same if each.id not in taken), turn)
        if turn is None:
            turn = tree.add(previous, message) if previous else tree.add(None, message, position=position)
        if turn.content != message.content:
            turn = tree.rewrite(turn, message.content)
        previous = tree.move(turn, previous) if previous and turn.parent_id != previous.id else turn
    assert previous is not None
    return previous


def _new_tree(campaign_id: str, story: Story, messages: Sequence[Message]) -> Tree:
    opening = next((message for message in messages if message.role == "user"), messages[0])
    words = " ".join(opening.content.split())
    words = words if len(words) <= _TITLE_LENGTH else words[: _TITLE_LENGTH - 1].rstrip() + "…"
    title = ": ".join(filter(None, (", ".join(story.cast.members) or story.cast.character, words)))
    moment = as_datetime(now())
    return Tree(Chat(id=new_id(), campaign_id=campaign_id, title=title, created_at=moment, updated_at=moment))
