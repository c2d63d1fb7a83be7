"""All that the controller may see of one turn, as plain data that outlives the hold on the index."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lorestone.core.book import Node
from lorestone.core.chat import Scene
from lorestone.core.entry import Entry, is_standing
from lorestone.core.settings import Settings
from lorestone.index.arrays import best_first
from lorestone.recall.context import UNNAMED, Candidate, Context
from lorestone.recall.controller.outline import OutlineBranch, branches_of
from lorestone.recall.fusion import fuse
from lorestone.recall.rules import is_bootstrapping, why_barred
from lorestone.recall.signals import Signals, story


@dataclass(frozen=True, slots=True)
class Survey:
    scene: Scene
    settings: Settings
    # What may be picked, in the books' order. The keys are the short ids of prompts, the same on each turn.
    entries: dict[str, Entry]
    # The same ids, best first by `auto`, and the relevance of those that have any.
    ranking: list[str]
    relevance: dict[str, float]
    branches: list[OutlineBranch]
    seeds: list[Entry]
    freshness: dict[str, str]
    # What goes in without a pick.
    reserved: list[Entry]

    def likely(self, count: int) -> list[str]:
        return [each for each in self.ranking[:count] if each in self.relevance]


def short_id(slot: int) -> str:
    return f"e{slot + 1}"


def is_reserved(candidate: Candidate, context: Context) -> bool:
    """The author's rules put it in, so the controller has no say."""
    entry = candidate.entry
    return (
        is_standing(entry)
        or entry.id in context.scene.pinned
        or candidate.slot in context.traits.switches
        or candidate.slot in context.characters_own
        or entry.id in context.timers.sticky
        or is_bootstrapping(entry, context)
        or (candidate.firm and context.settings.controller.keep_named)
    )


def why_not_offered(slot: int, context: Context) -> str | None:
    entry = context.index[slot]
    if is_standing(entry) or slot in context.traits.switches:
        return "only its own rules let it in"
    if slot in context.unnamed:
        return UNNAMED
    return why_barred(entry, context) or (None if entry.content.strip() else "it has no content")


def take(candidates: Sequence[Candidate], trees: Mapping[str, Sequence[Node]], context: Context) -> Survey:
    """`candidates` are `auto`'s, and `trees` are by book id."""
    index, settings = context.index, context.settings
    usable = {slot: index[slot] for slot in np.flatnonzero(index.usable()).tolist()}
    summaries_only = settings.controller.descriptions == "summary-only"
    entries = {
        short_id(slot): entry
        for slot, entry in usable.items()
        if (entry.summary.strip() or not summaries_only) and not why_not_offered(slot, context)
    }
    scores = {short_id(each.slot): each.relevance for each in candidates}
    if entries and story(context.scene.messages):
        # `auto` stops a little past the limit, and the controller can read further.
        fused = fuse(Signals(context)).by_slot
        for slot in best_first(fused, 0).tolist():
            scores.setdefault(short_id(slot), float(fused[slot]))
    relevance = {each: score for each, score in scores.items() if each in entries}
    new_chat = context.scene.length <= settings.recall.new_chat_threshold
    return Survey(
        context.scene,
        settings,
        entries,
        ranking=[*relevance, *(each for each in entries if each not in relevance)],
        relevance=relevance,
        branches=[] if settings.recall.mode == "two-stage" else _branches(usable, trees, context),
        seeds=[entry for entry in usable.values() if new_chat and entry.rules.seed],
        freshness=_freshness(context),
        reserved=[each.entry for each in candidates if is_reserved(each, context)],
    )


def _branches(
    usable: Mapping[int, Entry], trees: Mapping[str, Sequence[Node]], context: Context
) -> list[OutlineBranch]:
    index = context.index
    return branches_of(
        {short_id(slot): entry for slot, entry in usable.items()},
        [(book, trees.get(book.id, ())) for book in index.books.values()],
        by_book=context.settings.controller.books == "choose",
    )


def _freshness(context: Context) -> dict[str, str]:
    settings, timers, slots = context.settings.recall, context.timers, context.index.slots
    return {
        short_id(slots[entry_id]): f"{what} for {count} replies in a row"
        for counts, least, what in (
            (timers.skipped, settings.stale_after, "passed over"),
            (timers.streak, settings.frequent_after, "sent"),
        )
        for entry_id, count in counts.items()
        if count >= least and entry_id in slots
    }
