"""The markup that lorebooks put in keys and content: macros and decorators."""

import re
from typing import NamedTuple

_SPEAKER = re.compile(r"\{\{(user|char)\}\}|<(user|bot|char)>", re.IGNORECASE)
_COMMENT = re.compile(r"\{\{//.*?\}\}", re.DOTALL)
_KNOWN_DECORATORS = ("@@activate", "@@dont_activate")


class Speakers(NamedTuple):
    user: str = ""
    character: str = ""


def has_macro(text: str) -> bool:
    return ("{{" in text or "<" in text) and _SPEAKER.search(text) is not None


def expand_key(key: str, speakers: Speakers) -> str:
    """`{{user}}` and `{{char}}` become names. A key that needs a name we don't know matches nothing."""
    unknown = any(not _name(match, speakers) for match in _SPEAKER.finditer(key))
    return "" if unknown else _SPEAKER.sub(lambda match: _name(match, speakers), key)


def expand_content(content: str, speakers: Speakers) -> str:
    """Names are filled in where we know them, and comments go. Other macros stay as written."""
    if "{{" not in content and "<" not in content:
        return content
    return _SPEAKER.sub(lambda match: _name(match, speakers) or match[0], _COMMENT.sub("", content))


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
