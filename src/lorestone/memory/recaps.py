"""Recaps: a chat's as one path sees them, and a campaign's timeline."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from lorestone.core.change import Change, FeedEvent
from lorestone.core.entry import Entry, Frozen, Recap, is_recap
from lorestone.core.errors import ForbiddenError
from lorestone.core.settings import Settings
from lorestone.core.tokens import opening
from lorestone.core.view import View, is_public
from lorestone.index.cache import showing
from lorestone.lore import writes
from lorestone.runtime import Runtime
from lorestone.store import playthroughs
from lorestone.store.entries import Origin

# Where an arc or a story keeps the ids of the recaps that it was made from.
SOURCES = "rolled_up"
# Where memory's recap of a stretch keeps the scene at its end.
SCENE = "scene"
_LATEST_TOKENS = 400


class _Recaps:
    """The part of an index that holds its recaps."""

    def __init__(self) -> None:
        self.recaps: dict[int, Entry] = {}

    def update(self, changed: Mapping[int, Entry | None]) -> None:
        for slot, entry in changed.items():
            if entry and entry.recap:
                self.recaps[slot] = entry
            else:
                self.recaps.pop(slot, None)


@dataclass(frozen=True, slots=True)
class RecapChain:
    """Each list is in the story's order."""

    scenes: list[Entry]
    arcs: list[Entry]
    stories: list[Entry]
    # Arcs and stories that were made from something now hidden. They are in neither list.
    tainted: list[Entry]
    # The ids of those from the chats that it continues, whose messages are numbered apart.
    inherited: set[str]

    def loose(self, level: str) -> list[Entry]:
        """The scenes that are in no arc, or the arcs that aren't in the story."""
        parts, wholes = (self.scenes, self.arcs) if level == "scene" else (self.arcs, self.stories)
        rolled = {source for whole in wholes for source in sources_of(whole)}
        return [part for part in parts if part.id not in rolled]

    def without(self, ids: set[str]) -> "RecapChain":
        levels = (
            [each for each in level if each.id not in ids] for level in (self.scenes, self.arcs, self.stories)
        )
        scenes, arcs, stories = levels
        return replace(self, scenes=scenes, arcs=arcs, stories=stories)


def mark_of(entry: Entry) -> Recap:
    return entry.recap or Recap()


def sources_of(entry: Entry) -> list[str]:
    sources = entry.extras.get(SOURCES)
    return [str(each) for each in sources] if isinstance(sources, list) else []


def in_order(recaps: Iterable[Entry]) -> list[Entry]:
    """One that doesn't say where it ends comes after those that were written before it."""
    placed, reached = [], -1
    for entry in sorted(recaps, key=lambda each: each.created_at):
        last = mark_of(entry).last
        placed.append((reached if last is None else last, entry))
        reached = max(reached, placed[-1][0])
    return [entry for _, entry in sorted(placed, key=lambda each: each[0])]


def telling(runtime: Runtime, view: View) -> RecapChain:
    """Of the view's playthrough, from the recaps that its audience may be given."""
    with showing(runtime, view) as index:
        held = [each for each in index.part(_Recaps, _Recaps).recaps.values() if not index.why_unusable(each)]
    load = partial(playthroughs.stretches, view=view)
    stretches = runtime.cached(("stretches", view.chat_id, view.after_id), load) if held else {}
    parts = {
        each.id: stretch.part
        for each in held
        if (stretch := stretches.get(mark_of(each).chat_id))
        and each.created_at.timestamp() <= stretch.until
        and (mark_of(each).last or 0) <= stretch.position
    }
    found = [
        entry
        for part in sorted(set(parts.values()))
        for entry in in_order(each for each in held if parts.get(each.id) == part)
    ]
    levels: dict[str, list[Entry]] = {}
    sound: set[str] = set()
    tainted: list[Entry] = []
    for level in ("scene", "arc", "story"):
        ours = [each for each in found if mark_of(each).level == level]
        levels[level] = [each for each in ours if sound.issuperset(sources_of(each))]
        tainted += (each for each in ours if not sound.issuperset(sources_of(each)))
        sound.update(each.id for each in levels[level])
    inherited = {entry_id for entry_id, part in parts.items() if part}
    return RecapChain(levels["scene"], levels["arc"], levels["story"], tainted, inherited)


def history(runtime: Runtime, campaign_id: str, chat_id: str | None = None) -> list[Entry]:
    """For the owner: those of one chat's latest path, or all, those made from files too."""
    with showing(runtime, View(campaign_id)) as index:
        held = list(index.part(_Recaps, _Recaps).recaps.values())
    by_chat: dict[str, list[Entry]] = {}
    for entry in sorted(held, key=lambda each: each.created_at):
        by_chat.setdefault(mark_of(entry).chat_id, []).append(entry)
    return [entry for key, some in by_chat.items() if chat_id in (None, key) for entry in in_order(some)]


def follow(runtime: Runtime, written: FeedEvent) -> None:
    """When a person hides a recap, those that repeat it go in the bin."""
    campaign_id = written.campaign_id
    for entry, _, by_reply in written.entries:
        if by_reply or not mark_of(entry).chat_id or (is_public(entry) and not entry.deleted):
            continue
        for each in history(runtime, campaign_id):
            if entry.id in sources_of(each):
                change = Change(entry_id=each.id, fields={"deleted": True})
                with suppress(ForbiddenError):
                    writes.apply(
                        runtime, View(campaign_id), [change], Origin(note=f"made from {entry.label}")
                    )


def latest(runtime: Runtime, view: View, settings: Settings) -> str:
    """The last scene's recap, if `scribe.informs_recall` is on."""
    scenes = telling(runtime, view).scenes if settings.scribe.informs_recall and view.chat_id else []
    return opening(scenes[-1].content, _LATEST_TOKENS) if scenes else ""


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


def withdraw(runtime: Runtime, view: View) -> None:
    """Put in the bin the arcs and the story that were made from a recap that is now hidden or gone."""
    origin = Origin("model", "scribe: made from a hidden recap", View(view.campaign_id, view.turn_id))
    for entry in telling(runtime, view).tainted:
        with suppress(ForbiddenError):
            writes.apply(runtime, view, [Change(entry_id=entry.id, fields={"deleted": True})], origin)
