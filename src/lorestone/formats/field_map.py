"""How a format spells an entry, as a table that reads and writes alike. Unknown fields come back.

Whatever the table would not write back by itself goes in `extras`, under the field map's name:

- `kept`: unknown fields, and known ones that were spelt oddly (`"5"` for 5, null for 0);
- `shape`: `-depth` for a usual field that was absent, `+keys` for another spelling that was present.
  Where most were absent, it is `*` and then only those present.

So an entry as its editor writes it today costs next to nothing, and any entry is written back equal.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

from lorestone.core.entry import Lore
from lorestone.formats import decorators, vocabulary
from lorestone.formats.values import Codec
from lorestone.formats.vocabulary import DEFAULTS, Values

FieldPath = tuple[str, ...]
Cells = dict[FieldPath, Any]

# Where a file holds what its format has no field for.
OWN = ("extensions", "lorestone")
_ALL_ABSENT = "*"


@dataclass(frozen=True, slots=True)
class Field:
    """One name of the vocabulary. Of its spellings, the first that is present counts."""

    name: str
    # Separated by spaces; a dot steps into an object.
    spellings: str
    codec: Codec
    # What its absence means, where that is not Lorestone's default.
    default: Any = None
    # Written only when it says something.
    optional: bool = False


class BadValue(NamedTuple):
    """A value that could not be read."""

    name: str
    spelling: str
    value: Any
    expected: str


class ReadEntry(NamedTuple):
    lore: Lore
    folder: tuple[str, ...]
    faults: list[BadValue]


class _Spelling(NamedTuple):
    name: str
    path: FieldPath
    codec: Codec
    # Among the spellings of its name; 0 counts first.
    rank: int
    # Written for every entry.
    usual: bool
    # How the name's default is written.
    blank: Any


class FieldMap:
    def __init__(self, name: str, fields: Iterable[Field], *, decorated: bool = False) -> None:
        self.name = name
        # The decorators in an entry's text set its rules.
        self.decorated = decorated
        fields = list(fields)
        self.holds = frozenset(field.name for field in fields)
        fields += [
            Field(lacking, ".".join([*OWN, _own_name(lacking)]), vocabulary.own_codec(lacking), optional=True)
            for lacking in DEFAULTS
            if lacking not in self.holds
        ]
        self._implied = {field.name: field.default for field in fields if field.default is not None}
        self._defaults = DEFAULTS | self._implied
        self._by_name: dict[str, list[_Spelling]] = {}
        for field in fields:
            known = self._by_name.setdefault(field.name, [])
            default = self._defaults.get(field.name)
            for place, dotted in enumerate(field.spellings.split()):
                path, usual = tuple(dotted.split(".")), place == 0 and not field.optional
                known.append(
                    _Spelling(field.name, path, field.codec, len(known), usual, field.codec.write(default))
                )
        self._by_path = {each.path: each for known in self._by_name.values() for each in known}
        self._usual = {path: ".".join(path) for path, each in self._by_path.items() if each.usual}
        self._parents = {path[:end] for path in self._by_path for end in range(1, len(path))}

    def read(self, raw: Mapping[str, Any], given: Values | None = None) -> ReadEntry:
        """`given` overrides what the entry says: a format's own reading of several fields together."""
        cells = dict(self._cells(raw))
        values, faults = self._decode(cells)
        if given:
            values |= given
        absent = [f"-{dotted}" for path, dotted in self._usual.items() if path not in cells]
        sparse = 2 * len(absent) > len(self._usual)
        shape = [_ALL_ABSENT] if sparse else absent
        kept: Cells = {}
        for path, value in cells.items():
            spelling = self._by_path.get(path)
            if (
                spelling is None
                or not _same(value, self._written(spelling, values))
                or (spelling.name[0] == "~" and not _same(value, spelling.blank))
            ):
                kept[path] = value
            elif sparse or not spelling.usual:
                shape.append("+" + ".".join(path))
        remains = {"shape": sys.intern(" ".join(sorted(shape))), "kept": _nested(kept)}
        extras = {self.name: {part: held for part, held in remains.items() if held}}
        return ReadEntry(vocabulary.lore_of(values, extras), tuple(values.get("folder", ())), faults)

    def write(
        self, lore: Lore, folder: tuple[str, ...] = (), carried: Values | None = None
    ) -> dict[str, Any]:
        """The entry as it was read, but for the fields that have been edited since."""
        wanted = vocabulary.values_of(lore, folder) | (carried or {})
        shape, kept = self._remains(lore)
        paths = [path for path, dotted in self._usual.items() if f"-{dotted}" not in shape]
        if _ALL_ABSENT in shape:
            paths.clear()
        paths += [path for path in self._by_path if "+" + ".".join(path) in shape]
        cells = {path: self._written(self._by_path[path], wanted) for path in paths}
        cells |= _copied(kept)
        vocabulary.settle(wanted)
        found, _ = self._decode(cells)
        for name in (*DEFAULTS, *(carried or ())):
            spellings = self._by_name.get(name)
            if spellings and self._written(spellings[0], wanted) != self._written(spellings[0], found):
                self._edit(cells, spellings, wanted)
        return _nested(cells)

    def leftovers(self, lore: Lore) -> tuple[Values, dict[str, Any]]:
        """For another field map to write: the `~` values and the unknown fields of an entry read by this."""
        _, kept = self._remains(lore)
        values, _ = self._decode(kept)
        carried = {name: value for name, value in values.items() if name[0] == "~"}
        carried.pop("~use_probability", None)
        unknown = {path: value for path, value in kept.items() if not self.knows(path)}
        return carried, _nested(_copied(unknown))

    def knows(self, path: FieldPath) -> bool:
        return path in self._by_path or path in self._parents

    def _edit(self, cells: Cells, spellings: list[_Spelling], wanted: Values) -> None:
        usual = next((each for each in spellings if each.usual), spellings[0])
        live = next((each for each in spellings if cells.get(each.path) is not None), usual)
        # A spelling with other codes may be unable to say the new value.
        for spelling in (live,) if live.codec is usual.codec else (live, usual):
            cells[spelling.path] = self._written(spelling, wanted)
        if usual.name == "rules.probability":
            switches = self._by_name.get("~use_probability", ())
            cells |= {each.path: True for each in switches if each.path in cells}

    def _remains(self, lore: Lore) -> tuple[set[str], Cells]:
        remains = lore.extras.get(self.name) or {}
        return set(remains.get("shape", "").split()), dict(self._cells(remains.get("kept", {})))

    def _cells(self, raw: Mapping[str, Any], parent: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
        for name, value in raw.items():
            path = (*parent, name)
            if type(value) is dict and value and path in self._parents:
                yield from self._cells(value, path)
            else:
                yield path, value

    def _decode(self, cells: Cells) -> tuple[Values, list[BadValue]]:
        values = dict(self._implied)
        ranks: dict[str, int] = {}
        faults = []
        for path, value in cells.items():
            if value is None or (spelling := self._by_path.get(path)) is None:
                continue
            name, _, codec, rank, _, blank = spelling
            if rank > ranks.get(name, rank) or (value == "" and name not in _BLANK_COUNTS):
                continue
            if value == blank and name not in ranks:
                ranks[name] = rank
                continue
            try:
                values[name] = codec.read(value)
                ranks[name] = rank
            except ValueError as error:
                faults.append(BadValue(name, ".".join(path), value, str(error)))
        vocabulary.settle(values)
        if self.decorated and values.get("content", "").startswith("@@"):
            values |= decorators.read(values)[0]
        return values, [fault for fault in faults if fault.name not in ranks]

    def _written(self, spelling: _Spelling, values: Values) -> Any:
        value = values.get(spelling.name)
        return spelling.blank if value is None else spelling.codec.write(value)


# Elsewhere an empty string is an empty cell, and the next spelling is tried.
_BLANK_COUNTS = frozenset({"keys", "rules.secondary_keys"})


def _own_name(name: str) -> str:
    return name.removeprefix("rules.").removeprefix("placement.").replace(".", "_")


def _same(one: Any, other: Any) -> bool:
    # To Python, 0 equals False.
    return type(one) is type(other) and one == other


def _copied(cells: Cells) -> Cells:
    return {path: deepcopy(value) for path, value in cells.items()}


def _nested(cells: Cells) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for path, value in cells.items():
        if len(path) > 1 or path[0] not in nested:
            put(nested, path, value)
    return nested


def put(raw: dict[str, Any], path: FieldPath, value: Any) -> None:
    for name in path[:-1]:
        if not isinstance(raw.get(name), dict):
            raw[name] = {}
        raw = raw[name]
    raw[path[-1]] = value
