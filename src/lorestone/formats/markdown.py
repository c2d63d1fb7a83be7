"""Markdown and plain text: an entry for each heading, or for each paragraph of text that has none."""

import re
from collections import deque
from typing import Any, NamedTuple

from lorestone.core.entry import CHAPTER, Visibility
from lorestone.core.settings.books import VaultSettings
from lorestone.formats import limits, not_lore
from lorestone.formats.document import Document, FileBook
from lorestone.formats.documents import book as as_book
from lorestone.formats.documents import plain, story
from lorestone.formats.documents.sections import Section
from lorestone.formats.field_map import Field, FieldMap
from lorestone.formats.obsidian import secrets
from lorestone.formats.obsidian.reading import tags_of
from lorestone.formats.source import Source
from lorestone.formats.values import TEXT, WORDS, loose_words

FIELD_MAP = FieldMap(
    "markdown",
    [
        Field("title", "title", TEXT),
        Field("content", "content", TEXT),
        Field("keys", "keys keywords", WORDS),
        Field("aliases", "aliases", WORDS),
        Field("tags", "tags", WORDS),
        Field("summary", "summary", TEXT),
        Field("kind", "kind type", TEXT),
        Field("since", "from_chapter since", TEXT, optional=True),
        Field("until", "until_chapter until", TEXT, optional=True),
    ],
)
_MARKDOWN = (".md", ".markdown")
_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n(?=[\w\"'-][^\n]*:)(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL
)
_LABELLED_LINE = re.compile(r"[*_]*(keys|keywords|aliases|tags)[*_]*:[*_]*[ \t]*(.*)\n*", re.IGNORECASE)
_NAME_FIRST = re.compile(r"([^\n:.!?]{1,60})(?::[ \t]|:?\n)")


class _Section(NamedTuple):
    level: int
    title: str
    body: str
    gm_notes: str = ""


def detect(source: Source) -> bool:
    if not not_lore.is_plain_text(source):
        return False
    return source.suffix in _MARKDOWN or (source.suffix in ("", ".txt", ".text") and not source.json_error)


def read(source: Source, tags: VaultSettings | None = None, is_a_story: bool | None = None) -> Document:
    book = FileBook(FIELD_MAP)
    limits.check_lines(source.name, source.text)
    limits.check_separators(source.name, source.text, ",<%")
    front, text = _front_matter(source.name, source.text.replace("\r\n", "\n").replace("\r", "\n"), book)
    parts = secrets.split(text, comments=source.suffix in _MARKDOWN)
    sections, visibility = _sections(parts), _visibility(front, parts.text, tags or VaultSettings())
    if len(sections) == 1 and not front and source.suffix not in _MARKDOWN:
        if not (parts.hidden or visibility) and (prose := plain.read(parts.text)):
            return as_book.read(source, prose, is_a_story)
        sections = [_paragraph(each.strip()) for each in re.split(r"\n[ \t]*\n", parts.text) if each.strip()]
        sections += [_Section(0, "", "", parts.gm_notes)] if parts.hidden else []
    limits.check_count(source.name, len(sections))
    sections, dates = _dated(sections, source.stem, is_a_story)
    book.chapters = list(dict.fromkeys(each["since"] for each in dates if "kind" in each))
    headed = [each for each in sections if each.level]
    # A first heading above all the others names the book. It is no folder.
    crown = (
        headed[0] if len(headed) > 1 and all(each.level > headed[0].level for each in headed[1:]) else None
    )
    book.name = crown.title if crown else ""
    above: list[_Section] = []
    linked = set(re.findall(r"\[\[#?([^\[\]|#\n]+)", parts.text))
    for section, dated in zip(sections, dates, strict=True):
        above = [each for each in above if each.level < section.level]
        if section.body or section.gm_notes:
            untitled = source.stem if section is sections[0] and (headed or len(sections) == 1) else ""
            given = {
                "folder": [each.title for each in above if each is not crown],
                "gm_notes": section.gm_notes,
                # A heading over nothing but a secret may be the secret.
                "visibility": visibility or ("public" if section.body else "secret"),
            }
            raw = _with_its_lines({"title": section.title or untitled} | dated | front, section.body)
            if above and section.title and not front and above[-1].title not in (heading := raw["title"]):
                raw["title"] = f"{above[-1].title}, {heading}"
                # The story and links go on finding it by its heading alone.
                if heading in linked or heading not in raw.get("keys", ()):
                    raw["aliases"] = [*raw.get("aliases", ()), heading]
            book.read_entry(raw, given)
            front = {}
        if section.level and section.title:
            above.append(section)
    return Document("markdown" if headed or source.suffix in _MARKDOWN else "text", book)


def _dated(
    sections: list[_Section], file: str, is_a_story: bool | None
) -> tuple[list[_Section], list[dict[str, str]]]:
    """Without the marks in their headings; and for each, the fields that date it."""
    dated = story.dates_of([Section(*each[:3]) for each in sections])
    sections = [each._replace(title=title) for each, (title, _) in zip(sections, dated, strict=True)]
    chapters = story.chapters_of([Section(*each[:3]) for each in sections], file, is_a_story)
    fields = [
        {"since": since or chapter, "until": until, "kind": CHAPTER * bool(chapter and not since)}
        for (_, (since, until)), chapter in zip(dated, chapters, strict=True)
    ]
    return sections, [{name: value for name, value in each.items() if value} for each in fields]


def _with_its_lines(raw: dict[str, Any], body: str) -> dict[str, Any]:
    while labelled := _LABELLED_LINE.match(body):
        raw[labelled[1].lower()] = loose_words(labelled[2])
        body = body[labelled.end() :]
    if "keys" not in raw and "keywords" not in raw and raw["title"]:
        raw["keys"] = [raw["title"]]
    return raw | {"content": body}


def _visibility(front: dict[str, Any], text: str, tags: VaultSettings) -> Visibility | None:
    """The tags that hide a vault's note hide it when it comes alone, too."""
    held = {tag.casefold() for tag in (*tags_of(front), *re.findall(r"(?<!\S)#([\w/-]+)", text))}
    hiding: dict[str, Visibility] = {tags.never_tag: "draft", tags.guide_tag: "guide"}
    return next((visibility for tag, visibility in hiding.items() if tag.casefold() in held), None)


def _front_matter(name: str, text: str, book: FileBook) -> tuple[dict[str, Any], str]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if not (found := _FRONT_MATTER.match(text)):
        return {}, text
    if excess := limits.yaml_excess(found[1]):
        raise limits.LimitError(f"{name}: its front matter {excess}, the most that can be read. Shorten it.")
    try:
        fields = YAML(typ="base", pure=True).load(found[1])
    except (YAMLError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        book.warnings.append("its front matter is not valid YAML, and was read as text.")
        return {}, text
    # Text and lists of text only: nested aliases could unfold into something enormous.
    flat = {
        str(key).lower(): value
        for key, value in fields.items()
        if isinstance(value, str)
        or (isinstance(value, list) and all(isinstance(each, str) for each in value))
    }
    return flat, text[found.end() :]


def _sections(parts: secrets.Split) -> list[_Section]:
    """What comes before the first heading, then each heading with its text."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").disable("inline")
    lines, tokens, hidden = parts.lines, parser.parse(parts.text), deque(parts.hidden)
    sections, level, title, start = [], 0, "", 0

    def ending_at(end: int) -> _Section:
        gm_notes = []
        while hidden and hidden[0][0] <= end:
            gm_notes.append(hidden.popleft()[1])
        return _Section(level, title, _body(lines[start:end]), secrets.joined(*gm_notes))

    for place, token in enumerate(tokens):
        if token.type != "heading_open" or token.level or token.map is None:
            continue
        words = tokens[place + 1].content
        # People put a rule right under a paragraph, and don't mean the paragraph as a heading.
        if token.markup == "-" and ("\n" in words or words.endswith((".", "!", "?"))):
            continue
        sections.append(ending_at(token.map[0]))
        level, title, start = int(token.tag[1]), _plain_title(words), token.map[1]
    return [*sections, ending_at(len(lines))]


def _plain_title(words: str) -> str:
    return " ".join(re.sub(r"\*{1,3}([^*]+)\*{1,3}", r"\1", words).split())


def _body(lines: list[str]) -> str:
    return re.sub(r"(?:\A|\n)(?:---+|\*\*\*+|___+)\Z", "", "\n".join(map(str.rstrip, lines)).strip()).strip()


def _paragraph(text: str) -> _Section:
    named = _NAME_FIRST.match(text)
    return _Section(0, named[1].strip() if named else "", text)
