"""Lumiverse's world books."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lorestone.formats import worldinfo
from lorestone.formats.document import Document, FileBook
from lorestone.formats.field_map import Field, FieldMap
from lorestone.formats.source import Source
from lorestone.formats.values import (
    FLAG,
    ID,
    NUMBER,
    OPPOSITE,
    TEXT,
    WORDS,
    as_pattern,
    choice,
    is_on,
    text_or_blank,
    words,
)
from lorestone.formats.vocabulary import Values

# Not SillyTavern's numbering.
_LOGIC = choice({0: "and_all", 1: "not_any", 2: "and_any", 3: "not_all"})
# 7 is a marker in Lumiverse's prompt, which only Lumiverse can find.
_POSITION = choice({**worldinfo.POSITIONS, 7: "after_card", 8: "outlet"})
_DIFFERENT: dict[str, dict[str, Any]] = {
    "rules.logic": {"codec": _LOGIC},
    "rules.groups": {"spellings": "group_name group"},
    "placement.role": {"codec": choice({role: role for role in ("system", "user", "assistant")})},
}

FIELD_MAP = FieldMap(
    "lumiverse",
    [
        Field("source_id", "uid id", ID),
        Field("title", "comment", TEXT),
        Field("content", "content", TEXT),
        Field("keys", "key", WORDS),
        Field("rules.secondary_keys", "keysecondary", WORDS),
        Field("rules.constant", "constant", FLAG),
        Field("rules.selective", "selective", FLAG),
        Field("enabled", "disabled", OPPOSITE),
        Field("order", "order_value", NUMBER),
        Field("rank", "priority", NUMBER),
        Field("placement.position", "position", _POSITION),
        *(
            replace(each, **_DIFFERENT.get(each.name, {}))
            for each in worldinfo.shared_fields(worldinfo.snake_case)
        ),
        Field("summary", "extensions.lore_recall.summary", TEXT, optional=True),
        Field("aliases", "extensions.lore_recall.aliases", WORDS, optional=True),
        Field("tags", "extensions.lore_recall.tags", WORDS, optional=True),
    ],
)


def detect(source: Source) -> bool:
    return source.fields.get("type") == "lumiverse_world_book"


def read(source: Source) -> Document:
    fields = source.fields
    book = FileBook(FIELD_MAP, text_or_blank(fields.get("name")), text_or_blank(fields.get("description")))
    book.read_entries(source.name, fields.get("entries"), _patterns)
    return Document("lumiverse", book)


def _patterns(raw: Mapping[str, Any]) -> Values:
    values: Values = {}
    if is_on(raw.get("use_regex")):
        flags = "" if is_on(raw.get("case_sensitive")) else "i"
        for name, spelling in (("keys", "key"), ("rules.secondary_keys", "keysecondary")):
            # The field map reports keys that can't be read.
            with suppress(ValueError):
                values[name] = [as_pattern(key, flags) for key in words(raw.get(spelling))]
    return values
