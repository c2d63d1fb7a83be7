"""HTML as headings and paragraphs, with its lists and tables in Markdown. Word and EPUB come this way too."""

import re
from collections.abc import Iterator
from typing import Any

from bs4 import BeautifulSoup, ParserRejectedMarkup, Tag
from bs4.element import NavigableString, PreformattedString
from markdownify import MarkdownConverter

from lorestone.core.errors import FormatError
from lorestone.formats import limits
from lorestone.formats.documents.sections import Heading, clean, page_mark, table, unmarked
from lorestone.formats.source import Source

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_UNREAD = frozenset(
    (
        *("script", "style", "template", "noscript", "nav", "svg", "iframe", "object", "audio", "video"),
        *("button", "select", "textarea", "dialog", "rt", "rp", "annotation", "del", "title"),
    )
)
_UNREAD_ROLES = frozenset(("toc", "doc-toc", "noteref", "doc-noteref", "backlink", "doc-backlink"))
_HIDDEN = re.compile(r"display\s*:\s*none")
_CONVERTED = (
    *HEADINGS,
    *("[document]", "p", "div", "section", "article", "blockquote", "aside", "header", "footer", "center"),
    *("br", "hr", "pre", "q", "ul", "ol", "li", "dl", "dt", "dd", "figcaption", "summary", "table", "sup"),
)
# `clean` takes these out of any text. They enclose a heading's level and words; and a page's label.
_HEADING = re.compile("\ufdd2(\\d+) ([^\ufdd3]*)\ufdd3")
_MOST_SPANNED = 50


def parsed(source: Source, text: str, *, well_formed: bool = False) -> BeautifulSoup:
    """XHTML closes a tag as `<a/>`, which a browser's parser doesn't know; it knows the tags left open."""
    limits.check_values(source.name, text.count("<") + text.count("="))
    try:
        return BeautifulSoup(re.sub(r"\A\s*<\?xml[^>]*>", "", text), "html.parser" if well_formed else "lxml")
    except ParserRejectedMarkup:
        raise FormatError(f"{source.name} has markup that is damaged. Download or export it again.") from None


def heading_tag(soup: BeautifulSoup, heading: Heading) -> Tag:
    """Of any level, where HTML has six."""
    return soup.new_tag("h6", attrs={"aria-level": str(heading.level)}, string=heading.title)


def level_of(heading: Tag) -> int:
    stated = str(heading.get("aria-level", ""))
    return int(stated) if stated.isdecimal() and 0 < len(stated) < 3 else int(heading.name[1])


def words_of(tag: Tag) -> str:
    return " ".join(unmarked(tag.get_text(" ")).split())


def blocks(source: Source, root: Tag) -> Iterator[Heading | str]:
    for tag in root.find_all(True):
        if not tag.decomposed:
            _prepare(tag)
    try:
        text = _Converter().convert_soup(root)
    except RecursionError:
        raise limits.too_deep(source.name) from None
    parts = _HEADING.split(text)
    for place in range(0, len(parts), 3):
        lines = "\n".join(line.rstrip() for line in parts[place].split("\n"))
        yield from (each for each in re.split(r"\n{2,}", lines) if each.strip("-* \n"))
        if place + 2 < len(parts):
            yield Heading(int(parts[place + 1]), parts[place + 2])


def _prepare(tag: Tag) -> None:
    roles = f"{tag.get('role', '')} {tag.get('epub:type', '')}".split()
    if "pagebreak" in roles or "doc-pagebreak" in roles or "pagenum" in tag.get_attribute_list("class"):
        label = str(tag.get("title") or tag.get("aria-label") or tag.get_text())
        if len(tag.get_text()) < 20:
            tag.clear()
        if number := re.search(r"(?i)\b(?:\d+|[ivxlc]+)\b", label):
            tag.insert(0, _Mark(page_mark(number[0])))
    elif (
        tag.name in _UNREAD
        or not _UNREAD_ROLES.isdisjoint(roles)
        or tag.get("hidden") in ("", "hidden")
        or _HIDDEN.search(str(tag.get("style", "")))
    ):
        tag.decompose()
    elif tag.name == "table" and (tag.find(HEADINGS) or len(tag.find_all(("td", "th"), limit=2)) < 2):
        # It lays out a page, and holds no data.
        for each in (tag, *(cell for row in _rows_of(tag) for cell in _cells_of(row))):
            each.name = "div"


class _Mark(NavigableString):
    """Our own, and so not to be cleaned away."""


class _Converter(MarkdownConverter):
    """Emphasis, links and pictures leave their words and no markup."""

    def __init__(self) -> None:
        super().__init__(convert=[*_CONVERTED], bullets="-", wrap=True)

    def process_text(self, el: NavigableString, parent_tags: set[str] | None = None) -> str:
        if isinstance(el, _Mark | PreformattedString):
            return el if isinstance(el, _Mark) else ""
        return clean(super().process_text(el, parent_tags))  # type: ignore[misc]

    def escape(self, text: str, parent_tags: set[str]) -> str:
        return text

    def convert_hN(self, n: int, el: Tag, text: str, parent_tags: set[str]) -> str:  # noqa: N802
        return text if "_inline" in parent_tags else f"\n\n\ufdd2{level_of(el)} {text}\ufdd3\n\n"

    def convert_br(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return " " if "_inline" in parent_tags else "\n"

    def convert_p(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        text = "\n".join(" ".join(line.split()) for line in text.strip().split("\n"))
        return f" {text} " if "_inline" in parent_tags else f"\n\n{text}\n\n"

    def convert_hr(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return "\n\n"

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n\n{text}\n\n"

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """A link is to a note. Ten to the third must not read as 103."""
        return "" if el.a or "a" in parent_tags else f"^{text}" if text.isdecimal() else text

    def convert_ol(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"\n{text.rstrip()}" if "li" in parent_tags else f"\n\n{text}\n"

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        # The library counts each item's siblings afresh, which takes minutes for a long list.
        marker = "-"
        if el.parent and el.parent.name == "ol":
            number = str(el.parent.get("start", ""))
            number = number if number.isdecimal() and len(number) < 10 else "1"
            marker, el.parent["start"] = f"{number}.", str(int(number) + 1)
        item = re.sub(r"\n+", "\n  ", text.strip())
        return f"{marker} {item}\n" if item else ""

    def convert_table(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "_inline" in parent_tags:
            return "; ".join(" ".join(map(self._cell, _cells_of(row))) for row in _rows_of(el))
        caption = self._cell(el.caption) if el.caption else ""
        rows, above = [], dict[int, tuple[str, int]]()
        for row in _rows_of(el):
            # A cell that spans rows is said again in each, so that a row can be read alone.
            cells = {column: words for column, (words, _) in above.items()}
            above = {column: (words, left - 1) for column, (words, left) in above.items() if left > 1}
            column = 0
            for cell in _cells_of(row):
                while column in cells:
                    column += 1
                cells[column] = self._cell(cell)
                if (down := _span(cell.get("rowspan"))) > 1:
                    above[column] = cells[column], down - 1
                column += _span(cell.get("colspan"))
            rows.append([cells.get(column, "") for column in range(max(cells, default=-1) + 1)])
        return f"\n\n{caption}\n\n{table(rows)}\n\n"

    def process_tag(self, node: Tag, parent_tags: set[str] | None = None) -> str:
        if node.name == "table":
            return self.convert_table(node, "", parent_tags or set())
        return str(super().process_tag(node, parent_tags))  # type: ignore[misc]

    def _cell(self, cell: Tag) -> str:
        text = self.process_tag(cell, {"_inline"}).strip()
        return re.sub(r"\s*\n\s*(?:- )?", "; ", text.removeprefix("- "))

    convert_blockquote = convert_aside = convert_header = convert_footer = MarkdownConverter.convert_div  # type: ignore[attr-defined]
    convert_center = convert_summary = convert_dd = MarkdownConverter.convert_div  # type: ignore[attr-defined]


def _rows_of(grid: Tag) -> list[Tag]:
    parts = (grid, *grid.find_all(("thead", "tbody", "tfoot"), recursive=False))
    return [row for part in parts for row in part.find_all("tr", recursive=False)]


def _cells_of(row: Tag) -> list[Tag]:
    return list(row.find_all(("td", "th"), recursive=False))


def _span(stated: Any) -> int:
    return min(max(int(stated), 1), _MOST_SPANNED) if re.fullmatch(r"\d{1,4}", str(stated)) else 1
