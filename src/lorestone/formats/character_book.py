"""Character books, V2 and V3: the lorebook inside a card, or on its own."""

from typing import Any

from lorestone.formats import json_export, risu, worldinfo
from lorestone.formats.document import Bundle, Document, FileBook, WrittenFile, json_bytes, without
from lorestone.formats.field_map import Field, FieldMap
from lorestone.formats.source import Source, as_object, field_names
from lorestone.formats.values import FLAG, ID, NUMBER, OPPOSITE, PERCENT, TEXT, WORDS, choice, text_or_blank

_SIDE = choice(
    {**worldinfo.CARD_POSITIONS, **worldinfo.POSITIONS},
    dict.fromkeys([*worldinfo.POSITIONS.values(), "last_user"], "after_char")
    | dict.fromkeys(["before_card", "system"], "before_char"),
)


def _spell(name: str) -> str:
    """SillyTavern's place in `extensions` first, then what other clients make of the name."""
    snake = worldinfo.snake_case(name)
    inside = (name, snake) if name in ("useProbability", "selectiveLogic") else (snake, name)
    return " ".join(dict.fromkeys([*(f"extensions.{each}" for each in inside), snake, name]))


# `use_regex` is left unread: SillyTavern writes true on every entry, and marks patterns with slashes.
FIELD_MAP = FieldMap(
    "character-book",
    [
        Field("source_id", "uid", ID, optional=True),
        Field("source_id", "id", ID),
        Field("keys", "key", WORDS, optional=True),
        Field("keys", "keys", WORDS),
        Field("rules.secondary_keys", "secondary_keys secondaryKeys keysecondary", WORDS),
        Field("title", "comment name", TEXT),
        Field("content", "content", TEXT),
        Field("rules.constant", "constant", FLAG),
        Field("rules.selective", "selective", FLAG, False),
        Field("order", "insertion_order insertionOrder order", NUMBER),
        Field("rank", "priority", NUMBER, optional=True),
        Field("enabled", "enabled", FLAG),
        Field("enabled", "disable disabled", OPPOSITE, optional=True),
        Field("placement.position", "extensions.position", worldinfo.POSITION, "after_card"),
        Field("placement.position", "position", _SIDE),
        *worldinfo.shared_fields(_spell),
        Field("rules.probability", "extensions.risu_activationPercent", PERCENT, optional=True),
    ],
    decorated=True,
)


def detect(source: Source) -> bool:
    fields = source.fields
    if fields.get("spec") == "lorebook_v3":
        return True
    names = field_names(fields.get("entries", source.json if isinstance(source.json, list) else None))
    return {"keys", "content"} <= names or ("entries" in fields and "keys" in names)


def read(source: Source) -> Document:
    fields = source.fields or {"entries": source.json}
    wrapped = fields.get("spec") == "lorebook_v3"
    return Document(
        "character-book", read_book(source.name, as_object(fields.get("data")) if wrapped else fields)
    )


def read_book(file_name: str, fields: dict[str, Any]) -> FileBook:
    name, description = text_or_blank(fields.get("name")), text_or_blank(fields.get("description"))
    book = FileBook(FIELD_MAP, name, description, top=without(fields, "entries"))
    if folders := risu.read_entries(book, file_name, fields.get("entries")):
        book.top["entries"] = folders
    return book


def write_v2(bundle: Bundle) -> WrittenFile:
    return WrittenFile(json_bytes(as_book(bundle, v3=False)), json_export.losses(bundle, FIELD_MAP))


def write_v3(bundle: Bundle) -> WrittenFile:
    wrapped = {"spec": "lorebook_v3", "data": as_book(bundle, v3=True)}
    return WrittenFile(json_bytes(wrapped), json_export.losses(bundle, FIELD_MAP))


def as_book(bundle: Bundle, *, v3: bool) -> dict[str, Any]:
    written = [raw for _, raw in json_export.numbered(bundle, FIELD_MAP, "id", unknown_in=("extensions",))]
    for entry, raw in zip(bundle.entries, written, strict=True):
        if FIELD_MAP.name not in entry.extras and entry.rules.case_sensitive is not None:
            raw["case_sensitive"] = entry.rules.case_sensitive
        if v3:
            raw.setdefault("use_regex", as_object(raw.get("extensions")).pop("use_regex", False))
    top = without(bundle.top, "originalData")
    if len(bundle.books) != 1 or bundle.books[0].source.get("dialect") != FIELD_MAP.name:
        description = bundle.books[0].description if len(bundle.books) == 1 else ""
        top = {"extensions": {}} | top | {"name": bundle.name, "description": description}
    return top | {"entries": [*top.get("entries", ()), *written]}
