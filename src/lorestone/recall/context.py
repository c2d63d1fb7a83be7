"""What the stages of one recall share."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from lorestone.index.embedders import Embedder
from lorestone.index.index import Index
from lorestone.index.keys import KeyIndex
from lorestone.index.lexicon import Lexicon, lexicon_of
from lorestone.index.memo import Memo
from lorestone.index.spelling import NATURAL, SILLYTAVERN
from lorestone.index.traits import Traits
from lorestone.index.vectors import VectorIndex
from lorestone.model.entry import Entry
from lorestone.model.markup import Speakers
from lorestone.model.once import cached_property
from lorestone.model.scene import Scene, Timers
from lorestone.model.settings import Settings
from lorestone.model.trace import Trace
from lorestone.model.tracker import WORLD_STATE
from lorestone.recall.gating import State, scene_state

_WORDINGS_KEPT = 1024


class Meaning(NamedTuple):
    embedder: Embedder
    vectors: VectorIndex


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
    # As the writer will read it.
    text: str = ""
    tokens: int = 0
    sent_by_client: bool = False


@dataclass
class Context:
    index: Index
    scene: Scene
    settings: Settings
    trace: Trace
    meaning: Meaning | None = None
    # A bound in tokens on all lore, constants too.
    ceiling: int | None = None
    timers: Timers = field(default_factory=Timers)
    revealed: frozenset[str] = frozenset()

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

    def build_parts(self) -> None:
        # An automaton is built when it is first asked.
        _ = self.traits, self.keys.read(""), self.index.usable()
        if not self.exact:
            list(self.lexicon.names.find(""))

    def titled(self, title: str) -> list[int]:
        """The entries of that title that this view may use."""
        return [slot for slot in self.traits.titled(title) if not self.index.why_unusable(self.index[slot])]
