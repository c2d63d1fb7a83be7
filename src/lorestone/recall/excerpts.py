"""What is sent of a text that doesn't go whole."""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby

from lorestone.core.entry import DOCUMENT, FACTS, Entry, is_standing
from lorestone.core.tokens import estimate_tokens
from lorestone.index.corpus import Cut
from lorestone.index.passages import place_of
from lorestone.index.traits import why_a_switch

GAP = "[…]"
# In tokens: the longest entry that goes whole, and the opening of a longer one that the story is about.
SHORT, _OPENING = 600, 400
# Both, for memory's facts about one subject. The leads of a story are named on every turn.
_LATEST_FACTS = 120
# A passage is worth sending at this chance for each 50 tokens that it takes.
_WORTH = 0.0058
# Any but a name's. A cut may part a macro from what it sets, or from its own end.
_MACRO = re.compile(r"(?i)\{\{(?!user\}\}|char\}\}|//)")
_TABLE_HEAD = re.compile(r"\|.*\n\|(?: ?:?-+:? ?\|)+\n")
# What `joined` puts before a passage, from further up in the text.
_ITS_CONTEXT = re.compile(rf"\A(?:#+ .*\n+)*(?:{_TABLE_HEAD.pattern})?")


def goes_whole(entry: Entry) -> bool:
    if len(entry.content) <= SHORT or entry.rules.always_whole or is_standing(entry):
        return True
    return bool(
        estimate_tokens(entry.content) <= (_LATEST_FACTS if entry.kind == FACTS else SHORT)
        or why_a_switch(entry)
        or _MACRO.search(entry.content)
    )


def cited(entry: Entry, sent: str) -> str:
    """Where what is sent of an entry stands in its document."""
    if DOCUMENT not in entry.extras:
        return ""
    parts = (_ITS_CONTEXT.sub("", part.strip()) for part in sent.split(GAP)) if GAP in sent else ()
    return place_of(entry, parts)


def worth_sending(cut: Cut, chances: Mapping[int, float]) -> list[int]:
    """The numbers of such passages, the best for their size first."""
    worth = {
        number: chance * 50 / estimate_tokens(cut.passage(number) + GAP) for number, chance in chances.items()
    }
    return sorted(
        (number for number in worth if worth[number] >= _WORTH), key=worth.__getitem__, reverse=True
    )


def of_entry(entry: Entry, cut: Cut, chances: Mapping[int, float], *, is_the_topic: bool, room: float) -> str:
    """Its opening and the passages that matter, as far as they fit `room` tokens. The best always goes."""
    # A passage must beat a blind pick. Where the entry's name speaks for all alike, it must stand well out.
    least = (2 if is_the_topic else 0.5) * sum(chances.values()) / len(cut.spans)
    meant = [number for number in worth_sending(cut, chances) if chances[number] >= least]
    opening, used = [0], estimate_tokens(cut.passage(0))
    longest = _LATEST_FACTS if entry.kind == FACTS else _OPENING
    while is_the_topic and len(opening) < len(cut.spans):
        if (used := used + estimate_tokens(cut.passage(len(opening)))) > longest:
            break
        opening.append(len(opening))
    kept: list[int] = []
    for number in dict.fromkeys([*meant[:1], 0, *meant, *opening]):
        start, end, headings = cut.spans[number]
        size = estimate_tokens(" ".join((*headings, _readable(cut.text.body, start, end), GAP))) + 2
        if size <= room or not kept:
            kept.append(number)
            room -= size
    return joined(cut, kept)


def joined(cut: Cut, numbers: Iterable[int]) -> str:
    """In their order, under their headings, with the gaps marked."""
    parts: list[str] = []
    above: tuple[str, ...] = ()
    following = 0
    for _, run in groupby(enumerate(sorted(numbers)), lambda each: each[1] - each[0]):
        some = [number for _, number in run]
        first, last = cut.spans[some[0]], cut.spans[some[-1]]
        parts += [GAP] * (some[0] > following)
        parts += [
            line
            for depth, line in enumerate(first.headings)
            if first.headings[: depth + 1] != above[: depth + 1]
        ]
        parts.append(_readable(cut.text.body, first.start, last.end))
        above, following = last.headings, some[-1] + 1
    parts += [GAP] * (following < len(cut.spans))
    return ("\n" if above or "\n" in cut.text.body else " ").join(parts)


def _readable(text: str, start: int, end: int) -> str:
    """Of a table, whole rows under its head."""
    if "|" not in text[start:end]:
        return text[start:end]
    opening, last = text.rfind("\n", 0, start) + 1, text.rfind("\n", 0, end) + 1
    if text[last] == "|":
        end = closing if (closing := text.find("\n", end)) >= 0 else len(text)
    if text[opening] != "|":
        return text[start:end]
    top = opening
    while top and text[above := text.rfind("\n", 0, top - 1) + 1] == "|":
        top = above
    head = _TABLE_HEAD.match(text, top)
    return (
        head[0] + text[head.end() if opening < head.end() else opening : end] if head else text[opening:end]
    )
