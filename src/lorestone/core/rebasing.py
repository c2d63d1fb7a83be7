"""Carrying an edit over to another version of what it changed, so that both changes hold."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from rapidfuzz.distance import Indel

# Below this likeness a line has been rewritten, and its words no longer line up with the old ones.
_ALIKE = 0.6
_WORD = re.compile(r"[^\W\u2e80-\ud7ff]+|.", re.DOTALL)


class _Splice(NamedTuple):
    start: int
    end: int
    text: str


def rebased(base: str, edited: str, current: str, ancestry: Mapping[str, str] | None = None) -> str:
    """`current`, with what `edited` changed in `base`. Where both changed the same words, `edited` stands.

    `ancestry` tells a line that was reworded from another that merely stands in its place.
    """
    if current == base or edited == base:
        return edited if current == base else current
    old, new, now = _lines(base), _lines(edited), _lines(current)
    if ancestry is None:
        in_current = dict(_paired(old, now))
    else:
        firsts = ([ancestry.get(line, line) for line in lines] for lines in (old, now))
        in_current = dict(_paired(*firsts, reworded=False))
    in_edited = dict(_paired(old, new))
    theirs, ours = _additions(now, in_current, len(old)), _additions(new, in_edited, len(old))
    lines: list[str] = []
    for number in range(len(old) + 1):
        lines += theirs.get(number, ())
        if any(line.strip() and line not in now for line in ours.get(number, ())):
            lines += [line for line in ours[number] if not line.strip() or line not in now]
        if number in in_edited:
            other = now[in_current[number]] if number in in_current else None
            lines += _line(old[number], new[in_edited[number]], other)
    return "\n".join(lines)


def clash(base: str, one: str, other: str) -> bool:
    """Whether two edits of a text changed the same words, so that only one can stand."""
    return sorted(rebased(base, one, other).split()) != sorted(rebased(base, other, one).split())


def ancestry_of(edits: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For each line that these edits of a text reworded, its first wording."""
    first: dict[str, str] = {}
    for old, new in ((_lines(before), _lines(after)) for before, after in edits):
        for was, now in _paired(old, new):
            if old[was] != new[now] and old[was].strip() and new[now].strip():
                first.setdefault(new[now], first.setdefault(old[was], old[was]))
    return first


def rebased_list(base: Sequence[Any], edited: Sequence[Any], current: Sequence[Any]) -> list[Any]:
    """`current`, less the items that `edited` took out of `base` and with those that it put in."""
    if current == base:
        return list(edited)
    kept = [item for item in current if item in edited or item not in base]
    return kept + [item for item in edited if item not in base and item not in kept]


def _lines(text: str) -> list[str]:
    return text.split("\n") if text else []


def _paired(old: Sequence[str], new: Sequence[str], *, reworded: bool = True) -> Iterator[tuple[int, int]]:
    """The number of each old line that lives on, and its new number."""
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind == "equal":
            yield from zip(range(start, end), range(new_start, new_end), strict=True)
        elif kind == "replace" and reworded:
            were, are = old[start:end], new[new_start:new_end]
            if len(were) <= len(are):
                yield from ((start + i, new_start + j) for i, j in _likest(were, are))
            else:
                yield from ((start + j, new_start + i) for i, j in _likest(are, were))


def _likest(fewer: Sequence[str], more: Sequence[str]) -> Iterator[tuple[int, int]]:
    """A partner for each of the fewer lines, in order."""
    partner = -1
    for number, line in enumerate(fewer):
        free = range(partner + 1, len(more) - len(fewer) + number + 1)
        likeness = {each: Indel.normalized_similarity(line, more[each]) for each in free}
        partner = max(free, key=likeness.__getitem__)
        yield number, partner


def _additions(lines: Sequence[str], survivors: Mapping[int, int], end: int) -> dict[int, list[str]]:
    """The new lines, by the number of the old line that they come before, or else by `end`."""
    old_numbers = {now: was for was, now in survivors.items()}
    added: dict[int, list[str]] = {}
    waiting: list[str] = []
    for number, line in enumerate(lines):
        if number not in old_numbers:
            waiting.append(line)
        elif waiting:
            added[old_numbers[number]], waiting = waiting, []
    return added | {end: waiting}


def _line(base: str, edited: str, current: str | None) -> list[str]:
    """With no `current`, the other side lacks the line."""
    if edited == base:
        return [] if current is None else [current]
    if current is None or min(Indel.normalized_similarity(base, each) for each in (edited, current)) < _ALIKE:
        return [edited]
    words = _WORD.findall(base)
    ours = _splices(words, edited)
    theirs = [each for each in _splices(words, current) if not any(_clash(each, own) for own in ours)]
    for start, end, text in sorted([*ours, *theirs], key=lambda splice: splice[:2], reverse=True):
        words[start:end] = [text]
    return ["".join(words)]


def _splices(words: Sequence[str], changed: str) -> list[_Splice]:
    """Changes with only a space between them are one, so that no phrase is made of two authors' words."""
    new, found = _WORD.findall(changed), list[_Splice]()
    for step in Indel.opcodes(words, new):
        if step.tag != "equal":
            start, text = step.src_start, "".join(new[step.dest_start : step.dest_end])
            if found and not (gap := "".join(words[found[-1].end : start])).strip():
                start, _, before = found.pop()
                text = before + gap + text
            found.append(_Splice(start, step.src_end, text))
    return found


def _clash(one: _Splice, other: _Splice) -> bool:
    return one == other or (one.start < other.end and other.start < one.end)
