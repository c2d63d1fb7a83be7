"""Taking things out of a request: the user's commands, and the oldest messages of the story. No I/O."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple

from lorestone.chats.asides import GO_ON, lines_to_cut, rewrites
from lorestone.chats.story import BREAK, Piece, Spot, Story
from lorestone.proxy.dialects import Body, blocks_of
from lorestone.proxy.templates import OURS

# In messages: a group's replies to one of the user's, and how far into the story a card may stand.
_LONGEST_EXCHANGE, _CARD_WITHIN = 8, 4


class _Cut(NamedTuple):
    start: Spot
    length: int
    replacement: str = ""


def strip_commands(body: Body, story: Story, prefix: str) -> Body:
    """The body itself if it has none, and otherwise a copy."""
    if not (cuts := list(_cuts(story, prefix))):
        return body
    return body | {"messages": [each for each in _cut(body["messages"], cuts) if each is not None]}


def boundaries(story: Story, card: str = "") -> list[int]:
    """The first of the story's messages that may be left out, and then each that it may start again from.

    Roles alternate as they did, a call keeps its result, and the latest exchange stays.
    """
    messages, first = story.messages, _after_the_card(story, card)
    last = len(messages) - 2 - story.open_ended
    asked = next((n for n in reversed(range(len(messages))) if messages[n].role == "user"), -1)
    if story.tool_round or len(messages) - asked <= _LONGEST_EXCHANGE:
        last = min(last, asked - 1) if asked >= 0 else last
    results = {piece.spot.message for piece in story.asides if piece.role == "tool"}
    return [first] + [
        number
        for number in range(first + 1, last + 1)
        if messages[number].role == messages[first].role
        and not (messages[number].role == "user" and story.sources[number][0].spot.message in results)
    ]


def _after_the_card(story: Story, card: str) -> int:
    """Where a template has no system role, the card comes as the user's."""
    opening = story.messages[:_CARD_WITHIN]
    bare = not story.head and bool(opening) and opening[0].role == "user"
    return max([int(bare), *(n for n, each in enumerate(opening, 1) if card and card in each.content)])


def leave_out(body: Body, story: Story, first: int, stop: int) -> Body:
    """A copy without the story's messages from `first` up to `stop`. The notes among them stay."""
    gone = [piece for source in story.sources[first:stop] for piece in source]
    start, end = gone[0].spot.message, story.sources[stop][0].spot.message
    narrated = set(gone)
    others = (*story.head, *story.asides, *(piece for source in story.sources[:first] for piece in source))
    shared = {each.spot.message for each in others if each.role != "tool" and each not in narrated} | {end}
    cuts = [_Cut(piece.spot, len(piece.text)) for piece in gone if piece.spot.message in shared]
    messages = _cut(body["messages"], cuts)
    left = (each for number, each in enumerate(messages[start:end], start) if number in shared)
    seam = [*messages[max(start - 1, 0) : start], *filter(None, map(_without_tools, left)), messages[end]]
    joined = reduce(_joining, filter(None, seam), list[Body]())
    return body | {"messages": [*messages[: max(start - 1, 0)], *joined, *messages[end + 1 :]]}


def _without_tools(message: Body | None) -> Body | None:
    if message is None or isinstance(message.get("content"), str):
        return message and {name: value for name, value in message.items() if name != "tool_calls"}
    blocks = [each for each in blocks_of(message) if each.get("type") not in ("tool_use", "tool_result")]
    return message | {"content": blocks} if blocks else None


def _joining(messages: list[Body], message: Body) -> list[Body]:
    """What stays of a message may now stand beside another of its role, which strict templates refuse."""
    if (
        not messages
        or messages[-1]["role"] != message["role"]
        or message["role"] != "user"
        or OURS in message
    ):
        return [*messages, message]
    before, after = messages[-1]["content"], message["content"]
    is_plain = isinstance(before, str) and isinstance(after, str)
    content = before + BREAK + after if is_plain else blocks_of(messages[-1]) + blocks_of(message)
    return [*messages[:-1], message | {"content": content}]


def _cut(given: Sequence[Body], cuts: Sequence[_Cut]) -> list[Body | None]:
    """`None` stands for a message of which nothing is left."""
    messages = list(given)
    for cut in sorted(cuts, reverse=True):
        message = messages[cut.start.message]
        messages[cut.start.message] = message | {"content": _without(message["content"], cut)}
    left: list[Body | None] = list(messages)
    for number in {cut.start.message for cut in cuts}:
        content = messages[number]["content"] = _tidied(messages[number]["content"])
        if not (content or messages[number].get("tool_calls")):
            left[number] = None
    return left


def _cuts(story: Story, prefix: str) -> Iterator[_Cut]:
    for number, text in rewrites(story.messages, prefix).items():
        first, *others = pieces = story.sources[number]
        if text in ("", GO_ON):
            yield _Cut(first.spot, len(first.text), text)
            yield from (_Cut(piece.spot, len(piece.text)) for piece in others)
        else:
            message = story.messages[number]
            lines, unwanted = message.content.split("\n"), lines_to_cut(message, prefix)
            for text in {lines[each].strip() for each in unwanted}:
                # The same words may stand in the story too, where they stay.
                numbers = (each for each, line in enumerate(lines) if line.strip() == text)
                places = (cut for piece in pieces for cut in _lines(piece, text))
                yield from (cut for each, cut in zip(numbers, places, strict=False) if each in unwanted)


def _lines(piece: Piece, text: str) -> Iterator[_Cut]:
    offset = 0
    for line in piece.text.split("\n"):
        if line.strip() == text:
            yield _Cut(piece.spot_at(offset), min(len(line) + 1, len(piece.text) - offset))
        elif not offset and (typed := line.partition(": ")[2]).strip() == text:
            # The speaker's name stays, ahead of what follows.
            yield _Cut(piece.spot_at(len(line) - len(typed)), min(len(typed) + 1, len(piece.text)))
        offset += len(line) + 1


def _without(content: str | list[Any], cut: _Cut) -> str | list[Any]:
    _, place, offset = cut.start
    if isinstance(content, str):
        return content[:offset] + cut.replacement + content[offset + cut.length :]
    blocks = list(content)
    blocks[place] = blocks[place] | {"text": _without(blocks[place]["text"], cut)}
    return blocks


def _tidied(content: str | list[Any]) -> str | list[Any]:
    if isinstance(content, str):
        return content.strip()
    return [block for block in content if block.get("type") != "text" or block["text"].strip()]
