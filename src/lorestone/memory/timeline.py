"""A campaign's recaps as a timeline, and the arcs that they fall into."""

from lorestone.core.entry import Entry, Frozen, is_recap
from lorestone.core.view import View
from lorestone.index.cache import showing
from lorestone.runtime import Runtime


class Arc(Frozen):
    name: str
    # Its entries, oldest first.
    entry_ids: list[str]


class Timeline(Frozen):
    # Oldest first.
    recaps: list[Entry]
    arcs: list[Arc]


def timeline(runtime: Runtime, view: View) -> Timeline:
    with showing(runtime, view) as index:
        told = [
            each
            for each in index.entries
            if each and (each.thread or is_recap(each)) and not index.why_unusable(each)
        ]
    told.sort(key=lambda entry: entry.created_at)
    arcs: dict[str, list[str]] = {}
    for entry in told:
        arcs.setdefault(entry.thread, []).append(entry.id)
    return Timeline(
        recaps=list(filter(is_recap, told)),
        arcs=[Arc(name=name, entry_ids=ids) for name, ids in arcs.items() if name],
    )


def arc_named(runtime: Runtime, view: View, name: str) -> str:
    """An arc that is there already keeps its spelling."""
    name = " ".join(name.split())
    there = (arc.name for arc in timeline(runtime, view).arcs) if name else ()
    return next((each for each in there if each.casefold() == name.casefold()), name)
