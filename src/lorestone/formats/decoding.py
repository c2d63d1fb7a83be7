"""Bytes to text and text to JSON, as editors and spreadsheets really save them."""

import math
import re
from string import ascii_letters, digits
from typing import Any

import jsonyx
from jsonyx import allow

from lorestone.core.errors import FormatError
from lorestone.core.text import well_formed
from lorestone.formats import limits

# Unicode, and the code pages of Windows. Given every encoding, a detector takes short files for rare ones.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp874", "cp932", "cp949", "gb18030", "big5"),
)
# What becomes of accents and quotes in a file of UTF-8 that has some Windows-1252 pasted into it.
_GARBLED = re.compile("Ã[\xa0-\xbf]|â€")
_SLIPS = allow.COMMENTS | allow.TRAILING_COMMA | allow.NAN_AND_INFINITY | allow.SURROGATES


class NotJsonError(ValueError):
    """Its message says what the file is and what to do, to follow its name."""


def decode_text(data: bytes) -> tuple[str, str | None] | None:
    """The text, and a doubt about it if there is one. `None` if the bytes are not text."""
    import chardet

    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1, compat_names=False)
    if not (encoding := found["encoding"]):
        return None
    text, doubt = data.decode(encoding, errors="replace"), None
    if not (encoding.startswith("utf") or text.isascii()) and (encoding != "cp1252" or _GARBLED.search(text)):
        doubt = f"it isn't UTF-8 and was read as {encoding}. If it looks wrong, save it as UTF-8"
    elif damaged := text.count("\ufffd") - data.decode(encoding, errors="ignore").count("\ufffd"):
        doubt = f"{damaged} damaged characters were replaced with \ufffd"
    return text.lstrip("\ufeff").rstrip("\x1a\x00"), doubt


def parse_json(name: str, text: str) -> Any:
    """JSON, forgiving trailing commas and comments. Raises `NotJsonError`."""
    limits.check_separators(name, text, ",[{")
    try:
        value = jsonyx.loads(text, allow=_SLIPS, hooks={"float": _finite, "str": well_formed})
    except RecursionError:
        raise limits.too_deep(name) from None
    except jsonyx.JSONSyntaxError as error:
        raise NotJsonError(_fault(error, text)) from None
    except ValueError:
        raise FormatError(f"{name} has a number with thousands of digits. Put it in quotes.") from None
    _check_nesting(name, value)
    return value


def _fault(error: jsonyx.JSONSyntaxError, text: str) -> str:
    *_, start, end = error.args
    # A word that was cut, such as `tru`, is refused where it starts.
    if not text[max(start, end) :].strip().strip(ascii_letters + digits + "-."):
        return f"is JSON that is cut short, at line {error.end_lineno}. Export or download it again."
    cure = "Write a line break in a string as \\n" if error.msg == "Unterminated string" else "Correct that"
    where = f"line {error.lineno}, column {error.colno}"
    return f"is not valid JSON: {error.msg.lower()} at {where}. {cure}, or export it again."


def _check_nesting(name: str, value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise limits.too_deep(name)


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None
