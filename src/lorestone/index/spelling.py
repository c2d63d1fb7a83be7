"""Two ways to decide that a key stands in a text: SillyTavern's, and that of people's languages."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from lorestone.model.text import well_formed

# Scripts that put no space between words, and Korean, which glues particles to them.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"

_UNSPACED = re.compile(f"[{UNSPACED}]")
# Russian's й is a letter of its own, not an accented и.
_ACCENTS = re.compile("(?<![иИ])\u0306|[\u0300-\u0305\u0307-\u036f]")
_APOSTROPHES = re.compile("[‘’ʼ]")
_ASCII_WORD = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")


@dataclass(frozen=True, slots=True)
class Spelling:
    # The form in which a key and a text are compared, with case and without.
    cased: Callable[[str], str]
    folded: Callable[[str], str]
    # Whether the key at this offset of the text is a word of its own.
    stands_alone: Callable[[str, str, int], bool]


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", _APOSTROPHES.sub("'", well_formed(text))))
    return unicodedata.normalize("NFC", bare)


def fold(text: str) -> str:
    return unaccented(text).casefold()


def _alone_in_ascii(key: str, text: str, start: int) -> bool:
    end = start + len(key)
    if (start == 0 or text[start - 1] not in _ASCII_WORD) and text[end : end + 1] not in _ASCII_WORD:
        return True
    # SillyTavern checks word boundaries only for keys of one word.
    return len(key.split()) > 1


def _alone_in_any_script(key: str, text: str, start: int) -> bool:
    before, after = text[start - 1 : start] if start else "", text[start + len(key) : start + len(key) + 1]
    return not (_joins(before) and _joins(key[0])) and not (_joins(after) and _joins(key[-1]))


@lru_cache(maxsize=8192)
def _joins(character: str) -> bool:
    if not character or _UNSPACED.match(character):
        return False
    return character.isalnum() or unicodedata.category(character) in ("Mn", "Mc")


SILLYTAVERN = Spelling(well_formed, lambda text: well_formed(text).lower(), _alone_in_ascii)
NATURAL = Spelling(unaccented, fold, _alone_in_any_script)
