"""A note's front matter, held as its own text, so that changing one field leaves the others alone."""

import io
import re
from dataclasses import dataclass
from typing import Any, Self

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from lorestone.formats import limits

_FENCED = re.compile(r"(\s*---[ \t]*\n)((?:.*\n)*?)((?:---|\.\.\.)[ \t]*(?:\n|\Z))")
_OPENED = re.compile(r"\s*---[ \t]*\n[\w-]+:")
_FIELD = re.compile(r"""^(?![\s#]|-\s)["']?([^:\n]+?)["']?[ \t]*:(?=\s)""", re.MULTILINE)
# DeepLore's own parser takes the rest of a line as text, so vaults hold lines like `summary: Rule: no`.
_LOOSE_VALUE = re.compile(
    r"""^([^\s#-][^:\n]*:[ \t]+|[ \t]*-[ \t]+)([^\s\["'{|>#].*?)[ \t]*$""", re.MULTILINE
)
_NOTHING = ("", "~", "null", "Null", "NULL")


class BrokenFrontMatterError(ValueError):
    """The message completes "its front matter ..."."""


@dataclass(slots=True)
class FrontMatter:
    opening: str = ""
    text: str = ""
    closing: str = ""

    @classmethod
    def split(cls, note: str) -> tuple[Self, str]:
        """The front matter, and the body after it."""
        found = _FENCED.match(note)
        if found and (_FIELD.search(found[2]) or not re.sub("#.*", "", found[2]).strip()):
            return cls(*found.groups()), note[found.end() :]
        if _OPENED.match(note):
            raise BrokenFrontMatterError("has no closing line of three dashes")
        return cls(), note

    def __str__(self) -> str:
        if not (self.opening or self.text):
            return ""
        return (self.opening or "---\n") + self.text + (self.closing.rstrip("\n") or "---") + "\n"

    def fields(self) -> dict[str, Any]:
        """By name in lower case. Every value is text, a list or a map: `no` and `007` stay as written."""
        if excess := limits.yaml_excess(self.text):
            raise BrokenFrontMatterError(excess)
        try:
            loaded = _load(self.text, "base")
        except BrokenFrontMatterError:
            loaded = {}
            for name, start, end in self._blocks():
                try:
                    loaded |= _load(self.text[start:end], "base")
                except BrokenFrontMatterError:
                    loaded |= _load(_quoted(self.text[start:end]), "base", f" at {name}")
        return {
            str(name).strip().lower(): _flat(value) for name, value in loaded.items() if value not in _NOTHING
        }

    def typed(self, name: str) -> Any:
        """One field, with numbers and booleans as such."""
        start, end = self._span(name)
        return next(iter(_load(self.text[start:end], "safe", f" at {name}").values()), None)

    def set(self, name: str, value: Any) -> None:
        """`None` takes the field out."""
        start, end = self._span(name)
        block = "" if value is None else _rewritten(self.text[start:end], name, value)
        self.text = self.text[:start] + block + self.text[end:]

    def _span(self, name: str) -> tuple[int, int]:
        spans = [(start, end) for found, start, end in self._blocks() if found.lower() == name.lower()]
        return spans[-1] if spans else (len(self.text), len(self.text))

    def _blocks(self) -> list[tuple[str, int, int]]:
        heads = list(_FIELD.finditer(self.text))
        ends = [*(head.start() for head in heads[1:]), len(self.text)]
        return [
            (head[1], head.start(), head.start() + _own_length(self.text[head.start() : end]))
            for head, end in zip(heads, ends, strict=False)
        ]


def _own_length(block: str) -> int:
    """Comments and blank lines after a field belong to the next one."""
    lines = block.removesuffix("\n").split("\n")
    while len(lines) > 1 and (lines[-1].startswith("#") or not lines[-1].strip()):
        lines.pop()
    return sum(len(line) + 1 for line in lines)


def _load(text: str, kind: str, where: str = "") -> Any:
    if excess := limits.yaml_excess(text):
        raise BrokenFrontMatterError(excess)
    yaml = YAML(typ=kind, pure=True)
    yaml.preserve_quotes = True
    yaml.composer.warn_double_anchors = False
    try:
        loaded = yaml.load(text) or {}
    except (YAMLError, RecursionError, TypeError, ValueError):
        loaded = None
    if not isinstance(loaded, dict):
        raise BrokenFrontMatterError(f"is not valid YAML{where}")
    return loaded


def _quoted(block: str) -> str:
    spaced = re.sub(r"(?m)^\t+", "  ", block)
    return _LOOSE_VALUE.sub(lambda line: line[1] + "'" + line[2].replace("'", "''") + "'", spaced)


def _flat(value: Any, depth: int = 2) -> Any:
    """Lists of text only, since nested aliases could unfold into something enormous."""
    if not isinstance(value, list):
        return value if isinstance(value, str) else {}
    # Unquoted, `[[Note]]` is a list in a list.
    if len(value) == 1 and isinstance(value[0], list) and all(isinstance(each, str) for each in value[0]):
        return f"[[{', '.join(value[0])}]]"
    items = (_flat(each, depth - 1) for each in value) if depth else ()
    return [each for each in items if isinstance(each, str) and each not in _NOTHING]


def _rewritten(block: str, name: str, value: Any) -> str:
    """The field with its new value, and with the spelling and the comments that it had."""
    try:
        fields = _load(block, "rt")
    except BrokenFrontMatterError:
        fields = {}
    name = next(iter(fields), name)
    old = fields.get(name)
    if isinstance(old, list) and isinstance(value, list) and value:
        for place in reversed(range(len(old))):
            if old[place] not in value:
                del old[place]
        old.extend(each for each in value if each not in old)
    if not isinstance(old, list) or list(old) != value:
        fields[name] = value
    yaml, written = YAML(), io.StringIO()
    yaml.width = 2**20
    indent = 0 if "\n- " in block else 2
    yaml.indent(mapping=2, sequence=indent + 2, offset=indent)
    yaml.dump(fields, written)
    return written.getvalue()
