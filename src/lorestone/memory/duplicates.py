"""Whether a new entry says what another already does: in the same letters, or in other words."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from lorestone.core.entry import Entry
from lorestone.core.errors import UnavailableError
from lorestone.core.settings import Settings
from lorestone.core.trace import Trace
from lorestone.core.view import View
from lorestone.inbox.likeness import named_apart
from lorestone.index import embedding
from lorestone.index.keys import fold
from lorestone.recall import search
from lorestone.runtime import Runtime

_COMPARED = 6
# Of the way from a model's score for unrelated texts to 1.
_SAME_MEANING = 0.72


class Duplicate(NamedTuple):
    entry: Entry
    how: str


def find(runtime: Runtime, view: View, settings: Settings, title: str, content: str) -> Duplicate | None:
    """Among the entries that the view sees, since the answer names one."""
    plain = settings.overlaid({"search.rerank": False})
    near = [hit.entry for hit in search.search(runtime, view, f"{title}. {content}", plain, limit=_COMPARED)]
    near = [entry for entry in near if not named_apart(title, entry.title)]
    for entry in near:
        share = max(
            trigram_share(content, entry.content),
            trigram_share(f"{title} {content}", f"{entry.title} {entry.content}"),
        )
        if share >= settings.memory.duplicate_threshold:
            return Duplicate(entry, f"{share:.0%} the same text")
    if same := _same_in_meaning(runtime, view, title, content, near):
        return Duplicate(same, "the same meaning")
    titled = (entry for entry in near if fold(entry.title) == fold(title))
    return next((Duplicate(entry, "the same title") for entry in titled), None)


def trigram_share(one: str, other: str) -> float:
    first, second = _trigrams(one), _trigrams(other)
    return len(first & second) / len(first | second) if first and second else 0


def _trigrams(text: str) -> set[str]:
    letters = " ".join("".join(each if each.isalnum() else " " for each in fold(text)).split())
    return {f" {letters} "[start : start + 3] for start in range(len(letters))}


def _same_in_meaning(
    runtime: Runtime, view: View, title: str, content: str, near: list[Entry]
) -> Entry | None:
    model = embedding.ready_embedder(runtime, view.campaign_id, [], Trace(mode="auto"))
    if model is None or not near:
        return None
    with suppress(UnavailableError):
        new = near[0].model_copy(
            update={"title": title, "content": content, "keys": [], "aliases": [], "summary": ""}
        )
        every = embedding.vectors_of(runtime, model, [new, *near])
        ours, *theirs = (each.astype(np.float32) for each in every)
        cosines = [float((pieces @ ours.T).max(axis=0).mean()) for pieces in theirs]
        if max(cosines) >= model.chance + (1 - model.chance) * _SAME_MEANING:
            return near[cosines.index(max(cosines))]
    return None
