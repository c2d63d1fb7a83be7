"""A tracker's typed fields: checking a value, and writing them out."""

import math
from contextlib import suppress

from lorestone.core.entry import Lore, TrackerField, is_tracker
from lorestone.core.errors import InvalidError

Value = float | str | list[str] | None

# The kind of the tracker whose fields gating reads.
WORLD_STATE = "world-state"


def field_named(tracker: Lore, name: str) -> TrackerField:
    for field in tracker.fields:
        if field.name.casefold() == name.strip().casefold():
            return field
    there = ", ".join(field.name for field in tracker.fields) or "none, since it is free text"
    raise InvalidError(f"{tracker.title} has no field {name}. Its fields: {there}.")


def checked(field: TrackerField, value: object) -> Value:
    """The value as it is stored. `None` clears the field."""
    if value is None:
        return None
    if field.type == "list":
        items = value if isinstance(value, list) else str(value).split(",")
        return list(dict.fromkeys(filter(None, (" ".join(str(item).split()) for item in items))))
    if field.type == "number":
        return _in_range(field, number_of(field, value))
    text = " ".join((", ".join(map(str, value)) if isinstance(value, list) else shown(value)).split())
    if field.type == "text":
        return text
    choice = next((each for each in field.choices if each.casefold() == text.casefold()), None)
    if choice is None:
        raise InvalidError(f"{field.name} can't be {text}. It is one of: {', '.join(field.choices)}.")
    return choice


def number_of(field: TrackerField, value: object) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(str(value))):
            return number
    raise InvalidError(f"{field.name} is a number, and {value} is none.")


def check_tracker(tracker: Lore) -> None:
    """That its fields make sense, and that each value fits its field."""
    names = [field.name.casefold() for field in tracker.fields]
    for field in tracker.fields:
        if names.count(field.name.casefold()) > 1:
            raise InvalidError(f"{tracker.title} has two fields named {field.name}. Rename one.")
        if field.type == "choice" and not field.choices:
            raise InvalidError(f"{field.name} is a choice, and has nothing to choose from. Give it choices.")
        if field.minimum is not None and field.maximum is not None and field.minimum > field.maximum:
            raise InvalidError(f"The minimum of {field.name} is above its maximum. Swap them.")
        checked(field, tracker.values.get(field.name))


def shown(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return f"{value:.12g}" if isinstance(value, float) else "" if value is None else str(value)


def is_empty(lore: Lore) -> bool:
    return bool(lore.fields) and not (lore.content.strip() or any(map(shown, lore.values.values())))


def full_text(lore: Lore) -> str:
    """The content, then a line for each field."""
    if not lore.fields:
        return lore.content
    lines = (
        f"{each.name}: {shown(lore.values.get(each.name)) or '(none)'}{_limits(each)}" for each in lore.fields
    )
    return "\n".join(filter(None, (lore.content, *lines)))


def searched_text(lore: Lore) -> str:
    """Fields that stand still, as an infobox's do, are text like the rest. A tracker's change each turn."""
    return full_text(lore) if lore.fields and not is_tracker(lore) else lore.content


def _in_range(field: TrackerField, number: float) -> float:
    if (field.minimum is not None and number < field.minimum) or (
        field.maximum is not None and number > field.maximum
    ):
        raise InvalidError(f"{field.name} can't be {shown(number)}. Keep it in its range{_limits(field)}.")
    return number


def _limits(field: TrackerField) -> str:
    if field.type == "choice":
        return f" ({' | '.join(field.choices)})"
    least, most = shown(field.minimum), shown(field.maximum)
    if least and most:
        return f" ({least} to {most})"
    return f" (at least {least})" if least else f" (at most {most})" if most else ""
