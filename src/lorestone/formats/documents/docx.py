"""Word's DOCX, through mammoth. Tracked changes are accepted, and comments are left out."""

import io
import zipfile

from lorestone.core.errors import FormatError
from lorestone.core.job import Progress
from lorestone.formats import limits
from lorestone.formats.archives import DamagedError, archived_names, unpacked
from lorestone.formats.documents.sections import Prose, sections_of
from lorestone.formats.source import Source

# Word on the web numbers it.
_BODIES = {"word/document.xml", "word/document2.xml"}
_STYLES = """
p[style-name='Title'] => p.title:fresh
p[style-name^='Chapter Title'] => h1:fresh
p[style-name^='Chapter Head'] => h1:fresh
p[style-name^='toc '] => !
strike => !
"""
# Word locks a document by putting it in a file of its old kind, under this name.
_OLD_KIND, _LOCKED = b"\xd0\xcf\x11\xe0", "EncryptedPackage".encode("utf-16-le")


def detect(source: Source) -> bool:
    return _is_locked(source) or not _BODIES.isdisjoint(archived_names(source))


def read(source: Source, progress: Progress) -> Prose:
    from lorestone.formats.documents import markup

    if _is_locked(source):
        raise FormatError(f"{source.name} is encrypted. Save a copy with no password, and import that.")
    page = markup.parsed(source, _as_html(source), well_formed=True)
    title = ""
    if named := page.find("p", class_="title"):
        title = markup.words_of(named.extract())
    notes = {note["id"]: note for note in page.select("li[id^=footnote-], li[id^=endnote-]")}
    # At the end, they would belong to the last chapter.
    for link in reversed(page.select("sup > a[href]")):
        if (note := notes.get(str(link["href"])[1:])) and (paragraph := link.find_parent(("p", "li", "td"))):
            for back in note.select("a[href*='note-ref-']"):
                back.decompose()
            note.name = "div"
            (paragraph.insert_after if paragraph.name == "p" else paragraph.append)(note.extract())
    return Prose("docx", title, sections_of(markup.blocks(source, page)))


def _is_locked(source: Source) -> bool:
    return source.data.startswith(_OLD_KIND) and _LOCKED in source.data


def _as_html(source: Source) -> str:
    import mammoth

    try:
        converted = mammoth.convert_to_html(
            _within_limits(source),
            style_map=_STYLES,
            include_embedded_style_map=False,
            convert_image=lambda _picture: [],
        )
    except limits.LimitError:
        raise
    except Exception:
        # The library has no error of its own, and lets out whatever a damaged part leads to.
        raise FormatError(f"{source.name} is a damaged Word document. Save it again from Word.") from None
    return str(converted.value)


def _within_limits(source: Source) -> io.BytesIO:
    """Its XML alone, unpacked here, since the library would unpack any amount."""
    copy, values = io.BytesIO(), 0
    with zipfile.ZipFile(copy, "w") as archive:
        for name, data in dict(unpacked(source, lambda name: name.endswith((".xml", ".rels")))).items():
            # Word writes none, and its entities can expand without end.
            if b"<!DOCTYPE" in data.replace(b"\0", b""):
                raise DamagedError
            limits.check_values(source.name, values := values + data.count(b"<") + data.count(b"="))
            archive.writestr(name, data)
    return copy
