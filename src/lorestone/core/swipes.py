"""What a reply wrote counts only while that reply is on the story's path. A swipe hides it.

Nothing is deleted: an entry is made of the revisions that are `seen`, and a swipe back shows the others.
"""

from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from lorestone.core.entry import Revision
from lorestone.core.rebasing import ancestry_of, rebased, rebased_list
from lorestone.core.view import View


def seen(everything: Sequence[Revision], versions: Collection[int]) -> list[Revision]:
    """Those with no turn, and those of a reply whose version is listed, each as an edit of the last."""
    applied: list[Revision] = []
    state: dict[str, Any] = {}
    edits = (
        (each.bases["content"], each.changes["content"])
        for each in everything
        if each.bases and "content" in each.bases
    )
    ancestry = cache(partial(ancestry_of, edits))
    for revision in everything:
        # What a reply did to an entry is out of sight while the reply that made the entry is.
        exists = applied or revision.parent is None
        if revision.turn_id is None or (exists and revision.version in versions):
            if applied and revision.bases:
                revision = revision.model_copy(update={"changes": _carried_over(revision, state, ancestry)})
            state |= revision.changes
            applied.append(revision)
    return applied


def merges(name: str, before: object, after: object) -> bool:
    """Whether two changes to this field can both hold."""
    return name == "content" or (isinstance(before, list | None) and isinstance(after, list))


def _carried_over(
    revision: Revision, state: Mapping[str, Any], ancestry: Callable[[], Mapping[str, str]]
) -> dict[str, Any]:
    """Its changes, as an edit of a state that its author may not have seen."""
    changes = dict(revision.changes)
    for name, base in (revision.bases or {}).items():
        edited, current = changes.get(name), state.get(name)
        if current == base:
            continue
        if edited == base:
            changes.pop(name, None)
        elif name == "content":
            changes[name] = rebased(base, changes[name], current or "", ancestry())
        elif isinstance(edited, list) and isinstance(current, list | None):
            changes[name] = rebased_list(base or [], edited, current or [])
        elif isinstance(edited, int | float) and isinstance(current, int | float | None):
            changes[name] = _in_range((current or 0) + edited - (base or 0), name, state)
    return changes


def _in_range(number: float, name: str, state: Mapping[str, Any]) -> float:
    field: Mapping[str, Any] = next((f for f in state.get("fields", ()) if f"values.{f['name']}" == name), {})
    number = number if field.get("minimum") is None else max(number, field["minimum"])
    return number if field.get("maximum") is None else min(number, field["maximum"])


class ReplyWrite(NamedTuple):
    entry_id: str
    version: int
    turn_id: str


def overlay(writes: Iterable[ReplyWrite], visible: Container[str]) -> dict[str, frozenset[int]]:
    versions: dict[str, set[int]] = {}
    for entry_id, version, turn_id in writes:
        if turn_id in visible:
            versions.setdefault(entry_id, set()).add(version)
    return {entry_id: frozenset(found) for entry_id, found in versions.items()}


class LatestTurn(NamedTuple):
    """A turn of some chat's latest path."""

    turn_id: str
    chat_id: str
    is_newest_reply: bool


def visible_among(latest: Iterable[LatestTurn], view: View) -> frozenset[str]:
    """For a view that is `placed`."""
    # A chat's newest reply may yet be swiped away, so stories don't see it; pages do.
    in_a_story = view.turn_id is not None or view.audience in ("writer", "player")
    return (view.inherited | (view.path or frozenset())).union(
        each.turn_id
        for each in latest
        if not (view.alone or each.chat_id == view.chat_id or (in_a_story and each.is_newest_reply))
    )
