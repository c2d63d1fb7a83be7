"""A story to be read and not imported: a chat log, or a manuscript in Markdown, plain text or DOCX."""

import re

from lorestone.core.chat import Message
from lorestone.core.errors import FormatError
from lorestone.core.job import no_progress
from lorestone.formats import chatlog, documents, limits
from lorestone.formats.documents.sections import unmarked
from lorestone.formats.obsidian import secrets
from lorestone.formats.source import Source

_GIVE = "Give a chat log, or a manuscript as Markdown, text or DOCX"
_FOREIGN = {
    b"{\\rtf": "an RTF file",
    b"\xd0\xcf\x11\xe0": "an old or a locked Word document",
}
_PROSE = (".txt", ".md", ".markdown")
_FRONT_MATTER = re.compile(r"\A\s*---\n(?:[\w-]+ *:.*\n)(?:.*\n){0,100}?(?:---|\.\.\.) *(?:\n|\Z)")
# An author's notes to self are not the story.
_COMMENT = re.compile(r"<!--.*?-->|%%.*?%%", re.DOTALL)
# What a terminal or a fixed-width export leaves.
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|\0")
_WIKILINK = re.compile(r"\[\[(?:[^\]|\n]*\|)?([^\]\n]*)\]\]")
_BLOCK_START = re.compile(r"\s*(?:#+ |[-*+>|] |\d+[.)] )")
_SENTENCE_END = re.compile(r"[.!?…。！？:][\"'”’»*_)]*\s*$")
_WRAPPED_WIDTH = 132


def read(source: Source) -> tuple[list[Message], list[str]]:
    """Its messages, or its paragraphs as a narrator's; and any warnings."""
    if source.is_folder:
        raise FormatError(f"{source.name} is a folder. {_GIVE}.")
    for start, what in _FOREIGN.items():
        if source.data.startswith(start):
            raise FormatError(f"{source.name} is {what}. {_GIVE}.")
    messages, warnings = _read(source)
    if not any(message.content.strip() for message in messages):
        raise FormatError(f"{source.name} has no text that can be read. {_GIVE}.")
    return messages, [f"{source.name}: {warning}" for warning in warnings]


def _read(source: Source) -> tuple[list[Message], list[str]]:
    if prose := documents.read(source, no_progress):
        blocks = (
            block
            for each in prose.sections
            for block in (each.title and f"# {each.title}", *unmarked(each.text).split("\n\n"))
        )
        return [Message("system", text) for text in blocks if text], prose.warnings
    doubts = [f"{source.doubt}."] if source.doubt else []
    if chatlog.detect(source) and (log := chatlog.read(source)).chat:
        named = [
            each.message._replace(name=each.message.name or each.message.role) for each in log.chat.turns
        ]
        return named, [*doubts, *log.warnings]
    if source.data.startswith(b"PK\x03\x04"):
        raise FormatError(f"{source.name} is a damaged Word document, or another kind of archive. {_GIVE}.")
    if source.json is not None or (source.json_error and source.suffix not in _PROSE):
        raise FormatError(
            f"{source.name} is JSON, and not a chat. {_GIVE}; `lorestone import` takes lorebooks."
        )
    limits.check_lines(source.name, source.text)
    return [Message("system", text) for text in _paragraphs(source.text)], doubts


def _paragraphs(text: str) -> list[str]:
    text = _FRONT_MATTER.sub("", "\n".join(map(str.rstrip, _UNSEEN.sub("", text).splitlines())))
    text, found = secrets.split(text.replace("\xa0", " ")).text, list[str]()
    for block in re.split(r"\n\s*\n", _WIKILINK.sub(r"\1", _COMMENT.sub("", text))):
        before = ""
        for line in block.split("\n"):
            # A line may be a paragraph, or as much of one as fits a typewriter's width.
            wrapped = before and len(before) <= _WRAPPED_WIDTH and not before.lstrip().startswith("#")
            if wrapped and not (
                _BLOCK_START.match(line) or (_SENTENCE_END.search(before) and len(before) < 50)
            ):
                found[-1] += f" {line.strip()}"
            elif line.strip():
                found.append(line.strip())
            before = line.rstrip()
    return found
