"""Text as people type it and as it must be stored: phrases, paths, and a lorebook's macros and decorators."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

_SURROGATE = re.compile("[\ud800-\udfff]")

SENTENCE = re.compile(r".+?(?:[.!?…][\"'”’*)]*\s+|[。！？\n]\s*|$)", re.DOTALL)

_SPEAKER = re.compile(r"\{\{(user|char)\}\}|<(user|bot|char)>", re.IGNORECASE)
_COMMENT = re.compile(r"\{\{//.*?\}\}", re.DOTALL)
_VARYING = re.compile(
    r"\{\{\s*(?:random|roll|time|date|iso|weekday|(?:get|has|inc|dec)(?:global)?var)", re.IGNORECASE
)
_KNOWN_DECORATORS = ("@@activate", "@@dont_activate")


def sentences(text: str) -> list[str]:
    """Joined, they are the text."""
    return SENTENCE.findall(text)


def well_formed(text: str) -> str:
    """JavaScript cuts strings in the middle of an emoji, and half of one has no UTF-8."""
    if text.isascii():
        return text
    try:
        # Several times quicker than the search.
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def counted(count: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{count} {noun if count == 1 else plural}"


def listed(names: Iterable[str], most: int = 5) -> str:
    """The first few, and how many more there are."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def as_path(typed: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. A name that only starts with one, as `~draft.md` does, stays."""
    try:
        return Path(typed).expanduser()
    except (RuntimeError, ValueError):
        return Path(typed)


class Speakers(NamedTuple):
    user: str = ""
    character: str = ""


def has_macro(text: str) -> bool:
    return ("{{" in text or "<" in text) and _SPEAKER.search(text) is not None


def varies(text: str) -> bool:
    """Whether its macros may give other words on the next turn."""
    return "{{" in text and _VARYING.search(text) is not None


def expand_key(key: str, speakers: Speakers) -> str:
    """`{{user}}` and `{{char}}` become names. A key that needs a name we don't know matches nothing."""
    unknown = any(not _name(match, speakers) for match in _SPEAKER.finditer(key))
    return "" if unknown else _SPEAKER.sub(lambda match: _name(match, speakers), key)


def expand_content(content: str, speakers: Speakers) -> str:
    """Names are filled in where we know them, and comments go. Other macros stay as written."""
    if "{{" not in content and "<" not in content:
        return content
    return _SPEAKER.sub(lambda match: _name(match, speakers) or match[0], _COMMENT.sub("", content))


def wrapped(tag: str, text: str) -> str:
    """Nothing in the text can close its wrapper."""
    inside = re.sub(rf"(?i)<(?=\s*/\s*{tag})", "‹", text)
    return f"<{tag}>\n{inside}\n</{tag}>"


def without_comments(content: str) -> str:
    return _COMMENT.sub("", content) if "{{//" in content else content


def split_decorators(content: str) -> tuple[list[str], str]:
    """The leading `@@` lines that act, and the text after all of them."""
    if not content.startswith("@@"):
        return [], content
    lines = content.split("\n")
    acting: list[str] = []
    falling_back = False
    for number, line in enumerate(lines):
        if not line.startswith("@@"):
            return acting, "\n".join(lines[number:])
        if line.startswith("@@@") and not falling_back:
            continue
        decorator = line.removeprefix("@") if line.startswith("@@@") else line
        falling_back = not decorator.startswith(_KNOWN_DECORATORS)
        if not falling_back:
            acting.append(decorator)
    return acting, content


def _name(match: re.Match[str], speakers: Speakers) -> str:
    return speakers.user if (match[1] or match[2]).lower() == "user" else speakers.character
