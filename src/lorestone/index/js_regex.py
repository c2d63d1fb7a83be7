"""JavaScript's regular expressions, as lorebooks write them, on an engine that can be stopped.

The two dialects look alike and differ in dozens of places, so a pattern is rewritten token by token.
"""

import re
import time
from dataclasses import dataclass
from functools import lru_cache

import regex

_LITERAL = re.compile(r"/(.+)/([gimsuy]*)", re.DOTALL)
_QUANTIFIER = re.compile(r"(?:[*+?]|\{(\d+)(?:,\d*)?\})\??")
_GROUP = re.compile(r"\((?:\?(?::|=|!|<=|<!|<[^\W\d]\w*>))?")
_NAMED = re.compile(r"\(\?<[^=!]")
_CODE = re.compile(r"x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})")
_WIDE_CODE = re.compile(r"u\{([0-9a-fA-F]+)\}|u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})")
_PROPERTY = re.compile(r"[pP]\{(?:(Script|sc|Script_Extensions|scx|General_Category|gc)=)?(\w+)\}")
_REFERENCE = re.compile(r"k<(\w+)>|([1-9]\d*)")
_OCTAL = re.compile(r"[0-3][0-7]{0,2}|[4-7][0-7]?")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")

_WORD = "A-Za-z0-9_"
_SPACE = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_BREAK = r"\n\r\u2028\u2029"
_SETS = {"d": "0-9", "w": _WORD, "s": _SPACE}
_CONTROLS = {"t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r"}
_EDGES = {
    "b": f"(?:(?<=[{_WORD}])(?![{_WORD}])|(?<![{_WORD}])(?=[{_WORD}]))",
    "B": f"(?:(?<=[{_WORD}])(?=[{_WORD}])|(?<![{_WORD}])(?![{_WORD}]))",
}
_ANYTHING = "(?s:.)"
# The engine unrolls counted repeats as it compiles, which no timeout covers.
_MOST_REPEATS = 100_000

_SECONDS = 0.05
_REST_SECONDS = 300


class SlowRegexError(Exception):
    """The pattern backtracks too long to be worth a reply's wait."""


@dataclass(slots=True)
class JsRegex:
    pattern: "regex.Pattern[str]"
    flags: str
    resting_until: float = 0

    def count(self, text: str) -> int:
        """How often it matches. After it has once been too slow, it isn't tried for some minutes."""
        if time.monotonic() < self.resting_until:
            raise SlowRegexError
        text = text if "u" in self.flags else _as_utf16(text)
        try:
            if "y" in self.flags:
                return int(self.pattern.match(text, timeout=_SECONDS) is not None)
            return sum(1 for _ in self.pattern.finditer(text, timeout=_SECONDS))
        except (TimeoutError, MemoryError):
            self.resting_until = time.monotonic() + _REST_SECONDS
            raise SlowRegexError from None


def parse_regex(key: str) -> JsRegex | None:
    """The regex that a key spells as `/pattern/flags`. `None` means that the key is plain text."""
    return _parse(key) if key.startswith("/") else None


@lru_cache(maxsize=16384)
def _parse(key: str) -> JsRegex | None:
    literal = _LITERAL.fullmatch(key)
    if not literal or re.search(r"(?<!\\)/", literal[1]) or len(set(literal[2])) < len(literal[2]):
        return None
    source, flags = literal.groups()
    try:
        rewritten = _Rewriter(source if "u" in flags else _as_utf16(source), flags).pattern()
        return JsRegex(regex.compile(rewritten, regex.V0 | (regex.IGNORECASE if "i" in flags else 0)), flags)
    except (regex.error, ValueError, OverflowError, RecursionError):
        return None


def _as_utf16(text: str) -> str:
    """Without the `u` flag, JavaScript sees an emoji as two characters."""

    def halves(match: re.Match[str]) -> str:
        offset = ord(match[0]) - 0x10000
        return chr(0xD800 + (offset >> 10)) + chr(0xDC00 + (offset & 0x3FF))

    return text if text.isascii() else _ASTRAL.sub(halves, text)


def _is_javascripts(prefix: str | None, name: str) -> bool:
    """The engine also takes a property in any case, and a script by its bare name."""
    if name[0].islower():
        return name in ("digit", "punct", "cntrl", "space")
    try:
        return bool(prefix) or not regex.compile(rf"\p{{Script={name}}}")
    except regex.error:
        return True


def _spelt(character: str) -> str:
    return f"\\U{ord(character):08x}"


class _Rewriter:
    """Raises `ValueError` for what JavaScript refuses."""

    def __init__(self, source: str, flags: str) -> None:
        self._source = source
        self._flags = flags
        self._at = 0
        self._groups = len(re.findall(r"\((?!\?)|\(\?<[^=!]", re.sub(r"\\.|\[(?:\\.|[^]\\])*]", "", source)))

    def pattern(self) -> str:
        pieces: list[str] = []
        # For each open group, how many copies its unrolling needs; and the same for the last atom.
        sizes, last = [0], 0
        opened: list[str] = []
        unrepeatable = ("(?<=", "(?<!", *(("(?=", "(?!") if "u" in self._flags else ()))
        while self._at < len(self._source):
            if quantifier := self._take(_QUANTIFIER):
                if not last:
                    raise ValueError("nothing to repeat")
                sizes[-1] += last * int(quantifier[1] or 0)
                piece, last = quantifier[0], 0
            elif group := self._take(_GROUP):
                if group[0].endswith(">") and group[0] in opened:
                    raise ValueError("a group inside one of its name")
                sizes.append(0)
                opened.append(group[0])
                piece, last = group[0], 0
            else:
                piece, repeatable = self._atom()
                last = sizes.pop() + 1 if piece == ")" and len(sizes) > 1 else int(repeatable)
                sizes[-1] += last
                if piece == ")" and opened and opened.pop() in unrepeatable:
                    last = 0
            pieces.append(piece)
        if sum(sizes) > _MOST_REPEATS:
            raise ValueError("too many repeats")
        return "".join(pieces)

    def _take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        if match := token.match(self._source, self._at):
            self._at = match.end()
        return match

    def _next(self) -> str:
        if self._at >= len(self._source):
            raise ValueError("the pattern ends too soon")
        self._at += 1
        return self._source[self._at - 1]

    def _atom(self) -> tuple[str, bool]:
        """The next piece, and whether a quantifier may follow it."""
        character = self._next()
        lines = "m" in self._flags
        match character:
            case "^":
                return f"(?<![^{_BREAK}])" if lines else r"\A", False
            case "$":
                return f"(?![^{_BREAK}])" if lines else r"\Z", False
            case "|" | ")":
                return character, False
            case ".":
                return _ANYTHING if "s" in self._flags else f"[^{_BREAK}]", True
            case "[":
                return self._class(), True
            case "\\":
                return self._escaped_atom()
            case "{" | "}" | "]" if "u" in self._flags:
                raise ValueError("a lone bracket")
        return _spelt(character), True

    def _escaped_atom(self) -> tuple[str, bool]:
        if self._source[self._at : self._at + 1] in _EDGES:
            return _EDGES[self._next()], False
        reference = _REFERENCE.match(self._source, self._at)
        if reference and (_NAMED.search(self._source) if reference[1] else int(reference[2]) <= self._groups):
            self._at = reference.end()
            name = reference[1] or reference[2]
            # A group that took no part matches the empty string.
            return f"(?({name})\\g<{name}>)", True
        if "u" in self._flags and self._source.startswith("-", self._at):
            raise ValueError("an escaped dash outside a class")
        escaped = self._escape()
        return (_spelt(escaped) if len(escaped) == 1 else escaped), True

    def _escape(self) -> str:
        """After a backslash: one character, or a whole class."""
        unicode = "u" in self._flags
        if unicode and (wide := self._take(_WIDE_CODE)):
            return chr(int(wide[1], 16)) if wide[1] else bytes.fromhex(wide[2] + wide[3]).decode("utf-16-be")
        if unicode and (named := self._take(_PROPERTY)):
            if not _is_javascripts(named[1], named[2]):
                raise ValueError("an unknown property")
            return "\\" + named[0]
        if code := self._take(_CODE):
            return chr(int(code[1] or code[2], 16))
        if unicode and re.match(r"0\d|[1-9]", self._source[self._at :]):
            raise ValueError("an octal escape")
        if octal := self._take(_OCTAL):
            return chr(int(octal[0], 8))
        character = self._next()
        if members := _SETS.get(character.lower()):
            return f"[{members}]" if character.islower() else f"[^{members}]"
        if character == "c" and re.match("[A-Za-z]", self._source[self._at :]):
            return chr(ord(self._next()) % 32)
        if unicode and character not in _CONTROLS and character not in "^$\\.*+?()[]{}|/-":
            raise ValueError("an unknown escape")
        return _CONTROLS.get(character, character)

    def _class(self) -> str:
        negated = self._source.startswith("^", self._at)
        self._at += negated
        singles, classes = "", []
        while not self._source.startswith("]", self._at):
            members = [self._member()]
            if self._source.startswith("-", self._at) and not self._source.startswith("-]", self._at):
                members += [self._next(), self._member()]
                if all(len(each) == 1 for each in members):
                    singles += f"{_spelt(members[0])}-{_spelt(members[2])}"
                    continue
                if "u" in self._flags:
                    raise ValueError("a class as the end of a range")
            singles += "".join(_spelt(each) for each in members if len(each) == 1)
            classes += [each for each in members if len(each) > 1]
        self._at += 1
        if not classes:
            return f"[{'^' * negated}{singles}]" if singles else _ANYTHING if negated else "(?!)"
        either = "|".join([*classes, f"[{singles}]"] if singles else classes)
        # A lookahead takes each character one way only, however much the members overlap.
        return f"(?:(?{'!' if negated else '='}{either}){_ANYTHING})"

    def _member(self) -> str:
        character = self._next()
        if character != "\\":
            return character
        if self._source.startswith("b", self._at):
            self._at += 1
            return "\b"
        return self._escape()
