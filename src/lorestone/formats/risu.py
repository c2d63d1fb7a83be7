"""RisuAI's lorebooks."""

from collections.abc import Mapping
from typing import Any

from lorestone.formats.dialect import Dialect, Field
from lorestone.formats.document import Document, FileBook
from lorestone.formats.source import Source, as_object, field_names, members
from lorestone.formats.values import FLAG, ID, JOINED_WORDS, NUMBER, PERCENT, TEXT, text_or_blank
from lorestone.formats.vocabulary import Values

DIALECT = Dialect(
    "risu",
    [
        Field("source_id", "id", ID),
        Field("title", "comment", TEXT),
        Field("content", "content", TEXT),
        Field("keys", "key", JOINED_WORDS),
        Field("rules.secondary_keys", "secondkey", JOINED_WORDS),
        Field("rules.selective", "selective", FLAG, False),
        Field("order", "insertorder", NUMBER),
        Field("rules.constant", "alwaysActive", FLAG),
        Field("rules.probability", "activationPercent", PERCENT),
        Field("rules.case_sensitive", "extentions.risu_case_sensitive", FLAG),
    ],
)


def detect(source: Source) -> bool:
    return source.fields.get("type") == "risu" or "insertorder" in field_names(_listed(source))


def read(source: Source) -> Document:
    listed = _listed(source)
    folders = {
        str(item.get("key")): text_or_blank(item.get("comment")) or "Folder"
        for item in members(listed)
        if _is_folder(item)
    }

    def filed(raw: Mapping[str, Any]) -> Values:
        label = folders.get(str(raw.get("folder")))
        constant: Values = {"rules.constant": True} if raw.get("mode") == "constant" else {}
        return constant | ({"folder": [label]} if label else {})

    book = FileBook(DIALECT, folders=[(label,) for label in folders.values()])
    book.read_entries(
        source.name, [each for each in members(listed) if not _is_folder(each)] if folders else listed, filed
    )
    if scripted := sum("{{#" in item.lore.content for item in book.items):
        book.warnings.append(
            f"{scripted} of its entries use RisuAI's scripting, such as {{{{#if}}}}. It is sent as written."
        )
    return Document("risu", book)


def _listed(source: Source) -> Any:
    return source.fields.get("data", None if "type" in source.fields else source.json)


def _is_folder(item: Any) -> bool:
    return as_object(item).get("mode") == "folder"
