"""What an import knew of an entry, for the next import to merge against.

It is stored by file, newest last: an export that comes back must not become the baseline of the original,
or the original would then undo the edits that the export carried.
"""

import json
from hashlib import blake2b
from typing import Any

from lorestone.model.entry import Lore, fields_of

# The fields that differ from their defaults, each as `mark` gives it.
Marks = dict[str, Any]

_SHORT = 24
_FILES_REMEMBERED = 3


def mark(value: Any) -> Any:
    """A value, or a digest that stands for a long one."""
    if isinstance(value, str):
        return value if len(value) <= _SHORT else digest(value)
    return digest(json.dumps(value, sort_keys=True)) if isinstance(value, dict | list) else value


def digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest()


def marks_of(lore: Lore) -> Marks:
    return {name: mark(value) for name, value in fields_of(lore, all_fields=False).items()}


def for_file(imported: dict[str, Any], file: str) -> Marks | None:
    """This file's last import, else the last of any file."""
    files: list[tuple[str, Marks]] = imported.get("files", [])
    return dict(files).get(file, files[-1][1]) if files else None


def has_file(imported: dict[str, Any], file: str) -> bool:
    return any(known == file for known, _ in imported.get("files", ()))


def noting(imported: dict[str, Any], file: str, marks: Marks) -> dict[str, Any]:
    others = [pair for pair in imported.get("files", ()) if pair[0] != file]
    return {"files": [*others, [file, marks]][-_FILES_REMEMBERED:]}
