"""Making one entry of several that say the same."""

from collections.abc import Sequence
from typing import Any

from lorestone.core.change import Change
from lorestone.core.entry import Entry, Lore
from lorestone.core.text import sentences
from lorestone.core.view import have_same_readers
from lorestone.inbox.likeness import name_key

_LISTS = ("keys", "tags", "links")


def changes_for(kept: Entry, others: Sequence[Entry]) -> list[Change]:
    """One takes all that the others say and are called, and they go to the bin."""
    return [
        Change(entry_id=kept.id, version=kept.version, fields=fields_for(kept, others)),
        *(Change(entry_id=each.id, version=each.version, fields={"deleted": True}) for each in others),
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
