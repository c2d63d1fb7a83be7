"""Reading ZIP archives, within the bounds of an import."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress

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
_NAMED_IN_UTF8 = 0x800
_LISTED = b"PK\x01\x02"


class DamagedError(Exception):
    """Each format words this for its own users."""


def archived_names(source: Source) -> list[str]:
    try:
        with _opened(source) as archive:
            return list(map(_name_of, archive.infolist()))
    except _DAMAGE:
        return []


def misspelt_names(source: Source) -> list[str]:
    """Those that Windows wrote in its own code page, which an archive doesn't name."""
    with suppress(*_DAMAGE), _opened(source) as archive:
        return [_name_of(each) for each in archive.infolist() if _spelt(each) is None]
    return []


def unpacked(source: Source, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """In the order of their names."""
    try:
        with _opened(source) as archive:
            members = [each for each in archive.infolist() if wanted(_name_of(each))]
            # No more is read of a member than it claims to hold.
            limits.check_text(source.name, sum(each.file_size for each in members), unpacked=True)
            for member in sorted(members, key=_name_of):
                # Only these two are unpacked within a bound.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise DamagedError
                with archive.open(member) as file:
                    yield _name_of(member), file.read(member.file_size)
    except _DAMAGE:
        raise DamagedError from None


def unpacked_one(source: Source, name: str) -> bytes:
    return dict(unpacked(source, name.__eq__)).get(name, b"")


def _opened(source: Source) -> zipfile.ZipFile:
    # Opening reads the whole directory, whatever count the archive claims.
    limits.check_count(source.name, source.data.count(_LISTED), "files")
    return zipfile.ZipFile(io.BytesIO(source.data))


def _name_of(member: zipfile.ZipInfo) -> str:
    """PowerShell parts folders with backslashes, and `tar` starts each name with `./`."""
    parts = (_spelt(member) or member.filename).replace("\\", "/").split("/")
    return "/".join([part for part in parts[:-1] if part not in ("", ".")] + parts[-1:])


def _spelt(member: zipfile.ZipInfo) -> str | None:
    if member.flag_bits & _NAMED_IN_UTF8:
        return member.filename
    # macOS writes UTF-8 without saying so, and Python then reads it as code page 437.
    try:
        return member.filename.encode("cp437").decode()
    except UnicodeEncodeError:
        # Python has found its spelling in an extra field.
        return member.filename
    except UnicodeDecodeError:
        return None
