"""The `@@` lines that open an entry of RisuAI or of a V3 card, as the rules that they stand for.

The lines stay in the text, so that an export gives them back. Recall takes them off.
"""

from collections.abc import Callable

from lorestone.formats.values import choice, count, number, percent, words
from lorestone.formats.vocabulary import DEFAULTS, Values

_ROLE = choice({role: role for role in ("system", "user", "assistant")})
_SIDE = choice({"before_desc": "before_card", "after_desc": "after_card"})


def _second_keys(logic: str) -> Callable[[str], Values]:
    return lambda keys: {"rules.secondary_keys": words(keys), "rules.logic": logic, "rules.selective": True}


# Each raises `ValueError` for an argument that makes no sense.
_MEANINGS: dict[str, Callable[[str], Values]] = {
    # Recall reads these two itself.
    "activate": lambda _: {},
    "dont_activate": lambda _: {},
    "activate_only_after": lambda messages: {"rules.delay": count(messages)},
    "additional_keys": _second_keys("and_any"),
    "exclude_keys": _second_keys("not_any"),
    "exclude_keys_all": _second_keys("not_all"),
    "probability": lambda chance: {"rules.probability": percent(chance)},
    "scan_depth": lambda depth: {"rules.scan_depth": count(depth)},
    "match_full_word": lambda _: {"rules.whole_words": True},
    "match_partial_word": lambda _: {"rules.whole_words": False},
    "recursive": lambda _: {},
    "unrecursive": lambda _: {"rules.prevent_recursion": True},
    "no_recursive_search": lambda _: {"rules.exclude_recursion": True},
    "depth": lambda depth: {"placement.position": "at_depth", "placement.depth": count(depth)},
    "end": lambda _: {"placement.position": "at_depth", "placement.depth": 0},
    "position": lambda side: {"placement.position": _SIDE.read(side)},
    "role": lambda role: {"placement.role": _ROLE.read(role)},
    "priority": lambda rank: {"rank": number(rank)},
    "ignore_on_max_context": lambda _: {"rank": -1000},
}
# Files fill these in for every entry, so a value there is no wish of the author's.
_OVERRIDDEN = ("placement.position", "rules.logic", "rules.selective")


def read(values: Values) -> tuple[Values, list[str]]:
    """What an entry's decorators add to its fields, and the lines that have no counterpart here."""
    content: str = values.get("content", "")
    found: Values = {}
    unread: list[str] = []
    falling_back = False
    for line in content.split("\n") if content.startswith("@@") else ():
        if not line.startswith("@@"):
            break
        if line.startswith("@@@") and falling_back:
            unread.pop()
        elif line.startswith("@@@"):
            continue
        meaning = _meaning(line, values | found)
        falling_back = meaning is None
        unread += [line.strip()] * falling_back
        found |= meaning or {}
    unset = [name for name in found if values.get(name, DEFAULTS[name]) == DEFAULTS[name]]
    keyed = [] if _has_second_keys(values) else ["rules.secondary_keys"]
    return {name: found[name] for name in found if name in (*unset, *keyed, *_OVERRIDDEN)}, unread


def _meaning(line: str, values: Values) -> Values | None:
    name, _, argument = line.lstrip("@").strip().partition(" ")
    try:
        meaning = _MEANINGS[name](argument)
    except (KeyError, ValueError):
        return None
    if "rules.secondary_keys" not in meaning or not _has_second_keys(values):
        return meaning
    # An entry has one list of second keys.
    same = all(values.get(each, DEFAULTS[each]) == value for each, value in meaning.items())
    return meaning if same else None


def _has_second_keys(values: Values) -> bool:
    return bool(values.get("rules.secondary_keys") and values.get("rules.selective", True))
