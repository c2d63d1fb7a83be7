"""A codex on a PostgreSQL server.

An `Address` is its URL, and alone knows the password. `Messages` pass between the processes that share it.
"""

from importlib.util import find_spec

from lorestone.core.errors import StorageError

if find_spec("psycopg") is None:
    raise StorageError(
        "A codex in PostgreSQL needs its driver. In Lorestone's folder, run: "
        '.venv/bin/python -m pip install ".[postgresql]" (on Windows, .venv\\Scripts\\python).'
    )
