"""Entries on their way out as JSON: with their unknown fields, ids that don't collide, and word of losses."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from lorestone.core.dating import is_dated
from lorestone.core.entry import Entry
from lorestone.core.text import listed
from lorestone.formats import vocabulary
from lorestone.formats.document import SHIELDED, STAMP, Bundle
from lorestone.formats.field_map import OWN, FieldMap, FieldPath, put
from lorestone.formats.source import as_object
from lorestone.formats.values import as_uid

_PLAIN_NAMES = {"rank": "a priority apart from the order", "folder": "folders", "source_id": "ids"}


def numbered(
    bundle: Bundle, field_map: FieldMap, id_field: str | None, *, unknown_in: FieldPath = ()
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each entry as the field map spells it, with a slot of its own in the file.

    Fields that another format left unknown go along, into the object at `unknown_in`.
    """
    slots = _kept_slots(bundle, field_map)
    taken = {*slots.values(), *(entry.source_id for entry in bundle.entries if entry.id in slots)}
    free = (slot for slot in map(str, count()) if slot not in taken)
    for entry in bundle.entries:
        native = field_map.name in entry.extras
        slot = slots.get(entry.id)
        if shielded := entry.enabled and entry.visibility != "public":
            entry = entry.model_copy(update={"enabled": False})
        raw = _spelt(entry, bundle, field_map, unknown_in)
        if slot is None:
            slot = next(free)
            # A list needs no ids, so an entry that came with none leaves with none.
            if id_field == "uid" or entry.source_id is not None or not native:
                raw = _spelt(entry.model_copy(update={"source_id": slot}), bundle, field_map, unknown_in)
                native = False
        if not native:
            put(raw, STAMP, f"{entry.id}@{entry.version}")
        if shielded:
            put(raw, SHIELDED, True)
        yield slot, raw


def _kept_slots(bundle: Bundle, field_map: FieldMap) -> dict[str, str]:
    """By entry id, the slots of those that can stay as their files numbered them."""
    slots: dict[str, str] = {}
    used: set[str] = set()
    book_of_uid: dict[str, str] = {}
    for entry in bundle.entries:
        native = entry.extras.get(field_map.name)
        slot = as_object(native).get("slot", entry.source_id)
        if slot is None or slot in used or (native is None and not isinstance(as_uid(slot), int)):
            continue
        if book_of_uid.setdefault(entry.source_id or slot, entry.book_id) == entry.book_id:
            slots[entry.id] = slot
            used.add(slot)
    return slots


def _spelt(entry: Entry, bundle: Bundle, field_map: FieldMap, unknown_in: FieldPath) -> dict[str, Any]:
    # The registry imports every format, and so this module.
    from lorestone.formats.registry import FIELD_MAPS

    origin = next((FIELD_MAPS[name] for name in entry.extras if name in FIELD_MAPS), None)
    if origin is None or field_map.name in entry.extras:
        return field_map.write(entry, bundle.folder_of(entry))
    carried, unknown = origin.leftovers(entry)
    raw = field_map.write(entry, bundle.folder_of(entry), carried)
    extensions = as_object(unknown.pop(OWN[0], None))
    for parent, fields in ((unknown_in, unknown), (OWN[:1], extensions)):
        for name, value in fields.items():
            if not field_map.knows((*parent, name)):
                put(raw, (*parent, name), value)
    return raw


def lacking(bundle: Bundle, holds: frozenset[str]) -> dict[str, list[Entry]]:
    """The fields in use that a format has no place for, and the entries that use each."""
    users: dict[str, list[Entry]] = {}
    for entry in bundle.entries:
        for name, value in vocabulary.values_of(entry, bundle.folder_of(entry)).items():
            if name not in holds and value != vocabulary.DEFAULTS[name]:
                users.setdefault(name, []).append(entry)
    return users


def _with_users(users: Mapping[str, list[Entry]]) -> str:
    return ", ".join(
        f"{_PLAIN_NAMES.get(name) or name.rpartition('.')[2].replace('_', ' ')} ({some(entries)})"
        for name, entries in users.items()
    )


def some(entries: list[Entry]) -> str:
    return listed((entry.label for entry in entries), 1)


def losses(bundle: Bundle, field_map: FieldMap) -> list[str]:
    warnings = []
    users = lacking(bundle, field_map.holds)
    if hidden := users.pop("visibility", None):
        warnings.append(
            "This format can't hide an entry, so secrets, guides and drafts are disabled in it "
            f"({some(hidden)}). Lorestone reads them back as they were."
        )
    if dated := list(filter(is_dated, bundle.entries)):
        warnings.append(
            f"This format can't date an entry, so other programs tell all of {some(dated)} from the start. "
            "Export with --as-of to leave out what is later."
        )
    if users:
        warnings.append(
            f"This format has no field for {_with_users(users)}. They are under {'.'.join(OWN)}, "
            "which Lorestone reads back and other programs ignore."
        )
    if moved := [entry for entry in bundle.entries if entry.placement.position in ("system", "last_user")]:
        warnings.append(f"This format lacks the position of {some(moved)}. The nearest one is written.")
    return warnings
