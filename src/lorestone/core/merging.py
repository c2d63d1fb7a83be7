"""Putting together two changes that were made to one value, neither knowing of the other.

A person is there to settle a clash, so two edits of one sentence are refused. `rebasing` has no one to ask.
"""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from lorestone.core.errors import ConflictError
from lorestone.core.rebasing import rebased_list

# A sentence, or the space between two.
_PIECE = re.compile(r"\s+|[^\n]+?(?:[.!?](?=\s)|[。！？]|$)", re.MULTILINE)
_LONGEST_QUOTE = 300


class _ClashError(Exception):
    pass


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def merged(what: str, base: Any, ours: Any, theirs: Any) -> Any:
    """Both changes to `base`: a list's by item, a text's by sentence. Those that clash are refused."""
    try:
        return _both(base, ours, theirs)
    except _ClashError:
        now = ", ".join(map(str, theirs)) if isinstance(theirs, list) else theirs
        now = f"{now:.12g}" if isinstance(now, float) else "" if now is None else str(now)
        quoted = f"“{now[:_LONGEST_QUOTE]}{'…' * (len(now) > _LONGEST_QUOTE)}”" if now else "empty"
        raise ConflictError(f"{what} has changed since you read it, and is now {quoted}.") from None


def merged_or_ours(base: Any, ours: Any, theirs: Any) -> Any:
    """For a person who has chosen that theirs gives way."""
    try:
        return _both(base, ours, theirs)
    except _ClashError:
        return ours


def merged_fields(
    whose: str, base: Mapping[str, Any], ours: Mapping[str, Any], theirs: Mapping[str, Any]
) -> dict[str, Any]:
    """`ours`, where each field that `base` has is merged."""
    return {
        name: merged(f"The field {name} of {whose}", base[name], value, theirs.get(name))
        if name in base
        else value
        for name, value in ours.items()
    }


def _both(base: Any, ours: Any, theirs: Any) -> Any:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if all(each is None or _is_words(each) for each in (base, ours, theirs)):
        return rebased_list(base or [], ours or [], theirs or [])
    # Two that were typed into an empty field are rivals, and not parts of one text.
    if base and all(isinstance(each, str) for each in (base, ours, theirs)):
        return _both_texts(base, ours, theirs)
    raise _ClashError


def _is_words(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _both_texts(base: str, ours: str, theirs: str) -> str:
    old, text, reached = _PIECE.findall(base), "", 0
    edits = dict.fromkeys([*_edits(old, theirs), *_edits(old, ours)])
    for edit in sorted(edits, key=lambda each: (each.start, each.end)):
        if edit.start < reached:
            raise _ClashError
        text, reached = text + "".join(old[reached : edit.start]) + edit.text, edit.end
    return text + "".join(old[reached:])


def _edits(old: list[str], text: str) -> list[_Edit]:
    new = _PIECE.findall(text)
    return [
        _Edit(start, end, "".join(new[new_start:new_end]))
        for fate, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
        if fate != "equal"
    ]
