"""One file that may be packed as .gz, .bz2 or .7z, as a stream of its bytes."""

import bz2
import gzip
import io
import zlib
from collections.abc import Callable
from contextlib import suppress

from lorestone.core.errors import FormatError, LorestoneError
from lorestone.formats import limits
from lorestone.formats.archives import DamagedError
from lorestone.formats.source import Source

Take = Callable[[bytes], None]
# How much of how many megabytes has been read.
Told = Callable[[int, int], None]

_SEVEN_ZIP = b"7z\xbc\xaf\x27\x1c"
_OPENERS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": lambda file: gzip.GzipFile(fileobj=file),
    b"BZh": bz2.BZ2File,
}
_PIECE, _OPENING = 2**20, 4096


class _EnoughError(Exception):
    """The opening has been read."""


def opening(source: Source) -> bytes:
    """Its first bytes, unpacked. Empty if it can't be."""
    if not source.data.startswith((_SEVEN_ZIP, *_OPENERS)):
        return source.data[:_OPENING]
    found = bytearray()

    def take(data: bytes) -> None:
        found.extend(data[:_OPENING])
        raise _EnoughError

    with suppress(_EnoughError, DamagedError):
        stream(source, take, lambda _done, _total: None, _OPENING)
    return bytes(found)


def stream(source: Source, take: Take, told: Told, piece: int = _PIECE) -> None:
    """Unpacked, it may be as large as any file may. Raises `DamagedError`."""
    if source.data.startswith(_SEVEN_ZIP):
        _stream_7z(source, take, told)
        return
    file, size = io.BytesIO(source.data), 0
    unpacking = next(
        (opener(file) for start, opener in _OPENERS.items() if source.data.startswith(start)), file
    )
    while True:
        try:
            data = unpacking.read(piece)
        except (OSError, EOFError, zlib.error):
            raise DamagedError from None
        if not data:
            return
        limits.check_size(source.name, size := size + len(data), unpacked=True)
        told(file.tell() // _PIECE, len(source.data) // _PIECE + 1)
        take(data)


def _stream_7z(source: Source, take: Take, told: Told) -> None:
    """Of several files, the largest."""
    import py7zr
    from py7zr.io import NullIO, WriterFactory

    total = done = 0
    # What `take` and `told` raise passes through the library, which has many errors of its own.
    ours: list[Exception] = []

    class Passing(NullIO, WriterFactory):
        def create(self, filename: str) -> "Passing":
            return self

        def write(self, data: bytes | bytearray) -> int:
            nonlocal done
            try:
                for start in range(0, len(data), _PIECE):
                    told((done + start) // _PIECE, total // _PIECE + 1)
                    take(bytes(data[start : start + _PIECE]))
            except Exception as error:
                ours.append(error)
                raise
            done += len(data)
            return len(data)

    try:
        with py7zr.SevenZipFile(io.BytesIO(source.data)) as archive:
            members = archive.list()
            limits.check_size(source.name, sum(each.uncompressed for each in members), unpacked=True)
            largest = max(members, key=lambda each: each.uncompressed)
            total = largest.uncompressed
            archive.extract(targets=[largest.filename], factory=Passing())  # type: ignore[no-untyped-call]
    except py7zr.PasswordRequired:
        raise FormatError(
            f"{source.name} is encrypted. Unpack it with its password, and import that."
        ) from None
    except Exception as error:
        if ours or isinstance(error, LorestoneError):
            raise
        raise DamagedError from None
