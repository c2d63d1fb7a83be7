"""Whether an entry belongs in the scene's era, place and company."""

import operator
from collections.abc import Callable

from lorestone.model.entry import Entry
from lorestone.model.settings import Settings

Values = set[str]


def _as_numbers(compare: Callable[[float, float], bool]) -> Callable[[Values, Values], bool]:
    def holds(wanted: Values, scene: Values) -> bool:
        try:
            return compare(float(min(wanted)), float(min(scene)))
        except ValueError:
            return False

    return holds


# The entry's values, against the scene's.
_COMPARISONS: dict[str, Callable[[Values, Values], bool]] = {
    "match_any": lambda wanted, scene: bool(wanted & scene),
    "match_all": operator.le,
    "not_any": lambda wanted, scene: not wanted & scene,
    "eq": operator.eq,
    "gt": _as_numbers(operator.gt),
    "lt": _as_numbers(operator.lt),
}


def why_gated(entry: Entry, settings: Settings) -> str | None:
    gating = settings.gating
    if not (entry.rules.gates or gating.operators):
        return None
    scene = settings.scene
    state = _by_field(
        scene.fields | {"era": scene.era, "place": scene.place, "type": scene.type, "present": scene.present}
    )
    if not state:
        return None
    gates = _by_field(entry.rules.gates)
    operators = {field.casefold(): name for field, name in gating.operators.items()}
    tolerances = {field.casefold(): name for field, name in gating.tolerances.items()}
    for field in gates | operators:
        comparison, tolerance = operators.get(field, "match_any"), tolerances.get(field, gating.tolerance)
        if reason := _why_closed(field, gates.get(field), state.get(field), comparison, tolerance):
            return reason
    return None


def _why_closed(
    field: str, wanted: Values | None, scene: Values | None, comparison: str, tolerance: str
) -> str | None:
    if comparison in ("exists", "not_exists"):
        holds = bool(wanted) == (comparison == "exists")
        return None if holds else f"gated: it has {'a' if wanted else 'no'} {field}"
    if not wanted:
        return None
    gate = f"gated on {field} ({', '.join(sorted(wanted))})"
    if not scene:
        return f"{gate}, which the scene doesn't set" if tolerance == "strict" else None
    if _COMPARISONS[comparison](wanted, scene) or (tolerance == "lenient" and comparison.startswith("match")):
        return None
    return f"{gate}, and the scene has {', '.join(sorted(scene))}"


def _by_field(fields: dict[str, list[str]]) -> dict[str, Values]:
    return {
        name.casefold(): {each.strip().casefold() for each in values}
        for name, values in fields.items()
        if values
    }
