"""Running heads, footers and page numbers: what stands apart at a page's edge, and repeats."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from lorestone.core.chapters import opens_a_chapter
from lorestone.formats.documents.pdf.pages import Line, Page

_DIGITS = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(r"[\W_]*(?i:page |p\. ?)?(?:\d{1,4}|[ivx]{1,6})(?: ?(?:of|/) ?\d+)?[\W_]*")
# When it was printed, and which page it is. On a single page, nothing repeats to show them up.
_BY_A_BROWSER = re.compile(r"^\d+[./-]\d+[./-]\d+,? \d+:\d\d|\S 1/1$")
_AT_AN_END = re.compile(r"^\W*(\d{1,4})\b|\b(\d{1,4})(?: ?(?:of|/) ?\d+)?\W*$")
# The share of a page's height at each end, and the most rows there, that can be margin.
_EDGE, _ROWS = 0.2, 3
_LARGER = 1.15


def strip(pages: Sequence[Page], body: float) -> None:
    """Takes them out. A page that the file doesn't label gets the number that is printed on it."""
    by_height: dict[int, list[tuple[int, Line]]] = defaultdict(list)
    for number, page in enumerate(pages):
        for line in _at_the_edges(page):
            by_height[round(line.y / 3)].append((number, line))
    gone = [
        (number, line)
        for height, lines in by_height.items()
        for number, line in _repeating(
            lines, [*by_height.get(height - 1, ()), *by_height.get(height + 1, ())], body
        )
    ]
    dropped = {id(line) for _, line in gone}
    for page in pages:
        page.lines = [line for line in page.lines if id(line) not in dropped]
    if not any(page.is_labelled for page in pages):
        _label(pages, gone)


def _at_the_edges(page: Page) -> Iterator[Line]:
    for side in (1, -1):
        inward = sorted(page.lines, key=lambda line: side * line.y)
        row: list[Line] = []
        rows = 0
        for line, following in zip(inward, [*inward[1:], None], strict=False):
            if rows == _ROWS or (line.y if side > 0 else page.height - line.y) > _EDGE * page.height:
                break
            row.append(line)
            gap = abs(following.y - line.y) if following else page.height
            rows += gap > line.size / 2
            # The text's own first and last lines are as near to their neighbours as any.
            if gap > 1.45 * line.size or (rows <= 1 and line.text.isdecimal()):
                yield from row
                row = []


def _repeating(
    lines: list[tuple[int, Line]], beside: list[tuple[int, Line]], body: float
) -> list[tuple[int, Line]]:
    """Of those at one height. Where most repeat, the rest are the heads of sections that are a page long."""
    every = [*lines, *beside]
    texts = Counter(text for _, text in {(number, line.text) for number, line in every})
    shapes = Counter(shape for _, shape in {(number, _shape(line)) for number, line in every})
    offsets = Counter(offset for number, line in every for offset in _offsets(number, line))

    def is_a_heading(line: Line) -> bool:
        if texts[line.text] > 2 or (line.text.isdecimal() and line.size < 1.5 * body):
            return False
        has_a_page = len(_DIGITS.findall(line.text)) > 1 and line.text[-1].isdecimal()
        return line.size > _LARGER * body or (
            opens_a_chapter(line.text) and not has_a_page and texts[line.text] < 2
        )

    def repeats(number: int, line: Line) -> bool:
        in_step = max((offsets[each] for each in _offsets(number, line)), default=0)
        if _BY_A_BROWSER.search(line.text):
            return True
        if _PAGE_NUMBER.fullmatch(line.text):
            return in_step > 1 or number + 1 in map(int, _DIGITS.findall(line.text)) or not in_step
        return shapes[_shape(line)] > 1 or in_step > 2

    others = [each for each in every if not is_a_heading(each[1])]
    sure = {id(line) for number, line in others if repeats(number, line)}
    if len(sure) > max(len(others) * 0.6, 4):
        return [each for each in lines if not is_a_heading(each[1])]
    # Two pages may well open with the same few words.
    is_rare = len(sure) < len(others) / 2
    return [
        (number, line)
        for number, line in lines
        if id(line) in sure and (not is_rare or _PAGE_NUMBER.fullmatch(line.text) or line.size < body)
    ]


def _shape(line: Line) -> str:
    return _DIGITS.sub("#", line.text)


def _offsets(number: int, line: Line) -> set[int]:
    """How far each number that may be the page's is from its place in the file."""
    return {int(first or last) - number for first, last in _AT_AN_END.findall(line.text)}


def _label(pages: Sequence[Page], margins: list[tuple[int, Line]]) -> None:
    printed = {(number, offset) for number, line in margins for offset in _offsets(number, line)}
    for offset, count in Counter(offset for _, offset in printed).most_common(1):
        if count > max(len(pages) / 2, 1):
            for number, page in enumerate(pages):
                page.label = str(number + offset) if number + offset > 0 else ""
