"""One turn's exchange with the controller: the frame of each prompt, and the reading of each answer."""

import sys
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, get_args

from propcache.api import cached_property

from lorestone.core.connection import Prompt
from lorestone.core.errors import UnavailableError
from lorestone.core.settings.models import Confidence, ControllerSettings
from lorestone.core.tokens import estimate_tokens
from lorestone.core.trace import EventKind
from lorestone.llm import prompts
from lorestone.llm.answers import Roster, read_json
from lorestone.recall.controller import prompt_parts
from lorestone.recall.controller.outline import OutlineBranch
from lorestone.recall.controller.prompt_parts import PromptPart
from lorestone.recall.controller.survey import Survey

_T = TypeVar("_T")
# Yields prompts, is sent their answers, and returns what came of them.
Plan = Generator[Prompt, str, _T]
Note = Callable[[EventKind, str, Sequence[str]], None]

# How many of `auto`'s best are shown beside a tree.
LIKELY = 16
ENTRY_KEYS = ("entries", "finish", "selected", "picks", "ids")
BRANCH_KEYS = ("categories", "nodes", "scopes")
# Shares of the prompt. Lists of entries get all that the rest leaves.
_SCENE, _BACKGROUND, _OUTLINE, _HINTS = 0.25, 0.1, 0.3, 0.03
_MOST_WITH_NO_LIMIT = 50
_CLOSING = "Answer with the JSON object alone."


class UnreadableError(UnavailableError):
    """The model answered, and nothing could be made of it."""


class Pick(NamedTuple):
    # The short id.
    entry: str
    # None for an entry of a pool that was sent whole.
    confidence: Confidence | None
    reason: str = ""


@dataclass
class ControllerRun:
    survey: Survey
    # Gives entries' own ids, best first.
    search: Callable[[str], list[str]]
    # Puts short ids in a better order.
    rerank: Callable[[Sequence[str]], list[str]]
    note: Note
    # The short ids of all that any prompt has listed. Only these can be picked.
    shown: dict[str, None] = field(default_factory=dict)
    # What the model's context leaves for a prompt.
    model_room: int = sys.maxsize

    @property
    def prompt_tokens(self) -> int:
        return min(self.settings.prompt_tokens, self.model_room)

    @property
    def settings(self) -> ControllerSettings:
        return self.survey.settings.controller

    @cached_property
    def branches(self) -> dict[str, OutlineBranch]:
        return {each.id: each for branch in self.survey.branches for each in branch.walk()}

    @cached_property
    def _scene(self) -> PromptPart:
        return prompt_parts.scene(self.survey, self.share(_SCENE))

    @cached_property
    def _background(self) -> PromptPart:
        return prompt_parts.background(self.survey, self.share(_BACKGROUND))

    def share(self, share: float) -> int:
        return int(self.prompt_tokens * share)

    def outline(self, deepest: int) -> PromptPart:
        return prompt_parts.outline("Categories", self.survey.branches, deepest, self.share(_OUTLINE))

    def room(self, task: str, *taken: PromptPart) -> int:
        """The tokens left for lists of entries."""
        texts = [self._instructions(task), self._scene.text, self._background.text, _CLOSING]
        used = estimate_tokens("\n\n".join([*texts, *(part.text for part in taken)]))
        return max(self.prompt_tokens - used - self.share(_HINTS), 0)

    def steady_room(self, task: str) -> int:
        """The same whatever the scene, so that what fills it can be cached."""
        rest = self.share(1 - _SCENE - _BACKGROUND - 2 * _HINTS)
        return rest - estimate_tokens(self._instructions(task) + _CLOSING)

    def likely_line(self) -> PromptPart:
        line = ", ".join(self.survey.likely(LIKELY))
        return prompt_parts.section("Likely, best first", [("", line)] if line else [], self.share(_HINTS))

    def ask(self, task: str, steady: PromptPart, *parts: PromptPart) -> Plan[dict[str, Any] | list[Any]]:
        """`steady` is the same from turn to turn, and goes first."""
        listed = [each for part in (steady, *parts) for each in part.ids if each in self.survey.entries]
        self.shown |= dict.fromkeys(listed)
        if listed:
            self.tell("manifest", f"{len(listed)} of {len(self.survey.entries)} entries are listed.", listed)
        notes = [(each, f"{each}: {note}") for each in listed if (note := self.survey.freshness.get(each))]
        hints = prompt_parts.section("Lately", notes, self.share(_HINTS))
        changing = [self._background, *parts, hints, self._scene, PromptPart(_CLOSING)]
        text = yield Prompt(
            instructions=self._instructions(task),
            reference=steady.text,
            question="\n\n".join(part.text for part in changing if part.text),
        )
        answer = read_json(text, (*ENTRY_KEYS, *BRANCH_KEYS, "open", "search", "retrieve"))
        if answer is None:
            said = prompt_parts.one_line(text, 80)
            raise UnreadableError(f"The controller's answer has no JSON, or is cut off: “{said}”")
        return answer

    def picks(self, references: Iterable[Any]) -> list[Pick]:
        """Those that were listed, each once."""
        roster = Roster({each: self.survey.entries[each].label for each in self.shown})
        picks: dict[str, Pick] = {}
        for reference in references:
            if short := roster.find(reference):
                said = reference if isinstance(reference, dict) else {}
                reason = prompt_parts.one_line(str(said.get("reason") or ""), 120)
                picks.setdefault(short, Pick(short, _confidence(said.get("confidence")), reason))
        return list(picks.values())

    def scopes(self, references: Iterable[Any], listed: Iterable[str]) -> list[OutlineBranch]:
        roster = Roster({each: self.branches[each].label for each in listed})
        return [self.branches[each] for each in dict.fromkeys(filter(None, map(roster.find, references)))]

    def under(self, branches: Iterable[OutlineBranch]) -> list[str]:
        """The entries of these branches that may be picked, best first."""
        inside = {each for branch in branches for each in branch.entries()}
        return [each for each in self.survey.ranking if each in inside]

    def tell(self, kind: EventKind, text: str, entries: Iterable[str] = ()) -> None:
        self.note(kind, text, [self.survey.entries[each].id for each in entries])

    def _instructions(self, task: str) -> str:
        # Twice the limit is asked for, since the budget and the entries' own rules turn some away.
        most = 2 * self.survey.settings.recall.limit or _MOST_WITH_NO_LIMIT
        fields = {"maxEntries": most, "maxScopes": self.settings.scope_limit}
        return prompts.instructions(f"controller_{task}", self.settings.prompt, fields)


def listed_under(answer: Mapping[str, Any] | list[Any], keys: Iterable[str]) -> list[Any] | None:
    """The list under the first of the keys that the answer has. A bare list answers any question."""
    if isinstance(answer, list):
        return answer
    key = next((key for key in keys if key in answer), None)
    if key is None:
        return None
    value = answer[key]
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def _confidence(said: object) -> Confidence:
    if isinstance(said, int | float) and not isinstance(said, bool):
        share = said / 100 if said > 1 else said
        return "high" if share >= 0.75 else "medium" if share >= 0.4 else "low"
    tiers: tuple[Confidence, ...] = get_args(Confidence)
    return next((tier for tier in tiers if tier == str(said).strip().lower()), "medium")
