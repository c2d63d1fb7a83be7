"""What is said in a chat and is no part of its story: commands, their answers, and words out of character."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from lorestone.model.scene import Message

# The commands that have the writer use a tool. The others are answered in a line.
ORDERS = {
    "search": "recall_lore",
    "remember": "record_lore",
    "summarize": "summarize_scene",
    "forget": "forget_lore",
    "merge": "merge_lore",
    "split": "split_lore",
}
ANSWERED = ("scene", "pin", "unpin", "block", "unblock", "why", "undo", "scribe", "newlore", "ingest", "help")
# How an answer starts, so that it is known again in the history.
ANSWER = "[Lorestone] "
GO_ON = "(Go on with the story.)"

# A client may put a name or a set opening ahead of any reply.
_ANSWER_WITHIN = 120
_OUT_OF_CHARACTER = re.compile(
    r"\(+\s*OOC\b[^)]*(?:\)+|\Z)|\[+\s*OOC\b[^\]]*(?:\]+|\Z)|^[ \t]*OOC\s*:.*$|\(\([^()]*\)\)",
    re.IGNORECASE | re.MULTILINE,
)


class Command(NamedTuple):
    name: str
    argument: str
    # As it was typed.
    line: str


def commands_in(message: Message, prefix: str) -> list[Command]:
    """Each is a line of the user's. A word that names no command is story."""
    if message.role != "user" or not (message.content.startswith(prefix) or f"\n{prefix}" in message.content):
        return []
    found = _commands(prefix).finditer(message.content)
    return [Command(each[1].lower(), (each[2] or "").strip(), each[0].rstrip()) for each in found]


def lines_to_cut(message: Message, prefix: str) -> list[str]:
    """Its commands, or the line in which Lorestone answered one."""
    if message.role == "user":
        return [command.line for command in commands_in(message, prefix)]
    if message.content.find(ANSWER, 0, _ANSWER_WITHIN) < 0:
        return []
    return [line.rstrip() for line in message.content.split("\n")[:1] if ANSWER in line]


def words_of(message: Message, prefix: str) -> str:
    """What is left of a message without those lines."""
    if not (cut := lines_to_cut(message, prefix)):
        return message.content
    return "\n".join(line for line in message.content.split("\n") if line.rstrip() not in cut).strip()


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
    return _OUT_OF_CHARACTER.sub("", words_of(message, prefix)).strip()


def story_only(messages: Iterable[Message], prefix: str) -> list[Message]:
    """What may be recorded as fact."""
    told = (message._replace(content=story_of(message, prefix)) for message in messages)
    return [message for message in told if message.content]


@cache
def _commands(prefix: str) -> re.Pattern[str]:
    names = "|".join((*ORDERS, *ANSWERED))
    return re.compile(
        rf"^{re.escape(prefix)}({names})(?:[ \t:]+(.*))?\r?$", re.IGNORECASE | re.MULTILINE | re.ASCII
    )
