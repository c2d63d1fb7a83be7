"""Small documents, made here so that each has exactly one difficulty."""

import io
import zipfile
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def docx(body, prologue="", **parts):
    members = {
        f"word/{name}.xml": f'<w:{name} xmlns:w="{_WORD}">{xml}</w:{name}>' for name, xml in parts.items()
    }
    document = f'{prologue}<w:document xmlns:w="{_WORD}"><w:body>{body}</w:body></w:document>'
    return zipped({"word/document.xml": document} | members)


def run(text):
    return f"<w:r><w:t>{escape(text)}</w:t></w:r>"


def paragraph(text, style=None):
    styled = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    return f"<w:p>{styled}{run(text)}</w:p>"


def epub(bodies, contents="", **others):
    """`bodies` by file name. `contents` is the `navMap` of an NCX."""
    items = "".join(f'<item id="i{n}" href="{name.replace(" ", "%20")}"/>' for n, name in enumerate(bodies))
    items += '<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/>'
    spine = "".join(f'<itemref idref="i{n}"/>' for n in range(len(bodies)))
    pages = {
        f"OPS/{name}": f"<html><head><title/></head><body>{body}</body></html>"
        if isinstance(body, str)
        else body
        for name, body in bodies.items()
    }
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="OPS/book.opf"/></container>',
            "OPS/book.opf": f"<package><title>Ashvale</title>{items}<spine>{spine}</spine></package>",
            "OPS/toc.ncx": f"<ncx><navMap>{contents}</navMap></ncx>",
            **pages,
            **{f"META-INF/{name}.xml": text for name, text in others.items()},
        }
    )


def point(label, link, inner=""):
    return f'<navPoint><navLabel><text>{label}</text></navLabel><content src="{link}"/>{inner}</navPoint>'


class Set(NamedTuple):
    """A line of Courier, whose letters are 0.6 of its size wide. `y` is from the top of the page."""

    text: str
    y: float
    x: float = 72
    size: float = 10


def column(text, y=100, x=72):
    return [Set(line, y + 12 * number, x) for number, line in enumerate(text.split("\n")) if line]


def pdf(pages, outline=(), trailer=""):
    """`outline` has a title and a page's index for each bookmark. A page that is `None` is one picture."""
    first_mark = 5 + 2 * len(pages)
    objects = [
        "<</Type/Catalog/Pages 2 0 R/Outlines 4 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{' '.join(f'{5 + 2 * n} 0 R' for n in range(len(pages)))}]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>",
        f"<</First {first_mark} 0 R>>" if outline else "<<>>",
    ]
    for lines in pages:
        drawn = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q" if lines is None else ""
        for text, y, x, size in lines or ():
            drawn += f"BT /F 1 Tf {size} 0 0 {size} {x} {792 - y} Tm <{text.encode('cp1252').hex()}> Tj ET\n"
        page = "/Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
        objects += [
            f"<<{page}/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream",
        ]
    for number, (title, page) in enumerate(outline, 1):
        following = f"/Next {first_mark + number} 0 R" * (number < len(outline))
        objects.append(f"<</Title({title})/Parent 4 0 R/Dest[{5 + 2 * page} 0 R/Fit]{following}>>")
    text, offsets = "%PDF-1.4\n", ""
    for number, body in enumerate(objects, 1):
        offsets += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n{offsets}"
    ending = f"trailer<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>\nstartxref\n{len(text)}\n%%EOF"
    return (text + table + ending).encode()


def article(title, *texts, ns=0, redirect=None):
    """`texts` are its revisions, the newest first."""
    revisions = "".join(
        f"<revision><timestamp>{2020 - age}-01-01T00:00:00Z</timestamp><text>{escape(text)}</text></revision>"
        for age, text in enumerate(texts)
    )
    leads = f"<redirect title={quoteattr(redirect)}/>" if redirect else ""
    return f"<page><title>{escape(title)}</title><ns>{ns}</ns>{leads}{revisions}</page>\n"


def wiki(*articles):
    site = "<siteinfo><sitename>Ashvale Wiki</sitename><dbname>ash</dbname></siteinfo>"
    space = "http://www.mediawiki.org/xml/export-0.11/"
    return f'<mediawiki xmlns="{space}">{site}\n{"".join(articles)}</mediawiki>'.encode()
