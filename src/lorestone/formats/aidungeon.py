"""AI Dungeon's story cards, and its older world info."""

import re
from typing import Any

from lorestone.formats.document import Document, FileBook
from lorestone.formats.field_map import Field, FieldMap
from lorestone.formats.source import Source, field_names
from lorestone.formats.values import ID, TEXT, Codec, as_pattern, words

# A once popular script took keys as patterns, with its own settings after them: `nord(s|)#[t=4l=3]`.
_SCRIPT_SETTINGS = re.compile(r"#\[[^\[\]]*\]$")
_ALTERNATIVES = re.compile(r"\([^()]*\|")


def _keys(value: Any) -> list[str]:
    bare = (_SCRIPT_SETTINGS.sub("", key) for key in words(value))
    return [as_pattern(key) if _ALTERNATIVES.search(key) else key for key in bare]


FIELD_MAP = FieldMap(
    "aidungeon",
    [
        Field("source_id", "id", ID),
        Field("title", "title name", TEXT),
        Field("content", "value entry", TEXT),
        Field("keys", "keys", Codec(_keys, ", ".join)),
        Field("kind", "type", TEXT),
    ],
)


def detect(source: Source) -> bool:
    names = field_names(_cards(source))
    return "keys" in names and "content" not in names and not names.isdisjoint({"value", "entry", "hidden"})


def read(source: Source) -> Document:
    book = FileBook(FIELD_MAP)
    book.read_entries(source.name, _cards(source))
    return Document("aidungeon", book)


def _cards(source: Source) -> Any:
    return next(
        (source.fields[name] for name in ("storyCards", "worldInfo", "entries") if name in source.fields),
        source.json,
    )
