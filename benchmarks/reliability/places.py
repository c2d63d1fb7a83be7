"""New codices on either database, and child processes that start at once."""

import itertools
import multiprocessing
import os
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import lorestone
from tests.support import postgres

DATABASES = ("sqlite", "postgresql")
_SOUNDNESS = ("damaged-database", "missing-column", "dangling-rows", "counter-behind", "entry-astray")


def add_database_option(parser):
    parser.add_argument("--database", nargs="+", choices=DATABASES, default=DATABASES)


@contextmanager
def places(database):
    """Gives a function that gives the location of a codex that doesn't exist yet."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, LORESTONE_HOME=folder))
        if database == "postgresql":
            yield stack.enter_context(postgres.running()).new_url
        else:
            numbers = itertools.count()
            yield lambda: str(Path(folder) / f"{next(numbers)}.codex")


def open_without_embedder(location):
    codex = lorestone.open(location)
    codex.configure({"embedder.model": "none"})
    return codex


def unsound(codex):
    """What the doctor finds wrong with the database itself."""
    checkup = codex.doctor(offline=True, only=_SOUNDNESS)
    return [each.check for each in checkup.symptoms] + list(checkup.skipped)


def processes():
    """Children are forked from one that has done the imports, and has no codex open."""
    context = multiprocessing.get_context("forkserver")
    heavy = ("facade.codex", "facade.memory", "importer", "tools.registry", "store.postgres.database")
    context.set_forkserver_preload(
        [*(f"lorestone.{name}" for name in heavy), "sqlalchemy.dialects.postgresql", __name__]
    )
    return context
