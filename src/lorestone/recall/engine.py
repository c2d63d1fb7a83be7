"""Recall, for every surface."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from lorestone.connections.asking import Asker
from lorestone.core.chat import Scene
from lorestone.core.connection import Prompt
from lorestone.core.errors import InvalidError
from lorestone.core.results import Hit, Recall
from lorestone.core.settings import Settings
from lorestone.core.trace import Trace
from lorestone.core.view import View
from lorestone.llm.endpoint import Endpoint
from lorestone.recall import pipeline
from lorestone.recall.context import Context
from lorestone.recall.controller import survey
from lorestone.recall.controller.call import ControllerCall, has_a_question
from lorestone.recall.controller.decision import PLANS, Decision
from lorestone.recall.controller.run import ControllerRun, Note
from lorestone.recall.controller.survey import Survey
from lorestone.recall.holding import holding
from lorestone.recall.search import REREAD, reread, search
from lorestone.recall.signals import story
from lorestone.runtime import Runtime


def recall(
    runtime: Runtime,
    view: View,
    scene: Scene,
    settings: Settings,
    *,
    ceiling: int | None = None,
    earlier: Decision | None = None,
    lent: Endpoint | None = None,
) -> tuple[Recall, Decision | None]:
    """Stores nothing but a count of model calls. `ceiling` bounds all lore in tokens, constants too.

    In a controller's mode, an `earlier` decision is applied as it stands, with no call.
    """
    trace = Trace(mode=settings.recall.mode, as_of=view.as_of.name if view.as_of else None)
    if settings.recall.mode not in PLANS:
        return holding(runtime, view, scene, settings, trace, pipeline.run, ceiling), None
    # The rules run before the controller and after it, and their dice must fall the same.
    scene = replace(scene, seed=random.getrandbits(32)) if scene.seed is None else scene
    call = ControllerCall(Asker(runtime, "controller", settings, view.campaign_id, lent))
    if earlier:
        told = [event for event in earlier.events if event.kind != "injected"]
        call.decision = replace(earlier, events=told)
    else:
        with trace.timing("controller"):
            start = partial(controller_run, runtime, view, scene, settings, trace, call.note)
            call.decide(start, background=scene.generation == "quiet")
    decision = call.decision
    run = partial(pipeline.run, controller=decision.apply)
    result = holding(runtime, view, scene, settings, trace, run, ceiling)
    sent = [hit.entry.id for hit in result.hits]
    call.note("injected", f"{len(sent)} sent, in {result.tokens} tokens.", sent)
    trace.events, trace.usage = decision.events, decision.usage
    trace.warnings += decision.warnings
    return result, decision


def preview(runtime: Runtime, view: View, scene: Scene, settings: Settings) -> Prompt:
    """The first prompt that the controller would be sent. It needs no connection."""
    if (mode := settings.recall.mode) not in PLANS:
        raise InvalidError(f"The mode {mode} asks no model, so it has no prompt. Use {', '.join(PLANS)}.")
    asked = controller_run(runtime, view, scene, settings, Trace(mode=mode), lambda *_event: None)
    if not has_a_question(asked.survey):
        raise InvalidError(
            "The controller wouldn't be asked: the scene is empty, or it has no entry to pick."
        )
    return next(PLANS[mode](asked))


def controller_run(
    runtime: Runtime, view: View, scene: Scene, settings: Settings, trace: Trace, note: Note
) -> ControllerRun:
    """What a plan works with. The index is held only while the survey is taken, and for each search."""

    def take(context: Context) -> Survey:
        trees = {book_id: runtime.nodes(book_id) for book_id in context.index.books}
        return survey.take(pipeline.rank(context), trees, context)

    def look_for(query: str) -> list[str]:
        plain = settings.overlaid({"search.rerank": False})
        return [hit.entry.id for hit in search(runtime, view, query, plain, limit=REREAD)]

    def reorder(pool: Sequence[str]) -> list[str]:
        hits = [Hit(taken.entries[each], max(taken.relevance.get(each, 0), 1e-4), []) for each in pool]
        short = {taken.entries[each].id: each for each in pool}
        hits = reread(runtime, hits, story(scene.messages)[0], settings, trace, waits=False)
        return [short[hit.entry.id] for hit in hits]

    # Its verdicts would be of a ranking that is made again afterwards.
    taken = holding(runtime, view, scene, settings, Trace(mode=trace.mode), take)
    return ControllerRun(taken, look_for, reorder, note)
