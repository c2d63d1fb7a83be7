"""Whether two proposals are one idea, and whether two names are of two things."""

import re
from functools import lru_cache

import Stemmer
from rapidfuzz.distance import Indel

from lorestone.core.inbox import Proposal
from lorestone.index.keys import fold
from lorestone.index.languages import COMMON_WORDS

_SHARED_WORDS = 0.6
_SHARED_LETTERS = 0.9
_ARTICLE = re.compile(r"^(?:the|an?) ")
_NUMBER = re.compile(r"(?<!\w)[-−]\d+|\d+|\+")


def name_key(name: str) -> str:
    """A name without its case, accents, marks and article."""
    return _ARTICLE.sub("", " ".join(re.findall(r"\w+", fold(name)))) or name.strip()


def numbers_in(text: str) -> set[str]:
    return set(_NUMBER.findall(text))


def named_apart(first: str, second: str) -> bool:
    """As two of a series are: Armor +1 and Armor +2, or Energy Longbow and Energy Shortbow."""
    ours, theirs = _stems(first), _stems(second)
    return numbers_in(first) != numbers_in(second) or bool(ours & theirs and ours - theirs and theirs - ours)


def subject_of(proposal: Proposal) -> str:
    """What it is about, exactly. Gaps are told apart by their words alone."""
    if proposal.kind == "gap":
        return ""
    about = [proposal.entry_id, *(each.entry_id for each in proposal.changes)]
    about += (each.entry_id for each in proposal.quotes)
    return " ".join(sorted(set(filter(None, about)))) or name_key(proposal.title)


def same_idea(first: Proposal, second: Proposal) -> bool:
    """For two of one kind and subject."""
    if first.kind in ("entry", "merge"):
        return True
    if first.kind == "gap":
        return _alike(first.title, second.title)
    if first.kind == "summary":
        return [each.version for each in first.changes] == [each.version for each in second.changes]
    if first.kind in ("keys", "recap", "write"):
        return [each.fields for each in first.changes] == [each.fields for each in second.changes]
    if first.quotes and second.quotes:
        return _alike(*(" ".join(sorted(quote.text for quote in each.quotes)) for each in (first, second)))
    return _alike(first.reason or first.title, second.reason or second.title)


def _alike(first: str, second: str) -> bool:
    ours, theirs = _stems(first), _stems(second)
    # The Third Gate and the Gate 4 of a numbered series differ in little else.
    if set(filter(str.isdigit, ours)) != set(filter(str.isdigit, theirs)):
        return False
    return (
        len(ours & theirs) >= _SHARED_WORDS * len(ours | theirs)
        or Indel.normalized_similarity(name_key(first), name_key(second)) >= _SHARED_LETTERS
    )


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    words = [word for word in name_key(text).split() if word not in COMMON_WORDS["english"] and word != "s"]
    return frozenset(Stemmer.Stemmer("english", 0).stemWords(words) or [name_key(text)])
