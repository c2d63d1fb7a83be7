"""PostgreSQL's text can't hold NUL, and a story's can. So it is escaped on the way in and out.

NUL is stored as U+0001 U+0001, and U+0001 as U+0001 U+0002.
"""

from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader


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
