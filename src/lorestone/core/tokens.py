"""The one estimate of how many tokens a text takes. It errs high, where the tokenizer knows the language."""

import math

# What a small letter or a space counts. Every other character counts more.
FEWEST_A_CHARACTER = 0.23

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
