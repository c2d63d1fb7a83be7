"""A saved web page: its article, without the menus around it."""

import re
from typing import TYPE_CHECKING

from lorestone.core.errors import FormatError
from lorestone.core.job import Progress
from lorestone.formats.decoding import decode_text
from lorestone.formats.documents.sections import APPENDIX, Prose, sections_of
from lorestone.formats.source import Source

if TYPE_CHECKING:
    from bs4 import BeautifulSoup, Tag

_SUFFIXES = (".html", ".htm", ".xhtml")
# Under these names, a page is what a site sent in place of the file.
_DOWNLOADS = (".json", ".jsonl", ".png", ".charx", ".csv", ".zip", ".pdf", ".epub", ".docx", ".lorebook")
_OPENING = re.compile(r"(?is)\s*+(?:<\?xml[^>]*+>\s*+|<!--.*?-->\s*+)*+<(?:!doctype html|html[\s>])")
# The surest first.
_ARTICLE = ("#mw-content-text", "main, [role=main]", "article", "#content, #main", "body")
_AROUND = (
    "footer, [role=navigation], [role=banner], [role=contentinfo], [role=search], [role=complementary], "
    "#TOC, #toc, .toc, #sidebar, #menu, .menu, .navbar, .breadcrumb, .breadcrumbs, #footer, #comments, "
    ".cookie-banner, .navbox, .mw-editsection, .reference, .references, .reflist, .refbegin, .hatnote, "
    ".ambox, table.sidebar, .sistersitebox, .noprint, .printfooter, .catlinks, .gallery, a.headerlink"
)
# A list this much of which is links, outside any article, is a menu.
_MOSTLY = 0.8


def detect(source: Source) -> bool:
    if source.suffix in _DOWNLOADS:
        return False
    opening, _ = decode_text(source.data[:4096]) or ("", None)
    return _OPENING.match(opening) is not None or (source.suffix in _SUFFIXES and "<" in opening)


def read(source: Source, progress: Progress) -> Prose:
    from lorestone.formats.documents import markup

    page = markup.parsed(source, source.text)
    article, title = _article_of(page), next(map(markup.words_of, page.find_all("title", limit=1)), "")
    # Every MediaWiki names its article so.
    subject = next(map(markup.words_of, page.select("#firstHeading", limit=1)), "")
    for each in article.select(_AROUND):
        each.decompose()
    if article.name == "body":
        _drop_menus(article)
    sections = sections_of(markup.blocks(source, article))
    sections = [each for each in sections if not (subject and APPENDIX.fullmatch(each.title))]
    if not any(section.text for section in sections):
        raise FormatError(
            f"{source.name} is a web page with no text. If a script fills it in, open it in a browser, "
            "and save it as a complete page or print it to PDF."
        )
    return Prose("html", subject or title, sections, [f"{source.doubt}."] if source.doubt else [], subject)


def _article_of(page: "BeautifulSoup") -> "Tag":
    return next((found[0] for each in _ARTICLE if len(found := page.select(each, limit=2)) == 1), page)


def _drop_menus(body: "Tag") -> None:
    for each in body.select("ul, aside, body > header"):
        linked = (
            0 if each.decomposed else sum(len(link.get_text(strip=True)) for link in each("a", href=True))
        )
        if linked and linked >= _MOSTLY * len(each.get_text(strip=True)):
            each.decompose()
