"""The callouts of a note that are the game master's. They are an entry's `gm_notes`, and not its text."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from lorestone.formats.obsidian import inline, prose


class Secret(NamedTuple):
    start: int
    end: int
    # As it would stand outside the quotes and lists that it is in.
    text: str
    outer: str


class Split(NamedTuple):
    lines: list[str]
    # Each with the place among `lines` where it stood.
    hidden: list[tuple[int, str]]

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def gm_notes(self) -> str:
        return joined(*(text for _, text in self.hidden))


def joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def found_in(lines: list[prose.NoteLine]) -> Iterator[Secret]:
    for start, group in groupby(lines, lambda line: line.secret):
        if start is not None:
            sources = [line.source for line in group]
            opening = prose.SECRET.match(sources[0])
            outer = opening["outer"] if opening else ""
            around = re.compile(rf"^(?:[ \t]*>){{0,{outer.count('>')}}}[ \t]*(?=>)")
            inner = [sources[0].removeprefix(outer), *(around.sub("", each) for each in sources[1:])]
            yield Secret(start, start + len(sources), "\n".join(inner).strip(), outer)


def split(text: str, *, comments: bool = False) -> Split:
    """Markdown that is otherwise taken to the letter, less its secret callouts and perhaps its comments."""
    lines, parts = prose.source_lines(text), Split([], [])
    secrets, after_gap = {each.start: each.text for each in found_in(lines)}, False
    for place, line in enumerate(lines):
        if line.secret is not None:
            hidden, source = [secrets[place]] if place in secrets else [], ""
        elif comments and line.kind == "text":
            source, hidden = inline.without_comments(line.source)
        else:
            hidden, source = [], line.source
        parts.hidden.extend((len(parts.lines), each) for each in hidden)
        if not source.strip() and (hidden or line.secret is not None):
            after_gap = not parts.lines or not parts.lines[-1].strip(" \t>")
        elif source.strip(" \t>") or not after_gap:
            parts.lines.extend(source.split("\n"))
            after_gap = False
    return parts


def rewritten(body: str, gm_notes: str) -> str:
    """The body with these callouts. Those that are unchanged stay where and as they were."""
    lines = prose.source_lines(body)
    old, new, sources = list(found_in(lines)), list(_callouts(gm_notes)), [line.source for line in lines]
    matcher, more = SequenceMatcher(None, [each.text for each in old], new, autojunk=False), list[str]()
    for change, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
        if change == "equal":
            continue
        given = new[new_start:new_end]
        more[:0] = given[end - start :]
        for place, secret in reversed(list(enumerate(old[start:end]))):
            first, *rest = given[place].split("\n") if place < len(given) else [""]
            indent = re.sub(r"[^>\s]", " ", secret.outer)
            written = [secret.outer + first, *(indent + each for each in rest)]
            sources[secret.start : secret.end] = written if first else []
    text = "\n".join(sources)
    return joined(text.rstrip("\n"), *more) + "\n" if more else text


def _callouts(gm_notes: str) -> Iterator[str]:
    """Plain text is put in one."""
    for start, group in groupby(prose.source_lines(gm_notes), lambda line: line.secret):
        if text := "\n".join(line.source for line in group).strip():
            quoted = (f"> {line}".rstrip() for line in ("[!secret]", *text.split("\n")))
            yield "\n".join(quoted) if start is None else text
