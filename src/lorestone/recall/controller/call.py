"""Carrying out the controller's plan for one turn. Whatever goes wrong, a decision comes of it."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from lorestone.connections.asking import Asker
from lorestone.core.connection import Prompt, Usage
from lorestone.core.errors import LorestoneError, NotFoundError
from lorestone.core.settings.models import Fallback
from lorestone.core.trace import Event, EventKind
from lorestone.recall.controller import live
from lorestone.recall.controller.decision import PLANS, Decision
from lorestone.recall.controller.run import ControllerRun, Pick
from lorestone.recall.controller.survey import Survey
from lorestone.store.tables import new_id

_INSTEAD = {
    "auto": "chosen by auto's scores",
    "named": "what the scene names",
    "bootstrap": "the constants and bootstrap entries",
    "constants": "the constants alone",
    "none": "left out",
}

_log = logging.getLogger(__name__)


@dataclass
class ControllerCall:
    asker: Asker
    decision: Decision = field(default_factory=Decision)
    _id: str = field(default_factory=new_id)
    _started: float = field(default_factory=time.monotonic)
    # Seconds spent importing an SDK, which are not the model's.
    _loading: float = 0

    def note(self, kind: EventKind, text: str, entry_ids: Sequence[str] = ()) -> None:
        spent = round((time.monotonic() - self._started) * 1000, 1)
        event = Event(kind=kind, text=text, entry_ids=list(entry_ids), milliseconds=spent)
        self.decision.events.append(event)
        live.publish(self.asker.runtime, self.asker.campaign_id, self._id, event)

    def decide(self, sit: Callable[[], ControllerRun], *, background: bool) -> None:
        """`sit` takes the survey, which is only worth its time if there is a model to ask."""
        settings = self.asker.settings.controller
        if background:
            self.decision.fallback = "auto"
            return self.note(
                "fallback", "A background request makes no call: lore is chosen by auto's scores."
            )
        try:
            self.asker.connection()
        except NotFoundError as error:
            return self._fall_back("auto", str(error))
        try:
            run = sit()
            self._note_reserved(run.survey)
            self.decision.settle(self._picks(run) if has_a_question(run.survey) else [], run)
        except LorestoneError as error:
            return self._fall_back(settings.on_error, str(error))
        except Exception as error:
            _log.exception("The controller failed.")
            return self._fall_back(settings.on_error, f"{type(error).__name__}, see the log.")
        if not self.decision.chosen and settings.on_empty != "respect":
            self.decision.fallback = settings.on_empty
            self.note("fallback", f"The controller picked nothing, so lore is {_INSTEAD[settings.on_empty]}.")
        return None

    def _note_reserved(self, survey: Survey) -> None:
        if reserved := [entry.id for entry in survey.reserved]:
            self.note("reserved", f"{len(reserved)} in by their own rules.", reserved)

    def _fall_back(self, fallback: Fallback, cause: str) -> None:
        self.decision.fallback = fallback
        self.decision.warnings.append(f"Lore is {_INSTEAD[fallback]}, without the controller. {cause}")
        self.note("fallback", self.decision.warnings[-1])

    def _picks(self, run: ControllerRun) -> list[Pick]:
        run.model_room = self.asker.room()
        plan, answers = PLANS[self.asker.settings.recall.mode](run), {}
        try:
            prompt = next(plan)
            while True:
                key = self._key(prompt)
                answers[key] = self._answer(key, prompt)
                prompt = plan.send(answers[key])
        except StopIteration as finished:
            # Only now, so that a swipe tries again after an answer that was of no use.
            self.asker.remember(answers)
            picks: list[Pick] = finished.value
            return picks

    def _key(self, prompt: Prompt) -> str:
        own, shared = self.asker.own, self.asker.settings.models
        sampling = own.temperature, own.max_tokens, shared.temperature, shared.max_tokens
        return self.asker.key_of(prompt, scope=str(sampling))

    def _answer(self, key: str, prompt: Prompt) -> str:
        def count(used: Usage) -> None:
            self.decision.usage += used

        if (known := self.asker.remembered(key)) is not None:
            count(Usage(cache_hits=1))
            return known
        asked = time.monotonic()
        from lorestone.llm import providers

        providers.load(self.asker.endpoint())
        self._loading += time.monotonic() - asked
        deadline = self._started + self._loading + self.asker.settings.controller.timeout
        return self.asker.ask(prompt, deadline=deadline, counted=count).text


def has_a_question(survey: Survey) -> bool:
    return bool(survey.entries) and any(message.content.strip() for message in survey.scene.messages)
