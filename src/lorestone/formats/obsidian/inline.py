"""The markup within one line of a note, and what a reader sees in its place."""

import re
from collections.abc import Collection, Mapping
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

# These may run over several lines. As in Obsidian, a comment that is never closed hides the rest.
UNSEEN = (
    r"(?s:%%deeplore-exclude%%.*?(?:%%/deeplore-exclude%%|\Z)|%%.*?(?:%%|\Z)|<!--.*?(?:-->|\Z)"
    r"|<%(?:(?!<%).)*?%>|<(?:style|script)\b.*?(?:</(?:style|script)>|\Z))"
)
CODE = r"`[^`\n]+`"
_COMMENT = re.compile(
    rf"{CODE}|(?P<comment>(?s:%%deeplore-exclude%%.*?%%/deeplore-exclude%%|%%.*?%%|<!--.*?(?:-->|\Z)))"
)
_WIKILINK = r"!?\[\[[^\[\]\n]+\]\]"
_HTML = "div|span|font|center|img|br|mark|u|small|big|audio|video|iframe|details"
_MARKUP = re.compile(
    rf"(?P<unseen>{UNSEEN}|!\[[^\[\]\n]*\]\([^()\n]*\)|(?<=\s)\^[\w-]+[ \t]*$)"
    r"|(?P<widget>`(?:INPUT\[|VIEW\[|BUTTON\[|\$?=[ \w]|dice(?:-mod)?:|button-)[^`\n]*`"
    r"|\b(?:INPUT|VIEW|BUTTON)(?:\[(?:[^\[\]\n]|\[[^\[\]\n]*+\])*+\])++)"
    rf"|(?P<code>{CODE})"
    rf"|(?P<wikilink>{_WIKILINK})"
    r"|\[(?P<label>[^\[\]\n]+)\]\((?P<address>[^()\n]*+(?:\([^()\n]*\)[^()\n]*+)*)\)"
    rf"|(?P<html></?(?:{_HTML})(?:\s[^<>\n]*)?/?>)"
    r"|(?<!\S)#(?P<tag>(?=[\w/-]*[^\W\d])[\w/-]+)"
)
_SHOWS_A_FIELD = re.compile(r"`?(?:VIEW\[\{([\w -]+)\}\](?:\[[^\]]*\])?|= ?this\.([\w.-]+) ?)`?")
_ATTACHMENT = re.compile(
    r"\.(?:png|jpe?g|gif|bmp|svg|webp|avif|mp[34]|wav|m4a|og[gv]|flac|webm|mov|mkv|pdf|canvas|base|excalidraw)$",
    re.IGNORECASE,
)


class Markup(NamedTuple):
    """A piece of markup. `name` is a link's target or a tag."""

    kind: Literal["unseen", "widget", "link", "tag"]
    source: str
    shown: str = ""
    name: str = ""


def show(line: str, fields: Mapping[str, Any], unseen_tags: Collection[str] = ()) -> tuple[str, list[Markup]]:
    """What is seen of a line, and its markup. A widget that shows one of `fields` becomes its value."""
    marks: list[Markup] = []

    def replace(found: re.Match[str]) -> str:
        if found["code"]:
            return found[0]
        marks.append(_mark(found, fields, unseen_tags))
        return marks[-1].shown

    return _MARKUP.sub(replace, line), marks


def relink(text: str, marks: list[Markup]) -> tuple[str, list[Markup]]:
    """New text with an old text's markup wherever its words remain; and the marks whose words don't."""
    waiting: dict[str, list[Markup]] = {}
    for mark in reversed(marks):
        if mark.shown.strip():
            waiting.setdefault(mark.shown, []).append(mark)

    def marked(found: re.Match[str]) -> str:
        return waiting[found[0]].pop().source if waiting.get(found[0]) else found[0]

    if waiting:
        words = "|".join(map(re.escape, sorted(waiting, key=len, reverse=True)))
        text = re.sub(
            rf"{_WIKILINK}|{CODE}|\[[^\[\]\n]+\]\([^()\n]*\)|(?<!\w)(?:{words})(?!\w)", marked, text
        )
    return text, [mark for left in waiting.values() for mark in left]


def without_comments(line: str) -> tuple[str, list[str]]:
    """The line, and the comments that were closed in it."""
    comments = [found["comment"] for found in _COMMENT.finditer(line) if found["comment"]]
    return _COMMENT.sub(lambda found: "" if found["comment"] else found[0], line), comments


def leaves_open(line: str) -> bool:
    """Whether a comment starts in it and would run on."""
    return any(found["unseen"] and found.end() > len(line) for found in _MARKUP.finditer(f"{line}\n"))


def link_targets(text: str) -> list[str]:
    return [name for found in re.findall(_WIKILINK, text) if (name := _wikilink(found).name)]


def is_a_name(target: str) -> bool:
    """Unlike a footnote's `[[1]]`, a roll's `[[1d6+2]]` and a program's `[[i]]` or `[["key"]]`."""
    return re.match(r"""(?!["']).*?(?:[^\W\d_]{2}|[^\W\x00-\x7f])""", target) is not None


def unlinked(text: str) -> str:
    return re.sub(_WIKILINK, lambda found: _wikilink(found[0]).shown, text)


def _mark(found: re.Match[str], fields: Mapping[str, Any], unseen_tags: Collection[str]) -> Markup:
    source = found[0]
    if found["wikilink"]:
        return _wikilink(source)
    if found["widget"]:
        field = _SHOWS_A_FIELD.fullmatch(source)
        value = fields.get((field[1] or field[2]).lower(), "") if field else ""
        return Markup(
            "widget",
            source,
            " ".join(unlinked(value if isinstance(value, str) else ", ".join(value)).split()),
        )
    if found["label"]:
        path = unquote(found["address"].strip("<> ")).partition("#")[0]
        return Markup(
            "link",
            source,
            found["label"],
            _note_name(path) if path.endswith(".md") and ":" not in path else "",
        )
    if tag := found["tag"]:
        return Markup("tag", source, "" if tag.casefold() in unseen_tags else source, tag)
    return Markup("unseen", source, " " if source.startswith("<br") else "")


def _wikilink(source: str) -> Markup:
    # In a table the bar is escaped.
    address, _, label = source.lstrip("!")[2:-2].replace("\\|", "|").partition("|")
    path, _, heading = address.partition("#")
    if _ATTACHMENT.search(path.strip()):
        return Markup("unseen", source, "" if source[0] == "!" else label.strip())
    name = _note_name(path)
    return Markup("link", source, label.strip() or name or heading.lstrip("^"), name)


def _note_name(path: str) -> str:
    # As in Obsidian, a non-breaking space in a link is a space.
    return " ".join(path.split()).rpartition("/")[2].removesuffix(".md")
