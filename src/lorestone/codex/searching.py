"""Search, for every surface."""

from functools import partial

from lorestone.codex import embedding
from lorestone.codex.runtime import Runtime
from lorestone.index.embedders.network import Network
from lorestone.index.embedders.shelf import Shelf
from lorestone.model.errors import InvalidError, UnavailableError
from lorestone.model.progress import Progress, no_progress
from lorestone.model.results import Hit
from lorestone.model.scene import Message, Scene
from lorestone.model.settings import Settings
from lorestone.model.trace import Trace
from lorestone.model.view import View
from lorestone.recall.context import Context
from lorestone.recall.search import REREAD, find, reranked
from lorestone.recall.signals import texts_to_embed

_RERANKERS: Shelf[Network] = Shelf()
_RERANKER_SECONDS = 1


def search(
    runtime: Runtime,
    view: View,
    query: str,
    settings: Settings,
    *,
    limit: int = 10,
    trace: Trace | None = None,
    progress: Progress = no_progress,
) -> list[Hit]:
    """Best first. A `trace` gets the warnings."""
    if not isinstance(query, str):
        raise InvalidError(f"A query is text, not {type(query).__name__}.")
    settings = settings.overlaid({"recall.mode": "auto", "recall.limit": limit})
    if not query.strip():
        return []
    trace = trace or Trace(mode="auto")
    scene = Scene([Message("user", query)])
    model = embedding.ready_embedder(runtime, view.campaign_id, texts_to_embed(scene.messages), trace)
    with runtime.index(view.campaign_id).showing(view) as index:
        try:
            meaning = embedding.ready_meaning(runtime, index, model, trace)
        except UnavailableError as error:
            embedding.give_up(runtime, error, trace)
            meaning = None
        limit = settings.recall.limit
        wanted = max(limit, REREAD) if limit and settings.search.rerank else limit
        hits = find(Context(index, scene, settings, trace, meaning), wanted)
    if settings.search.rerank and hits:
        hits = reread(runtime, hits, query, settings, trace, progress)
    return hits[: limit or None]


def reread(
    runtime: Runtime,
    hits: list[Hit],
    query: str,
    settings: Settings,
    trace: Trace,
    progress: Progress = no_progress,
    *,
    patient: bool = True,
) -> list[Hit]:
    """In a server, a caller that isn't patient goes on while the model is fetched."""
    name = settings.search.reranker
    make = partial(Network, name, progress)
    try:
        hurried = not patient and runtime.jobs.running
        model = (
            _RERANKERS.load_aside(name, make, _RERANKER_SECONDS) if hurried else _RERANKERS.load(name, make)
        )
        if model is None:
            raise UnavailableError("it is still loading")
        return reranked(hits, query, model)
    except UnavailableError as error:
        trace.warn(f"The search goes on without the cross-encoder: {error}.")
        return hits
