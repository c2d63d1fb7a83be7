"""RisuAI's lorebooks."""

from collections.abc import Mapping
from typing import Any

from lorestone.formats.document import Document, FileBook
from lorestone.formats.field_map import Field, FieldMap
from lorestone.formats.source import Source, as_object, field_names, members
from lorestone.formats.values import FLAG, ID, JOINED_WORDS, NUMBER, PERCENT, TEXT, loose_words, text_or_blank
from lorestone.formats.vocabulary import Values

_FOLDER_KEY = "\uf000folder:"
FIELD_MAP = FieldMap(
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
    decorated=True,
)


def detect(source: Source) -> bool:
    return source.fields.get("type") == "risu" or "insertorder" in field_names(_listed(source))


def read(source: Source) -> Document:
    book = FileBook(FIELD_MAP)
    read_entries(book, source.name, _listed(source))
    return Document("risu", book)


def read_entries(book: FileBook, file_name: str, listed: Any) -> list[dict[str, Any]]:
    """RisuAI lists folders among the entries, in its lorebooks and its cards alike. Gives those items."""
    items = [item for item in members(listed) if _is_folder(item)]
    folders = {
        key: text_or_blank(item.get("comment") or item.get("name")) or "Folder"
        for item in items
        for key in loose_words(item.get("key") or item.get("keys"))
    }

    def filed(raw: Mapping[str, Any]) -> Values:
        label = folders.get(str(raw.get("folder")))
        constant: Values = {"rules.constant": True} if raw.get("mode") == "constant" else {}
        return constant | ({"folder": [label]} if label else {})

    book.folders += [(label,) for label in folders.values()]
    book.read_entries(
        file_name, [each for each in members(listed) if not _is_folder(each)] if items else listed, filed
    )
    if scripted := sum("{{#" in item.lore.content for item in book.items):
        book.warnings.append(
            f"{scripted} of its entries use RisuAI's scripting, such as {{{{#if}}}}. It is sent as written."
        )
    return items


def _listed(source: Source) -> Any:
    return source.fields.get("data", None if "type" in source.fields else source.json)


def _is_folder(item: Any) -> bool:
    fields = as_object(item)
    keys = [] if fields.get("content") else loose_words(fields.get("key") or fields.get("keys"))
    return fields.get("mode") == "folder" or any(key.startswith(_FOLDER_KEY) for key in keys)
