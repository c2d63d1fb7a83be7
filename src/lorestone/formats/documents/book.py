"""A document's sections as entries, and its outline as their tree."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from lorestone.core.chapters import as_chapter, opens_a_chapter
from lorestone.core.entry import CHAPTER, DOCUMENT, Lore
from lorestone.core.tokens import pieces
from lorestone.formats import limits
from lorestone.formats.document import Document, FileBook, Item
from lorestone.formats.documents import story
from lorestone.formats.documents.sections import PAGE_MARK, Prose, Section, unmarked
from lorestone.formats.field_map import FieldMap
from lorestone.formats.source import Source

# It spells nothing: a document is never written back.
FIELD_MAP = FieldMap(DOCUMENT, [])

_CONTENTS = re.compile(r"(?i)(?:(?:table of |brief )?contents|(?:\w+ ){0,5}index)")
_A_REFERENCE = re.compile(r"\b\d+\b")
_NUMBERING = re.compile(r"^(?:[A-Z]?[\d.]*\d\.?|[IVX]+\.)\s+")
# A heading that comes up this often, as "Actions" does under each creature, says nothing by itself.
_RECURRING = 4
# In tokens. A longer section is several entries, since recall reads the whole of any that it weighs.
_LONGEST = 16_000
_LONGEST_KEY, _ANCHOR = 6, 24


def read(source: Source, prose: Prose, is_a_story: bool | None = None) -> Document:
    title, sections = outlined(prose)
    book = FileBook(FIELD_MAP, title if _name(title) else source.stem, warnings=prose.warnings)
    # A title page is no lore.
    sections = [
        each._replace(text="") if _name(unmarked(each.text[:300])) == _name(book.name) else each
        for each in sections
    ]
    dated = story.dates_of(sections)
    sections = [each._replace(title=title) for each, (title, _) in zip(sections, dated, strict=True)]
    chapters = story.chapters_of(sections, source.stem, is_a_story)
    book.chapters = list(dict.fromkeys(filter(None, chapters)))
    above: list[Section] = []
    page = ""
    for place, (section, chapter) in enumerate(zip(sections, chapters, strict=True)):
        above = [each for each in above if each.level < section.level]
        path = tuple(each.title for each in above)
        has_children = section.level and any(
            each.level > section.level for each in sections[place + 1 : place + 2]
        )
        folder = (*path, section.title) if has_children else path
        for number, text in enumerate(_parts(section.text), 1):
            content, pages, page = _with_pages(text, page)
            where: dict[str, Any] = {"chapter": chapter or (path or (section.title,))[0]}
            lore = Lore(
                title=_title(section.title or book.name, (prose.subject,) if prose.subject else path, number),
                content=content,
                keys=[]
                if prose.subject and section.title
                else _keys(section.title or prose.subject, is_a_chapter=bool(chapter)),
                kind=CHAPTER * bool(chapter),
                since=dated[place][1].since or chapter,
                until=dated[place][1].until,
                extras={DOCUMENT: where | ({"pages": pages} if pages else {})},
            )
            # In a folder, a story stays in its order: loose entries are sorted by their meaning.
            book.items.append(Item(lore, folder or ("Chapters",) * bool(chapter)))
        above += [section] * bool(section.level)
    limits.check_count(source.name, len(book.items))
    return Document(prose.format, book)


def outlined(prose: Prose) -> tuple[str, list[Section]]:
    """Its title, and the sections that are worth an entry or a folder."""
    sections, title = [each for each in prose.sections if not _is_contents(each)], prose.title
    headed = [each for each in sections if each.level]
    # A first heading above all the others names the book.
    if headed and not as_chapter(headed[0].title) and len(headed) > 1:
        is_above = all(each.level > headed[0].level for each in headed[1:])
        if is_above or (
            headed[0].title == title and not headed[0].text and headed[1].level <= headed[0].level
        ):
            title = headed[0].title
            sections = [each._replace(level=0, title="") if each is headed[0] else each for each in sections]
    return title, _folded(sections)


def _is_contents(section: Section) -> bool:
    """It would answer every question, and with nothing."""
    if not _CONTENTS.fullmatch(section.title):
        return False
    text = unmarked(section.text)
    is_a_list = "contents" in section.title.casefold() and all(len(line) < 200 for line in text.split("\n"))
    return is_a_list or len(_A_REFERENCE.findall(text)) > len(re.findall(r"\w+", text)) / 8


def _folded(sections: Sequence[Section]) -> list[Section]:
    """A heading that recurs, or says the one above again, joins its section. A name joins its number."""
    counts = Counter(each.title.casefold() for each in sections)
    kept: list[tuple[Section, list[str]]] = []
    for place, section in enumerate(sections):
        if not kept:
            kept.append((section, [section.text]))
            continue
        (above, texts), number = kept[-1], as_chapter(kept[-1][0].title, bare=True)
        has_siblings = any(each.level > above.level for each in sections[place + 1 : place + 2])
        has_children = any(each.level > section.level for each in sections[place + 1 : place + 2])
        is_recurring = counts[section.title.casefold()] >= _RECURRING and not as_chapter(
            section.title, bare=True
        )
        if number and not (
            number.title or any(texts) or has_siblings or as_chapter(section.title, bare=True)
        ):
            kept[-1] = above._replace(title=f"{above.title.rstrip('.:')}: {section.title}"), [section.text]
        elif not (section.level or above.level) or (
            above.level < section.level and _name(section.title) == _name(above.title)
        ):
            texts.append(section.text)
        elif not (section.text or has_children or opens_a_chapter(section.title)):
            # It may be a line of large type and no heading, and must not be lost.
            texts.append(section.title)
        elif 0 < above.level < section.level and is_recurring:
            texts += [f"## {section.title}", section.text] * bool(section.text)
        else:
            kept.append((section, [section.text]))
    return [section._replace(text="\n\n".join(filter(None, texts))) for section, texts in kept]


def _name(heading: str) -> list[str]:
    return re.findall(r"\w+", _NUMBERING.sub("", heading).casefold())


def _parts(text: str) -> Iterator[str]:
    if len(text) < _LONGEST:
        return iter([text] * bool(text))
    return (each.strip() for each in pieces(text, _LONGEST))


def _with_pages(text: str, page: str) -> tuple[str, list[list[str]], str]:
    """Without its marks; each page's label and first words; and the page that it ends on.

    Words go on telling where a page starts after an edit, as a count of letters would not.
    """
    parts = PAGE_MARK.split(text)
    content, offset = "".join(parts[::2]), 0
    starts: list[tuple[str, int]] = []
    for label, words in zip([page, *parts[1::2]], parts[::2], strict=True):
        if words.strip("# \n") and (not starts or starts[-1][0] != label):
            starts.append((label, offset if starts else 0))
        offset, page = offset + len(words), label
    pages, previous = [], 0
    for label, start in starts:
        length = _ANCHOR * bool(start)
        while content.find(content[start : start + length], previous) < start and length < 20 * _ANCHOR:
            length *= 2
        pages.append([label, content[start : start + length]])
        previous = start
    return content.rstrip(), pages if any(label for label, _ in pages) else [], page


def _title(heading: str, path: Sequence[str], part: int) -> str:
    parent = _NUMBERING.sub("", path[-1]) if path else ""
    title = heading if parent.casefold() in heading.casefold() else f"{parent}, {_NUMBERING.sub('', heading)}"
    return title if part == 1 else f"{title} ({part})"


def _keys(heading: str, *, is_a_chapter: bool) -> list[str]:
    """The story names a topic, and not its number."""
    numbered = as_chapter(heading)
    name = numbered.title if numbered and not is_a_chapter else _NUMBERING.sub("", heading)
    return [name] if name and len(name.split()) <= _LONGEST_KEY else []
