"""SillyTavern's common macros, expanded in the lore of one reply. One that isn't known stays as written."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from random import Random

from lorestone.core.results import Recall
from lorestone.core.tokens import estimate_tokens

# In characters: how much longer macros may make one reply's lore.
_MOST_GROWTH = 8000
_DEEPEST = 16

_BRACES = re.compile(r"(\{\{(?!\{)|\}\})")
_CALL = re.compile(r"\s*([A-Za-z]+)(?:\s*::?|\s|_(?=UTC)|\Z)(.*)", re.DOTALL)
_OPENING = re.compile(r"\{\{(?!\{)\s*(time(?=_UTC)|[^\s:{}]{1,30})")
_DICE = re.compile(r"(?:([1-9]\d?|100)?d)?([1-9]\d{0,8})([+-]\d{1,9})?", re.IGNORECASE)
_NUMBER = re.compile(r"\s*[+-]?\d{1,15}(?:\.\d{1,17})?\s*")
_OFFSET = re.compile(r"UTC([+-]\d\d?)")
_TRIM = "{{trim}}"
_WORDS = {"newline": "\n", "space": " ", "noop": "", "trim": _TRIM, "comment": "", "banned": ""}
_VARIABLE = re.compile(r"(set|add|inc|dec|get|has|delete|flush)(global)?var")
# Both in the notation of Moment.js.
_CLOCKS = {"time": "LT", "date": "LL", "weekday": "dddd", "isotime": "HH:mm", "isodate": "YYYY-MM-DD"}
_SHORTHANDS = {"LTS": "h:mm:ss A", "LT": "h:mm A", "LL": "MMMM D, YYYY", "L": "MM/DD/YYYY"}
_STRFTIME = {"YYYY": "Y", "YY": "y", "MMMM": "B", "MMM": "b", "MM": "m", "DD": "d", "dddd": "A", "ddd": "a"}
_STRFTIME |= {"HH": "H", "hh": "I", "mm": "M", "ss": "S", "A": "p"}
_TIME_PART = re.compile("|".join([r"\[([^\[\]]*)\]", *_SHORTHANDS, *_STRFTIME, "Do", "[MDHhmsaXx]"]))
# The first two are expanded with the names, before these.
_KNOWN = {"user", "char", "random", "pick", "roll", "reverse", "datetimeformat", *_WORDS, *_CLOCKS}


def expanded(lore: Recall, seed: int, chat: str) -> Recall:
    """Entry by entry in the prompt's order, and nowhere else: a message of the past is only quoted."""
    waiting: dict[str, list[int]] = {}
    for number, hit in enumerate(lore.hits):
        if "{{" in hit.text:
            waiting.setdefault(hit.text, []).append(number)
    macros, hits, blocks = _Macros(seed, chat), list(lore.hits), list(lore.blocks)
    texts = "|".join(map(re.escape, sorted(waiting, key=len, reverse=True)))
    wrapped = re.compile(rf"(<([^<>\n]+)>\n)?({texts})(\n</\2>\n?)?")

    def expand(found: re.Match[str]) -> str:
        if not waiting[found[3]]:
            return found[0]
        hit = hits[number := waiting[found[3]].pop()]
        hits[number] = replace(hit, text=(text := macros.expand(hit.text, hit.entry.id)))
        # One that only sets variables leaves no empty wrapper.
        new = f"{found[1] or ''}{text}{found[4] or ''}" if text.strip() or not found[4] else ""
        if verdict := lore.trace.verdicts.get(hit.entry.id):
            verdict.tokens = estimate_tokens(new.rstrip("\n") + "\n") if new else 0
        return new

    before = sum(verdict.tokens for verdict in lore.trace.verdicts.values())
    for number, block in enumerate(blocks[: -1 if lore.trace.past else None]):
        blocks[number] = replace(block, text=wrapped.sub(expand, block.text).rstrip("\n"))
    tokens = lore.tokens - before + sum(verdict.tokens for verdict in lore.trace.verdicts.values())
    return replace(lore, hits=hits, blocks=[block for block in blocks if block.text], tokens=tokens)


def unknown_in(text: str) -> set[str]:
    """The names of the macros that would stay as written."""
    names = {name for name in _OPENING.findall(text) if not name.startswith("/")}
    return {name for name in names if name.lower() not in _KNOWN and not _VARIABLE.fullmatch(name.lower())}


class _Macros:
    def __init__(self, seed: int, chat: str) -> None:
        self._seed, self._chat = seed, chat
        self._variables: dict[tuple[bool, str], str] = {}
        self._room = _MOST_GROWTH

    def expand(self, text: str, entry_id: str) -> str:
        """The innermost first. What a macro gives is not read again."""
        dice, picks = Random(f"{self._seed} {entry_id}"), Counter[str]()

        def choose(name: str, items: list[str]) -> str:
            picks[listed := "::".join(items)] += 1
            return (
                dice if name == "random" else Random(f"{self._chat} {entry_id} {listed} {picks[listed]}")
            ).choice(items)

        open_: list[list[str]] = [[]]
        for part in _BRACES.split(text):
            if part == "{{" and len(open_) <= _DEEPEST:
                open_.append([])
            elif part == "}}" and len(open_) > 1:
                call = "".join(open_.pop())
                value = self._value(call, dice, choose)
                growth = 0 if value is None else max(len(value) - len(call) - 4, 0)
                self._room -= growth * (fits := growth <= self._room)
                open_[-1].append(f"{{{{{call}}}}}" if value is None else value * fits)
            else:
                open_[-1].append(part)
        first, *others = "{{".join(map("".join, open_)).split(_TRIM)
        if not others:
            return first
        return "".join(
            [first.rstrip("\r\n"), *(each.strip("\r\n") for each in others[:-1]), others[-1].lstrip("\r\n")]
        )

    def _value(self, call: str, dice: Random, choose: Callable[[str, list[str]], str]) -> str | None:
        if not (found := _CALL.match(call)):
            return None
        name, given = found[1].lower(), found[2].strip()
        if variable := _VARIABLE.fullmatch(name):
            key, _, value = found[2].partition("::")
            return self._variable(variable[1], (bool(variable[2]), key.strip()), value)
        if name in ("random", "pick"):
            items = given.split("::") if "::" in given else re.split(r"(?<!\\),", given)
            return choose(name, [item.strip().replace("\\,", ",") for item in items])
        if name == "roll":
            if not (roll := _DICE.fullmatch(given)):
                return ""
            return str(
                sum(dice.randint(1, int(roll[2])) for _ in range(int(roll[1] or 1))) + int(roll[3] or 0)
            )
        if name in _CLOCKS or name == "datetimeformat":
            moment = _now(self._seed)
            if name == "time" and (offset := _OFFSET.fullmatch(given)):
                moment = moment.astimezone(UTC) + timedelta(hours=int(offset[1]))
            return _formatted(moment, _CLOCKS.get(name, given))
        if name in ("newline", "space") and given.isdecimal():
            return _WORDS[name] * int(given[:2])
        return given[::-1] if name == "reverse" else _WORDS.get(name)

    def _variable(self, action: str, key: tuple[bool, str], value: str) -> str:
        old = self._variables.get(key)
        if action in ("get", "has"):
            return old or "" if action == "get" else str(old is not None).lower()
        if action in ("delete", "flush"):
            self._variables.pop(key, None)
            return ""
        step = {"inc": "1", "dec": "-1"}.get(action, value)
        if action == "set":
            self._variables[key] = value
        elif _NUMBER.fullmatch(old or "0") and _NUMBER.fullmatch(step):
            self._variables[key] = f"{float(old or 0) + float(step):.15g}"
        else:
            self._variables[key] = ((old or "") + step)[:_MOST_GROWTH]
        return self._variables[key] if action in ("inc", "dec") else ""


@lru_cache(256)
def _now(_seed: int) -> datetime:
    """The same for each request of one reply."""
    return datetime.now().astimezone()


def _formatted(moment: datetime, layout: str) -> str:
    day = moment.day
    ending = "th" if 10 < day < 20 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
    plain = {
        "M": moment.month,
        "D": day,
        "Do": f"{day}{ending}",
        "H": moment.hour,
        "h": moment.hour % 12 or 12,
    }
    plain |= {"m": moment.minute, "s": moment.second, "a": "pm" if moment.hour >= 12 else "am"}
    plain |= {"X": int(moment.timestamp()), "x": int(moment.timestamp() * 1000)}

    def part(found: re.Match[str]) -> str:
        if found[0] in _SHORTHANDS:
            return _formatted(moment, _SHORTHANDS[found[0]])
        return (
            moment.strftime(f"%{_STRFTIME[found[0]]}")
            if found[0] in _STRFTIME
            else str(plain.get(found[0], found[1]))
        )

    return _TIME_PART.sub(part, layout[:200])
