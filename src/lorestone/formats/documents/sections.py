"""What every kind of document is read as: sections under headings."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lorestone.core.chapters import as_part, opens_a_chapter

# Unicode keeps these for a program's own use. In a text, they enclose the label of a page that starts there.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
PAGE_MARK = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
# The sections of a wiki's article that only point elsewhere.
APPENDIX = re.compile(
    r"(?i)references?|sources|notes and references|footnotes|citations|external links?|see also|"
    r"further reading|gallery|(?:site )?navigation"
)
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
_SPELT = _LIGATURES | dict.fromkeys("\xa0\u2009\u202f", " ")
_ODD = re.compile(
    "\x1b\\[[0-9;]*m|"
    f"[{''.join(_SPELT)}\x00-\x08\x0b-\x1f\x7f\xad\u200b\u2060\ud800-\udfff\ufdd0-\ufdef\ufeff\ufffc\ufffe\uffff]"
)
_SENTENCE_END = re.compile(r"""[.!?…。！？:]["'”’»」』*_)\]]*\d{0,2}$""")
_WITHOUT_SPACES = re.compile("[\u0e00-\u0eff\u2e80-\u9fff\uff00-\uffef]")
_LONGEST_HEADING = 200


class Heading(NamedTuple):
    # From 1, the outermost.
    level: int
    title: str


class Section(NamedTuple):
    """A heading and the paragraphs up to the next. What comes before the first has level 0."""

    level: int
    title: str
    text: str


@dataclass(slots=True)
class Prose:
    format: str
    # The document's own, if it has one.
    title: str
    sections: list[Section]
    warnings: list[str] = field(default_factory=list)
    # Of an article, what all its sections are about. "History" is no topic by itself.
    subject: str = ""


def page_mark(label: str) -> str:
    return f"{_OPEN}{' '.join(clean(label).split())[:20]}{_CLOSE}"


def unmarked(text: str) -> str:
    return PAGE_MARK.sub("", text) if _OPEN in text else text


def clean(text: str) -> str:
    """Without what only a typesetter needs."""
    return _ODD.sub(lambda found: _SPELT.get(found[0], ""), text)


def ends_a_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-12:]) is not None


def space_between(before: str, after: str) -> str:
    """What stands for the end of a line that was wrapped."""
    glued = before[-1:] in "—–/" and before[-2:-1] != " "
    return "" if glued or _WITHOUT_SPACES.match(before[-1:]) or _WITHOUT_SPACES.match(after) else " "


def table(rows: Iterable[Sequence[str]]) -> str:
    """As Markdown, with the first row as its head."""
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows]
    cells = [row for row in cells if any(row)]
    if not cells:
        return ""
    head = cells[0] + [""] * (max(map(len, cells)) - len(cells[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *cells[1:]))


def sections_of(blocks: Iterable[Heading | str]) -> list[Section]:
    """From headings and paragraphs. A page's mark moves on to the first words of the next paragraph."""
    headed: list[tuple[Heading, list[str]]] = [(Heading(0, ""), [])]
    waiting = ""
    for block in _with_chapters(list(blocks)):
        text = block.title if isinstance(block, Heading) else block
        words = unmarked(text).strip()
        if not words or (isinstance(block, Heading) and len(words) <= _LONGEST_HEADING):
            waiting += "".join(found[0] for found in PAGE_MARK.finditer(text))
            if words and isinstance(block, Heading):
                headed.append((Heading(block.level, " ".join(words.split())), []))
        else:
            headed[-1][1].append(waiting + text.strip())
            waiting = ""
    return [Section(*heading, "\n\n".join(paragraphs)) for heading, paragraphs in headed]


def _with_chapters(blocks: list[Heading | str]) -> list[Heading | str]:
    """Many a manuscript has `Chapter 5` typed as a plain line, and no heading but its title."""
    headings = [each for each in blocks if isinstance(each, Heading)]
    typed = {
        place
        for place, each in enumerate(blocks)
        if isinstance(each, str) and opens_a_chapter(unmarked(each).strip())
    }
    if len(headings) > max(len(typed), 1) or any(opens_a_chapter(unmarked(each.title)) for each in headings):
        return blocks
    # Three in a row are a table of contents. A part and its first chapter are two.
    listed = {place + step for place in typed if {place + 1, place + 2} <= typed for step in range(3)}
    later = {str(blocks[place]).casefold(): place for place in sorted(typed)}
    found: list[Heading | str] = []
    for place, each in enumerate(blocks):
        if isinstance(each, Heading):
            found.append(each._replace(level=each.level + 3) if typed and place > min(typed) else each)
        elif place not in typed:
            found.append(each)
        elif place not in listed or place + 1 not in typed or later[each.casefold()] == place:
            found.append(Heading(2 if as_part(unmarked(each).strip()) else 3, each))
    return found
