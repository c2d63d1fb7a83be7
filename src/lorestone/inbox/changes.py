"""Planning an item's changes: a merger of several entries, or the same plan for entries that have changed."""

from collections.abc import Mapping, Sequence
from typing import Any

from lorestone.core.change import Change, revision_of
from lorestone.core.entry import Entry, Lore, fields_of, flatten
from lorestone.core.errors import ConflictError
from lorestone.core.merging import merged_or_ours
from lorestone.core.text import sentences
from lorestone.core.view import have_same_readers
from lorestone.inbox.items import ItemView
from lorestone.inbox.likeness import name_key

_LISTS = ("keys", "tags", "links")


def changes_for(kept: Entry, others: Sequence[Entry]) -> list[Change]:
    """One takes all that the others say and are called, and they go to the bin."""
    return [
        revision_of(kept, fields_for(kept, others)),
        *(revision_of(each, {"deleted": True}) for each in others),
    ]


def fields_for(kept: Lore, others: Sequence[Lore]) -> dict[str, Any]:
    every = [kept, *others]
    called = [each.title for each in others if name_key(each.title) != name_key(kept.title)]
    aliases = [*kept.aliases, *called, *(alias for each in others for alias in each.aliases)]
    notes = "\n\n".join(dict.fromkeys(filter(None, (each.gm_notes for each in every))))
    return (
        {"content": _all_that_is_said([each.content for each in every])}
        | ({"gm_notes": notes} if notes else {})
        | {"aliases": list(dict.fromkeys(filter(None, aliases)))}
        | {
            name: list(dict.fromkeys(item for each in every for item in getattr(each, name)))
            for name in _LISTS
        }
    )


def can_stand_for(kept: Lore, other: Lore) -> bool:
    """Else one text for both would show a secret to those who may see only the other, or lose a rule."""
    return have_same_readers(kept, other) and kept.rules.constant >= other.rules.constant


def _all_that_is_said(texts: Sequence[str]) -> str:
    whole = texts[0]
    for text in texts[1:]:
        said = set(map(name_key, sentences(whole)))
        more = "".join(each for each in sentences(text) if name_key(each) not in said).strip()
        whole = "\n\n".join(filter(None, (whole, more)))
    return whole


def reworked(changes: Sequence[Change], viewed: ItemView) -> list[Change]:
    """They keep all that their entries have gained. Where both changed one thing, the plan stands."""
    if is_merger(changes):
        return _merger(changes, viewed)
    return [_revision(each, viewed) if each.entry_id else each for each in changes]


def is_merger(changes: Sequence[Change]) -> bool:
    binning = [each.fields == {"deleted": True} for each in changes]
    return len(changes) > 1 and bool(changes[0].entry_id) and not binning[0] and all(binning[1:])


def _revision(change: Change, viewed: ItemView) -> Change:
    entry = _standing(change, viewed)
    fields = _carried(change, fields_of(viewed.as_it_was(entry, change.version)), fields_of(entry))
    return change.model_copy(update={"version": entry.version, "fields": fields})


def _merger(changes: Sequence[Change], viewed: ItemView) -> list[Change]:
    kept = _standing(changes[0], viewed)
    found = [(entry, each.version) for each in changes[1:] if (entry := viewed.entry(each.entry_id or ""))]
    others = [entry for entry, _ in found if not entry.deleted]
    for other in others:
        if not can_stand_for(kept, other):
            raise ConflictError(
                f"{kept.label} and {other.label} now have different readers or rules, and can't be merged."
            )
    was = viewed.as_it_was(kept, changes[0].version)
    before = fields_of(was) | fields_for(was, [viewed.as_it_was(*each) for each in found])
    first, *rest = changes_for(kept, others)
    fields = first.fields | _carried(changes[0], before, fields_of(kept) | first.fields)
    return [first.model_copy(update={"fields": fields}), *rest]


def _carried(change: Change, before: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: merged_or_ours(before.get(name), value, now.get(name))
        for name, value in flatten(change.fields).items()
    }


def _standing(change: Change, viewed: ItemView) -> Entry:
    entry = viewed.entry(change.entry_id or "")
    if entry is None:
        raise ConflictError("Its entry is gone.")
    if entry.deleted and "deleted" not in change.fields:
        raise ConflictError(f"{entry.label} is in the bin. Restore it first.")
    return entry
