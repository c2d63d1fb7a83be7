"""Character cards V1, V2 and V3, as JSON or inside a PNG."""

import json
from typing import Any

from lorestone.core.errors import FormatError, InvalidError
from lorestone.formats import character_book, json_export, limits, png
from lorestone.formats.document import Bundle, Character, Document, WrittenFile, without
from lorestone.formats.source import Source, as_object
from lorestone.formats.values import text_or_blank

# The newer first.
_CHUNKS = ("ccv3", "chara")
_VERSIONS = {"chara_card_v2": "card-v2", "chara_card_v3": "card-v3"}
_V1_NAMES = {
    "name": "char_name",
    "description": "char_persona",
    "personality": "personality",
    "scenario": "world_scenario",
    "first_mes": "char_greeting",
    "mes_example": "example_dialogue",
}
_V2_REQUIRES: dict[str, Any] = dict.fromkeys(
    (
        *_V1_NAMES,
        "creator_notes",
        "system_prompt",
        "post_history_instructions",
        "creator",
        "character_version",
    ),
    "",
) | {"alternate_greetings": [], "tags": [], "extensions": {}}


def detect(source: Source) -> bool:
    fields = source.fields
    return (
        not png.keywords(source).isdisjoint(_CHUNKS)
        or str(fields.get("spec")).startswith("chara_card")
        or not {"first_mes", "char_persona", "character_book"}.isdisjoint(
            [*fields, *as_object(fields.get("data"))]
        )
    )


def read(source: Source) -> Document:
    if source.fields:
        return read_card(source, source.fields)
    card, warnings = _embedded(source)
    document = read_card(source, card)
    document.format += "-png"
    document.warnings += warnings
    return document


def read_card(source: Source, card: dict[str, Any]) -> Document:
    data = _data(card)
    name = " ".join(text_or_blank(data.get("name")).split()) or source.stem
    version = _VERSIONS.get(str(card.get("spec")), "card-v3" if "spec" in card else "card-v1")
    document = Document(version, character=Character(name, without(data, "character_book", "assets")))
    book = data.get("character_book")
    if isinstance(book, list):
        book = {"entries": book}
    if isinstance(book, dict) and book.get("entries"):
        document.book = character_book.read_book(source.name, book)
        document.book.name = document.book.name or name
    elif book and not isinstance(book, dict):
        document.warnings.append("its character_book is not a book, and was left out.")
    elif world := text_or_blank(as_object(data.get("extensions")).get("world")):
        document.warnings.append(
            f"{name} uses the lorebook {world}, which is not in the card. Import that too."
        )
    return document


def write(bundle: Bundle) -> WrittenFile:
    """The card `bundle.into`, with the bundle in place of its book."""
    if bundle.into is None or png.keywords(bundle.into).isdisjoint(_CHUNKS):
        which = f"{bundle.into.name} is not one" if bundle.into else "none was named"
        raise InvalidError(f"A book is written into a PNG character card, and {which}. Name one with --card.")
    card, warnings = _embedded(bundle.into)
    data = _V2_REQUIRES | _data(card)
    v2 = {"spec": "chara_card_v2", "spec_version": "2.0"}
    v3 = {"spec": "chara_card_v3", "spec_version": "3.0"}
    # Both chunks, or a reader would prefer a stale one.
    cards: dict[str, dict[str, Any]] = {
        "chara": v2 | {"data": data | {"character_book": character_book.as_book(bundle, v3=False)}},
        "ccv3": v3
        | {
            "data": {"group_only_greetings": []}
            | data
            | {"character_book": character_book.as_book(bundle, v3=True)}
        },
    }
    outer = without(card, "character_book")
    chunks = {name: json.dumps(outer | inner, ensure_ascii=False).encode() for name, inner in cards.items()}
    return WrittenFile(
        png.with_json(bundle.into, chunks), warnings + json_export.losses(bundle, character_book.FIELD_MAP)
    )


def _embedded(source: Source) -> tuple[dict[str, Any], list[str]]:
    newest, *older = (name for name in _CHUNKS if name in png.keywords(source))
    try:
        return png.embedded_json(source, newest), []
    except FormatError as error:
        if not older or isinstance(error, limits.LimitError):
            raise
    return png.embedded_json(source, older[0]), ["its V3 card is damaged, so its V2 card was read."]


def _data(card: dict[str, Any]) -> dict[str, Any]:
    if data := as_object(card.get("data")):
        return data
    renamed = {name: card.get(name) or card.get(old) or "" for name, old in _V1_NAMES.items()}
    return without(card, "spec", "spec_version", *_V1_NAMES.values()) | renamed
