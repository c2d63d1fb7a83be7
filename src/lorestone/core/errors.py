"""Every expected failure. A message names the thing, the cause and the cure.

LorestoneError
├── NotFoundError     no such campaign, book, entry or file
├── ConflictError     a write based on a version that is no longer the newest
├── InvalidError      an argument or a setting that makes no sense
├── ForbiddenError    a write that a book's permission refuses
├── FormatError       a file that can't be read or written as lore
├── StorageError      the codex is locked, damaged, full or too new
└── UnavailableError  a model or a service that can't be reached
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

# An address's user and password, and its query.
_KEYED = re.compile(r"(?:(?<=http://)|(?<=https://))[^\s/]+(?=@)|(?<=\S\?)[\w.%-]+=[^\s'\"”]*", re.IGNORECASE)


class LorestoneError(Exception):
    """Any expected failure."""

    def __init__(self, message: str = "") -> None:
        # A message may quote what was typed, and an address gets pasted into any field.
        super().__init__(without_keys(message))


class NotFoundError(LorestoneError):
    """No such campaign, book, entry or file."""


class ConflictError(LorestoneError):
    """A write based on a version that is no longer the newest."""


class InvalidError(LorestoneError):
    """An argument or a setting that makes no sense."""


class ForbiddenError(LorestoneError):
    """A write that a book's permission refuses."""


class FormatError(LorestoneError):
    """A file that can't be read or written as lore."""


class StorageError(LorestoneError):
    """The codex is locked, damaged, full or too new."""


class UnavailableError(LorestoneError):
    """A model or a service that can't be reached."""


def without_keys(text: str) -> str:
    """Without those parts of its addresses that may be keys."""
    return _KEYED.sub("…", text)


def describe_invalid(error: "ValidationError") -> str:
    """Pydantic's first complaint, as `field: what is wrong`."""
    first = error.errors()[0]
    field = ".".join(str(part) for part in first["loc"])
    problem = "no such field" if first["type"] == "extra_forbidden" else first["msg"]
    problem = problem.removeprefix("Value error, ")
    problem = problem[0].lower() + problem[1:]
    return f"{field}: {problem}" if field else problem


@contextmanager
def refusing(lead: str) -> Iterator[None]:
    """Pydantic's complaint within the block becomes an `InvalidError` that starts with `lead`."""
    from pydantic import ValidationError

    try:
        yield
    except ValidationError as error:
        raise InvalidError(f"{lead}. {describe_invalid(error)}.") from None


def did_you_mean(typed: str, names: Iterable[str], otherwise: str) -> str:
    close = get_close_matches(typed, list(names), n=1)
    return f"Did you mean {close[0]}?" if close else otherwise
