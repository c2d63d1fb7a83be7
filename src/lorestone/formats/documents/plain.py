"""Plain text that is a book: its headings are short lines that stand alone."""

import re
from collections.abc import Iterator, Sequence

from lorestone.core.chapters import opens_a_chapter
from lorestone.formats.documents.sections import Heading, Prose, clean, ends_a_sentence, sections_of

_BLOCK_START = re.compile(r"\s*(?:#+ |[-*+>|] |\d+[.)] )")
_UNDERLINED = re.compile(r"(.+)\n *(?:(=)={2,}|-{3,})")
_TITLE = re.compile(r"(?![a-zа-яё])\w[^\n:]{0,78}(?:: [^\n]{1,60})?(?<![.,;:!?…。！？\"”’'—-])")
_MOST_WORDS = 16
_WRAPPED_WIDTH = 132


def read(text: str) -> Prose | None:
    """`None` if it has no headings."""
    found: Sequence[Heading | str] = paragraphs_of(text := clean(text))
    if not any(opens_a_chapter(str(each)) for each in found):
        blocks = _blocks(text)
        found = [each for place in range(len(blocks)) for each in _heading_or_paragraphs(blocks, place)]
    sections = sections_of(found)
    # In a list of notes, "Marrow: keeps the ferry" is no heading, and the next note is no chapter.
    is_a_book = len(sections) > 2 or any(opens_a_chapter(each.title) for each in sections)
    return Prose("text", "", sections) if is_a_book and any(each.text for each in sections[1:]) else None


def paragraphs_of(text: str) -> list[str]:
    return [
        each
        for block in _blocks(text)
        for part in _with_its_chapter_apart(block)
        for each in _paragraphs(part)
    ]


def _blocks(text: str) -> list[str]:
    return [each.strip("\n") for each in re.split(r"\n\s*\n", text) if each.strip()]


def _paragraphs(block: str) -> list[str]:
    """A line may be a paragraph, or as much of one as fits a typewriter's width."""
    found: list[list[str]] = []
    before = ""
    for line in block.split("\n"):
        wrapped = before and len(before) <= _WRAPPED_WIDTH and not before.lstrip().startswith("#")
        if wrapped and not (_BLOCK_START.match(line) or (ends_a_sentence(before) and len(before) < 50)):
            found[-1].append(line.strip())
        elif line.strip():
            found.append([line.strip()])
        before = line.rstrip()
    return [" ".join(lines) for lines in found]


def _with_its_chapter_apart(block: str) -> Iterator[str]:
    """With no empty line around it, too."""
    lines: list[str] = []
    for line in block.split("\n"):
        if opens_a_chapter(line.strip()) and (not lines or ends_a_sentence(lines[-1].rstrip())):
            yield from ("\n".join(lines), line)
            lines = []
        elif line.strip("=- "):
            lines.append(line)
    yield "\n".join(lines)


def _heading_or_paragraphs(blocks: list[str], place: int) -> list[Heading] | list[str]:
    block, following = blocks[place].strip(), "".join(blocks[place + 1 : place + 2]).strip()
    if underlined := _UNDERLINED.fullmatch(block):
        return [Heading(1 if underlined[2] else 2, underlined[1])]
    is_a_title = _TITLE.fullmatch(block) and len(block.split()) <= _MOST_WORDS
    # A line of verse stands alone too, but among its like.
    if is_a_title and len(following) > max(len(block), 40) and not _is_a_note(block, following):
        return [Heading(3, block)]
    return _paragraphs(blocks[place])


def _is_a_note(block: str, following: str) -> bool:
    return ": " in block and ": " in following[:62]
