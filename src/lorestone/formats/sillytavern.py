"""SillyTavern's World Info files, old and new, and Chub's, which say most things twice."""

from typing import Any

from lorestone.formats import json_export, worldinfo
from lorestone.formats.document import Bundle, Document, FileBook, WrittenFile, json_bytes, without
from lorestone.formats.field_map import Field, FieldMap
from lorestone.formats.source import Source, field_names, members
from lorestone.formats.values import (
    ANYTHING,
    FLAG,
    ID,
    NUMBER,
    OPPOSITE,
    TEXT,
    WORDS,
    text_or_blank,
)

# Where Chub's pairs disagree, SillyTavern has edited the first and left the second stale.
FIELD_MAP = FieldMap(
    "sillytavern",
    [
        Field("source_id", "uid id", ID),
        Field("keys", "key keys", WORDS),
        Field("rules.secondary_keys", "keysecondary secondary_keys", WORDS),
        Field("title", "comment name", TEXT),
        Field("content", "content", TEXT),
        Field("rules.constant", "constant", FLAG),
        Field("rules.selective", "selective", FLAG),
        Field("order", "order insertion_order", NUMBER),
        Field("placement.position", "position", worldinfo.POSITION, "before_card"),
        Field("enabled", "disable", OPPOSITE),
        Field("enabled", "enabled", FLAG, optional=True),
        *worldinfo.shared_fields(str),
        Field("rules.exclude_characters", "characterFilter.isExclude", FLAG),
        Field("rules.characters", "characterFilter.names", WORDS),
        Field("~character_tags", "characterFilter.tags", ANYTHING, []),
        Field("~add_memo", "addMemo", ANYTHING, True),
    ],
)


def detect(source: Source) -> bool:
    if "entries" not in source.fields:
        return {"key", "content"} <= field_names(source.json)
    entries = source.fields["entries"]
    names = field_names(entries)
    if not members(entries):
        return "spec" not in source.fields
    return "key" in names or (
        "keys" not in names and (not names or bool({"content", "comment", "uid"} & names))
    )


def read(source: Source) -> Document:
    wrapped = "entries" in source.fields
    top = without(source.fields, "entries") if wrapped else {}
    entries = source.fields["entries"] if wrapped else source.json
    book = FileBook(FIELD_MAP, text_or_blank(top.get("name")), text_or_blank(top.get("description")), top=top)
    book.read_entries(source.name, entries)
    return Document("chub" if "is_creation" in top else "sillytavern", book)


def write(bundle: Bundle) -> WrittenFile:
    entries: dict[str, Any] = {}
    for slot, raw in json_export.numbered(bundle, FIELD_MAP, "uid"):
        if isinstance(only := raw.get("characterFilter"), dict) and only.get("names"):
            # The client reads all three without looking whether they are there.
            raw["characterFilter"] = {"isExclude": False, "tags": []} | only
        entries[slot] = raw
    top = dict(bundle.top)
    if len(bundle.books) > 1:
        # The client would put this copy of one book in a card, in place of all that is here.
        top.pop("originalData", None)
    return WrittenFile(json_bytes(top | {"entries": entries}), json_export.losses(bundle, FIELD_MAP))
