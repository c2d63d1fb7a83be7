"""NovelAI's lorebooks: on their own, in a PNG, or inside a scenario or a story."""

from collections.abc import Mapping
from typing import Any

from lorestone.formats import png
from lorestone.formats.document import Document, FileBook
from lorestone.formats.field_map import Field, FieldMap
from lorestone.formats.source import Source, as_object, members
from lorestone.formats.values import FLAG, ID, NUMBER, OPPOSITE, TEXT, WORDS, is_on, text_or_blank
from lorestone.formats.vocabulary import Values

FIELD_MAP = FieldMap(
    "novelai",
    [
        Field("source_id", "id", ID),
        Field("title", "displayName", TEXT),
        Field("content", "text", TEXT),
        Field("keys", "keys", WORDS),
        Field("enabled", "enabled", FLAG),
        Field("rules.constant", "forceActivation", FLAG),
        Field("rules.exclude_recursion", "nonStoryActivatable", OPPOSITE),
        Field("order", "contextConfig.budgetPriority", NUMBER),
    ],
)
_KINDS = {
    "lorebookVersion": "novelai",
    "scenarioVersion": "novelai-scenario",
    "storyContainerVersion": "novelai-story",
}


def detect(source: Source) -> bool:
    return "naidata" in png.keywords(source) or not _KINDS.keys().isdisjoint(source.fields)


def read(source: Source) -> Document:
    fields = source.fields or png.embedded_json(source, "naidata")
    lorebook = as_object(as_object(fields.get("content", fields)).get("lorebook", fields))
    about = as_object(fields.get("metadata", fields))
    categories = {
        str(category.get("id")): category
        for category in map(as_object, members(lorebook.get("categories")))
        if text_or_blank(category.get("name"))
    }

    def from_category(raw: Mapping[str, Any]) -> Values:
        if (category := categories.get(str(raw.get("category")))) is None:
            return {}
        switched_off = category.get("enabled") is not None and not is_on(category["enabled"])
        return {"folder": [category["name"].strip()]} | ({"enabled": False} if switched_off else {})

    book = FileBook(FIELD_MAP, text_or_blank(about.get("title")), text_or_blank(about.get("description")))
    book.folders = [(category["name"].strip(),) for category in categories.values()]
    book.read_entries(source.name, lorebook.get("entries"), from_category)
    return Document(next((kind for sign, kind in _KINDS.items() if sign in fields), "novelai"), book)
