"""Lines into paragraphs, across the ends of lines, columns and pages."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from lorestone.core.chapters import opens_a_chapter
from lorestone.formats.documents.pdf import tables
from lorestone.formats.documents.pdf.pages import Line, Page
from lorestone.formats.documents.sections import (
    Heading,
    ends_a_sentence,
    page_mark,
    space_between,
    table,
)

# Type this much above the text's own is a heading's.
LARGER = 1.12
_WORD = re.compile(r"[^\W\d_]+(?:[-‐][^\W\d_]+)*")
_BROKEN = re.compile(r"([^\W\d_]+)[-‐]$")
_LEADER = re.compile(r" ?(?:\. ?){5,}")
_BULLET = re.compile(r"^[•◦▪■●○‣∙] ?")
_CAPTION = re.compile(r"(?:Figure|Fig\.|Table|Map) \d")
# How many notes, captions and tables may stand between the halves of a sentence.
_MOST_BETWEEN = 30
# A column's edge is told from this many lines on each side, and no column is under this many ems wide.
_NEIGHBOURS, _NARROWEST = 6, 11


@dataclass(slots=True)
class Paragraph:
    parts: list[str]
    # Its last line, and that line's page. A table has none.
    last: Line | None
    page: Page
    lines: int = 1
    bold: bool = False
    # What its last line leaves of its column's width, in ems.
    room: float = math.inf

    @property
    def size(self) -> float:
        return self.last.size if self.last else 0

    @property
    def text(self) -> str:
        return "".join(self.parts)

    def is_wrapped_before(self, line: Line) -> bool:
        """Whether the line's first word would not have fitted at its end."""
        word = line.text.partition(" ")[0] if line.text[0] < "\u0e00" else "字字"
        return self.room < 0.6 * len(word) + 1.5


class _Spelling:
    """Whether a hyphen at the end of a line is the word's own, judged by the rest of the document."""

    def __init__(self, lines: Sequence[Line]) -> None:
        halves = [
            pair for a, b in pairwise(lines) if a.text[-1:] in "-‐" and (pair := _halves(a.text, b.text))
        ]
        text = "\n".join(line.text for line in lines).lower().replace("‐", "-") if halves else ""
        self._words = Counter(_WORD.findall(text)) - Counter(half for pair in halves for half in pair)
        closed, open_ = (sum(mark.join(pair) in self._words for pair in halves) for mark in ("", "-"))
        self._breaks_words = closed >= open_

    def join(self, parts: list[str], line: str, mark: str = "") -> None:
        """Adds the next line of a paragraph."""
        before = parts[-1]
        if not (before.endswith(("-", "‐")) and before[-2:-1].isalnum()):
            parts.append(space_between(before, line))
        elif (halves := _halves(before, line)) and (line[0].islower() or before[-3:].isupper()):
            parts[-1] = before if self._is_a_compound(*halves) else before[:-1]
        parts += mark, line

    def joined(self, lines: Sequence[str]) -> str:
        parts = list(lines[:1])
        for line in lines[1:]:
            self.join(parts, line)
        return "".join(parts)

    def _is_a_compound(self, first: str, second: str) -> bool:
        closed, open_ = self._words[first + second], self._words[f"{first}-{second}"]
        if closed or open_:
            return open_ > closed
        are_words = all(len(each) > 2 and each in self._words for each in (first, second))
        return are_words or not self._breaks_words


def of(pages: Sequence[Page], body: float) -> list[Paragraph | Heading]:
    """Each opens with the mark of its page, and has another where it goes on to the next."""
    flow = _Flow([line for page in pages for line in page.lines], body)
    for page in pages:
        items = list(tables.found_in(_without_drop_caps(page.lines, body), LARGER * body))
        for place, item in enumerate(items):
            if isinstance(item, tables.Table):
                flow.add_table(item, page)
            elif item.heading:
                flow.add_heading(item.heading)
            else:
                flow.add_line(
                    item, page, _room(item, items[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS])
                )
    return flow.found


class _Flow:
    def __init__(self, lines: Sequence[Line], body: float) -> None:
        self.found: list[Paragraph | Heading] = []
        self._spelling, self._leading, self._body = _Spelling(lines), _leading(lines), body
        # The one that took the last line.
        self._current: Paragraph | None = None

    def add_heading(self, heading: Heading) -> None:
        self.found.append(heading)
        self._current = None

    def add_table(self, grid: tables.Table, page: Page) -> None:
        rows = ([self._spelling.joined(cell) for cell in row] for row in grid.rows)
        self.found.append(Paragraph([page_mark(page.label), table(rows)], None, page))
        self._current = None

    def add_line(self, line: Line, page: Page, room: float) -> None:
        text, taker = _BULLET.sub("- ", _LEADER.sub(" … ", line.text)).strip(), self._current
        if taker and taker.last and taker.page is page and self._is_below(taker.last, line):
            if self._opens_a_paragraph(taker, taker.last, line):
                taker = None
        else:
            taker = self._left_unfinished(line, page)
        if taker is None:
            self.found.append(taker := Paragraph([page_mark(page.label), text], line, page, 0, line.bold))
        elif self._starts_its_own_line(taker, line):
            taker.parts += "\n", text
        else:
            self._spelling.join(taker.parts, text, "" if taker.page is page else page_mark(page.label))
        taker.last, taker.page, taker.room = line, page, room
        taker.lines, taker.bold, self._current = taker.lines + 1, taker.bold and line.bold, taker

    def _is_below(self, above: Line, line: Line) -> bool:
        """Next in the same column, or the rest of the same line."""
        step = line.y - above.y
        if abs(step) < 0.6 * above.size:
            return -above.size < line.left - above.right < 2 * above.size
        usual = (
            1.25 * line.size
            if line.size > LARGER * self._body
            else self._leading.get(line.size, 1.2 * line.size)
        )
        return 0 < step < 1.2 * usual and line.left < above.right and above.left < line.right

    def _opens_a_paragraph(self, paragraph: Paragraph, above: Line, line: Line) -> bool:
        if line.y - above.y < 0.6 * above.size:
            return False
        is_wrapped = paragraph.is_wrapped_before(line)
        if not _is_alike(above.size, line.size) or (paragraph.bold != line.bold and not is_wrapped):
            return not (is_wrapped and line.text[0].islower())
        if line.size > LARGER * self._body or line.text[0].islower():
            return False
        is_indented = line.left - above.left > 0.7 * line.size
        if ends_a_sentence(above.text):
            return (is_indented or not is_wrapped) and not _is_an_item(line)
        return not is_wrapped and opens_a_chapter(above.text)

    def _starts_its_own_line(self, paragraph: Paragraph, line: Line) -> bool:
        """As an item of a list does, a line of verse, or one of a creature's statistics."""
        above = paragraph.last
        if above is None or line.size > LARGER * self._body or not 0.6 < (line.y - above.y) / line.size < 3:
            return False
        if _BULLET.match(line.text) or (
            _is_an_item(line) and (ends_a_sentence(above.text) or _is_an_item(above))
        ):
            return True
        goes_on = line.text[0].islower() and paragraph.room < len(above.text) / 2
        return not (goes_on or paragraph.is_wrapped_before(line) or _BROKEN.search(above.text[-3:]))

    def _left_unfinished(self, line: Line, page: Page) -> Paragraph | None:
        """The paragraph that a line goes on with, after the end of a column or a page, or a picture."""
        if line.size > LARGER * self._body or _is_an_item(line) or _CAPTION.match(line.text):
            return None
        for each in reversed(self.found[-_MOST_BETWEEN:]):
            if isinstance(each, Heading) or (each.size > LARGER * self._body and not line.text[0].islower()):
                break
            if not (each.last and _is_alike(each.size, line.size)) or _CAPTION.match(each.parts[1]):
                continue
            has_turned = each.page is not page or line.y < each.last.y
            is_open = not ends_a_sentence(each.last.text)
            if line.text[0].islower():
                goes_on = each.is_wrapped_before(line) and (is_open or has_turned)
            else:
                is_set_off = line.bold != each.last.bold or opens_a_chapter(line.text)
                goes_on = has_turned and is_open and each.is_wrapped_before(line) and not is_set_off
            return each if goes_on else None
        return None


def _is_alike(one: float, other: float) -> bool:
    return abs(one - other) < 0.06 * one


def _is_an_item(line: Line) -> bool:
    return bool(_BULLET.match(line.text) or tables.MARKER.fullmatch(line.text.partition(" ")[0]))


def _halves(before: str, after: str) -> tuple[str, str] | None:
    first, second = _BROKEN.search(before[-40:]), _WORD.match(after)
    return (first[1].lower(), re.split("[-‐]", second[0].lower())[0]) if first and second else None


def _room(line: Line, around: Iterable[Line | tables.Table]) -> float:
    column = [
        each
        for each in around
        if isinstance(each, Line)
        and each.size == line.size
        and each.left < line.right
        and line.left < each.right
    ]
    edge = max((each.right for each in column), default=line.right)
    return (edge - line.right) / line.size if edge - line.left > _NARROWEST * line.size else math.inf


def _leading(lines: Sequence[Line]) -> dict[float, float]:
    """By size of type, the least of the usual steps from one line to the next."""
    steps: dict[float, Counter[float]] = defaultdict(Counter)
    for above, line in pairwise(lines):
        if above.size == line.size and 0.9 < (line.y - above.y) / line.size < 2.7:
            steps[line.size][round(line.y - above.y)] += 1
    return {
        size: min(step for step, count in counts.items() if count >= max(counts.values()) / 3) + 0.5
        for size, counts in steps.items()
    }


def _without_drop_caps(lines: Sequence[Line], body: float) -> list[Line]:
    """One may be drawn long before its word, so it is known by where it stands."""
    found = list(lines)
    for cap in [each for each in lines if each.size > 1.8 * body and re.fullmatch(r"\W?[^\W\d]", each.text)]:
        beside = [
            each
            for each in found
            if each.text
            and each.size < cap.size
            and -1 < cap.y - each.y < cap.size
            and abs(each.left - cap.right) < body * 1.5
        ]
        if first := min(beside, key=lambda each: each.y, default=None):
            whole = replace(first, text=cap.text + first.text)
            found = [whole if each is first else each for each in found if each is not cap]
    return found
