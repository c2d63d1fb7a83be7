"""PDF, through PDFium.

`pages` takes each page's lines with their places and types. `margins` takes out what repeats around the
text, `tables` finds rows and columns, `paragraphs` joins what the page broke, and `headings` divides it.
"""

from lorestone.core.errors import FormatError
from lorestone.core.job import Progress
from lorestone.core.text import listed
from lorestone.formats.documents.sections import Prose, sections_of
from lorestone.formats.source import Source

# A scan may have a stamp or a typed cover, and is still a scan.
_FEWEST_LETTERS, _MOSTLY = 40, 0.8
_OCR = "Run it through a program that recognises text (OCR), such as OCRmyPDF, and import what that saves."


def detect(source: Source) -> bool:
    return source.data.startswith(b"%PDF-") or (source.suffix == ".pdf" and b"%PDF-" in source.data[:1024])


def read(source: Source, progress: Progress) -> Prose:
    from lorestone.formats.documents.pdf import headings, margins, pages, paragraphs

    book = pages.read(source, progress)
    _refuse_if_garbled(source, "".join(line.text for page in book.pages for line in page.lines[:10]))
    body = pages.body_size(book.pages)
    margins.strip(book.pages, body)
    unread = [page.label for page in book.pages if page.is_a_picture and page.letters < _FEWEST_LETTERS]
    if len(unread) > _MOSTLY * len(book.pages):
        raise FormatError(f"{source.name} is a scan: its pages are pictures, with no text in them. {_OCR}")
    is_outlined = headings.follow_outline(book)
    blocks = headings.by_type(paragraphs.of(book.pages, body), body, is_outlined=is_outlined)
    warnings = [f"these pages are pictures, and were not read: {listed(unread, 10)}."] if unread else []
    return Prose("pdf", book.title, sections_of(blocks), warnings)


def _refuse_if_garbled(source: Source, sample: str) -> None:
    if len(sample) > 200 and sum(map(str.isalnum, sample)) < len(sample) / 5:
        raise FormatError(f"{source.name} has fonts that don't say which letters they draw. {_OCR}")
