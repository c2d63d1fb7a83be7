"""Documents: text under headings, where a lorebook has entries.

A format is one module with `detect(source)` and `read(source, progress)`, which gives `sections.Prose`. Those
that are HTML at heart go through `markup`. `book` makes entries and a tree of the sections, and `story` finds
a manuscript's chapters among them. Each library is imported when a file needs it.
"""

from typing import Protocol

from lorestone.core.bulk import in_bulk
from lorestone.core.errors import FormatError
from lorestone.core.job import Progress
from lorestone.formats import limits
from lorestone.formats.documents import docx, epub, html, pdf
from lorestone.formats.documents.sections import Prose
from lorestone.formats.source import Source


class ProseFormat(Protocol):
    def detect(self, source: Source) -> bool: ...
    def read(self, source: Source, progress: Progress) -> Prose: ...


# Plain text is what is left when no format knows a file, and is not among them.
_FORMATS: tuple[ProseFormat, ...] = (pdf, docx, epub, html)


def read(source: Source, progress: Progress) -> Prose | None:
    """`None` if the file is no document."""
    reader = next((each for each in _FORMATS if each.detect(source)), None)
    if reader is None:
        return None
    progress(f"Reading {source.name}", 0, 1)
    with in_bulk():
        prose = reader.read(source, progress)
    limits.check_count(source.name, len(prose.sections), "sections")
    if not any(section.text for section in prose.sections):
        raise FormatError(
            f"{source.name} has no text. If its pages are pictures, run it through a program that "
            "recognises text (OCR), and import what that saves."
        )
    return prose
