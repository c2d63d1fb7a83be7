"""Two versions of a text as runs of words that were kept, went or came."""

import re
from difflib import SequenceMatcher
from typing import Literal

Run = tuple[Literal["kept", "went", "came"], str]

# Scripts that put no space between words are compared letter by letter.
_WORD = re.compile(r"[^\W\u0e00-\u0eff\u2e80-\ud7ff]+ ?|\s+|.", re.DOTALL)
# The comparison is quadratic, so longer texts go line by line.
_MOST_WORDS = 4000


def between(before: str, after: str) -> list[Run]:
    old, new = _WORD.findall(before), _WORD.findall(after)
    if max(len(old), len(new)) > _MOST_WORDS:
        old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    runs: list[Run] = []
    for fate, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        went, came = "".join(old[start:end]), "".join(new[new_start:new_end])
        runs += [("kept", went)] if fate == "equal" else [("went", went), ("came", came)]
    return [run for run in runs if run[1]]
