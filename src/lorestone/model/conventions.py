"""The marks that TunnelVision leaves in a book. They are read where they stand, so an export keeps them."""

import re
from typing import NamedTuple

from lorestone.model.entry import Lore

_UNAWARE = re.compile(r"\[SECRET\s*[—–:-]+\s*(.+?)\s+(?:is|are) unaware[^\]]*\]", re.IGNORECASE)
_CONDITION = re.compile(
    r"\[(!?)(emotion|mood|timeOfDay|location|weather|activity|relationship|freeform):([^\]]+)\]",
    re.IGNORECASE,
)
_SCENE_FIELDS = {"location": "place", "timeofday": "time"}


class Condition(NamedTuple):
    """A key like `[!weather:rain]`. It is judged against the scene's state, and not looked for as text."""

    field: str
    value: str
    wanted: bool


def is_tracker(lore: Lore) -> bool:
    return lore.tracked or (lore.title[:1] == "[" and lore.title[:8].lower() == "[tracker")


def is_standing(lore: Lore) -> bool:
    """It goes in on every turn, outside the limit and the budget."""
    return lore.rules.constant or is_tracker(lore)


def is_recap(lore: Lore) -> bool:
    return lore.recap is not None or lore.title[:9].lower() == "[summary]"


def unaware(lore: Lore) -> list[str]:
    """The characters whom its content keeps it from."""
    found = _UNAWARE.match(lore.content) if lore.content[:1] == "[" else None
    return [name for name in re.split(r"\s*(?:,|&|\band\b)\s*", found[1]) if name] if found else []


def condition_of(key: str) -> Condition | None:
    found = _CONDITION.fullmatch(key.strip()) if "[" in key else None
    if found is None:
        return None
    field = found[2].casefold()
    return Condition(_SCENE_FIELDS.get(field, field), found[3].strip().casefold(), not found[1])


def conditions(lore: Lore) -> list[Condition]:
    return [each for key in (*lore.keys, *lore.rules.secondary_keys) if (each := condition_of(key))]
