"""Bounds far above any real book, so that a wrong file is refused before it fills the memory.

`docs/limits.md` states them. Each is checked before or while the thing that it bounds is made.
"""

import re

from lorestone.core.errors import FormatError

# A card may be mostly pictures, which are never unpacked.
MAX_BYTES = 512 * 2**20
MAX_TEXT = 64 * 2**20
MAX_ENTRIES = 100_000
# Parsed, a value takes a hundred times the room of its shortest spelling.
MAX_VALUES = 4_000_000
MAX_NOTE = 8 * 2**20
MAX_LINES = 250_000
MAX_NESTING = 100
MAX_FRONT_MATTER = 64 * 2**10
# Each alias can double what YAML unfolds to.
MAX_ALIASES = 16


class LimitError(FormatError):
    """The input is past a limit, and not damaged."""


def check_size(name: str, size: int, *, unpacked: bool = False) -> None:
    if size > MAX_BYTES:
        raise _over(name, f"{'unpacks to' if unpacked else 'is'} over {MAX_BYTES // 2**20} MB")


def check_text(name: str, size: int, *, unpacked: bool = False) -> None:
    if size > MAX_TEXT:
        raise _over(name, f"{'unpacks to' if unpacked else 'holds'} over {MAX_TEXT // 2**20} MB of text")


def check_count(name: str, count: int, of: str = "entries") -> None:
    if count > MAX_ENTRIES:
        raise _over(name, f"has over {MAX_ENTRIES:,} {of}")


def check_values(name: str, count: int) -> None:
    if count > MAX_VALUES:
        raise _over(name, f"has over {MAX_VALUES:,} values")


def check_separators(name: str, text: str, separators: str) -> None:
    """Before parsing: no text has more values than signs that part them."""
    if len(text) > MAX_VALUES:
        check_values(name, sum(map(text.count, separators)))


def check_lines(name: str, text: str) -> None:
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise _over(name, f"has over {MAX_LINES:,} lines")


def yaml_excess(text: str) -> str | None:
    """What is too much in some YAML, to follow "its front matter"."""
    if len(text) > MAX_FRONT_MATTER:
        return f"is over {MAX_FRONT_MATTER // 2**10} KB"
    anchors = set(re.findall(r"&([^\s,\[\]{}]+)", text))
    if sum(name in anchors for name in re.findall(r"\*([^\s,\[\]{}]+)", text)) > MAX_ALIASES:
        return f"has over {MAX_ALIASES} YAML aliases"
    return None


def too_deep(name: str) -> FormatError:
    return LimitError(
        f"{name} is nested more than {MAX_NESTING} levels deep, which no lore file is. "
        "Export it again from the program that made it."
    )


def _over(name: str, excess: str) -> LimitError:
    return LimitError(
        f"{name} {excess}, the most that can be imported. If it is lore, split it into smaller files."
    )
