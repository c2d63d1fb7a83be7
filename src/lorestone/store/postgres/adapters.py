"""What a story may hold and PostgreSQL can't, changed on the way in and back on the way out.

Its text has no NUL, so NUL is stored as U+0001 U+0001, and U+0001 as U+0001 U+0002. Its JSON has no NaN and
no Infinity, but keeps a number as it is spelt, so each is stored as one that Python never writes.
"""

import json
import math
import re
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader
from psycopg.types.json import set_json_dumps, set_json_loads

from lorestone.store.database import as_json

_STRING_OR_WORD = re.compile(r'"(?:[^"\\]|\\.)*+"|NaN|Infinity')
_SPELT = {"NaN": "0E999", "Infinity": "1E999"}


def escape_text_of(connection: psycopg.Connection[Any]) -> None:
    connection.adapters.register_dumper(str, _Escaping)
    connection.adapters.register_loader("text", _Unescaping)


class _Escaping(Dumper):
    def dump(self, obj: str) -> bytes:
        return obj.encode().replace(b"\1", b"\1\2").replace(b"\0", b"\1\1")


class _Unescaping(Loader):
    def load(self, data: Buffer) -> str:
        text = str(data, "utf-8")
        return text.replace("\1\1", "\0").replace("\1\2", "\1") if "\1" in text else text


def spell_numbers_of(connection: psycopg.Connection[Any]) -> None:
    set_json_dumps(_dumps, connection)
    set_json_loads(_loads, connection)


def _dumps(value: Any) -> str:
    try:
        return as_json(value, allow_nan=False)
    except ValueError:
        return _STRING_OR_WORD.sub(lambda found: _SPELT.get(found[0], found[0]), as_json(value))


def _loads(stored: str | bytes) -> Any:
    text = stored if isinstance(stored, str) else stored.decode()
    if _SPELT["NaN"] not in text:
        return json.loads(text)
    return json.loads(text, parse_float=lambda spelt: math.nan if spelt == _SPELT["NaN"] else float(spelt))
