"""The three-way merge of one entry: as it was last imported, as it is here, and as the file has it now."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from lorestone.codex.importing.baseline import Marks, mark
from lorestone.model.entry import Lore, fields_of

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
    our_fields = fields_of(ours)
    changed = {
        name: value
        for name, value in fields_of(theirs).items()
        if value != our_fields[name] and mark(value) != _was(base, name)
    }
    for echoed in map(fields_of, echoes if changed else ()):
        changed = {name: value for name, value in changed.items() if value != echoed[name]}
    clashing = {
        name: value
        for name, value in changed.items()
        if name not in BOOKKEEPING and mark(our_fields[name]) != _was(base, name)
    }
    return Merge({name: value for name, value in changed.items() if name not in clashing}, clashing)


def _was(base: Marks | None, name: str) -> Any:
    return (base or {}).get(name, _DEFAULT_MARKS[name])
