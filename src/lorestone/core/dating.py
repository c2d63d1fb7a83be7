"""What of an entry holds only from or until a chapter: the whole of it, or a section.

A section says so at the end of its heading, as in `## Death [from Chapter 7]`. What a model has
drawn from a chapter is dated by its value, in the entry's `extras`, so what is typed over it has no date.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from lorestone.core.chapters import as_chapter, as_part
from lorestone.core.entry import CHAPTER, Lore

DRAWN = "drawn"
# The fields whose items are dated one by one, as the lines of the content are.
NAMES = ("keys", "aliases", "tags", "links")
# Those that are dated as a whole, and a tracker's values each.
WHOLES = ("title", "summary", "kind", "thread", "node_id", "values")

_MARK = re.compile(
    r"(?i)[ \t]*(?P<opening>[\[(])(?=(?:from|since|until)\s)"
    r"(?:(?:from|since)\s+(?P<since>[^\[\]\n]{1,300}?))?(?:[\s,]*\buntil\s+(?P<until>[^\[\]\n]{1,300}))?"
    r"[\])][ \t\r]*$"
)
_MAY_HAVE_MARKS = re.compile(r"(?i)[\[(](?:from|since|until)\s")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]")


class Dates(NamedTuple):
    """The names of the first and the last chapter in which something holds. Either may be empty."""

    since: str = ""
    until: str = ""


class Drawn(NamedTuple):
    """A field's value, an item of it or a line of it, which holds from a chapter."""

    field: str
    since: str
    value: Any
    # What it took the place of.
    before: list[Any]


_DRAWN = TypeAdapter(list[Drawn])


class _Line(NamedTuple):
    # None for one that a later chapter has replaced.
    text: str | None
    # How it is told, if at all. A heading that is only a mark is not, though its section is.
    shown: str | None
    is_untold: bool = False


# Whether what has these dates is told.
Holds = Callable[[Dates], bool]


def dates_in(heading: str) -> tuple[str, Dates | None]:
    """The heading without its mark, and what the mark says."""
    if not (found := _MAY_HAVE_MARKS.search(heading) and _MARK.search(heading[-700:])):
        return heading, None
    dates = Dates((found["since"] or "").strip(), (found["until"] or "").strip())
    # "Letters (from the north)" is an ordinary heading.
    if found["opening"] == "(" and not any(as_chapter(each) or as_part(each) for each in dates):
        return heading, None
    return heading[: -len(found[0])], dates


def as_section(text: str, since: str) -> str:
    """A text that holds from a chapter, to follow an entry's own."""
    inside = re.sub(r"(?m)^ {0,3}#{1,2}(?=[ \t])", "###", text)
    return f"## [from {' '.join(re.sub(r'[][]', ' ', since).split())}]\n{inside}"


def all_dates(lore: Lore) -> Iterator[Dates]:
    if lore.since or lore.until:
        yield Dates(lore.since, lore.until)
    for line in lore.content.split("\n") if may_have_marks(lore.content) else ():
        if _HEADING.match(line) and (dates := dates_in(line)[1]):
            yield dates
    yield from (Dates(each.since) for each in drawn_in(lore))


def drawn_in(lore: Lore) -> list[Drawn]:
    """The earliest first."""
    try:
        return _DRAWN.validate_python(lore.extras[DRAWN]) if DRAWN in lore.extras else []
    except ValidationError:
        return []


def before(later: Sequence[Drawn], field: str, values: Sequence[Any]) -> list[Any]:
    """What stood for these values of a field until the `later` ones were drawn."""
    for drawn in reversed(later):
        if drawn.field == field:
            values = [old for each in values for old in (drawn.before if each == drawn.value else [each])]
    return list(values)


def is_dated(lore: Lore) -> bool:
    return any(all_dates(lore))


def is_a_chapter(lore: Lore) -> bool:
    """It is the story's own text, and not lore about it."""
    return lore.kind == CHAPTER and bool(lore.since)


def may_have_marks(content: str) -> bool:
    return "#" in content and _MAY_HAVE_MARKS.search(content) is not None


def told(content: str, holds: Holds, later: Sequence[Drawn] = ()) -> str:
    """Without the sections that don't hold. The marks go too: that something will end is a spoiler."""
    text = "\n".join(line.shown for line in _lines(content, holds, later) if line.shown is not None)
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def with_the_untold(content: str, holds: Holds, edited: str, later: Sequence[Drawn] = ()) -> str:
    """`edited` is a new text for what was `told`. Gives it with all that its author couldn't see put back."""
    if edited.strip() == told(content, holds, later):
        return content
    lines, new = list(_lines(content, holds, later)), [_Line(each, each) for each in edited.split("\n")]
    seen = [place for place, line in enumerate(lines) if line.shown is not None]
    # By the place of each old line, what stands there now.
    now: dict[int, list[_Line]] = {-1: []} | {place: [line] for place, line in enumerate(lines)}
    matcher = SequenceMatcher(
        None, [lines[place].shown for place in seen], edited.split("\n"), autojunk=False
    )
    for fate, start, stop, new_start, new_stop in matcher.get_opcodes():
        if fate != "equal":
            # A dated heading stays, or its section would lose its date.
            now |= {place: [] for place in seen[start:stop] if lines[place].text == lines[place].shown != ""}
            replaced, before = (
                [each for each in some if lines[each].shown] for some in (seen[start:stop], seen[:start])
            )
            # A new paragraph stays one, though it goes above the blank line that it followed.
            gap = [_Line("", "")] if before and not replaced and before[-1] != seen[start - 1] else []
            now[(replaced[:1] or before[-1:] or [-1])[0]] += gap + new[new_start:new_stop]
    written = _kept_apart(line for place in sorted(now) for line in now[place])
    return re.sub(r"\n{3,}", "\n\n", "\n".join(written)).strip()


def _kept_apart(lines: Iterable[_Line]) -> Iterator[str]:
    """An untold section waits for a heading that ends it, so that it takes in no text that is told."""
    waiting: list[str] = []
    for line in lines:
        if line.text is None:
            continue
        if line.is_untold:
            waiting.append(line.text)
            continue
        if 0 < _level(line.text) <= min(filter(None, map(_level, waiting)), default=0):
            yield from waiting
            waiting = []
        yield line.text
    yield from waiting


def _lines(content: str, holds: Holds, later: Sequence[Drawn]) -> Iterator[_Line]:
    """A section ends at the next heading that is no deeper."""
    untold_at = 0
    for written in content.split("\n"):
        then = before(later, "content", [written.strip()])
        if is_later := then != [written.strip()]:
            yield _Line(written, None, bool(untold_at))
        for line in map(str, then) if is_later else [written]:
            shown: str | None = line
            if level := _level(line):
                words, dates = dates_in(line)
                if not 0 < untold_at < level:
                    untold_at = level if dates and not holds(dates) else 0
                shown = words if words.strip("# \t") or not dates else None
            yield _Line(None if is_later else line, None if untold_at else shown, bool(untold_at))


def _level(line: str) -> int:
    return len(heading[1]) if (heading := _HEADING.match(line)) else 0
