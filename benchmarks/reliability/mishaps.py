"""A full disk, and a codex that is locked, truncated or newer: each must say so, and do no harm.

python -m benchmarks.reliability.mishaps [--database sqlite] [--small-disk FOLDER]
"""

import argparse
import json
import resource
import sys
import tempfile
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import text

import lorestone
from benchmarks.markdown import machine, print_header, print_row
from benchmarks.reliability.places import add_database_option, open_without_embedder, places, unsound
from lorestone.store.locations import open_database, shown
from lorestone.store.migrations import NEWEST, VERSION_TABLE

_ROOM = 100_000
_LARGEST_SMALL_DISK = 64 * 2**20


class Outcome(NamedTuple):
    # Empty if it raised nothing.
    said: str
    unharmed: bool


def seeded(location):
    with open_without_embedder(location) as codex:
        campaign = codex.campaign("ashvale", create=True)
        for number in range(20):
            campaign.record(f"Stone {number}", "It marks a mile. " * 200)
        return campaign.entries()


def refusal(attempt):
    try:
        attempt()
    except lorestone.StorageError as error:
        return str(error)
    return ""


def is_as_it_was(location, before):
    """And can be written again."""
    with lorestone.open(location) as codex:
        same = codex.campaign().entries() == before and len(codex.books()) == 1 and not unsound(codex)
        return same and codex.campaign().record("Afterwards", "It works.").version == 1


@contextmanager
def limit_on_files(_folder):
    """No file of this process may grow past a size. Python ignores the signal, so the write fails."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (_ROOM, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def ballast(folder):
    """The folder's disk is really full, but for a little room."""
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        with suppress(OSError):
            while file.tell() < _LARGEST_SMALL_DISK:
                file.write(bytes(2**16))
            sys.exit(f"{folder} is not on a small disk. Mount a tmpfs of 8 MB there.")
        file.truncate(file.tell() - _ROOM)
        yield


def full_during_an_import(location, filling=limit_on_files):
    before = seeded(location)
    entries = {n: {"uid": n, "key": [f"k{n}"], "content": f"Tale {n}. " * 300} for n in range(200)}
    with tempfile.TemporaryDirectory() as folder, lorestone.open(location) as codex:
        (book := Path(folder) / "tales.json").write_text(json.dumps({"entries": entries}))
        with filling(Path(location).parent):
            said = refusal(lambda: codex.campaign().import_file(book))
    return Outcome(said, is_as_it_was(location, before))


def full_during_a_backup(location, filling=limit_on_files):
    before, folder = seeded(location), Path(location).parent
    with lorestone.open(location) as codex:
        earlier = codex.backup(folder / "backup.codex").read_bytes()
        with filling(folder):
            said = refusal(lambda: codex.backup(folder / "backup.codex"))
    kept = (folder / "backup.codex").read_bytes() == earlier and not list(folder.glob(".*.tmp*"))
    return Outcome(said, kept and is_as_it_was(location, before))


def locked(location):
    before = seeded(location)
    with closing(open_database(location)) as other, other.write(), lorestone.open(location) as codex:
        said = refusal(lambda: codex.campaign().record("Late", "It waits."))
        still_read = codex.campaign().entries() == before
    return Outcome(said, still_read and is_as_it_was(location, before))


def truncated(location):
    """Cut in many places. Gives the first outcome that is wrong, if one is."""
    seeded(location)
    whole = (path := Path(location)).read_bytes()
    for size in (50, 4096, 5000, *range(8192, len(whole), 12_345), len(whole) - 4096, len(whole) - 1):
        path.write_bytes(whole[:size])
        said = refusal(lambda: lorestone.open(path).close())
        outcome = Outcome(said, path.read_bytes() == whole[:size])
        if not holds(outcome, "is damaged"):
            break
    return outcome


def newer(location):
    before = seeded(location)
    with closing(open_database(location)) as database:

        def mark(version):
            with database.write() as connection:
                connection.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = :it"), {"it": version})

        mark("9999")
        said = refusal(lambda: lorestone.open(location).close())
        mark(NEWEST)
    return Outcome(said, is_as_it_was(location, before))


# Each with the words that its error must have.
_OF_ANY = {"locked": (locked, "is locked"), "newer": (newer, "newer Lorestone")}
_OF_A_DISK = {
    "full disk, import": (full_during_an_import, "disk is full"),
    "full disk, backup": (full_during_a_backup, "disk is full"),
}
MISHAPS = {"sqlite": _OF_A_DISK | {"truncated": (truncated, "is damaged")} | _OF_ANY, "postgresql": _OF_ANY}


def holds(outcome, words):
    return words in outcome.said and outcome.unharmed


def _report(database, name, mishap, words, location):
    outcome = mishap(location)
    said = outcome.said.replace(shown(location), "CODEX").replace(f"{Path(location).parent}/", "")
    print_row(database, name, said or "**nothing**", "none" if outcome.unharmed else "**yes**")
    return holds(outcome, words)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_database_option(parser)
    parser.add_argument("--small-disk", type=Path, metavar="FOLDER", help="on a disk that may be filled")
    arguments = parser.parse_args()
    print(f"{machine()}\n")
    print_header("database", "mishap", "it says", "harm")
    held = []
    for database in arguments.database:
        with places(database) as new_location:
            held += [
                _report(database, name, *each, new_location()) for name, each in MISHAPS[database].items()
            ]
    for name, (mishap, words) in _OF_A_DISK.items() if arguments.small_disk else ():
        with tempfile.TemporaryDirectory(dir=arguments.small_disk) as folder:
            really = partial(mishap, filling=ballast)
            held.append(_report("sqlite", f"{name}, on a small disk", really, words, f"{folder}/a.codex"))
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
