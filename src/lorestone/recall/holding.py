"""Holding the indexes that one recall or search reads, with their vectors ready."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import TypeVar

from lorestone.core.chat import Scene
from lorestone.core.errors import UnavailableError
from lorestone.core.settings import Settings
from lorestone.core.trace import Trace
from lorestone.core.view import View
from lorestone.index import embedding, messages
from lorestone.index.cache import showing
from lorestone.recall.context import Context
from lorestone.recall.signals import texts_to_embed
from lorestone.runtime import Runtime

_T = TypeVar("_T")


def holding(
    runtime: Runtime,
    view: View,
    scene: Scene,
    settings: Settings,
    trace: Trace,
    work: Callable[[Context], _T],
    ceiling: int | None = None,
) -> _T:
    model, is_exact = None, settings.recall.mode == "keywords"
    if not is_exact:
        # Before the index is held, so that a slow embedder keeps no other chat waiting.
        with trace.timing("embedding"):
            texts = texts_to_embed(scene.messages)
            embedding.note_language(runtime, view.campaign_id, texts)
            model = embedding.ready_embedder(runtime, view.campaign_id, texts, trace)
    has_past = scene.past.gone and settings.memory.past_budget and not is_exact
    with messages.following(runtime, scene) if has_past else nullcontext() as chat:
        told = messages.ready(runtime, chat, scene, model, trace, view.campaign_id) if chat else None
        with showing(runtime, view) as index:
            context = Context(index, scene, settings, trace, past=told, ceiling=ceiling)
            try:
                with trace.timing("vectors"):
                    if model:
                        context.vectors = embedding.ready_vectors(runtime, index, model, trace)
                        context.embedder = model
            except UnavailableError as error:
                trace.warn(embedding.give_up(runtime, view.campaign_id, error))
            return work(context)
