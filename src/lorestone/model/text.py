"""Text as it must be for storing, and the phrases that messages share."""

import re
from collections.abc import Iterable

_SURROGATE = re.compile("[\ud800-\udfff]")

SENTENCE = re.compile(r".+?(?:[.!?…][\"'”’*)]*\s+|[。！？\n]\s*|$)", re.DOTALL)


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
