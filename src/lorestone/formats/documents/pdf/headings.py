"""A PDF's headings: those of its outline, or else its larger type."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from lorestone.formats.documents.pdf.pages import Book, Bookmark, Line, Piece
from lorestone.formats.documents.pdf.paragraphs import LARGER, Paragraph
from lorestone.formats.documents.sections import Heading, unmarked

_NOT_A_LETTER = re.compile(r"[\W_]+")
# An outline and its page may number a heading differently, or only one of them may.
_NUMBERING = re.compile(r"(?i)^(?:(?:chapter|appendix|part|section) \w+|[A-Z]?[\d.]+|[A-Z](?= ))\W*")
_OF_A_PAGE = re.compile(r"(?i)(?:page|slide|p\.?)?[\W_]*\d+|.*\.(?:pdf|jpe?g|png|tiff?)")
_MOST_LINES, _LONGEST = 6, 120


def follow_outline(book: Book) -> bool:
    """Puts each of its headings in the place of the lines that print it. `False` if it is of no use."""
    marks = [each for each in book.outline if not _OF_A_PAGE.fullmatch(each.heading.title)]
    if len(marks) < max(2, len(book.outline) / 2):
        return False
    titles = set().union(*(_spellings(each.heading.title) for each in marks))
    for page in book.pages:
        if _is_contents(page.lines, titles):
            page.lines = []
    by_page: dict[int, list[Bookmark]] = defaultdict(list)
    for mark in marks:
        by_page[mark.page].append(mark)
    for number, here in by_page.items():
        lines = book.pages[number].lines
        # Backwards, so that one with no lines of its own comes before its first child.
        following = len(lines)
        for mark in reversed(here):
            start, stop = _printed(mark, lines) or (min(_nearest(mark, lines), following),) * 2
            heading, printed = mark.heading, " ".join(each.text for each in lines[start:stop])
            # Chromium's outline runs the lines of a long heading together.
            if printed.replace(" ", "") == heading.title.replace(" ", "") and printed.isascii():
                heading = heading._replace(title=printed)
            lines[start:stop] = [Line([Piece("", 0, 0)], "", mark.y, 1, heading=heading)]
            following = start
    return True


def by_type(
    blocks: Sequence[Paragraph | Heading], body: float, *, is_outlined: bool
) -> Iterator[Heading | str]:
    """A heading that the outline leaves out stays in its section's text. So does one that is only bold."""
    short = (each for each in blocks if isinstance(each, Paragraph) and _may_be_one(each))
    larger = Counter(round(each.size) for each in short if each.size > LARGER * body)
    levels = {size: level for level, size in enumerate(sorted(larger, reverse=True), 1)}
    for each in blocks:
        if isinstance(each, Heading):
            yield each
        elif not (_may_be_one(each) and (each.size > LARGER * body or (each.bold and each.size >= body))):
            yield each.text
        elif is_outlined or (each.size <= LARGER * body and larger.total() > 2):
            yield f"### {each.text}" if re.search(r"[^\W\d]{2}", each.text) else each.text
        else:
            yield Heading(levels.get(round(each.size), len(levels) + 1), each.text)


def _may_be_one(block: Paragraph) -> bool:
    if block.lines > _MOST_LINES or not block.last:
        return False
    text = unmarked(block.text)
    is_a_sentence = text.endswith((",", ";", ":")) or (text.endswith(".") and len(text.split()) > 6)
    has_words = any(map(str.isalpha, text)) or text.isdecimal()
    return has_words and len(text) <= _LONGEST and "\n" not in text and not is_a_sentence


def _is_contents(lines: Sequence[Line], titles: set[str]) -> bool:
    """Such a page would answer every question, and with nothing."""
    listed = [each.text.rstrip("0123456789 .") for each in lines if each.text[-1].isdecimal()]
    least = max(len(lines) / 2, 2)
    return len(listed) > least and sum(not titles.isdisjoint(_spellings(each)) for each in listed) > least


def _printed(mark: Bookmark, lines: Sequence[Line]) -> tuple[int, int] | None:
    """The lines that say its title: the largest, then the nearest to where it points."""
    wanted, found = _spellings(mark.heading.title), []
    longest, last = (
        len(mark.heading.title) + 20,
        "".join(filter(str.isalnum, mark.heading.title))[-1:].casefold(),
    )
    for start, line in enumerate(lines):
        text = ""
        for stop, each in enumerate(lines[start : start + _MOST_LINES + 1], start + 1):
            if each.heading or len(text := f"{text} {each.text}".strip()) > longest:
                break
            if last in text[-4:].casefold() and wanted & _spellings(text):
                found.append(
                    (-round(each.size), not each.bold, start - stop, abs(line.y - mark.y), start, stop)
                )
    return min(found)[-2:] if found else None


def _spellings(title: str) -> set[str]:
    return {_NOT_A_LETTER.sub("", each).casefold() for each in (title, _NUMBERING.sub("", title))} - {""}


def _nearest(mark: Bookmark, lines: Sequence[Line]) -> int:
    return next((place for place, line in enumerate(lines) if line.y >= mark.y), len(lines))
