"""What is said in a chat and is no part of its story: commands, their answers, and words out of character."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from lorestone.core.chat import Line, Message, without_thoughts

# The commands that have the writer use a tool. The others are answered in a line.
ORDERS = {
    "search": "recall_lore",
    "remember": "record_lore",
    "summarize": "summarize_scene",
    "forget": "forget_lore",
    "merge": "merge_lore",
    "split": "split_lore",
}
ANSWERED = (
    *("scene", "pin", "unpin", "block", "unblock", "why", "undo", "continue", "memory"),
    *("scribe", "newlore", "ingest", "help"),
)
# Those that may put an entry in the bin.
DELETING = ("forget", "merge", "undo")
# How an answer starts, so that it is known again in the history.
ANSWER = "[Lorestone] "
GO_ON = "(Go on with the story.)"

# A client may put a name or a set opening ahead of any reply.
_ANSWER_WITHIN = 120
_FENCE = re.compile(r"^ {0,3}(`{3,}(?=[^`\n]*$)|~{3,})", re.MULTILINE)
_OUT_OF_CHARACTER = re.compile(
    r"\(+\s*OOC\b[^)]*(?:\)+|\Z)|\[+\s*OOC\b[^\]]*(?:\]+|\Z)|^[ \t]*OOC\s*:.*$|\(\([^()]*\)\)",
    re.IGNORECASE | re.MULTILINE,
)


class Command(NamedTuple):
    name: str
    argument: str
    # As it was typed, and the number of its line.
    line: str
    number: int


def commands_in(message: Message, prefix: str) -> list[Command]:
    """The lines that open or close the user's message. Amid other text, one may have been pasted."""
    if message.role != "user" or not (message.content.startswith(prefix) or f"\n{prefix}" in message.content):
        return []
    lines = message.content.split("\n")
    found = {number: match for number, line in enumerate(lines) if (match := _commands(prefix).match(line))}
    story = [number for number, line in enumerate(lines) if line.strip() and number not in found]
    end = story[-1] + 1 if story else 0
    closing = len(lines) if _is_quoted("\n".join(lines[:end]), "\n".join(lines[end:])) else end
    return [
        Command(match[1].lower(), (match[2] or "").strip(), match[0].rstrip(), number)
        for number, match in found.items()
        if number >= closing or number < story[0]
    ]


def _is_quoted(before: str, text: str) -> bool:
    """Whether what comes before leaves the text in a code fence, or in a quotation that the text ends."""
    fence = ""
    for mark in _FENCE.findall(before):
        fence = mark if not fence else "" if mark.startswith(fence) else fence
    straight = before.count('"') % 2 and text.count('"') % 2
    paired = (before.count(start) > before.count(end) and end in text for start, end in ("“”", "«»", "「」"))
    return bool(fence or straight) or any(paired)


def answer(results: Iterable[str]) -> str:
    """Lorestone's own words in a chat, on one line."""
    return ANSWER + " ".join(" ".join(results).split())


def lines_to_cut(message: Message, prefix: str) -> list[int]:
    """The numbers of its commands, or of the line that Lorestone wrote in or after a reply."""
    if message.role == "user":
        return [command.number for command in commands_in(message, prefix)]
    if ANSWER not in message.content:
        return []
    lines = message.content.rstrip().split("\n")
    first = [0] if lines[0].find(ANSWER, 0, _ANSWER_WITHIN) >= 0 else []
    return first + [len(lines) - 1] * (len(lines) > 1 and lines[-1].startswith(ANSWER))


def words_of(message: Message, prefix: str) -> str:
    """What is left of a message without those lines."""
    if not (cut := lines_to_cut(message, prefix)):
        return message.content
    return "\n".join(line for n, line in enumerate(message.content.split("\n")) if n not in cut).strip()


def told_in(line: Line, prefix: str) -> str:
    """What the past keeps of a message."""
    return words_of(Message(line.role, without_thoughts(line.content, line.role)), prefix).strip()


def as_recalled(messages: Sequence[Message], prefix: str) -> list[Message]:
    """Without commands, but with what the newest message's orders are about, so that the writer sees it."""
    told = without_commands(messages, prefix)
    orders = (each for each in commands_in(messages[-1], prefix) if each.name in ORDERS) if messages else ()
    if not (about := "\n".join(order.argument for order in orders if order.argument)):
        return told
    last = told.pop() if words_of(messages[-1], prefix) else messages[-1]._replace(content="")
    return [*told, last._replace(content=f"{last.content}\n{about}".strip())]


def without_commands(messages: Sequence[Message], prefix: str) -> list[Message]:
    kept = list(messages)
    for number, words in reversed(_shortened(messages, prefix).items()):
        kept[number : number + 1] = [messages[number]._replace(content=words)] if words else []
    return kept


def _shortened(messages: Sequence[Message], prefix: str) -> dict[int, str]:
    return {
        number: words_of(each, prefix)
        for number, each in enumerate(messages)
        # The first look spares most of a long history the second.
        if (prefix if each.role == "user" else ANSWER[0]) in each.content and lines_to_cut(each, prefix)
    }


def rewrites(messages: Sequence[Message], prefix: str) -> dict[int, str]:
    """By number, the new text of each message that has such lines. A reply must still follow something."""
    texts = _shortened(messages, prefix)
    unanswered = (
        n for n, text in texts.items() if not text and messages[n].role == "user" and texts.get(n + 1) != ""
    )
    return texts | dict.fromkeys(unanswered, GO_ON)


def is_out_of_character(text: str) -> bool:
    """It opens so. An aside further on leaves the rest a part of the story."""
    return _OUT_OF_CHARACTER.match(text.lstrip("*_ \n")) is not None


def story_of(message: Message, prefix: str) -> str:
    return _OUT_OF_CHARACTER.sub("", without_thoughts(words_of(message, prefix), message.role)).strip()


def story_only(messages: Iterable[Message], prefix: str) -> list[Message]:
    """What may be recorded as fact."""
    told = (message._replace(content=story_of(message, prefix)) for message in messages)
    return [message for message in told if message.content]


@cache
def _commands(prefix: str) -> re.Pattern[str]:
    names = "|".join((*ORDERS, *ANSWERED))
    return re.compile(rf"{re.escape(prefix)}({names})(?:[ \t:]+(.*))?\r?$", re.IGNORECASE | re.ASCII)
