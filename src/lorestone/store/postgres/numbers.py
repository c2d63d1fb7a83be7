"""PostgreSQL's JSON has no NaN and no Infinity, and a lorebook that Python wrote may have.

Its `json` type keeps a number as it is spelt, so each is stored as one that Python never writes.
"""

import json
import math
import re
from typing import Any

import psycopg
from psycopg.types.json import set_json_dumps, set_json_loads

from lorestone.store.database import as_json

_STRING_OR_WORD = re.compile(r'"(?:[^"\\]|\\.)*+"|NaN|Infinity')
_SPELT = {"NaN": "0E999", "Infinity": "1E999"}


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
