"""A real PostgreSQL server of our own, started by `scripts/postgres`."""

import itertools
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

_SCRIPT = Path(__file__).parents[2] / "scripts" / "postgres"
_NOT_INSTALLED = 3


class NotInstalledError(Exception):
    pass


class Server:
    def __init__(self, folder, options):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._folder, self._options, self._numbers = folder, options, itertools.count()
        self.start()

    def start(self):
        self.url = self._script("start", str(self.port), *self._options)

    def stop(self):
        self._script("stop")

    def new_url(self):
        """Of a database that doesn't exist yet."""
        return f"{self.url}/codex{next(self._numbers)}"

    def run(self, statement):
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            connection.execute(statement)

    def _script(self, action, *more):
        done = subprocess.run(["sh", _SCRIPT, action, self._folder, *more], capture_output=True, text=True)
        if done.returncode:
            raise (NotInstalledError if done.returncode == _NOT_INSTALLED else RuntimeError)(done.stderr)
        return done.stdout.strip()


@contextmanager
def running(*options):
    """The options are those of the `postgres` program."""
    with tempfile.TemporaryDirectory(prefix="lorestone-pg-") as folder:
        server = Server(folder, options)
        try:
            yield server
        finally:
            server.stop()
