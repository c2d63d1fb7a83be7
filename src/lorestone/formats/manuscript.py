"""A story to be read and not imported: a chat log, or a manuscript as any kind of document."""

import re
from typing import NamedTuple

from lorestone.core.chat import Message
from lorestone.core.errors import FormatError
from lorestone.core.job import no_progress
from lorestone.formats import chatlog, documents, limits
from lorestone.formats.documents import book, plain, story
from lorestone.formats.documents.sections import Heading, Prose, sections_of, unmarked
from lorestone.formats.obsidian import secrets
from lorestone.formats.source import Source

_GIVE = "Give a chat log, or a manuscript as DOCX, EPUB, PDF, Markdown or text"
_FOREIGN = {b"{\\rtf": "an RTF file", b"\xd0\xcf\x11\xe0": "an old or a locked Word document"}
_PROSE = (".txt", ".md", ".markdown")
_FRONT_MATTER = re.compile(r"\A\s*---\n(?:[\w-]+ *:.*\n)(?:.*\n){0,100}?(?:---|\.\.\.) *(?:\n|\Z)")
# An author's notes to self are not the story.
_COMMENT = re.compile(r"<!--.*?-->|%%.*?%%", re.DOTALL)
# What a terminal or a fixed-width export leaves.
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|\0")
_WIKILINK = re.compile(r"\[\[(?:[^\]|\n]*\|)?([^\]\n]*)\]\]")
_HEADING = re.compile(r"(#{1,6}) +\**(.*?)[*# ]*")


class Manuscript(NamedTuple):
    # A manuscript's paragraphs are a narrator's.
    messages: list[Message]
    # For each message, its chapter's name or nothing.
    chapters: list[str]
    warnings: list[str]


def read(source: Source) -> Manuscript:
    if source.is_folder:
        raise FormatError(f"{source.name} is a folder. {_GIVE}.")
    for start, what in _FOREIGN.items():
        if source.data.startswith(start):
            raise FormatError(f"{source.name} is {what}. {_GIVE}.")
    found = _read(source)
    if not any(message.content.strip() for message in found.messages):
        raise FormatError(f"{source.name} has no text that can be read. {_GIVE}.")
    return found._replace(warnings=[f"{source.name}: {warning}" for warning in found.warnings])


def _read(source: Source) -> Manuscript:
    if prose := documents.read(source, no_progress):
        return _by_chapter(source, prose)
    doubts = [f"{source.doubt}."] if source.doubt else []
    if chatlog.detect(source) and (log := chatlog.read(source)).chat:
        named = [
            each.message._replace(name=each.message.name or each.message.role) for each in log.chat.turns
        ]
        return Manuscript(named, [""] * len(named), [*doubts, *log.warnings])
    if source.data.startswith(b"PK\x03\x04"):
        raise FormatError(f"{source.name} is a damaged Word document, or another kind of archive. {_GIVE}.")
    if source.json is not None or (source.json_error and source.suffix not in _PROSE):
        raise FormatError(
            f"{source.name} is JSON, and not a chat. {_GIVE}; `lorestone import` takes lorebooks."
        )
    limits.check_lines(source.name, source.text)
    return _by_chapter(source, Prose("text", "", sections_of(_blocks(source.text)), doubts))


def _by_chapter(source: Source, prose: Prose) -> Manuscript:
    """Whatever is given as a story is one, so several headings are chapters though they have no numbers."""
    _, sections = book.outlined(prose)
    chapters = story.chapters_of(
        sections, source.stem, sum(bool(each.level) for each in sections) > 1 or None
    )
    found = Manuscript([], [], prose.warnings)
    for section, chapter in zip(sections, chapters, strict=True):
        heading = f"# {section.title}" if section.title and not chapter else ""
        for text in filter(None, (heading, *unmarked(section.text).split("\n\n"))):
            found.messages.append(Message("system", text))
            found.chapters.append(chapter)
    return found


def _blocks(text: str) -> list[Heading | str]:
    text = _FRONT_MATTER.sub("", "\n".join(map(str.rstrip, _UNSEEN.sub("", text).splitlines())))
    text = _WIKILINK.sub(r"\1", _COMMENT.sub("", secrets.split(text.replace("\xa0", " ")).text))
    return [
        Heading(len(heading[1]), heading[2])
        if len(each) < 300 and (heading := _HEADING.fullmatch(each))
        else each
        for each in plain.paragraphs_of(text)
    ]
