"""World Info's fields, which lorebooks, character books and Lumiverse each spell in their own way."""

import re
from collections.abc import Callable

from lorestone.formats.field_map import Field
from lorestone.formats.values import (
    ANYTHING,
    COUNT,
    FLAG,
    JOINED_WORDS,
    PERCENT,
    TEXT,
    WEIGHT,
    WORDS,
    Codec,
    choice,
    count,
)

POSITIONS = {
    0: "before_card",
    1: "after_card",
    2: "before_note",
    3: "after_note",
    4: "at_depth",
    5: "before_examples",
    6: "after_examples",
    7: "outlet",
}
CARD_POSITIONS = {
    "before_char": "before_card",
    "after_char": "after_card",
    "before_char_defs": "before_card",
    "after_char_defs": "after_card",
}
# The nearest that a chat client has to the two places of our own.
NEAREST = {"system": 0, "last_user": 4}

POSITION = choice({**POSITIONS, **CARD_POSITIONS}, NEAREST)
_KNOWN_LOGIC = choice({0: "and_any", 1: "not_all", 2: "not_any", 3: "and_all", -1: "never"})


def _logic(value: object) -> object:
    try:
        return _KNOWN_LOGIC.read(value)
    except ValueError:
        # SillyTavern lets no secondary key pass under a number that it doesn't know.
        if isinstance(value, int | float) and not isinstance(value, bool):
            return "never"
        raise ValueError("one of 0, 1, 2, 3") from None


LOGIC = Codec(_logic, _KNOWN_LOGIC.write)
ROLE = choice({0: "system", 1: "user", 2: "assistant"})
_LEVEL = Codec(count, lambda level: level or False)

_SHARED = (
    Field("rules.logic", "selectiveLogic", LOGIC),
    Field("placement.depth", "depth", COUNT, 4),
    Field("placement.role", "role", ROLE, "system"),
    Field("placement.outlet", "outletName", TEXT),
    Field("rules.probability", "probability", PERCENT),
    Field("~use_probability", "useProbability", FLAG, True),
    Field("rules.exclude_recursion", "excludeRecursion", FLAG),
    Field("rules.prevent_recursion", "preventRecursion", FLAG),
    Field("rules.recursion_level", "delayUntilRecursion", _LEVEL),
    Field("rules.groups", "group", JOINED_WORDS),
    Field("rules.group_override", "groupOverride", FLAG),
    Field("rules.group_weight", "groupWeight", WEIGHT),
    Field("rules.group_scoring", "useGroupScoring", FLAG),
    Field("rules.scan_depth", "scanDepth", COUNT),
    Field("rules.case_sensitive", "caseSensitive", FLAG),
    Field("rules.whole_words", "matchWholeWords", FLAG),
    Field("rules.sticky", "sticky", COUNT),
    Field("rules.cooldown", "cooldown", COUNT),
    Field("rules.delay", "delay", COUNT),
    Field("rules.ignore_budget", "ignoreBudget", FLAG),
    Field("rules.triggers", "triggers", WORDS),
    Field("scan.persona", "matchPersonaDescription", FLAG),
    Field("scan.description", "matchCharacterDescription", FLAG),
    Field("scan.personality", "matchCharacterPersonality", FLAG),
    Field("scan.depth_prompt", "matchCharacterDepthPrompt", FLAG),
    Field("scan.scenario", "matchScenario", FLAG),
    Field("scan.creator_notes", "matchCreatorNotes", FLAG),
    Field("~vectorized", "vectorized", ANYTHING, False),
    Field("~automation_id", "automationId", ANYTHING, ""),
    Field("~display_index", "displayIndex", ANYTHING, optional=True),
)


def shared_fields(spell: Callable[[str], str]) -> list[Field]:
    """`spell` turns the name that a lorebook gives a field into a format's spellings of it."""
    return [
        Field(each.name, spell(each.spellings), each.codec, each.default, each.optional) for each in _SHARED
    ]


def snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)
