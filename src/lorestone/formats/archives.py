"""Reading ZIP archives, within the bounds of an import."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator

from lorestone.formats import limits
from lorestone.formats.source import Source

# The standard library lets each of these out of a damaged archive.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,
    OverflowError,
    LookupError,
)


class DamagedError(Exception):
    """Each format words this for its own users."""


def archived_names(source: Source) -> list[str]:
    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            return archive.namelist()
    except _DAMAGE:
        return []


def unpacked(source: Source, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """In the order of their names."""
    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            members = [each for each in archive.infolist() if wanted(each.filename)]
            limits.check_count(source.name, len(members))
            limits.check_size(source.name, sum(each.file_size for each in members), unpacked=True)
            for member in sorted(members, key=lambda each: each.filename):
                # Only these two are unpacked within a bound.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise DamagedError
                with archive.open(member) as file:
                    yield member.filename, file.read(member.file_size)
    except _DAMAGE:
        raise DamagedError from None


def unpacked_one(source: Source, name: str) -> bytes:
    return dict(unpacked(source, name.__eq__)).get(name, b"")
