"""EPUB 2 and 3: the files of its spine in order, under the headings of its table of contents."""

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from lorestone.core.errors import FormatError
from lorestone.core.job import Progress
from lorestone.formats import limits
from lorestone.formats.archives import DamagedError, archived_names, unpacked
from lorestone.formats.decoding import decode_text
from lorestone.formats.documents.sections import Heading, Prose, sections_of
from lorestone.formats.source import Source

if TYPE_CHECKING:
    from bs4 import BeautifulSoup, Tag

_CONTAINER, _ENCRYPTION = "META-INF/container.xml", "META-INF/encryption.xml"
# Those of Adobe and Kobo, Apple, and Readium.
_LICENCES = {"META-INF/rights.xml", "rights.xml", "META-INF/sinf.xml", "META-INF/license.lcpl"}
# Below any level of a table of contents.
_UNLISTED = 20


class _Listed(NamedTuple):
    """A line of the table of contents."""

    heading: Heading
    file: str
    anchor: str


def detect(source: Source) -> bool:
    return _CONTAINER in archived_names(source)


def read(source: Source, progress: Progress) -> Prose:
    try:
        return _read(source, progress)
    except DamagedError:
        raise FormatError(f"{source.name} is a damaged EPUB. Download or export it again.") from None


def _read(source: Source, progress: Progress) -> Prose:
    from lorestone.formats.documents import markup

    root = _xml(source, _CONTAINER).find("rootfile")
    package = _xml(source, path := str(root.get("full-path", "")) if root else "")
    items = {item.get("id"): item for item in package.find_all("item", href=True)}
    listed = (items.get(each.get("idref")) for each in package.find_all("itemref"))
    spine = list(dict.fromkeys(_resolved(path, str(each["href"]))[0] for each in listed if each))
    files = dict(unpacked(source, set(spine).__contains__))
    if not files:
        raise DamagedError
    _refuse_if_locked(source, files)
    limits.check_values(source.name, sum(data.count(b"<") + data.count(b"=") for data in files.values()))
    contents: dict[str, list[_Listed]] = {}
    for line in _contents(source, path, list(items.values())):
        contents.setdefault(line.file, []).append(line)
    is_listed = sum(len(contents.get(name, ())) for name in files) > 1
    blocks: list[Heading | str] = []
    for done, name in enumerate(spine):
        progress(f"Reading {source.name}", done, len(spine))
        page = markup.parsed(source, _text(files.get(name, b"")), well_formed=True)
        if is_listed:
            _put_headings(page, contents.get(name, []))
        blocks += markup.blocks(source, page.body or page)
    title, missing = package.find("title"), len(spine) - len(files)
    warnings = [f"{missing} of the files that it lists are not in it."] if missing else []
    return Prose("epub", markup.words_of(title) if title else "", sections_of(blocks), warnings)


def _refuse_if_locked(source: Source, files: dict[str, bytes]) -> None:
    """Fonts are often scrambled in a book that is free to read, so only the text counts."""
    ciphers = _xml(source, _ENCRYPTION).find_all("CipherReference")
    is_licensed = not _LICENCES.isdisjoint(archived_names(source))
    if any(unquote(str(each.get("URI"))) in files for each in ciphers) or (
        is_licensed and not all("</" in _text(data) for data in files.values())
    ):
        raise FormatError(
            f"{source.name} is locked with DRM, which only its seller's app opens. Import a copy with none."
        )


def _contents(source: Source, package: str, items: "list[Tag]") -> Iterator[_Listed]:
    from lorestone.formats.documents import markup

    modern = [each for each in items if "nav" in str(each.get("properties", "")).split()]
    older = [each for each in items if each.get("media-type") == "application/x-dtbncx+xml"]
    if not (modern or older):
        return
    path = _resolved(package, str((modern or older)[0]["href"]))[0]
    if modern:
        page = markup.parsed(source, _member(source, path), well_formed=True)
        nav = page.find("nav", attrs={"epub:type": re.compile(r"\btoc\b")}) or page.find("nav") or page
        # A line that links nowhere starts where its first link does.
        lines = [(each, each.find(("a", "span")), each.find("a", href=True)) for each in nav("li")]
    else:
        lines = [(each, each.navLabel, each.content) for each in _xml(source, path)("navPoint")]
    for line, label, link in lines:
        if label and link and (title := markup.words_of(label)):
            level = min(len(line.find_parents(line.name)) + 1, _UNLISTED)
            yield _Listed(Heading(level, title), *_resolved(path, str(link.get("href") or link.get("src"))))


def _put_headings(page: "BeautifulSoup", lines: list[_Listed]) -> None:
    """Each line takes the place of the heading that it points to. Other headings come below them all."""
    from lorestone.formats.documents import markup

    for own in page.find_all(markup.HEADINGS):
        own["aria-level"] = str(_UNLISTED + int(own.name[1]))
    body, anchors = page.body or page, {str(each["id"]): each for each in page.find_all(id=True)}
    anchors |= {str(each["name"]): each for each in page.find_all("a", attrs={"name": True})}
    first = body.find(True)
    placed = []
    for line in lines:
        target = anchors.get(line.anchor) if line.anchor else first
        if target := first if target is body else target:
            placed.append((target.find_parent(markup.HEADINGS) or target, line.heading))
    repeated = [(target, _repeating(target, heading.title)) for target, heading in placed]
    for target, heading in placed:
        if target.parent:
            target.insert_before(markup.heading_tag(page, heading))
    for _, tags in repeated:
        for tag in tags:
            # The start of a page may be marked within it.
            for each in tag.find_all(True, {"epub:type": "pagebreak"}):
                tag.insert_before(each.extract())
            tag.clear()


def _repeating(target: "Tag", title: str) -> "list[Tag]":
    """The first headings or paragraphs from here on, as far as they only say the title again."""
    from lorestone.formats.documents import markup

    kinds = (*markup.HEADINGS, "p")
    wanted, found = set(re.findall(r"\w+", title.casefold())), []
    for tag in (target, *target.find_all_next(kinds, limit=3))[target.name not in kinds :]:
        words = re.findall(r"\w+", markup.words_of(tag).casefold())
        if not (len(words) <= len(wanted) + 2 and wanted.issuperset(words)):
            break
        found.append(tag)
    return found


def _resolved(base: str, link: str) -> tuple[str, str]:
    """The file that a link in `base` names, and the anchor in it."""
    file, _, anchor = link.partition("#")
    joined = posixpath.join(posixpath.dirname(base), unquote(file)) if file else base
    return posixpath.normpath(joined), unquote(anchor)


def _text(data: bytes) -> str:
    return (decode_text(data) or ("", None))[0]


def _member(source: Source, name: str) -> str:
    return _text(dict(unpacked(source, name.__eq__)).get(name, b""))


def _xml(source: Source, name: str) -> "BeautifulSoup":
    from bs4 import BeautifulSoup

    text = _member(source, name)
    limits.check_values(source.name, text.count("<") + text.count("="))
    if "<!ENTITY" in text:
        raise DamagedError
    return BeautifulSoup(text.lstrip(), "xml")
