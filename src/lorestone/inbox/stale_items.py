"""Working planned changes out again, for entries that have changed since."""

from collections.abc import Mapping, Sequence
from typing import Any

from lorestone.core.change import Change
from lorestone.core.entry import Entry, fields_of, flatten
from lorestone.core.errors import ConflictError
from lorestone.core.merging import merged_or_ours
from lorestone.inbox import mergers
from lorestone.inbox.items import ItemView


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
        if not mergers.can_stand_for(kept, other):
            raise ConflictError(
                f"{kept.label} and {other.label} now have different readers or rules, and can't be merged."
            )
    was = viewed.as_it_was(kept, changes[0].version)
    before = fields_of(was) | mergers.fields_for(was, [viewed.as_it_was(*each) for each in found])
    first, *rest = mergers.changes_for(kept, others)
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
