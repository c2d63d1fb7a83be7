"""Answering a question that someone typed. No rule of timing or gating applies, and no budget."""

import numpy as np

from lorestone.index.arrays import best_first
from lorestone.index.embedders.network import Network
from lorestone.model.results import Hit
from lorestone.model.text import well_formed
from lorestone.recall.context import Context
from lorestone.recall.fusion import chances_meant
from lorestone.recall.reasons import reasons_for
from lorestone.recall.signals import Signals

# How many hits the cross-encoder rereads, and its say against the first ranking's.
REREAD = 30
_SECOND_OPINION = 0.3
# A question that some entry may answer gets the long shots too. One that none may gets nothing.
_PLAUSIBLE, _LONG_SHOT = 0.001, 0.00005


def find(context: Context, limit: int) -> list[Hit]:
    if not len(context.index):
        return []
    signals = Signals(context)
    relevance = chances_meant(signals, 0, signals.usable)
    relevance += (1 - relevance) * 0.6 * signals.history.freshest
    # Whoever types a word or two wants every entry that has them, however many there are.
    terms = set(context.lexicon.analyser.terms(signals.spoken[0]))
    has_all = context.lexicon.words.holding_all(terms, signals.size) & signals.usable
    relevance += (1 - relevance) * has_all * np.float32(0.05)
    relevance[relevance < (_LONG_SHOT if relevance.max() >= _PLAUSIBLE else _PLAUSIBLE)] = 0
    return [
        Hit(context.index[slot], float(relevance[slot]), reasons_for(slot, signals))
        for slot in best_first(relevance, limit).tolist()
    ]


def reranked(hits: list[Hit], query: str, cross_encoder: Network) -> list[Hit]:
    """The cross-encoder reads each text alone, so its opinion is added to the first ranking's."""
    head = hits[:REREAD]
    texts = (well_formed(f"{hit.entry.title}: {hit.entry.content[:2000]}") for hit in head)
    opinions = np.array([cross_encoder.run((well_formed(query), text)).flat[-1] for text in texts])
    before = np.array([hit.relevance for hit in head])
    scores = np.log(before) + _SECOND_OPINION * opinions
    # The same chances, dealt out in the new order.
    return [
        Hit(head[number].entry, float(relevance), [*head[number].reasons, "reread by the cross-encoder"])
        for number, relevance in zip(np.argsort(-scores, kind="stable").tolist(), before, strict=True)
    ] + hits[REREAD:]
