"""CHARX: a V3 card and its pictures in a ZIP, which RisuAI may put behind a JPEG."""

import io
import zipfile
import zlib

from lorestone.formats import card, limits
from lorestone.formats.document import Document
from lorestone.formats.source import Source
from lorestone.model.errors import FormatError

_CARD = "card.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, OverflowError)


def detect(source: Source) -> bool:
    return _CARD in archived_names(source)


def read(source: Source) -> Document:
    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            member = archive.getinfo(_CARD)
            limits.check_size(source.name, member.file_size, unpacked=True)
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("only these two are unpacked within a bound")
            with archive.open(member) as file:
                inner = Source(source.name, file.read(member.file_size))
    except _DAMAGE:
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


def archived_names(source: Source) -> list[str]:
    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            return archive.namelist()
    except _DAMAGE:
        return []
