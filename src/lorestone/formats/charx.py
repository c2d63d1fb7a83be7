"""CHARX: a V3 card and its pictures in a ZIP, which RisuAI may put behind a JPEG."""

from lorestone.core.errors import FormatError
from lorestone.formats import card
from lorestone.formats.archives import DamagedError, archived_names, unpacked_one
from lorestone.formats.document import Document
from lorestone.formats.source import Source

_CARD = "card.json"


def detect(source: Source) -> bool:
    return _CARD in archived_names(source)


def read(source: Source) -> Document:
    try:
        inner = Source(source.name, unpacked_one(source, _CARD))
    except DamagedError:
        inner = Source(source.name, b"")
    if not inner.fields:
        raise FormatError(f"{source.name} has a {_CARD} that is damaged or locked. Export the card again.")
    document = card.read_card(source, inner.fields)
    document.format = "charx"
    if "module.risum" in archived_names(source):
        document.warnings.append(
            "it also holds a RisuAI module, which was not read. If lore is missing, "
            "export the lorebook from RisuAI and import that."
        )
    return document
