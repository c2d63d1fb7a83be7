"""Which format a file is in, found from its content."""

from collections.abc import Callable
from typing import Protocol

from lorestone.formats import sillytavern
from lorestone.formats.document import Bundle, Document, Written
from lorestone.formats.source import Source
from lorestone.model.errors import FormatError


class Format(Protocol):
    def detect(self, source: Source) -> bool: ...
    def read(self, source: Source) -> Document: ...


# The first to detect a file reads it.
READERS: tuple[Format, ...] = (sillytavern,)
WRITERS: dict[str, Callable[[Bundle], Written]] = {"sillytavern": sillytavern.write}


def read(source: Source) -> Document:
    for reader in READERS:
        if reader.detect(source):
            document = reader.read(source)
            if source.doubt:
                document.warnings.append(f"{source.doubt}.")
            return document
    raise FormatError(f"{source.name} is in no format that Lorestone reads.")
