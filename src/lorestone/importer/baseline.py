"""What an import knew of an entry, and the three-way merge of the next import against that."""

import json
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any, NamedTuple

from lorestone.core.entry import Lore, fields_of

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


_DEFAULT_MARKS = {name: mark(value) for name, value in fields_of(Lore()).items()}
# No person edits these, so the file's always stand.
BOOKKEEPING = ("extras", "source_id")


class Merge(NamedTuple):
    """The file's values of the fields that only it changed, and of those that both sides did."""

    taken: dict[str, Any]
    clashing: dict[str, Any]


def merge(base: Marks | None, ours: Lore, theirs: Lore, echoes: Iterable[Lore] = ()) -> Merge:
    """`echoes` are ours as the file's format would give it back: a difference made by that is no change.

    With no base, every difference is a clash, unless ours says nothing.
    """
    # Only the names of an entry's values differ from side to side. One that a side lacks is empty there.
    our_fields, their_fields = fields_of(ours), fields_of(theirs)
    our_fields, their_fields = (
        dict.fromkeys(their_fields) | our_fields,
        dict.fromkeys(our_fields) | their_fields,
    )
    changed = {
        name: value
        for name, value in their_fields.items()
        if value != our_fields[name] and mark(value) != _was(base, name)
    }
    for echoed in map(fields_of, echoes if changed else ()):
        changed = {name: value for name, value in changed.items() if value != echoed.get(name)}
    clashing = {
        name: value
        for name, value in changed.items()
        if name not in BOOKKEEPING and mark(our_fields[name]) != _was(base, name)
    }
    return Merge({name: value for name, value in changed.items() if name not in clashing}, clashing)


def _was(base: Marks | None, name: str) -> Any:
    return (base or {}).get(name, _DEFAULT_MARKS.get(name))
