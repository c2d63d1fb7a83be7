"""One article's wikitext as plain text under headings, with its links and its infobox.

An export holds no rendered pages, so a template is not run. In a sentence it leaves the words that it was
given; on a line of its own it is a notice or a menu, and leaves nothing.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.wikicode import Wikicode

from lorestone.formats.documents.sections import APPENDIX, clean, table
from lorestone.formats.wiki.export import ARTICLE, CATEGORY, FILE, Site, as_title

# The parser tries each of these as a pair, and an odd one costs it the rest of the page. None is lore.
_UNREAD = re.compile(
    r"(?is)<!--.*?(?:-->|\Z)|<ref\b[^<>]*/>|<(ref|references|gallery|imagemap|timeline|includeonly|dpl|"
    r"mainpage-\w+|poll|youtube|script|style|categorytree)\b[^<>]*>.{0,20000}?</\1\s*>|'{2,5}|__[A-Z]+__"
)
_INFOBOX = re.compile(r"(?i)[\s/]*(?:info(?:box|boks|boîte)|ficha de|карточка|taxobox)[\s/:]*")
_DISAMBIGUATION = re.compile(r"(?i)\{\{\s*(?:disambig\w*|dab|begriffsklärung|homonymie)\s*[|}]|__DISAMBIG__")
_A_NOTE = re.compile(
    r"(?i)(?:cite|citation|[qr]?ref|refn|reflist|sfnp?|efn|harv\w*|note|cn|fact|clarify|when|who|dead link|"
    r"anchor|clear|main|see|further|succession|stub|spoilers?|update|cleanup|about|for|redirect|ipa\w*)\b.*"
    r"|.*(?:nav(?:box|igation)?|sidebar)\b.*|#?\w+:.*"
)
_A_LIST = re.compile(r"(?i).*list|ubl|quote|cquote|blockquote|dialogue")
_A_PICTURE = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|ogg)\b|^\d+px$")
_FOR_LAYOUT = re.compile(
    r"(?i)(?:\w+ )?(?:image|img|caption|logo|icon|bgcolor)(?:\d*|size|width|caption| .*)|alt"
)
_A_LANGUAGE = re.compile(r"[a-z]{2,3}(?:-[a-z]+)*|simple")
_HEADING = re.compile(r"(?m)^\ufdd2(\d) (.*)\n?")
# Markup that never closed, and what stood around a template or a note that has gone.
_LEFT_OVER = re.compile(
    r"\{\{|\}\}|\[\[|\]\]|</?[a-z]+\b[^<>\n]*>| ?\([ ,;]*\)|(?<=\()[ ,;]+|[,;] {0,3}(?=\))"
)
_ITEMS = {"*": "- ", "#": "- ", ";": "", ":": " "}
_FEWEST_FIELDS, _MOST_FIELDS, _LONGEST_FIELD = 3, 60, 1000
# What opens and never closes makes the parser's time grow with its square, or faster.
_MOST_UNCLOSED = 100


class TangledError(Exception):
    """Its message says why the article is skipped."""


class Article(NamedTuple):
    text: str
    links: list[str]
    # From its infobox.
    kind: str
    fields: dict[str, str]


def read(wikitext: str, site: Site) -> Article | None:
    """`None` for one that only lists other pages, or says nothing."""
    if _DISAMBIGUATION.search(wikitext):
        return None
    source, writer = _UNREAD.sub("", clean(wikitext)), _Writer(site)
    pairs = (("{{", "}}"), ("[[", "]]"), ("{|", "|}"), ("<div", "</div"), ("<span", "</span"))
    try:
        if sum(max(source.count(a) - source.count(b), 0) for a, b in pairs) > _MOST_UNCLOSED:
            raise RecursionError
        text = _tidied(writer.text(mwparserfromhell.parse(source, skip_style_tags=True), is_the_page=True))
    except (RecursionError, mwparserfromhell.parser.ParserError):
        raise TangledError("its markup is too tangled to read") from None
    return Article(text, writer.links, writer.kind, writer.fields) if text or writer.fields else None


class _Writer:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.links: list[str] = []
        self.kind = ""
        self.fields: dict[str, str] = {}
        self._in_the_lead = True

    def text(self, code: Wikicode | None, *, is_the_page: bool = False) -> str:
        parts: list[str] = []
        every = code.nodes if code else []
        for place, node in enumerate(every):
            if isinstance(node, nodes.Text):
                parts.append(node.value)
            elif isinstance(node, nodes.Template):
                after = str(every[place + 1]) if place + 1 < len(every) else "\n"
                before = next(filter(None, reversed(parts)), "\n")
                is_alone = before.rstrip(" ").endswith("\n") and after.lstrip(" ").startswith(("\n", "{{"))
                parts.append(self._template(node, is_alone=is_the_page and is_alone))
            elif write := _WRITERS.get(type(node)):
                parts.append(write(self, node))
        return "".join(parts)

    def _line(self, code: Wikicode | None) -> str:
        """Its lines and items as one."""
        items = (
            " ".join(each.split()).removeprefix("- ").strip(" ,") for each in self.text(code).split("\n")
        )
        return ", ".join(filter(None, items))

    def _link(self, link: nodes.Wikilink) -> str:
        target = self.text(link.title).strip()
        prefix, colon, rest = target.removeprefix(":").partition(":")
        namespace = self._site.namespace_named(prefix)
        if colon and (namespace != ARTICLE or prefix.islower()):
            # A category, a picture or the page in another language shows nothing where it stands.
            is_unseen = namespace in (FILE, CATEGORY) or (_A_LANGUAGE.fullmatch(prefix) and not link.text)
            return "" if is_unseen and not target.startswith(":") else self.text(link.text) or rest
        self.links += filter(None, [as_title(target.removeprefix(":"))])
        return self.text(link.text) or target.lstrip(":#")

    def _address(self, link: nodes.ExternalLink) -> str:
        return self.text(link.title) if link.brackets else str(link.url)

    def _entity(self, entity: nodes.HTMLEntity) -> str:
        return clean(entity.normalize())

    def _heading(self, heading: nodes.Heading) -> str:
        self._in_the_lead = False
        return f"\n\ufdd2{heading.level} {self._line(heading.title)}\n"

    def _tag(self, tag: nodes.Tag) -> str:
        name = str(tag.tag).strip().lower()
        if tag.wiki_markup in _ITEMS:
            return _ITEMS[tag.wiki_markup]
        if name == "table":
            return self._table(tag)
        if name == "tabber":
            return re.sub(r"(?m)^\s*(?:\|-\|)?\s*([^=\n|]{1,60})=|\|-\|", r"\n\1\n", self.text(tag.contents))
        end = "\n" if name in ("br", "hr", "p", "div", "li", "blockquote", "center") else ""
        return end + self.text(tag.contents) + end * bool(tag.contents)

    def _table(self, grid: nodes.Tag) -> str:
        if grid.has("class") and re.search("navbox|toccolours|mbox", str(grid.get("class").value)):
            return ""
        # The first row needs no mark of its own.
        rows = [_within(row, "td", "th") for row in (grid, *_within(grid, "tr"))]
        cells = [[self._line(cell.contents) for cell in row] for row in rows if row]
        if cells and cells[0][0].startswith("+"):
            caption, cells[0] = cells[0][0].removeprefix("+").strip(), cells[0][1:]
            return f"\n\n{caption}\n\n{table(cells)}\n\n"
        return f"\n\n{table(cells)}\n\n"

    def _template(self, template: nodes.Template, *, is_alone: bool) -> str:
        name = " ".join(str(template.name).replace("_", " ").split()).removeprefix("Template:")
        named = [each for each in template.params if each.showkey and not str(each.name).strip().isdecimal()]
        is_a_note = _A_NOTE.fullmatch(name) is not None
        is_a_box = len(named) >= _FEWEST_FIELDS and not is_a_note and (is_alone or "\n" in template)
        if _INFOBOX.search(name) or (is_a_box and self._in_the_lead and not _A_LIST.fullmatch(name)):
            self._take_infobox(name, named)
            return ""
        if name in ("!", "=", "'", "ndash", "mdash", "nbsp", "snd"):
            return {"!": "|", "ndash": "–", "mdash": "—", "nbsp": " ", "snd": " – "}.get(name, name)
        if is_a_note or (is_alone and not _A_LIST.fullmatch(name)):
            return ""
        given = [self.text(each.value).strip() for each in template.params if each not in named]
        return _worded(name.casefold(), [each for each in given if not _A_PICTURE.search(each)])

    def _take_infobox(self, name: str, named: list[nodes.extras.Parameter]) -> None:
        self.kind = self.kind or _INFOBOX.sub(" ", name).strip().lower()[:30]
        taken = set(map(str.casefold, self.fields))
        for each in named:
            label = " ".join(re.sub(r"[_.]", " ", str(each.name)).split())
            if not label or label.casefold() in taken or _FOR_LAYOUT.fullmatch(label):
                continue
            value = _LEFT_OVER.sub("", self._line(each.value)).strip()
            if value and len(self.fields) < _MOST_FIELDS and not _A_PICTURE.search(value):
                self.fields[label] = value[:_LONGEST_FIELD]
                taken.add(label.casefold())


_WRITERS: dict[type, Callable[[_Writer, Any], str]] = {
    nodes.Wikilink: _Writer._link,
    nodes.ExternalLink: _Writer._address,
    nodes.HTMLEntity: _Writer._entity,
    nodes.Heading: _Writer._heading,
    nodes.Tag: _Writer._tag,
}


def _within(tag: nodes.Tag, *names: str) -> list[nodes.Tag]:
    inside = tag.contents.nodes if tag.contents else []
    return [each for each in inside if isinstance(each, nodes.Tag) and str(each.tag).lower() in names]


def _worded(name: str, given: list[str]) -> str:
    """What a template most likely prints, from the words that it was given."""
    if not given:
        return ""
    if _A_LIST.fullmatch(name):
        return (" — " if "quote" in name else "\n").join(given)
    if "date" in name and all(map(str.isdecimal, given)):
        return "-".join(each.zfill(2) for each in given[:3])
    if name in ("convert", "cvt"):
        return " ".join(given[: 4 if given[1:2] in (["to"], ["-"]) else 2])
    return given[-1] if name in ("lang", "w", "wp", "color", "colour", "abbrlink") else given[0]


def _tidied(text: str) -> str:
    """With its headings as Markdown's, and without its appendices or any heading over nothing."""
    parts = _HEADING.split(text)
    kept, waiting = [_paragraphs(parts[0])], list[tuple[int, str]]()
    appendix = 7
    for spelt, title, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if (level := int(spelt)) > appendix:
            continue
        appendix = level if APPENDIX.fullmatch(title) else 7
        waiting = [*(each for each in waiting if each[0] < level), (level, title)]
        if appendix == 7 and (body := _paragraphs(body)):
            kept += [*(f"{'#' * depth} {name}" for depth, name in waiting if name), body]
            waiting = []
    return "\n\n".join(filter(None, kept)).replace("\ufdd2", "")


def _paragraphs(text: str) -> str:
    text = _LEFT_OVER.sub("", text)
    lines = (re.sub(r"^(?:- ){2,}", "  - ", " ".join(line.split())) for line in text.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line for line in lines if line != "-")).strip()
