"""Answering a question that someone typed. No rule of timing or gating applies, and no budget."""

from dataclasses import replace
from functools import partial

import numpy as np

from lorestone.core.chat import Message, Scene
from lorestone.core.errors import InvalidError, UnavailableError
from lorestone.core.job import Progress, no_progress
from lorestone.core.results import Hit
from lorestone.core.settings import Settings
from lorestone.core.text import well_formed
from lorestone.core.tokens import estimate_tokens
from lorestone.core.trace import Trace
from lorestone.core.tracker import full_text
from lorestone.core.view import View
from lorestone.index.arrays import best_first
from lorestone.index.embedders.embedder import ModelCache
from lorestone.index.embedders.hub import model_files
from lorestone.index.embedders.network import Network
from lorestone.index.passages import place_of
from lorestone.recall import excerpts
from lorestone.recall.auto import reasons_for
from lorestone.recall.context import Context
from lorestone.recall.fusion import chances_within, meant
from lorestone.recall.holding import holding
from lorestone.recall.matching import Matching
from lorestone.recall.signals import Signals
from lorestone.runtime import Runtime

# How many hits the cross-encoder rereads, and its say against the first ranking's.
REREAD = 30
_SECOND_OPINION = 0.3
# A question that some entry may answer gets the long shots too. One that none may gets nothing.
_PLAUSIBLE, _LONG_SHOT = 0.001, 0.00005

_RERANKER_SECONDS = 1
# Tokens of a long entry.
_MOST_SHOWN = 400
# Whatever the limit, so that a hit's relevance doesn't depend on it.
_MOST_READ = 100


class _Rerankers(ModelCache[Network]):
    """By name."""


def ranked_hits(context: Context, limit: int) -> list[Hit]:
    if not len(context.index):
        return []
    signals = Signals(context)
    matching = signals.matching(0)
    # Whoever types a word or two wants every entry that has them, however many there are.
    has_all = context.lexicon.words.holding_all(matching.terms.tolist(), signals.size) & signals.usable
    found = meant(matching, also=best_first(matching.match.max(0), _MOST_READ).tolist())
    relevance = found.by_slot(signals.size)
    relevance += (1 - relevance) * 0.6 * signals.history.freshest
    relevance += (1 - relevance) * has_all * np.float32(0.05)
    relevance[relevance < (_LONG_SHOT if relevance.max() >= _PLAUSIBLE else _PLAUSIBLE)] = 0
    return [
        _hit(slot, float(relevance[slot]), reasons_for(slot, signals), matching, context)
        for slot in best_first(relevance, limit).tolist()
    ]


def _hit(slot: int, relevance: float, reasons: list[str], matching: Matching, context: Context) -> Hit:
    """All of a short entry, and of a long one the passages that match. Its place is that of the best."""
    entry, cut = context.index[slot], context.lore.cut(slot)
    chances = chances_within(matching, slot) if len(cut.spans) > 1 else {0: 1.0}
    best = cut.passage(number := max(chances, key=chances.__getitem__))
    in_part = estimate_tokens(entry.content) > excerpts.SHORT
    text = (
        excerpts.of_entry(entry, cut, chances, is_the_topic=False, room=_MOST_SHOWN)
        if in_part
        else full_text(entry)
    )
    return Hit(entry, relevance, reasons, text, best if number else "", in_part, place_of(entry, [best]))


def reranked(hits: list[Hit], query: str, cross_encoder: Network) -> list[Hit]:
    """The cross-encoder reads each text alone, so its opinion is added to the first ranking's."""
    head = hits[:REREAD]
    texts = (well_formed(f"{hit.entry.title}: {(hit.text or hit.entry.content)[:2000]}") for hit in head)
    opinions = np.array([cross_encoder.run((well_formed(query), text)).flat[-1] for text in texts])
    before = np.array([hit.relevance for hit in head])
    scores = np.log(before) + _SECOND_OPINION * opinions
    # The same chances, dealt out in the new order.
    return [
        replace(
            head[number],
            relevance=float(relevance),
            reasons=[*head[number].reasons, "reread by the cross-encoder"],
        )
        for number, relevance in zip(np.argsort(-scores, kind="stable").tolist(), before, strict=True)
    ] + hits[REREAD:]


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
    limit = settings.recall.limit
    wanted = max(limit, REREAD) if limit and settings.search.rerank else limit
    scene = Scene([Message("user", query)])
    hits = holding(runtime, view, scene, settings, trace, partial(ranked_hits, limit=wanted))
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
    waits: bool = True,
) -> list[Hit]:
    """In a server, a caller that doesn't wait goes on while the model is fetched."""
    name = settings.search.reranker
    models = runtime.state(_Rerankers)

    def make() -> Network:
        return Network(*model_files(name, progress))

    try:
        hurried = not waits and runtime.jobs.running
        model = models.load_aside(name, make, _RERANKER_SECONDS) if hurried else models.load(name, make)
        if model is None:
            raise UnavailableError("it is still loading")
        return reranked(hits, query, model)
    except UnavailableError as error:
        trace.warn(f"The search goes on without the cross-encoder: {error}.")
        return hits
