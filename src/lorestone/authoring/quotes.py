"""Taking words from a text: to fit a budget, to show, or to prove that a model didn't make them up."""

import re
from collections.abc import Iterable

from rapidfuzz import fuzz

from lorestone.core.text import SENTENCE, sentences
from lorestone.core.tokens import estimate_tokens, opening
from lorestone.index.keys import NATURAL, UNSPACED, fold
from lorestone.index.languages import COMMON_WORDS

_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_COMMON = frozenset[str]().union(*COMMON_WORDS.values())
# Enough of a word to know it by in any inflection.
_ROOT = 5
_SHORTEST_QUOTE = 8
_FAITHFUL = 92
_GROUNDED = 0.2


def roots(text: str) -> set[str]:
    return {word[:_ROOT] for word in _WORD.findall(fold(text)) if word not in _COMMON}


def excerpt(text: str, about: str, tokens: int) -> str:
    """The text if it fits; else the sentences that share most with `about`, in their order."""
    if estimate_tokens(text) <= tokens:
        return text
    wanted, every = roots(about), [opening(each, tokens) for each in sentences(text)]
    kept = []
    for number in sorted(range(len(every)), key=lambda number: -len(roots(every[number]) & wanted)):
        if (size := estimate_tokens(every[number]) + 1) <= tokens + 1:
            kept.append(number)
            tokens -= size
    return " ".join(every[number] for number in sorted(kept))


def has_name(folded_text: str, name: str) -> bool:
    name, start = fold(name.strip()), -1
    while name and (start := folded_text.find(name, start + 1)) >= 0:
        if NATURAL.stands_alone(name, folded_text, start):
            return True
    return False


def mentions(texts: Iterable[str], names: Iterable[str], most: int = 3) -> list[str]:
    """The first sentences that have any of these names."""
    names, found = list(names), dict[str, None]()
    for sentence in (each for text in texts for each in sentences(text)):
        if len(found) == most:
            break
        if any(has_name(fold(sentence), name) for name in names):
            found[sentence.strip()] = None
    return list(found)


def verbatim(quote: object, source: str) -> str | None:
    """The source's own words that a model has quoted, as whole sentences. `None` if they aren't there."""
    wanted = quote.strip().strip("\"'“”….").lower() if isinstance(quote, str) else ""
    if len(wanted.encode()) < _SHORTEST_QUOTE or len(wanted) > len(source) + 2:
        return None
    # A few letters grow when lowered, which would shift the places.
    lowered = "".join(letter.lower()[0] for letter in source)
    found = fuzz.partial_ratio_alignment(wanted, lowered, score_cutoff=_FAITHFUL)
    if found is None:
        return None
    slack = (found.dest_end - found.dest_start) // 10
    touched = (
        each[0]
        for each in SENTENCE.finditer(source)
        if each.end() > found.dest_start + slack and each.start() < found.dest_end - slack
    )
    return "".join(touched).strip()


def is_grounded(text: str, source: str) -> bool:
    """A refusal, an echo of the instructions and an answer in another language share few words with it."""
    ours = roots(text)
    return bool(ours) and len(ours & roots(source)) >= max(_GROUNDED * len(ours), min(2, len(ours)))
