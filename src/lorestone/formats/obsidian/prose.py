"""A note's body as a model should read it. Each line keeps its source, so that an edit can be put back."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

from lorestone.formats.obsidian import inline
from lorestone.formats.obsidian.inline import Markup

_LINE = re.compile(rf"(?:{inline.CODE}|{inline.UNSEEN}|[^\n])*+")
_PLAIN_LINE = re.compile(r"[^\n]*")
_QUOTES = re.compile(r"(?:[ \t]*>)*[ \t]?")
_FENCE = re.compile(r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})[ \t]*([\w-]*)")
_PLUGIN = re.compile(
    r"data(?:view|core)\w*|meta-bind.*|js-engine.*|leaflet|tasks|query|button|base|tracker|chart\w*|calendarium"
    r"|encounter.*|excalidraw|compressed-json|table-of-contents|toc|zoommap|mapview|folder-overview|templater",
    re.IGNORECASE,
)
_CALLOUT = re.compile(r"[ \t]*\[![^\]]+\][+-]?[ \t]*")
_GAME_MASTERS = (
    r"(?i:secrets?|spoilers?|hidden|private|(?:[gd]m|game-?master)s?(?:notes?|only|secrets?|info)?)"
    r"(?![a-zA-Z])"
)
SECRET = re.compile(rf"(?P<outer>(?:[ \t>]|[-*+][ \t]|\d+[.)][ \t])*)>[ \t]*\[![ \t]*{_GAME_MASTERS}")
_SECRET_ADMONITION = re.compile(f"ad-{_GAME_MASTERS}")
_BLOCK_START = re.compile(r"[ \t]*(?:\Z|#{1,6}[ \t]|```|~~~|[-*+][ \t]|1[.)][ \t]|\[!|---)")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+")
_RULE = re.compile(r"[ \t]*([-*_])(?:[ \t]*\1){2,}[ \t]*")
_TABLE_RULE = re.compile(r"[-:| \t]*")
_LABELLED = re.compile(r"[\W_]*[^:]{0,40}:[\W_]*")


@dataclass(slots=True)
class NoteLine:
    # With any comment that starts in it, however many lines that has.
    source: str
    # `None` when nothing of it is seen.
    shown: str | None = None
    kind: Literal["text", "code", "blank", "heading", "callout"] = "text"
    # How many quotes or callouts it is in, and a heading's level.
    depth: int = 0
    level: int = 0
    # What stands before it in a callout.
    prefix: str = ""
    marks: list[Markup] = field(default_factory=list)
    # In a callout of the game master's: the place of that callout's first line.
    secret: int | None = None


class _Fence(NamedTuple):
    mark: str
    depth: int
    seen: bool


def source_lines(body: str) -> list[NoteLine]:
    """With their markup still in them. Plugins' blocks and the game master's callouts are unseen."""
    lines, start = list(_lines(body)), 0
    while start < len(lines):
        end = _end_of_secret(lines, start)
        for line in lines[start:end]:
            line.secret, line.shown, line.depth = start, None, max(line.depth, lines[start].depth)
        start = max(end, start + 1)
    return lines


def read_lines(body: str, fields: Mapping[str, Any], unseen_tags: Collection[str]) -> list[NoteLine]:
    lines = source_lines(body)
    in_callout = False
    for line in lines:
        if line.secret is not None and line.kind == "text":
            # Its links and tags are secret too, but for the tags that say who may read the note.
            marks = inline.show(line.source, fields, unseen_tags)[1]
            line.marks = [mark for mark in marks if mark.kind == "tag" and not mark.shown]
        if line.shown is None:
            continue
        quotes = _quotes(line.source)
        in_callout = bool(quotes) and (in_callout or bool(_CALLOUT.match(line.source, len(quotes))))
        line.prefix = quotes if in_callout else ""
        line.shown = line.source.removeprefix(line.prefix)
        if line.kind == "text":
            _show(line, line.shown, fields, unseen_tags)
    return lines


def first_heading(lines: list[NoteLine], *, leading: bool) -> NoteLine | None:
    """The first heading of level 1; with `leading`, only if no text comes before it."""
    for line in lines:
        if line.level == 1 and not line.depth:
            return line
        if leading and line.shown and not line.depth:
            break
    return None


def prune(lines: list[NoteLine]) -> str:
    """Hide what only framed things that are unseen, and give the text that is left."""
    _hide_empty_sections(lines)
    last: NoteLine | None = None
    for line in lines:
        if line.kind == "blank" and (last is None or last.kind == "blank"):
            line.shown = None
        elif line.shown is not None:
            last = line
    if last and last.kind == "blank":
        last.shown = None
    return "\n".join(line.shown for line in lines if line.shown is not None)


def rewrite(lines: list[NoteLine], content: str) -> None:
    """Make pruned lines show this content. Unchanged lines and all that is unseen keep their source."""
    places = [place for place, line in enumerate(lines) if line.shown is not None]
    new = content.split("\n") if content else []
    matcher = SequenceMatcher(None, [lines[place].shown for place in places], new, autojunk=False)
    changes, spare = [], []
    for change, start, end, new_start, new_end in matcher.get_opcodes():
        if change != "equal":
            marks = [mark for place in places[start:end] for mark in lines[place].marks]
            text, unused = inline.relink("\n".join(new[new_start:new_end]), marks)
            changes.append(
                (start, end, text, new_end > new_start, [mark.source for mark in marks if not mark.shown])
            )
            spare += unused
    for start, end, text, adds, unseen in reversed(changes):
        # A link whose words have moved to another line goes with them.
        text, spare = inline.relink(text, spare)
        written = " ".join(filter(None, [text, *unseen])).split("\n") if adds or unseen else []
        old = [lines[place] for place in places[start:end]]
        left: list[NoteLine] = []
        for place in reversed(places[start:end]):
            lines[place : place + 1] = left = _left_of(lines, place)
        if old:
            at, prefix = places[start] + len(left), old[0].prefix
            lines[at:at] = [NoteLine(prefix + text, text, depth=old[0].depth) for text in written]
        else:
            _insert(lines, written, places[start - 1] if start else None, places[0] if places else len(lines))


def _left_of(lines: list[NoteLine], place: int) -> list[NoteLine]:
    """What must stay of a deleted line, for the callouts around it to hold."""
    line = lines[place]
    if line.kind == "callout":
        return [
            NoteLine(line.prefix + _taken(_CALLOUT, line.source, len(line.prefix)).rstrip(), depth=line.depth)
        ]
    parts_a_quote = line.kind == "blank" and place and lines[place - 1].depth > line.depth
    return [NoteLine(line.source)] if parts_a_quote else []


def _insert(lines: list[NoteLine], written: list[str], after: int | None, first: int) -> None:
    """After a line, or else before the first that is seen; and never so as to cut a callout in two."""
    at, prefix = first if after is None else after + 1, ""
    if after is None:
        while 0 < at < len(lines) and ((lines[at].depth and lines[at - 1].depth) or lines[at - 1].level > 1):
            at -= 1
        # With nothing seen, the note may end in a block that was never closed.
        written = ["", *written, ""] if first == len(lines) else written
    elif lines[after].prefix:
        end = next((place for place in range(at, len(lines)) if not lines[place].depth), len(lines))
        if any(line.shown for line in lines[at:end]):
            prefix = lines[after].prefix
        else:
            at, written = end, written if written[0] == "" else ["", *written]
    lines[at:at] = [NoteLine(prefix + text, text, depth=prefix.count(">")) for text in written]


def _lines(body: str) -> Iterator[NoteLine]:
    """Plugins' blocks are unseen, and other code is seen as it is."""
    at = admonitions = 0
    fence: _Fence | None = None
    while at <= len(body):
        source = _taken(_PLAIN_LINE, body, at)
        quotes = _quotes(source)
        depth, edge = quotes.count(">"), _FENCE.match(source, len(quotes))
        # In a callout, people leave a block unclosed and its lines unquoted. It ends where the callout does.
        if fence and depth < fence.depth and (depth or not source.strip() or _HEADING.match(source)):
            fence = None
        if fence is None and edge and (edge[2].startswith("ad-") or (admonitions and not edge[2])):
            # An admonition's fences go, and its text is prose.
            admonitions += 1 if edge[2] else -1
            yield NoteLine(source)
        elif fence is None and edge:
            fence = _Fence(edge[1], depth, not _PLUGIN.fullmatch(edge[2]))
            yield NoteLine(source, source if fence.seen else None, "code", depth)
        elif fence:
            yield NoteLine(source, source if fence.seen else None, "code", fence.depth)
            fence = None if edge and edge[1].startswith(fence.mark) and not edge[2] else fence
        else:
            source = _taken(_LINE, body, at)
            yield NoteLine(source, source, "text", depth)
        at += len(source) + 1


def _end_of_secret(lines: list[NoteLine], start: int) -> int:
    """The place after the game master's callout that opens at `start`; or `start`, if none does."""
    if _SECRET_ADMONITION.match(_admonition(lines[start]) or ""):
        unclosed = 0
        for place in range(start, len(lines)):
            if (name := _admonition(lines[place])) is not None and not (
                unclosed := unclosed + (1 if name else -1)
            ):
                return place + 1
        return len(lines)
    if lines[start].kind != "text" or not (opening := SECRET.match(lines[start].source)):
        return start
    lines[start].depth, before = opening[0].count(">"), opening[0]
    for place in range(start + 1, len(lines)):
        text = lines[place].source.removeprefix(_quotes(lines[place].source))
        # A paragraph runs on in a line that lacks its quote marks.
        if lines[place].depth < lines[start].depth and (not before.strip() or _BLOCK_START.match(text)):
            return place
        before = text
    return len(lines)


def _admonition(line: NoteLine) -> str | None:
    """The name on an admonition's fence. The closing one has an empty name."""
    edge = line.shown is None and line.kind == "text" and _FENCE.match(line.source, len(_quotes(line.source)))
    return edge[2] if edge else None


def _taken(pattern: re.Pattern[str], text: str, at: int = 0) -> str:
    found = pattern.match(text, at)
    return found[0] if found else ""


def _quotes(source: str) -> str:
    quotes = _taken(_QUOTES, source)
    return quotes if ">" in quotes else ""


def _show(line: NoteLine, text: str, fields: Mapping[str, Any], unseen_tags: Collection[str]) -> None:
    if not text.strip() or _RULE.fullmatch(text):
        line.kind, line.shown = "blank", ""
        return
    if line.depth and (callout := _CALLOUT.match(text)):
        line.kind, text = "callout", text[callout.end() :]
    elif heading := _HEADING.match(text):
        line.kind, line.level = "heading", len(heading[1])
    shown, line.marks = inline.show(text, fields, unseen_tags)
    if line.marks or shown.lstrip().startswith("|"):
        indent = text[: len(text) - len(text.lstrip())]
        shown = indent + re.sub(r"[ \t]{2,}", " ", shown.strip())
    line.shown = _tidy(line, shown.rstrip()) or None


def _tidy(line: NoteLine, shown: str) -> str:
    widgets = [mark for mark in line.marks if mark.kind == "widget"]
    if line.marks and not shown.strip(" \t#>*_-|\"'"):
        return ""
    if line.kind == "heading":
        return "" if any("this.file" in mark.source for mark in widgets) else shown
    if (
        line.marks
        and all(mark.kind == "tag" for mark in line.marks)
        and all(word[0] == "#" for word in shown.split())
    ):
        return ""
    if line.prefix and re.fullmatch(r"[^|]*\|", shown) and not widgets and not _TABLE_RULE.fullmatch(shown):
        # An info box's label, with no value beside it.
        return ""
    if "|" in shown and _TABLE_RULE.fullmatch(shown):
        return re.sub("-{4,}", "---", shown) if "-" in shown else ""
    if not widgets:
        return shown
    if "|" in shown and any("INPUT[" in mark.source for mark in widgets):
        return ""
    cells = [cell for cell in (each.strip(" \t*") for each in shown.split("|")) if cell]
    if "|" in shown and len(cells) <= 2:
        return ": ".join(cells) if len(cells) == 2 else ""
    return "" if _LABELLED.fullmatch(shown) else shown


def _hide_empty_sections(lines: list[NoteLine]) -> None:
    _hide_headings_of_queries(lines)
    above: list[NoteLine] = []
    filled: set[int] = set()
    for before, line, after in zip([None, *lines], lines, [*lines[1:], None], strict=False):
        if line.kind == "text" and line.shown and "|" in line.shown and _TABLE_RULE.fullmatch(line.shown):
            line.shown = line.shown if before and "|" in (before.shown or "") else None
        above = [each for each in above if not _ends(each, line)]
        # A callout with nothing but a title says it there.
        alone = line.kind == "callout" and (after is None or after.depth < line.depth)
        if line.kind in ("heading", "callout"):
            above.append(line)
        if line.shown and (alone or line.kind in ("text", "code")):
            filled.update(map(id, above))
    for line in lines:
        if line.kind in ("heading", "callout") and id(line) not in filled:
            line.shown = None


def _hide_headings_of_queries(lines: list[NoteLine]) -> None:
    """A top heading over nothing but plugins' blocks is about those, not the sections that follow."""
    heading, queries = None, False
    for line in lines:
        if line.kind == "heading" and not line.depth:
            if heading and queries:
                heading.shown = None
            heading, queries = line if line.level == 1 else None, False
        elif line.kind == "code" and line.shown is None and line.secret is None:
            queries = True
        elif line.shown and line.kind != "callout":
            heading = None


def _ends(opener: NoteLine, line: NoteLine) -> bool:
    if line.depth != opener.depth:
        return line.depth < opener.depth
    return line.kind == "callout" or 0 < line.level <= opener.level
