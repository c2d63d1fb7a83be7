"""Which files of a vault are notes, and what a new one may be called."""

import codecs
import os
import re
import unicodedata
from collections.abc import Container, Iterable
from itertools import chain, count
from pathlib import Path

from lorestone.core.text import well_formed
from lorestone.formats import limits
from lorestone.formats.decoding import decode_text
from lorestone.formats.obsidian.conventions import DEFINITIONS

# What Windows refuses, and what Obsidian can't link to.
_REFUSED = re.compile(r'[<>:"/\\|?*#^\[\]]')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³])(?= *(?:\.|$))", re.IGNORECASE)
_NAME_BYTES = 100


def is_read(path: str) -> bool:
    """Notes and the field definitions, outside hidden folders such as `.obsidian` and `.trash`."""
    hidden = any(part.startswith(".") for part in path.split("/"))
    return path == DEFINITIONS or (path.lower().endswith(".md") and not hidden)


def list_folder(root: Path) -> tuple[dict[str, str], dict[str, str]]:
    """By path: a stamp that changes with each note, and why some can't be listed. Links aren't followed."""
    stamps: dict[str, str] = {}
    failures: dict[str, str] = {}
    waiting = [""]
    while waiting:
        limits.check_count(root.name, len(stamps), "notes")
        folder = waiting.pop()
        try:
            with os.scandir(root / folder) as found:
                for each in found:
                    path = folder + each.name
                    if each.name.startswith(".") or well_formed(path) != path:
                        continue
                    if each.is_dir(follow_symlinks=False):
                        waiting.append(path + "/")
                    elif each.is_file(follow_symlinks=False) and is_read(path):
                        status = each.stat()
                        stamps[path] = f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
        except OSError as error:
            failures[folder] = str(error.strerror)
    return dict(sorted(stamps.items())), failures


def note_bytes(path: Path) -> bytes:
    """No more than it takes `note_text` to refuse it."""
    with path.open("rb") as file:
        return file.read(limits.MAX_NOTE + 1)


def note_text(data: bytes) -> str:
    """With its byte-order mark, so that it can be written back as it was. Raises `ValueError`."""
    if len(data) > limits.MAX_NOTE:
        raise ValueError(f"it is over {limits.MAX_NOTE // 2**20} MB")
    if (decoded := decode_text(data)) is None:
        raise ValueError("it is not text")
    if max(map(decoded[0].count, "\r\n")) > limits.MAX_LINES:
        raise ValueError(f"it has over {limits.MAX_LINES:,} lines")
    return "\ufeff" * data.startswith(codecs.BOM_UTF8) + decoded[0]


def free_path(folders: Iterable[str], title: str, taken: Container[str]) -> str:
    """A path inside the vault for a new note. `taken` holds paths as `folded` gives them."""
    stem = "/".join(map(_file_name, (*folders, title)))
    paths = chain([f"{stem}.md"], (f"{stem} {number}.md" for number in count(2)))
    return next(path for path in paths if folded(path) not in taken)


def folded(path: str) -> str:
    """As Windows and macOS compare names."""
    return unicodedata.normalize("NFC", path).casefold()


def _file_name(title: str) -> str:
    words = "".join(letter if letter.isprintable() else " " for letter in _REFUSED.sub(" ", title)).split()
    name = " ".join(words).lstrip(". ").encode()[:_NAME_BYTES].decode(errors="ignore").rstrip(". ")
    return f"_{name}" if _DEVICE.match(name) else name or "Untitled"
