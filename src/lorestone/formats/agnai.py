"""Agnai's memory books."""

import re
from typing import Any

from lorestone.formats import worldinfo
from lorestone.formats.document import Document, FileBook
from lorestone.formats.field_map import Field, FieldMap
from lorestone.formats.source import Source, field_names
from lorestone.formats.values import (
    FLAG,
    ID,
    NUMBER,
    PERCENT,
    TEXT,
    WORDS,
    Codec,
    as_pattern,
    is_pattern,
    text_or_blank,
    words,
)

_WILDCARDS = {"*": r"\w*", "?": r"\w"}


def _keywords(value: Any) -> list[str]:
    return [
        key if is_pattern(key) or _WILDCARDS.keys().isdisjoint(key) else _pattern(key) for key in words(value)
    ]


def _pattern(key: str) -> str:
    escaped = re.sub(
        r"[\\^$.|+()\[\]{}*?]", lambda sign: _WILDCARDS.get(sign[0], "\\" + sign[0]), key.strip()
    )
    return as_pattern(rf"(?<!\w){escaped}(?!\w)")


FIELD_MAP = FieldMap(
    "agnai",
    [
        Field("source_id", "id", ID),
        Field("title", "name comment", TEXT),
        Field("content", "entry", TEXT),
        Field("keys", "keywords", Codec(_keywords)),
        Field("enabled", "enabled", FLAG),
        Field("order", "weight", NUMBER),
        Field("rank", "priority", NUMBER),
        Field("rules.secondary_keys", "secondaryKeys", WORDS),
        Field("rules.selective", "selective", FLAG),
        Field("rules.logic", "selectiveLogic", worldinfo.LOGIC),
        Field("rules.constant", "constant", FLAG),
        Field("rules.probability", "probability", PERCENT),
        Field("~use_probability", "useProbability", FLAG, True),
        Field("rules.exclude_recursion", "excludeRecursion", FLAG),
        Field("placement.position", "position", worldinfo.POSITION),
    ],
)


def detect(source: Source) -> bool:
    fields = source.fields
    return fields.get("kind") == "memory" or {"keywords", "entry"} <= field_names(fields.get("entries"))


def read(source: Source) -> Document:
    fields = source.fields
    book = FileBook(FIELD_MAP, text_or_blank(fields.get("name")), text_or_blank(fields.get("description")))
    book.read_entries(source.name, fields.get("entries"))
    return Document("agnai", book)
