"""A pass's questions to its model. Good answers are kept, so work that is stopped goes on where it was."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from lorestone.connections import asking
from lorestone.core.connection import Feature, Prompt
from lorestone.llm import prompts
from lorestone.llm.answers import read_json
from lorestone.runtime import Runtime

_T = TypeVar("_T")
_PROSE = ("recap", "summary")


def is_connected(runtime: Runtime) -> bool:
    return bool(asking.every(runtime))


class PassModel:
    def __init__(self, runtime: Runtime, campaign_id: str, feature: Feature) -> None:
        """Raises if the feature has no model to ask."""
        self._asker = asking.asker_for(runtime, feature, campaign_id)
        self._asker.endpoint()
        self.unusable = 0

    def ask(
        self,
        name: str,
        question: str,
        key: str,
        read: Callable[[Any], _T | None],
        *,
        fields: Mapping[str, object] | None = None,
        known_by: str = "",
        overridable: bool = True,
    ) -> _T | None:
        """What `read` makes of the JSON object that has `key`. `None` if the answer is of no use.

        An answer is kept under its question, or under `known_by` where the rest of the question may drift.
        """
        guidance = prompts.instructions(name, self._asker.own.prompt if overridable else "", fields or {})
        known_as = self._asker.key_of(Prompt(instructions=guidance, question=known_by or question))
        if (text := (kept := self._asker.remembered(known_as))) is None:
            reply = self._asker.ask(Prompt(instructions=guidance, question=question))
            text = "" if reply.cut_off else reply.text
        # Small models give a recap or a summary bare.
        answer = {key: text} if key in _PROSE and text and "{" not in text else read_json(text, [key])
        # Small models leave out the object around a list.
        answer = {key: answer} if isinstance(answer, list) else answer
        found = read(answer) if isinstance(answer, dict) and key in answer else None
        if found is None:
            self.unusable += 1
        elif kept is None:
            self._asker.remember({known_as: text})
        return found

    def warnings(self) -> list[str]:
        if not self.unusable:
            return []
        return [
            f"{self.unusable} of the model's answers could not be used. Run it again to repeat those alone, "
            f"or give {self._asker.feature}.connection a stronger model."
        ]


def text_in(value: object, longest: int = 20_000) -> str:
    if isinstance(value, list):
        value = "\n".join(each for each in value if isinstance(each, str))
    return value.replace("\0", "").strip()[:longest] if isinstance(value, str) else ""


def line_in(value: object, longest: int = 120) -> str:
    return " ".join(text_in(value).split())[:longest]


def names_in(value: object, most: int = 12) -> list[str]:
    listed = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return list(dict.fromkeys(filter(None, (line_in(each, 60) for each in listed))))[:most]


def objects_in(value: object) -> list[dict[str, Any]] | None:
    """`None` where there is no list, or one with nothing of use in it."""
    listed = [value] if isinstance(value, dict) else value
    if not isinstance(listed, list):
        return None
    found = [each for each in listed if isinstance(each, dict)]
    return found if found or not listed else None
