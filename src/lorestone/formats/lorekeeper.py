"""Lorekeeper's campaign JSON: a manifest, and DynamoDB Item documents.

Its manual names no attribute but `vec`, so the others are guesses.
"""

from typing import Any

from lorestone.formats.document import Document, FileBook, without
from lorestone.formats.field_map import Field, FieldMap
from lorestone.formats.source import Source, as_object, members
from lorestone.formats.values import ID, TEXT, WORDS, number, text_or_blank, tidy_number

FIELD_MAP = FieldMap(
    "lorekeeper",
    [
        Field("source_id", "id entryId entry_id sk SK", ID),
        Field("title", "title name", TEXT),
        Field("content", "content text body description", TEXT),
        Field("kind", "kind type category", TEXT),
        Field("tags", "tags threads", WORDS),
        Field("keys", "keys keywords", WORDS),
    ],
)
_TYPES = {"S", "N", "B", "BOOL", "NULL", "L", "M", "SS", "NS", "BS"}


def detect(source: Source) -> bool:
    return any(map(_is_item, _items(source)[:5]))


def read(source: Source) -> Document:
    manifest = as_object(source.fields.get("manifest", source.fields))
    campaign = manifest.get("campaign")
    book = FileBook(FIELD_MAP, text_or_blank(as_object(campaign).get("name", campaign)))
    # Its vectors come from a quantised model, and are made again with the codex's own.
    plain = [{name: _plain(value) for name, value in without(item, "vec").items()} for item in _items(source)]
    book.read_entries(source.name, plain)
    book.warnings.append(
        "Lorekeeper doesn't publish its field names, so they were guessed. Check a few entries."
    )
    return Document("lorekeeper", book)


def _items(source: Source) -> list[dict[str, Any]]:
    listed = next(
        (source.fields[name] for name in ("items", "Items", "entries") if name in source.fields), None
    )
    return [as_object(item.get("Item", item)) for item in map(as_object, members(listed))]


def _is_item(item: dict[str, Any]) -> bool:
    return 2 * sum(map(_is_typed, item.values())) > len(item)


def _is_typed(value: Any) -> bool:
    return isinstance(value, dict) and len(value.keys() & _TYPES) == 1


def _plain(value: Any) -> Any:
    if not _is_typed(value):
        return value
    [kind] = value.keys() & _TYPES
    held = value[kind]
    if kind == "L":
        return [_plain(each) for each in members(held)]
    if kind == "M":
        return {name: _plain(each) for name, each in as_object(held).items()}
    try:
        return None if kind == "NULL" else tidy_number(number(held)) if kind == "N" else held
    except ValueError:
        return held
