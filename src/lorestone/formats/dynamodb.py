"""`promote.sh`: a script for the aws CLI that makes a DynamoDB table and writes the entries to it."""

import json
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from lorestone.core.entry import Entry
from lorestone.core.errors import FormatError
from lorestone.formats.document import Bundle, WrittenFile
from lorestone.formats.values import tidy_number

# DynamoDB's limits.
_BATCH = 25
_ITEM_BYTES = 400_000


def write(bundle: Bundle) -> WrittenFile:
    """Each entry is one line of JSON in a quoted here-document, so the shell reads none of its text."""
    items = [_item(entry, bundle) for entry in bundle.entries]
    script = files("lorestone.formats").joinpath("dynamodb.sh").read_text(encoding="utf-8")
    return WrittenFile(
        (script + "".join(_batches(items)) + f'echo "Wrote {len(items)} entries to $TABLE."\n').encode(), []
    )


def _batches(items: list[dict[str, Any]]) -> Iterator[str]:
    for start in range(0, len(items), _BATCH):
        requests = (json.dumps({"PutRequest": {"Item": item}}) for item in items[start : start + _BATCH])
        yield "write_batch <<'ITEMS'\n" + ",\n".join(requests) + "\nITEMS\n\n"


def _item(entry: Entry, bundle: Bundle) -> dict[str, Any]:
    fields = entry.model_dump(mode="json", exclude={"extras", "node_id", "book_id"}, exclude_defaults=True)
    book = next(book.name for book in bundle.books if book.id == entry.book_id)
    fields |= {"campaign": bundle.campaign, "book": book, "folder": list(bundle.folder_of(entry))}
    if len(json.dumps(fields, ensure_ascii=False).encode()) > _ITEM_BYTES:
        raise FormatError(f"{entry.label} is over 400 KB, the most that DynamoDB holds in an item. Split it.")
    return {name: _typed(value) for name, value in fields.items()}


def _typed(value: Any) -> dict[str, Any]:
    match value:
        case bool():
            return {"BOOL": value}
        case int() | float():
            return {"N": str(tidy_number(value))}
        case str():
            return {"S": value}
        case list():
            return {"L": [_typed(each) for each in value]}
        case dict():
            return {"M": {name: _typed(each) for name, each in value.items()}}
    return {"NULL": True}
