"""A model's changes to trackers, as far as the stretch bears them out."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from lorestone.chronicle.reading import FieldClaim
from lorestone.chronicle.support import Stretch
from lorestone.core.change import Change, revision_of
from lorestone.core.entry import Entry
from lorestone.core.errors import InvalidError
from lorestone.core.tracker import field_named
from lorestone.memory import trackers


def change_of(tracker: Entry, claims: Sequence[FieldClaim], stretch: Stretch) -> Change | None:
    now = tracker
    for claim in claims:
        if claim.tracker.casefold() == tracker.label.casefold():
            with suppress(InvalidError):
                now = now.model_copy(update={"values": now.values | _values(now, claim, stretch)})
    changed = {
        f"values.{name}": value for name, value in now.values.items() if value != tracker.values.get(name)
    }
    return revision_of(tracker, changed) if changed else None


def _values(tracker: Entry, claim: FieldClaim, stretch: Stretch) -> dict[str, Any]:
    field, source = field_named(tracker, claim.field), stretch.source_of(claim.quote)
    if source is None:
        return {}
    # A story seldom spells out a count or a state, but it does speak of what is counted.
    signs = f"{claim.value} {field.name}" if field.type in ("number", "choice") else claim.value
    if stretch.terms(signs).isdisjoint(stretch.terms(str(source.line))):
        return {}
    # A list is never replaced, and a number never counted, so a stretch can be read twice.
    action: trackers.Action = (
        "set" if field.type != "list" else "remove" if claim.action == "remove" else "add"
    )
    [value] = trackers.field_change(tracker, field.name, claim.value, action).fields.values()
    return {field.name: value}
