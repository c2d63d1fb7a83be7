"""KoboldAI's world info: in a saved story, from Lite, or from the newer editor."""

from collections.abc import Mapping
from typing import Any

from lorestone.formats.document import Document, FileBook
from lorestone.formats.field_map import Field, FieldMap
from lorestone.formats.source import Source, as_object, field_names
from lorestone.formats.values import FLAG, ID, JOINED_WORDS, OPPOSITE, PERCENT, TEXT, text_or_blank, words
from lorestone.formats.vocabulary import Values

FIELD_MAP = FieldMap(
    "koboldai",
    [
        Field("source_id", "uid id", ID),
        Field("title", "title comment", TEXT),
        Field("content", "content manual_text", TEXT),
        Field("keys", "key", JOINED_WORDS),
        Field("rules.secondary_keys", "keysecondary", JOINED_WORDS),
        Field("rules.selective", "selective", FLAG),
        Field("rules.constant", "constant", FLAG),
        Field("rules.probability", "probability", PERCENT),
        Field("enabled", "widisabled", OPPOSITE),
    ],
)


def detect(source: Source) -> bool:
    fields = source.fields
    if "worldinfo" in fields or ("folders" in fields and "title" in field_names(fields.get("entries"))):
        return True
    names = field_names(source.json)
    return {"key", "content"} <= names and names.isdisjoint({"order", "disable"})


def read(source: Source) -> Document:
    fields = source.fields
    numbered_folders = as_object(fields.get("wifolders_d"))
    book = FileBook(FIELD_MAP)

    def together(raw: Mapping[str, Any]) -> Values:
        folder = as_object(numbered_folders.get(str(raw.get("folder")))).get("name", raw.get("folder"))
        label = text_or_blank(raw.get("wigroup")) or text_or_blank(folder)
        values: Values = {"folder": [label]} if label not in ("", "root") else {}
        if barring := words(text_or_blank(raw.get("keyanti"))):
            if raw.get("keysecondary"):
                name = text_or_blank(raw.get("comment")) or raw.get("key")
                book.warnings.append(f"{name}: it has secondary keys, so its keyanti is kept but not used.")
            else:
                values |= {"rules.secondary_keys": barring, "rules.logic": "not_any"}
        return values

    book.read_entries(source.name, fields.get("worldinfo", fields.get("entries", source.json)), together)
    if text_or_blank(fields.get("memory")):
        book.warnings.append(
            "its Memory is not world info, and was left out. Record it as a constant to use it."
        )
    return Document("koboldai", book)
