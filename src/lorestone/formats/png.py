"""The text chunks of a PNG. The picture is never decoded, so it is written back bit for bit."""

import base64
import binascii
import struct
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from lorestone.core.errors import FormatError
from lorestone.formats import limits
from lorestone.formats.decoding import NotJsonError, decode_text, parse_json
from lorestone.formats.source import Source

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_TEXT_KINDS = (b"tEXt", b"zTXt", b"iTXt")


def keywords(source: Source) -> set[str]:
    """The names of its text chunks, in lower case. A file that is no PNG has none."""
    return {name for kind, body, _ in _chunks(source) if (name := _keyword(kind, body))}


def embedded_json(source: Source, keyword: str) -> dict[str, Any]:
    """The object in the chunk of that name, as base64 or plain."""
    kind, body, _ = next(chunk for chunk in _chunks(source) if _keyword(*chunk[:2]) == keyword)
    limits.check_text(source.name, len(body))
    try:
        held = _text(source.name, kind, bytes(body).partition(b"\0")[2]).strip()
        if held.startswith(b"rcc||"):
            raise FormatError(f"{source.name} is a card that RisuAI encrypted. Export it without a password.")
        data = held if held.startswith(b"{") else base64.b64decode(held + b"==")
        found = parse_json(source.name, (decode_text(data) or ("",))[0])
    except (binascii.Error, zlib.error, NotJsonError):
        found = None
    if not isinstance(found, dict):
        raise FormatError(f"{source.name} has lore in it, but cut short or damaged. Download the file again.")
    return found


def with_json(source: Source, embedded: Mapping[str, bytes]) -> bytes:
    """The same picture, with these chunks in place of any of their names."""
    chunks = [chunk for chunk in _chunks(source) if _keyword(*chunk[:2]) not in embedded]
    if not chunks or chunks[-1][0] != b"IEND":
        raise FormatError(f"{source.name} is cut short. Download the file again.")
    new = [_chunk(name.encode() + b"\0" + base64.b64encode(data)) for name, data in embedded.items()]
    return b"".join([SIGNATURE, *(whole for _, _, whole in chunks[:-1]), *new, chunks[-1][2]])


def _chunks(source: Source) -> Iterator[tuple[bytes, memoryview, memoryview]]:
    """Each chunk's kind, its body, and all of its bytes."""
    data, count = memoryview(source.data), 0
    start = len(SIGNATURE) if source.data.startswith(SIGNATURE) else len(data)
    while start + 8 <= len(data):
        limits.check_count(source.name, count := count + 1, "chunks")
        length, kind = struct.unpack_from(">I4s", data, start)
        if not kind.isalpha():
            return
        whole = data[start : start + length + 12]
        yield kind, whole[8 : 8 + length], whole
        start = len(data) if kind == b"IEND" else start + length + 12


def _keyword(kind: bytes, body: memoryview) -> str:
    return bytes(body[:80]).partition(b"\0")[0].decode("latin-1").lower() if kind in _TEXT_KINDS else ""


def _text(name: str, kind: bytes, rest: bytes) -> bytes:
    if kind == b"tEXt":
        return rest
    held = rest[1:] if kind == b"zTXt" else rest[2:].split(b"\0", 2)[-1]
    if kind == b"iTXt" and rest[:1] == b"\0":
        return held
    inflater = zlib.decompressobj()
    pieces = [inflater.decompress(held, 2**20)]
    while inflater.unconsumed_tail:
        limits.check_text(name, len(pieces) * 2**20, unpacked=True)
        pieces.append(inflater.decompress(inflater.unconsumed_tail, 2**20))
    return b"".join(pieces) + inflater.flush()


def _chunk(body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + b"tEXt" + body + struct.pack(">I", zlib.crc32(b"tEXt" + body))
