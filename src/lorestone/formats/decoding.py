"""Bytes to text and text to JSON, as editors and spreadsheets really save them."""

import codecs
import io
import json
import math
import re
from typing import Any

from lorestone.core.errors import FormatError
from lorestone.core.text import well_formed
from lorestone.formats import limits

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NEVER_TEXT = (b"\x89PNG", b"PK\x03\x04", b"\xff\xd8\xff", b"%PDF")
_SAMPLE = 65_536
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
_CODE_PAGES = ["cp1252", "cp1251", "cp932", "gb18030", "cp949", "big5", "cp1253", "cp1255", "cp1256", "cp874"]
_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
# An unclosed string runs to the end, so that nothing is scanned twice.
_SLIPS = re.compile(rf"({_STRING}?)|{_COMMENT}|,(?=(?:\s|{_COMMENT})*+[\]}}])", re.DOTALL)
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def decode_text(data: bytes) -> tuple[str, str | None] | None:
    """The text, and a doubt about it if there is one. `None` if the bytes are not text."""
    if data.startswith(_NEVER_TEXT):
        return None
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None) or _unmarked_utf16(data)
    if encoding is None and len(_BINARY.findall(data[:_SAMPLE])) > len(data[:_SAMPLE]) // 50:
        return None
    doubt = None
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        text = data.decode(encoding or "utf-8", errors="replace")
        damaged = text.count("\ufffd")
        # Text in a code page is valid UTF-8 only by rare chance.
        if encoding or len(text) - len(text.encode("ascii", "ignore")) > 3 * damaged:
            doubt = f"{damaged} damaged characters were replaced with \ufffd"
        else:
            encoding = _code_page(data)
            text = data.decode(encoding, errors="replace")
            if encoding != "cp1252" or "\ufffd" in text:
                doubt = f"it isn't UTF-8 and was read as {encoding}. If it looks wrong, save it as UTF-8"
    return text.lstrip("\ufeff").rstrip("\x1a\x00"), doubt


def _unmarked_utf16(data: bytes) -> str | None:
    head = data[:_SAMPLE]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) // 8 and min(even, odd) * 10 < max(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _code_page(data: bytes) -> str:
    runs = [len(run) for run in _HIGH_RUN.findall(data[: 16 * _SAMPLE])]
    # Western text has accents here and there, which detectors misjudge; other scripts come in long runs.
    if sum(runs) <= 1.5 * len(runs):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_CODE_PAGES).best()
    return best.encoding if best else "cp1252"


def parse_json(name: str, text: str) -> Any:
    """JSON, forgiving trailing commas, comments and line breaks in strings. Raises `JSONDecodeError`."""
    limits.check_separators(name, text, ",[{")
    try:
        try:
            value = _DECODER.decode(text)
        except json.JSONDecodeError:
            value = _DECODER.decode(_without_slips(text))
    except RecursionError:
        raise limits.too_deep(name) from None
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise FormatError(f"{name} has a number with thousands of digits. Put it in quotes.") from None
    _check_nesting(name, value)
    if _SURROGATE_ESCAPE.search(text):
        written = json.dumps(value, ensure_ascii=False)
        if (whole := well_formed(written)) != written:
            return _DECODER.decode(whole)
    return value


def _without_slips(text: str) -> str:
    """Each gives way to spaces, so that an error's place stays true."""
    mended, at = io.StringIO(), 0
    for slip in _SLIPS.finditer(text):
        if not slip[1]:
            mended.write(text[at : slip.start()] + "\n".join(" " * len(each) for each in slip[0].split("\n")))
            at = slip.end()
    mended.write(text[at:])
    return mended.getvalue()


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


_DECODER = json.JSONDecoder(strict=False, parse_float=_finite, parse_constant=_finite)
