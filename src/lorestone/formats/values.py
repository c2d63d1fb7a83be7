"""Single values, however a file spells them. A reader raises `ValueError` with what it expected."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

_TRUTHS = dict.fromkeys(("true", "yes", "y", "on", "1", "x", "✓", "wahr", "vrai"), True) | dict.fromkeys(
    ("false", "no", "n", "off", "0", "falsch", "faux"), False
)
# A comma inside `/a{1,2}/` doesn't end the key.
_KEY = re.compile(r"\s*(/(?:\\.|[^/\\\n])++/[a-z]*(?=\s*(?:,|$))|[^,，\n]+)")
# As spreadsheets show numbers: (7) and 7- are negative, 1,200 and 1 200 are thousands, 2,5 is a fraction.
_NUMBER_SPELLINGS = (
    (re.compile(r"^\((.*)\)$|^(.*\d)-$"), r"-\1\2"),
    (re.compile(r"(?<=\d)(?<!^0)[, '](?=\d{3}(?!\d))"), ""),
    (re.compile(r"^(-?\d+),(\d+)$"), r"\1.\2"),
)
# Beyond this, JavaScript's numbers aren't exact.
_LARGEST = 2**53


def _unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True, slots=True)
class Codec:
    """A file's value to ours, and back."""

    read: Callable[[Any], Any]
    write: Callable[[Any], Any] = _unchanged


def text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(tidy_number(value))
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return "\n".join(value)
    raise ValueError("text")


def is_on(value: Any) -> bool:
    """For a switch whose bad spelling is not worth a word."""
    try:
        return flag(value)
    except ValueError:
        return False


def text_or_blank(value: Any) -> str:
    return value.strip() if isinstance(value, str) else ""


def flag(value: Any) -> bool:
    if isinstance(value, int | float):
        return bool(value)
    if isinstance(value, str) and (truth := _TRUTHS.get(value.strip().lower())) is not None:
        return truth
    raise ValueError("true or false")


def number(value: Any) -> float:
    if isinstance(value, str):
        value = unicodedata.normalize("NFKC", value).strip().replace("−", "-")
        for spelling, plain in _NUMBER_SPELLINGS:
            value = spelling.sub(plain, value)
    try:
        if math.isfinite(found := float(value)):
            return found
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError("a number")


def tidy_number(value: float | None) -> float | None:
    whole = isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST
    return int(value) if whole and value is not None else value


def count(value: Any) -> int:
    if isinstance(value, str) and value.strip().lower() in ("true", "false"):
        return int(flag(value))
    if not 0 <= (found := number(value)) < _LARGEST:
        raise ValueError("a number, 0 or more")
    return int(found)


def percent(value: Any) -> float:
    return min(max(number(value.strip().removesuffix("%") if isinstance(value, str) else value), 0), 100)


def words(value: Any) -> list[str]:
    """A list as it is written, or one string split at its commas."""
    if isinstance(value, str):
        return [word for found in _KEY.findall(value) if (word := found.strip())]
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict | list | bool) for item in items):
        raise ValueError("a list of words")
    return [text(item) for item in items if item is not None]


def loose_words(value: Any) -> list[str]:
    """Whatever words can be found."""
    items = value if isinstance(value, list) else words(value) if isinstance(value, str) else [value]
    return [word for item in items if type(item) in (str, int, float) and (word := text(item).strip())]


def as_pattern(key: str, flags: str = "i") -> str:
    """A bare regular expression as a key, which is written `/pattern/flags`."""
    if not key.strip() or is_pattern(key):
        return key
    escaped = re.sub(r"\\.|/", lambda found: "\\/" if found[0] == "/" else found[0], key)
    return f"/{escaped}/{flags}"


def is_pattern(key: str) -> bool:
    return re.fullmatch(r"/.+/[gimsuy]*", key) is not None


def choice(codes: Mapping[Any, Any], also_write: Mapping[Any, Any] | None = None) -> Codec:
    """One of a few codes, or our own name for it. The first code of each meaning is the one written."""
    by_text = {str(name): name for name in codes.values()} | {str(code): name for code, name in codes.items()}
    by_name = {name: code for code, name in reversed(list(codes.items()))} | dict(also_write or {})

    def read(value: Any) -> Any:
        spelt = unicodedata.normalize("NFKC", str(value)).strip().lower().removesuffix(".0").rstrip(".")
        if spelt not in by_text:
            raise ValueError(f"one of {', '.join(map(str, codes))}")
        return by_text[spelt]

    return Codec(read, by_name.get)


def identifier(value: Any) -> str:
    if isinstance(value, list):
        raise ValueError("a number or text")
    return re.sub(r"^(\d+)[.,]0$", r"\1", text(value).strip())


def as_uid(source_id: str | None) -> int | str | None:
    return int(source_id) if source_id and re.fullmatch(r"0|[1-9][0-9]{0,14}", source_id) else source_id


ANYTHING = Codec(_unchanged)
TEXT = Codec(text)
FLAG = Codec(flag)
OPPOSITE = Codec(lambda value: not flag(value), lambda value: not value)
NUMBER = Codec(number, tidy_number)
WEIGHT = Codec(lambda value: max(number(value), 0), tidy_number)
COUNT = Codec(count)
PERCENT = Codec(percent, tidy_number)
WORDS = Codec(words, list)
JOINED_WORDS = Codec(words, ", ".join)
ID = Codec(identifier, as_uid)
