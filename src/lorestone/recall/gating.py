"""Whether an entry belongs in the scene's era, place and company."""

import operator
from collections.abc import Callable, Iterable

from lorestone.model.conventions import Condition, condition_of, conditions
from lorestone.model.entry import Entry
from lorestone.model.settings.recall import GatingSettings, SceneSettings
from lorestone.model.tracker import shown

Values = set[str]
State = dict[str, Values]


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


def scene_state(scene: SceneSettings, world_states: Iterable[Entry]) -> State:
    """The settings' word, and over it that of the world state."""
    named = {"era": scene.era, "place": scene.place, "type": scene.type, "present": scene.present}
    state = _by_field(scene.fields | named)
    for tracker in world_states:
        told = {name: value for name, value in tracker.values.items() if value not in (None, "")}
        state |= _by_field(
            {name: value if isinstance(value, list) else [shown(value)] for name, value in told.items()}
        )
    return state


def met_condition(entry: Entry, state: State) -> str | None:
    """The reason to go in, if a condition among its primary keys calls for the scene as it is."""
    for key in entry.keys:
        if (condition := condition_of(key)) and condition.wanted and _is_so(condition, state):
            return f"the scene meets its condition {key.strip()}"
    return None


def why_gated(entry: Entry, state: State, gating: GatingSettings) -> str | None:
    if not state:
        return None
    if not met_condition(entry, state):
        for condition in conditions(entry):
            if condition.field in state and _is_so(condition, state) != condition.wanted:
                negation = "" if condition.wanted else "not "
                return f"its condition wants {condition.field} {negation}to be {condition.value}"
    if not (entry.rules.gates or gating.operators):
        return None
    gates = _by_field(entry.rules.gates)
    operators = {field.casefold(): name for field, name in gating.operators.items()}
    tolerances = {field.casefold(): name for field, name in gating.tolerances.items()}
    for field in gates | operators:
        comparison, tolerance = operators.get(field, "match_any"), tolerances.get(field, gating.tolerance)
        if reason := _why_closed(field, gates.get(field), state.get(field), comparison, tolerance):
            return reason
    return None


def _is_so(condition: Condition, state: State) -> bool:
    return any(condition.value in value for value in state.get(condition.field, ()))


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
