"""What the stages of one recall share, with the scene's era, place and company that gate entries."""

import operator
import random
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from propcache.api import cached_property

from lorestone.core.chat import Scene, Timers
from lorestone.core.entry import Condition, Entry, condition_of, conditions
from lorestone.core.settings import Settings
from lorestone.core.settings.recall import GatingSettings, SceneSettings
from lorestone.core.text import Speakers
from lorestone.core.trace import Trace
from lorestone.core.tracker import WORLD_STATE, shown
from lorestone.index.corpus import Corpus
from lorestone.index.embedders import Embedder
from lorestone.index.index import Index, Memo
from lorestone.index.keys import NATURAL, SILLYTAVERN, KeyIndex
from lorestone.index.lexicon import Lexicon, lexicon_of
from lorestone.index.passages import text_of
from lorestone.index.traits import Traits
from lorestone.index.vectors import VectorIndex

Values = set[str]
State = dict[str, Values]

_WORDINGS_KEPT = 1024
UNNAMED = "it goes in only when named"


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
    operators = {about.casefold(): name for about, name in gating.operators.items()}
    tolerances = {about.casefold(): name for about, name in gating.tolerances.items()}
    for about in gates | operators:
        comparison, tolerance = operators.get(about, "match_any"), tolerances.get(about, gating.tolerance)
        if reason := _why_closed(about, gates.get(about), state.get(about), comparison, tolerance):
            return reason
    return None


def _is_so(condition: Condition, state: State) -> bool:
    return any(condition.value in value for value in state.get(condition.field, ()))


def _why_closed(
    about: str, wanted: Values | None, scene: Values | None, comparison: str, tolerance: str
) -> str | None:
    if comparison in ("exists", "not_exists"):
        holds = bool(wanted) == (comparison == "exists")
        return None if holds else f"gated: it has {'a' if wanted else 'no'} {about}"
    if not wanted:
        return None
    gate = f"gated on {about} ({', '.join(sorted(wanted))})"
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


class Wording(NamedTuple):
    # With its macros filled in; then in its wrapper, as the writer will read it.
    content: str
    text: str
    tokens: int


@dataclass(slots=True)
class Candidate:
    slot: int
    entry: Entry
    relevance: float
    reasons: list[str]
    # It was named, or its author's rules put it in: no guess may take its place.
    firm: bool = False
    # Gives the reasons of a guess. They take work, so only those that go in are asked.
    explain: Callable[[], list[str]] | None = None
    # All of its content or some passages; then in its wrapper, as the writer will read it.
    content: str = ""
    text: str = ""
    tokens: int = 0
    in_part: bool = False
    sent_by_client: bool = False


@dataclass
class Context:
    index: Index
    scene: Scene
    settings: Settings
    trace: Trace
    embedder: Embedder | None = None
    vectors: VectorIndex[Entry] | None = None
    # The chat's messages, where some have left the prompt.
    past: Corpus | None = None
    # A bound in tokens on all lore, constants too.
    ceiling: int | None = None
    timers: Timers = field(default_factory=Timers)
    revealed: frozenset[str] = frozenset()
    # By slot and number, the chances of the entries' passages. And the entries that the story has mentioned.
    passages: Mapping[tuple[int, int], float] = field(default_factory=dict)
    topics: Container[int] = ()
    # The entries that go in only when named, and haven't been lately.
    unnamed: Container[int] = ()

    @cached_property
    def exact(self) -> bool:
        return self.settings.recall.mode == "keywords"

    @cached_property
    def limit(self) -> int:
        # SillyTavern has no entry limit, so the default one doesn't apply to its rules.
        return 0 if self.exact and not self.settings.given("recall.limit") else self.settings.recall.limit

    @cached_property
    def dice(self) -> random.Random:
        return random.Random(self.scene.seed)

    @cached_property
    def speakers(self) -> Speakers:
        return Speakers(self.scene.user, self.scene.character)

    @cached_property
    def prompt(self) -> str:
        """What the client already sends, with its spacing evened out."""
        return " ".join(self.scene.prompt.split())

    @cached_property
    def traits(self) -> Traits:
        return self.index.part(Traits, Traits)

    @cached_property
    def keys(self) -> KeyIndex:
        spelling = SILLYTAVERN if self.exact else NATURAL
        return self.index.part(spelling, lambda: KeyIndex(spelling))

    @cached_property
    def lexicon(self) -> Lexicon:
        return lexicon_of(self.index)

    @cached_property
    def lore(self) -> Corpus:
        index, lexicon = self.index, self.lexicon
        vectors = self.vectors if self.vectors and self.vectors.is_mostly_made else None
        parts = lexicon.analyser, lexicon.words, vectors, lexicon.series.runs(), lexicon.cuts
        return Corpus(len(index), lambda slot: text_of(index[slot]), *parts)

    @cached_property
    def wordings(self) -> dict[int, Wording]:
        memo = self.index.part(Wording, lambda: Memo[int, Wording](_WORDINGS_KEPT))
        return memo.under(self.speakers, self.settings.placement.template)

    @cached_property
    def characters_own(self) -> set[int]:
        """The active character's entry, by title or else by key, where the setting asks for it."""
        name = self.speakers.character
        if not (name and self.settings.recall.character_boost):
            return set()
        return set(self.traits.titled(name)) or self.keys.owners(self.keys.read(name), alone=True)

    @cached_property
    def pinned(self) -> set[int]:
        slots = (self.index.slots.get(entry_id) for entry_id in self.scene.pinned)
        return {slot for slot in slots if slot is not None and self.index.entries[slot]}

    @cached_property
    def state(self) -> State:
        """The scene's era, place, company and other fields."""
        trackers = (self.index[slot] for slot in sorted(self.traits.trackers))
        worlds = (each for each in trackers if each.kind == WORLD_STATE and not self.index.why_unusable(each))
        return scene_state(self.settings.scene, worlds)

    def passages_of(self, slot: int) -> dict[int, float]:
        return {number: chance for (owner, number), chance in self.passages.items() if owner == slot}

    def titled(self, title: str) -> list[int]:
        """The entries of that title that this view may use."""
        return [slot for slot in self.traits.titled(title) if not self.index.why_unusable(self.index[slot])]
