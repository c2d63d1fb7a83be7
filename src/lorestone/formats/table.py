"""CSV and TSV: a row for each entry, under the usual column names."""

import csv
import io
import json
import re
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from lorestone.core.errors import FormatError
from lorestone.core.reports import Skipped
from lorestone.formats import json_export, limits, not_lore, vocabulary, worldinfo
from lorestone.formats.document import STAMP, Bundle, Document, FileBook, WrittenFile
from lorestone.formats.field_map import OWN, Field, FieldMap
from lorestone.formats.source import Source, as_object
from lorestone.formats.values import (
    COUNT,
    FLAG,
    NUMBER,
    OPPOSITE,
    PERCENT,
    Codec,
    choice,
    identifier,
    text,
    words,
)

_DELIMITERS = ",;\t"
_HEADER_WITHIN = 20
_STAMP_COLUMN = "lorestone_entry"
_ALWAYS = ("title", "keys", "content")
_NUMERIC = ("id", "order", "priority", "group_weight")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?")
# A spreadsheet runs a cell that starts so, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_FIGURE = re.compile(r"[\W\d]*\d[\W\d]*")
_MONEY = re.compile(
    r"amount|balance|debit|credit|withdrawal|deposit|(?:paid|money) ?(?:in|out)", re.IGNORECASE
)
# Under a column's name: how to fill it in.
_HINT = re.compile(r"\(.*\)|required|optional|string|list|number|boolean|[-=:]+", re.IGNORECASE)
_NAME_COLUMNS = "Give lore a first row such as: title, keys, content."

# By column as we write it, the other names that people give it. Earlier ones are preferred.
_SYNONYMS = {
    "title": "name comment displayname memo entryname term topic heading",
    "content": "text entry body lore value entrytext description desc definition details notes",
    "keys": "key keywords keyword triggerwords triggers trigger primarykeys",
    "id": "uid",
    "summary": "description",
    "kind": "type",
    "folder": "category section",
    "tags": "tag",
    "aliases": "alias aka",
    "secondary_keys": "keysecondary secondarykey",
    "enabled": "active",
    "disabled": "disable",
    "constant": "always alwayson alwaysactive",
    "order": "insertionorder priority",
    "probability": "chance",
    "groups": "group",
}
_RENAMED = {"source_id": "id", "rank": "priority", "rules.triggers": "generation_types"}


def _cell_text(value: Any) -> str:
    return text(value).replace("\r\n", "\n").replace("\r", "\n").strip()


def _read_list(cell: Any) -> list[str]:
    with suppress(ValueError, RecursionError):
        if cell.startswith("["):
            return words(json.loads(cell))
    return words(cell if "," in cell or cell.startswith("/") else re.sub("[;|]", ",", cell))


def _write_list(items: list[str]) -> str:
    joined = ", ".join(items)
    return joined if _read_list(_cell_text(joined)) == items else json.dumps(items, ensure_ascii=False)


def _in_json(name: str, example: str) -> Codec:
    def read(cell: Any) -> Any:
        try:
            return vocabulary.own_codec(name).read(json.loads(cell))
        except (ValueError, RecursionError):
            raise ValueError(f"like {example}") from None

    return Codec(read, lambda value: json.dumps(value, ensure_ascii=False) if value else "")


_CODECS = {
    "folder": Codec(
        lambda cell: [label for each in cell.split(" / ") if (label := each.strip())], " / ".join
    ),
    "rules.gates": _in_json("rules.gates", '{"era": ["Thaw"]}'),
    "fields": _in_json("fields", '[{"name": "mood"}]'),
    "values": _in_json("values", '{"mood": "calm"}'),
    "recap": _in_json("recap", '{"level": "scene"}'),
    "rules.probability": PERCENT,
    "source_id": Codec(identifier),
    "rules.logic": Codec(worldinfo.LOGIC.read),
    "placement.role": Codec(worldinfo.ROLE.read),
    "placement.position": Codec(
        choice(
            {**worldinfo.POSITIONS, **worldinfo.CARD_POSITIONS, "system": "system", "last_user": "last_user"}
        ).read
    ),
    **dict.fromkeys(("order", "rank"), NUMBER),
    **dict.fromkeys(("rules.case_sensitive", "rules.whole_words", "rules.group_scoring"), FLAG),
    **dict.fromkeys(("rules.scan_depth", "placement.depth"), COUNT),
    **dict.fromkeys(("title", "content", "summary"), Codec(_cell_text, _cell_text)),
}


def _field(name: str, default: Any) -> Field:
    plain = Codec(_read_list, _write_list) if isinstance(default, list) else vocabulary.own_codec(name)
    column = _RENAMED.get(name) or name.removeprefix("rules.").removeprefix("placement.").replace(".", "_")
    return Field(name, column, _CODECS.get(name, plain), optional=True)


_FIELDS = [_field(name, default) for name, default in vocabulary.DEFAULTS.items()]
FIELD_MAP = FieldMap("csv", [*_FIELDS, Field("enabled", "disabled", OPPOSITE, optional=True)])


def detect(source: Source) -> bool:
    if source.suffix in (".md", ".markdown") or not not_lore.is_plain_text(source):
        return False
    return source.suffix in (".csv", ".tsv") or (not source.json_error and _header(source, 2) is not None)


def read(source: Source) -> Document:
    if (header := _header(source, 2) or _header(source, 1)) is None:
        raise FormatError(f"{source.name} has no column named content, text or description. {_NAME_COLUMNS}")
    delimiter, header_at, columns = header
    _check_is_lore(source, columns)
    book = FileBook(FIELD_MAP)
    for place, row in _rows(source, delimiter, after=header_at):
        cells = [_cell_text(cell) for cell in row]
        if _columns(cells) == columns:
            continue
        if any(cells[len(columns) :]):
            reason = f"it has more cells than the header. Put quotes around text that holds a {delimiter!r}"
            book.skipped.append(Skipped(f"{cells[0][:40]} (row {place + 1})", reason))
            continue
        raw: dict[str, Any] = {
            name: _unguarded(cell) for name, cell in zip(columns, cells, strict=False) if cell
        }
        if raw.keys().isdisjoint([*_ALWAYS, _STAMP_COLUMN]):
            book.skipped.append(Skipped(f"row {place + 1}", "it has no title, keys or content"))
            continue
        if delimiter == ";":
            # Where the comma marks fractions, the point marks thousands.
            raw |= {
                name: raw[name].replace(".", "")
                for name in _NUMERIC
                if _THOUSANDS.fullmatch(raw.get(name, ""))
            }
        if stamp := raw.pop(_STAMP_COLUMN, None):
            raw[OWN[0]] = {OWN[1]: {STAMP[2]: stamp}}
        book.read_entry(raw)
    if book.items and all(_FIGURE.fullmatch(item.lore.content) for item in book.items):
        raise FormatError(f"{source.name} is a table of numbers, and not lore. {_NAME_COLUMNS}")
    return Document("tsv" if delimiter == "\t" else "csv", book)


def write(bundle: Bundle) -> WrittenFile:
    rows, foreign = [], []
    for entry in bundle.entries:
        values = vocabulary.values_of(entry, bundle.folder_of(entry))
        row = {
            each.spellings: each.codec.write(values[each.name])
            for each in _FIELDS
            if values[each.name] != vocabulary.DEFAULTS[each.name]
        }
        own_columns = FIELD_MAP.leftovers(entry)[1]
        rows.append(row | {name: cell for name, cell in own_columns.items() if isinstance(cell, str)})
        rows[-1][_STAMP_COLUMN] = f"{entry.id}@{entry.version}"
        if any(as_object(held).get("kept") for name, held in entry.extras.items() if name != FIELD_MAP.name):
            foreign.append(entry)
    used = dict.fromkeys(name for row in rows for name in row if name != _STAMP_COLUMN)
    known = [each.spellings for each in _FIELDS if each.spellings in used]
    columns = [*dict.fromkeys([*_ALWAYS, *known, *used]), _STAMP_COLUMN]
    output = io.StringIO()
    table = [columns, *([row.get(name, "") for name in columns] for row in rows)]
    csv.writer(output).writerows([_guarded(cell) for cell in line] for line in table)
    lost = (
        f"A table has no place for the fields that only other programs use, in {json_export.some(foreign)}."
        if foreign
        else ""
    )
    # Without the mark, Excel reads UTF-8 as the local code page.
    return WrittenFile(output.getvalue().encode("utf-8-sig"), [lost] if lost else [])


def _guarded(cell: Any) -> str:
    if isinstance(cell, str):
        return "'" + cell if _FORMULA.match(cell) else cell
    return json.dumps(cell)


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _header(source: Source, least: int) -> tuple[str, int, list[str]] | None:
    """The delimiter, the header's place among the rows, and its columns, of which `least` must be known."""
    found = []
    for delimiter in _DELIMITERS:
        with suppress(csv.Error):
            rows = csv.reader(
                io.StringIO(source.text[:65_536], newline=None), delimiter=delimiter, skipinitialspace=True
            )
            for place, row in zip(range(_HEADER_WITHIN), rows, strict=False):
                if "content" in _columns(row) and _known(row) >= least:
                    if both := _with_second_row(row, next(rows, [])):
                        found.append((_known(both), (delimiter, place + 1, _columns(both))))
                    else:
                        found.append((_known(row), (delimiter, place, _columns(row))))
                    break
    return max(found, key=lambda each: each[0])[1] if found else None


def _known(row: list[str]) -> int:
    return sum(FIELD_MAP.knows((column,)) for column in _columns(row))


def _with_second_row(upper: list[str], lower: list[str]) -> list[str] | None:
    """The header, if the row below is more of it: the names under groups, or hints under names."""
    cells = [cell.strip() for cell in lower if cell.strip()]
    if cells and all(map(_HINT.fullmatch, cells)):
        return upper
    content = _columns(upper).index("content")
    text = "".join(lower[content : content + 1]).strip()
    named = sum(_known([cell]) for cell in cells)
    if not cells or (text and not _known([text])) or 2 * named < len(cells):
        return None
    pairs = zip_longest(upper, lower, fillvalue="")
    merged = [below if _known([below]) or not above.strip() else above for above, below in pairs]
    return merged if "content" in _columns(merged) else None


def _check_is_lore(source: Source, columns: list[str]) -> None:
    """A statement has a description too."""
    others = [column for column in columns if not FIELD_MAP.knows((column,))]
    dated = any(re.search(r"date|posted", column, re.IGNORECASE) for column in others)
    if dated and "keys" not in columns and any(map(_MONEY.search, others)):
        raise FormatError(
            f"{source.name} seems to be a statement of money ({', '.join(others[:4])}), and not lore. "
            + _NAME_COLUMNS
        )


def _columns(header: list[str]) -> list[str]:
    """Ours where the name is a usual one, else as written."""
    unclaimed = {
        re.sub(r"[\W_]", "", cell.lower()): place for place, cell in reversed(list(enumerate(header)))
    }
    claimed: dict[int, str] = {}
    for column, names in _CLAIMS:
        if (name := next((each for each in names if each in unclaimed), None)) is not None:
            claimed[unclaimed.pop(name)] = column
    columns: list[str] = []
    for place, cell in enumerate(header):
        column = claimed.get(place) or _unguarded(cell.strip())
        taken = not column or column in columns or (place not in claimed and FIELD_MAP.knows((column,)))
        columns.append(f"{column or 'column'} {place + 1}" if taken else column)
    while columns and not header[len(columns) - 1].strip():
        columns.pop()
    return columns


_CLAIMS = [
    (column, [column.replace("_", ""), *_SYNONYMS.get(column, "").split()])
    for column in dict.fromkeys([*_SYNONYMS, *(each.spellings for each in _FIELDS)])
]


def _rows(source: Source, delimiter: str, *, after: int) -> list[tuple[int, list[str]]]:
    """Those that aren't blank, each with its place."""
    limits.check_separators(source.name, source.text, ",;|\t")
    csv.field_size_limit(limits.MAX_TEXT)
    # An unclosed quote would swallow the rest of the file in silence; this last row shows it.
    lines = io.StringIO(source.text + "\n\0", newline=None)
    rows: list[tuple[int, list[str]]] = []
    place, row = 0, [""]
    for place, row in enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True)):
        if place > after and "".join(row).strip():
            limits.check_count(source.name, len(rows))
            rows.append((place, row))
    if row != ["\0"]:
        raise FormatError(
            f"{source.name}: a quote in row {place + 1} is never closed. Close it, or remove it."
        )
    rows.pop()
    return rows
