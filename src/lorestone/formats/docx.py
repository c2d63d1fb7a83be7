"""Word's DOCX, as paragraphs of text."""

from collections.abc import Iterator
from xml.etree import ElementTree

from lorestone.core.errors import FormatError
from lorestone.formats import limits
from lorestone.formats.archives import DamagedError, archived_names, unpacked_one
from lorestone.formats.source import Source

_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Struck out under tracked changes, settings, a second copy for older programs, and a reading aid.
_UNREAD = ("del", "moveFrom", "pPr", "rPr", "Fallback", "rt")


def detect(source: Source) -> bool:
    return _body_of(source) is not None


def paragraphs(source: Source) -> list[str]:
    """With tracked changes accepted. Headings are marked as in Markdown; comments and notes are left out."""
    try:
        data = unpacked_one(source, _body_of(source) or "")
        if b"<!DOCTYPE" in data.replace(b"\0", b""):
            raise ValueError("Word writes none, and its entities can expand without end")
        limits.check_values(source.name, data.count(b"<") + data.count(b"="))
        found = [text for text in _paragraphs(ElementTree.fromstring(data)) if text.strip("# \t\n")]
    except (DamagedError, ValueError, LookupError, RecursionError, ElementTree.ParseError):
        raise FormatError(f"{source.name} is a damaged Word document. Save it again from Word.") from None
    limits.check_count(source.name, len(found), "paragraphs")
    return found


def _body_of(source: Source) -> str | None:
    # Word on the web numbers it.
    names = archived_names(source)
    return next((name for name in ("word/document.xml", "word/document2.xml") if name in names), None)


def _paragraphs(element: ElementTree.Element) -> Iterator[str]:
    for child in element:
        if _name(child) == "p":
            styles = [value for each in child.iterfind("{*}pPr/{*}pStyle") for value in each.attrib.values()]
            heading = any(style.lower().startswith(("heading", "title")) for style in styles)
            yield "# " * heading + "".join(_texts(child)).strip()
        elif _name(child) not in _UNREAD:
            yield from _paragraphs(child)


def _texts(element: ElementTree.Element) -> Iterator[str]:
    for child in element:
        if (name := _name(child)) == "t":
            yield child.text or ""
        elif name not in _UNREAD:
            # A text box's paragraphs stand inside the one that anchors it.
            yield "\n" if name == "p" else _MARKS.get(name, "")
            yield from _texts(child)


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]
