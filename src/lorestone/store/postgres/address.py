"""A database's URL, read as libpq reads it. Its password goes to the driver and nowhere else."""

import re
from urllib.parse import quote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from lorestone.core.errors import InvalidError

# With a bare @, / or ? in a password, libpq takes the rest of it for the host, which errors then print.
_PLAIN = re.compile(r"postgres(ql)?://([^@/?]*@)?[^@\0]*")
_PORTS = re.compile(r"[\d,]*")


class Address:
    def __init__(self, url: str) -> None:
        try:
            parts = conninfo_to_dict(url) if _PLAIN.fullmatch(url) else {}
        except (psycopg.Error, UnicodeError):
            # Its words quote the URL.
            parts = {}
        self.parameters = {name: str(value) for name, value in parts.items()}
        self.user, self.host, self.port, self.database = (
            self.parameters.get(name, "") for name in ("user", "host", "port", "dbname")
        )
        if not self.database or not _PORTS.fullmatch(self.port):
            raise InvalidError(
                "A codex is a file's path, or a URL such as postgresql://USER:PASSWORD@HOST:5432/DATABASE. "
                "In a password write @ as %40, / as %2F, ? as %3F and % as %25."
            )

    def __repr__(self) -> str:
        user = f"{quote(self.user, safe='')}@" if self.user else ""
        host = f"[{self.host}]" if ":" in self.host else quote(self.host, safe=",")
        port = f":{self.port}" if self.port else ""
        return f"postgresql://{user}{host}{port}/{quote(self.database, safe='')}"
