"""A PDF's lines, in the order that it draws them, and its outline. The only calls to PDFium."""

import ctypes
import math
import re
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from lorestone.core.errors import FormatError
from lorestone.core.job import Progress
from lorestone.formats import limits
from lorestone.formats.documents.sections import Heading, clean
from lorestone.formats.source import Source

# PDFium is not safe between threads, even for two documents.
_ONE_AT_A_TIME = threading.Lock()
_REFUSALS = {
    raw.FPDF_ERR_PASSWORD: "is encrypted, and needs a password. Save a copy with none, and import that",
    raw.FPDF_ERR_SECURITY: "is locked with DRM, which only its seller's app opens. Import a copy with none",
}
_DAMAGED = "is a damaged PDF. Download or export it again"
# PDFium writes a hyphen at the end of a line as one of these, and runs the two lines together.
_HYPHENS = "\x02\ufffe"
_LINE = re.compile(f"[^\r\n{_HYPHENS}]+[{_HYPHENS}]?")
_WORD = re.compile(r"\S+")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
# What Word draws for a bullet, in fonts of symbols.
_BULLETS = str.maketrans(dict.fromkeys("\uf0b7\uf0a7\uf0d8\uf0fc\uf076", "•"))
_BOLD = re.compile(rb"(?i)bold|black|heavy|demi|-medi(?!um)|bx\d")
_NO_TITLE = re.compile(r"(?i)^(?:untitled|microsoft word|about:blank|document\d*$)|\.[a-z]{2,5}$")
# In ems. A wider gap between words may part two cells.
_GAP = 0.85
_A_PAGEFUL = 0.5


class Piece(NamedTuple):
    """Words with no wide gap between them."""

    text: str
    left: float
    right: float


@dataclass(slots=True)
class Line:
    pieces: list[Piece]
    text: str
    # Of its baseline, from the top of the page.
    y: float
    size: float
    bold: bool = False
    # The outline's headings that start here. Such a line has no text of its own.
    heading: Heading | None = None
    left: float = field(init=False)
    right: float = field(init=False)

    def __post_init__(self) -> None:
        self.left, self.right = self.pieces[0].left, self.pieces[-1].right


@dataclass(slots=True)
class Page:
    # As a reader of the book would cite it.
    label: str
    # Whether the file itself says so.
    is_labelled: bool
    height: float
    lines: list[Line]
    is_a_picture: bool = False

    @property
    def letters(self) -> int:
        return sum(len(line.text) for line in self.lines)


class Bookmark(NamedTuple):
    heading: Heading
    page: int
    y: float


class Book(NamedTuple):
    title: str
    pages: list[Page]
    outline: list[Bookmark]


def read(source: Source, progress: Progress) -> Book:
    try:
        with _ONE_AT_A_TIME, closing(pdfium.PdfDocument(source.data)) as document:
            limits.check_count(source.name, len(document), "pages")
            pages, letters = list[Page](), 0
            for number in range(len(document)):
                progress(f"Reading {source.name}", number, len(document))
                pages.append(_page(document, number))
                limits.check_text(source.name, letters := letters + pages[-1].letters, unpacked=True)
            title = clean(document.get_metadata_value("Title")).strip()
            return Book("" if _NO_TITLE.search(title) else title, pages, list(_outline(document, pages)))
    except (pdfium.PdfiumError, UnicodeError) as error:
        raise FormatError(
            f"{source.name} {_REFUSALS.get(getattr(error, 'err_code', 0), _DAMAGED)}."
        ) from None


def body_size(pages: Iterable[Page]) -> float:
    """That of most of the text."""
    letters = Counter[float]()
    for page in pages:
        for line in page.lines:
            letters[line.size] += len(line.text)
    return max(letters, key=letters.__getitem__, default=10)


def _page(document: pdfium.PdfDocument, number: int) -> Page:
    with closing(document[number]) as page, closing(page.get_textpage()) as text:
        left, bottom, right, top = page.get_bbox()
        label = document.get_page_label(number)
        found = Page(label or str(number + 1), bool(label), top - bottom, _Glyphs(text, top).lines())
        if len(found.lines) < 5:
            pictures = (each.get_bounds() for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE], max_depth=1))
            covered = sum((east - west) * (north - south) for west, south, east, north in pictures)
            found.is_a_picture = covered > _A_PAGEFUL * (right - left) * (top - bottom)
        return found


def _outline(document: pdfium.PdfDocument, pages: list[Page]) -> Iterator[Bookmark]:
    for mark in document.get_toc():
        target, title = mark.get_dest(), " ".join(clean(mark.get_title()).split())
        if target and title and (page := target.get_index()) is not None and page < len(pages):
            mode, place = target.get_view()
            tops = {raw.PDFDEST_VIEW_XYZ: place[1:2], raw.PDFDEST_VIEW_FITH: place[:1]}.get(mode)
            yield Bookmark(Heading(mark.level + 1, title), page, pages[page].height - tops[0] if tops else 0)


class _Glyphs:
    """One page's. Its helpers make new buffers for each call, which would double the time."""

    def __init__(self, text: pdfium.PdfTextPage, top: float) -> None:
        self._page, self._top = text.raw, top
        self._text: str = text.get_text_range(errors="replace")
        self._box, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._font = ctypes.create_string_buffer(128)
        # The text leaves out some glyphs, and has one letter for others that count as two.
        self._numbers: range | list[int] = range(len(self._text))
        if len(self._text) != text.count_chars() or _ASTRAL.search(self._text):
            self._numbers, unit = [], 0
            for letter in self._text:
                self._numbers.append(raw.FPDFText_GetCharIndexFromTextIndex(self._page, unit))
                unit += 1 + (letter > "\uffff")

    def lines(self) -> list[Line]:
        """Without those set at an angle to the rest, as a tab in the margin or a watermark is."""
        found = [each for span in _LINE.finditer(self._text) if (each := self._line(*span.span()))]
        letters = Counter[int]()
        for angle, line in found:
            letters[angle] += len(line.text)
        usual = max(letters, key=letters.__getitem__, default=0)
        return [line for angle, line in found if angle == usual]

    def _line(self, start: int, end: int) -> tuple[int, Line] | None:
        words = [each.span() for each in _WORD.finditer(self._text, start, end)]
        if not words:
            return None
        # A drop cap and a note's number are not the line's size.
        samples = (words[0][0], words[len(words) // 2][0], max(words[-1][1] - 3, words[-1][0]))
        ends = self._setting(samples[0]), self._setting(samples[2])
        size, angle, y = ends[0] if ends[0] == ends[1] else sorted((*ends, self._setting(samples[1])))[1]
        pieces: list[Piece] = []
        starts = [self._box_of(opening).left for opening, _ in words]
        first, left, right = words[0][0], starts[0], self._box_of(words[-1][1] - 1).right
        # Where a word ends is asked only if the next starts further on than its letters account for.
        letter = min(abs(right - left) / (end - start), 0.45 * size)
        for (opening, closing_), west, east in zip(words, starts, starts[1:], strict=False):
            may_end = not angle and east - west > (closing_ - opening) * letter + 0.5 * size
            if may_end and east - (edge := self._box_of(closing_ - 1).right) > _GAP * size:
                pieces.append(Piece(self._words(first, closing_), left, edge))
                first, left = closing_, east
        pieces.append(Piece(self._words(first, words[-1][1]), min(left, right), max(left, right)))
        if not (pieces := [each for each in pieces if each.text]):
            return None
        bold = all(map(self._is_bold, (samples[0], samples[2], samples[1])))
        return angle, Line(pieces, " ".join(each.text for each in pieces), y, size, bold)

    def _words(self, start: int, end: int) -> str:
        words = self._text[start:end]
        words = words[:-1] + "-" if words[-1] in _HYPHENS + "\xad" else words
        if words.isascii() and words.isprintable():
            return " ".join(words.split())
        return " ".join(clean(words.translate(_BULLETS)).split())

    def _box_of(self, place: int) -> raw.FS_RECTF:
        """Good until the next call."""
        raw.FPDFText_GetLooseCharBox(self._page, self._numbers[place], self._box)
        return self._box

    def _setting(self, place: int) -> tuple[float, int, float]:
        """Its size, its angle in twelfths of a turn, and its baseline."""
        number, matrix, x, y = self._numbers[place], self._matrix, self._x, self._y
        raw.FPDFText_GetMatrix(self._page, number, matrix)
        # Many programs set all type at size 1, and scale it.
        size = abs(raw.FPDFText_GetFontSize(self._page, number)) * math.hypot(matrix.c, matrix.d)
        raw.FPDFText_GetCharOrigin(self._page, number, x, y)
        if not math.isfinite(size + y.value + matrix.a + matrix.b):
            return 1, 0, 0
        angle = round(math.atan2(matrix.b, matrix.a) * 6 / math.pi)
        return max(round(size, 1), 1), angle, self._top - y.value if angle % 6 == 0 else x.value * angle / 3

    def _is_bold(self, place: int) -> bool:
        length = raw.FPDFText_GetFontInfo(self._page, self._numbers[place], self._font, len(self._font), None)
        return 0 < length <= len(self._font) and _BOLD.search(self._font.value) is not None
