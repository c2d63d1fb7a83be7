"""Taking commands, and Lorestone's answers to them, out of a request. One that was valid stays valid."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from lorestone.chats.asides import GO_ON, lines_to_cut, rewrites
from lorestone.chats.pieces import Piece, Spot
from lorestone.chats.story import Story
from lorestone.proxy.dialects import Body


class _Cut(NamedTuple):
    start: Spot
    length: int
    replacement: str = ""


def strip_commands(body: Body, story: Story, prefix: str) -> Body:
    """The body itself if it has none, and otherwise a copy."""
    cuts = sorted(_cuts(story, prefix), reverse=True)
    if not cuts:
        return body
    messages = list(body["messages"])
    for cut in cuts:
        message = messages[cut.start.message]
        messages[cut.start.message] = message | {"content": _without(message["content"], cut)}
    for number in sorted({cut.start.message for cut in cuts}, reverse=True):
        content = messages[number]["content"] = _tidied(messages[number]["content"])
        if not (content or messages[number].get("tool_calls")):
            del messages[number]
    return body | {"messages": messages}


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
