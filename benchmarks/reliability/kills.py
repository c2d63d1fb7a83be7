"""`kill -9` a writer in the middle of its work, again and again, and look at what it left.

python -m benchmarks.reliability.kills [--kills 200] [--database sqlite]
"""

import argparse
import itertools
import json
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import lorestone
from benchmarks.markdown import machine, print_header, print_row
from benchmarks.reliability.places import (
    add_database_option,
    open_without_embedder,
    places,
    processes,
    unsound,
)

_BOOK = 100
_PATIENCE_SECONDS = 120
FAULTS = ("lost or half done", "did not open", "unsound")


class Imports:
    @staticmethod
    def step(campaign, number, folder):
        lore = Imports.after(number + 1).items() - Imports.after(number).items()
        entries = {
            uid: {"uid": uid, "key": [title], "comment": title, "content": content}
            for uid, (title, content) in enumerate(sorted(lore))
        }
        (path := Path(folder) / f"{campaign.name} book {number}.json").write_text(
            json.dumps({"entries": entries})
        )
        campaign.import_file(path)

    @staticmethod
    def after(steps):
        return {f"Stone {n}": f"It marks mile {n} of the river road. " * 8 for n in range(steps * _BOOK)}


class Edits:
    @staticmethod
    def step(campaign, number, folder):
        if number == 0:
            campaign.record("Tally", "1 crossings.")
        else:
            campaign.revise(campaign.entry("Tally").id, version=number, content=f"{number + 1} crossings.")

    @staticmethod
    def after(steps):
        return {"Tally": f"{steps} crossings."} if steps else {}


class ToolWrites:
    """An entry is recorded, and then split in two, which must be all or nothing."""

    @staticmethod
    def step(campaign, number, folder):
        parts = [{"title": title, "content": text} for title, text in ToolWrites.pair(number // 2).items()]
        if number % 2:
            use = campaign.memory.call("split_lore", {"entry": parts[0]["title"], "parts": parts})
        else:
            whole = " ".join(part["content"] for part in parts)
            use = campaign.memory.call("record_lore", parts[0] | {"content": whole})
        if use.failed:
            raise RuntimeError(use.result)

    @staticmethod
    def pair(n):
        return {f"Ferry {n}": f"Ferry {n} is tarred.", f"Pilot {n}": f"Pilot {n} is old."}

    @staticmethod
    def after(steps):
        lore = {title: text for n in range(steps // 2) for title, text in ToolWrites.pair(n).items()}
        last = ToolWrites.pair(steps // 2)
        return lore | ({next(iter(last)): " ".join(last.values())} if steps % 2 else {})


WORK = {"imports": Imports, "edits": Edits, "tool writes": ToolWrites}


def work_until_killed(location, name, work, folder, acknowledged, writing):
    codex = lorestone.open(location)
    campaign, database = codex.campaign(name, create=True), codex._runtime.database
    write = database.write

    @contextmanager
    def watched():
        with write() as connection:
            writing.value = True
            yield connection
        writing.value = False

    database.write = watched
    for number in itertools.count():
        WORK[work].step(campaign, number, folder)
        acknowledged.value = number + 1


def kill_one(location, name, work, folder, dice):
    """Gives how many steps had been acknowledged, and whether a transaction was open."""
    context = processes()
    acknowledged, writing = context.RawValue("i", 0), context.RawValue("b", False)
    child = context.Process(
        target=work_until_killed, args=(location, name, work, folder, acknowledged, writing)
    )
    child.start()
    try:
        # The first steps pay for imports of modules. The next says how long one takes.
        first = 1 if work == "imports" else 3
        started = _wait_for(child, acknowledged, first)
        time.sleep((_wait_for(child, acknowledged, first + 1) - started) * dice.uniform(0, 2))
        if not child.is_alive():
            raise RuntimeError(f"The writer of {work} stopped by itself.")
    finally:
        child.kill()
        child.join()
    return acknowledged.value, bool(writing.value)


def _wait_for(child, acknowledged, steps):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while acknowledged.value < steps:
        if not child.is_alive() or time.monotonic() > deadline:
            raise RuntimeError("A writer stopped, or hangs.")
        time.sleep(0.001)
    return time.monotonic()


def lore_of(codex, name):
    return sorted((entry.title, entry.content) for entry in codex.campaign(name).entries())


def run(location, kills, seed=0):
    """Counts, by kind of work."""
    dice, counts, left = random.Random(seed), {work: Counter() for work in WORK}, {}
    open_without_embedder(location).close()
    with tempfile.TemporaryDirectory() as folder:
        for number, work in zip(range(kills), itertools.cycle(WORK)):
            steps, inside = kill_one(location, name := f"round {number}", work, folder, dice)
            counts[work].update({"kills": 1, "inside a transaction": int(inside), "acknowledged": steps})
            try:
                with lorestone.open(location) as codex:
                    found = lore_of(codex, name)
            except lorestone.StorageError:
                counts[work]["did not open"] += 1
                continue
            left[name] = work, found
            # The step in hand may have been stored, and not yet acknowledged.
            allowed = [sorted(WORK[work].after(each).items()) for each in (steps, steps + 1)]
            counts[work]["lost or half done"] += found not in allowed
    with lorestone.open(location) as codex:
        troubles = len(unsound(codex))
        for name, (work, found) in left.items():
            counts[work]["lost or half done"] += lore_of(codex, name) != found
            counts[work]["unsound"] = troubles
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=200, help="on each database")
    parser.add_argument("--seed", type=int, default=0)
    add_database_option(parser)
    arguments = parser.parse_args()
    columns, faults = ("kills", "inside a transaction", "acknowledged", *FAULTS), 0
    print(f"{machine()}\n")
    print_header("database", "work", *columns)
    for database in arguments.database:
        with places(database) as new_location:
            for work, counts in run(new_location(), arguments.kills, arguments.seed).items():
                print_row(database, work, *(counts[name] for name in columns))
                faults += sum(counts[name] for name in FAULTS)
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
