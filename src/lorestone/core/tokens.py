"""The one estimate of how many tokens a text takes. It errs high, where the tokenizer knows the language."""

import math
import re
from collections.abc import Iterator

from lorestone.core.text import sentences

# What a small letter or a space counts. Every other character counts more.
FEWEST_A_CHARACTER = 0.23
_MOST_TOKENS_A_CHARACTER = 1.7

_LETTERS = bytes(range(ord("a"), ord("z") + 1)) + b" "
_CAPITALS = bytes(range(ord("A"), ord("Z") + 1))
_ASCII = bytes(range(128))


def estimate_tokens(text: str) -> int:
    """Count by kind of byte: prose packs about four letters into a token; marks and other scripts don't."""
    data = text.encode("utf-8", "replace")
    rest = data.translate(None, _LETTERS)
    marks = rest.translate(None, _CAPITALS)
    foreign = len(marks.translate(None, _ASCII))
    letters, capitals = len(data) - len(rest), len(rest) - len(marks)
    return math.ceil(
        letters * FEWEST_A_CHARACTER + capitals * 0.7 + (len(marks) - foreign) * 0.9 + foreign * 0.42
    )


def pieces(text: str, tokens: int) -> Iterator[str]:
    """All of a text, in pieces that fit."""
    if estimate_tokens(text) <= tokens:
        yield text
        return
    step = max(int(tokens / _MOST_TOKENS_A_CHARACTER), 1)
    piece, used = "", 0
    for sentence in sentences(text):
        fits = estimate_tokens(sentence) <= tokens
        for part in [sentence] if fits else re.findall(rf"(?s).{{1,{step}}}(?<=\s)|.{{1,{step}}}", sentence):
            size = estimate_tokens(part)
            if piece and used + size > tokens:
                yield piece
                piece, used = "", 0
            piece, used = piece + part, used + size
    yield piece


def opening(text: str, tokens: int) -> str:
    return next(pieces(text, tokens)).strip() if tokens > 1 else ""
