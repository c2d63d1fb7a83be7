"""Answering a question that someone typed. No rule of timing or gating applies, and no budget."""

from lorestone.index.arrays import best_first
from lorestone.model.results import Hit
from lorestone.recall.context import Context
from lorestone.recall.fusion import fuse, reasons_for
from lorestone.recall.signals import gather


def find(context: Context, limit: int) -> list[Hit]:
    signals = gather(context)
    relevance = fuse(signals, context)
    return [
        Hit(context.index[slot], float(relevance[slot]), reasons_for(slot, signals, context))
        for slot in best_first(relevance, limit).tolist()
    ]
