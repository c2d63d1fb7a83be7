"""What an import knew of an entry, for the next import to merge against.

It is kept for each file, and a file not seen before is merged against the leading one: the last that
changed the entry. So an export that comes back never becomes the baseline of the original, which would
then undo the edits that the export carried.
"""

import json
from hashlib import blake2b
from typing import Any

from lorestone.model.entry import Lore, fields_of

# The fields that differ from their defaults, each as `mark` gives it.
Marks = dict[str, Any]

_SHORT = 24
_FILES_REMEMBERED = 4


def mark(value: Any) -> Any:
    """A value, or a digest that stands for a long one."""
    if isinstance(value, str):
        return value if len(value) <= _SHORT else digest(value)
    return digest(json.dumps(value, sort_keys=True)) if isinstance(value, dict | list) else value


def digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def marks_of(lore: Lore) -> Marks:
    return {name: mark(value) for name, value in fields_of(lore, all_fields=False).items()}


def file_key(source_path: str) -> str:
    """A digest, so that a codex passed to a friend doesn't tell them of your folders."""
    return digest(source_path)


def for_file(imported: dict[str, Any], file: str) -> Marks | None:
    """What this file last said of the entry, else what the leading file did."""
    files: list[tuple[str, Marks]] = imported.get("files", [])
    return dict(files).get(file, files[-1][1]) if files else None


def has_file(imported: dict[str, Any], file: str) -> bool:
    return any(known == file for known, _ in imported.get("files", ()))


def noting(imported: dict[str, Any], file: str, marks: Marks, *, leads: bool = False) -> dict[str, Any]:
    files = list(imported.get("files", ()))
    leads = leads or not files or files[-1][0] == file
    files = [pair for pair in files if pair[0] != file]
    files.insert(len(files) if leads else -1, [file, marks])
    return {"files": files[-_FILES_REMEMBERED:]}


def noting_export(imported: dict[str, Any], file: str, marks: Marks) -> dict[str, Any]:
    """An export never leads, even when it is written over the file that did."""
    *others, (leader, led) = imported["files"]
    return imported | noting({"files": [*others, ["" if leader == file else leader, led]]}, file, marks)
