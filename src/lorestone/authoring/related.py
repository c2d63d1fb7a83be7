"""The entries that bear on a text: those that it names, and those that say the same."""

from collections.abc import Sequence

from rapidfuzz.distance import Indel

from lorestone.core.dating import is_a_chapter
from lorestone.core.entry import Entry
from lorestone.core.trace import Trace
from lorestone.core.view import View
from lorestone.index import embedding
from lorestone.index.cache import showing
from lorestone.index.lexicon import lexicon_of
from lorestone.recall import search
from lorestone.runtime import Runtime

_QUERY_CHARACTERS = 1500


def named_in(runtime: Runtime, view: View, texts: Sequence[str]) -> list[list[Entry]]:
    """For each text, the entries whose titles, keys or aliases it has, whole names first. Only lore."""
    found = []
    # A few at a time, since a reply may be waiting for the index.
    for start in range(0, len(texts), 50):
        with showing(runtime, view) as index:
            names = lexicon_of(index).names
            for text in texts[start : start + 50]:
                namings = sorted(
                    names.find(text), key=lambda each: (each.form == "part", each.sharing, each.slot)
                )
                named = (index[slot] for slot in dict.fromkeys(each.slot for each in namings))
                found.append(
                    [
                        each
                        for each in named
                        if not (each.recap or is_a_chapter(each) or index.why_unusable(each))
                    ]
                )
    return found


def nearest(runtime: Runtime, view: View, text: str, most: int, *, recaps: bool = False) -> list[Entry]:
    settings = runtime.settings(view.campaign_id).overlaid({"search.rerank": False})
    # A manuscript has the same words as any text about it, and would take every place.
    told = sum(len(book.chapters) for book in runtime.books(view.campaign_id))
    hits = search.search(runtime, view, text[:_QUERY_CHARACTERS], settings, limit=2 * most + told)
    lore = (hit.entry for hit in hits if not is_a_chapter(hit.entry))
    return [each for each in lore if recaps or not each.recap][:most]


def similar(
    runtime: Runtime, view: View, title: str, content: str, most: int = 5
) -> list[tuple[Entry, float]]:
    """The most alike first, from 0 to 1: by meaning, or by wording where that says more."""
    near = nearest(runtime, view, f"{title}. {content}", most)
    texts = [content or title, *(entry.content for entry in near)]
    model = embedding.ready_embedder(runtime, view.campaign_id, texts, Trace(mode="auto")) if near else None

    def likeness(entry: Entry) -> float:
        meaning = (
            float((model.message(texts[0]) @ model.message(entry.content).T).max(1).mean()) if model else 0
        )
        return max(meaning, same_wording(texts[0], entry.content))

    return sorted(((entry, likeness(entry)) for entry in near), key=lambda each: -each[1])


def same_wording(first: str, second: str) -> float:
    return Indel.normalized_similarity(first.lower().split(), second.lower().split())
