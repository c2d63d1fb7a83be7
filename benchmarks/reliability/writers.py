"""Many processes write to one entry at once, and each of their updates must be in it afterwards.

python -m benchmarks.reliability.writers [--writers 20] [--updates 10] [--database sqlite]
"""

import argparse
import sys
from collections import Counter

import lorestone
from benchmarks.markdown import machine, print_header, print_row
from benchmarks.reliability.places import add_database_option, open_without_embedder, places, processes

_PATIENCE_SECONDS = 600


def by_revising(campaign, word):
    """Read, change, write, and on a conflict begin again. Gives whether it was taken."""
    entry = campaign.entry("Tally")
    try:
        campaign.revise(entry.id, version=entry.version, content=f"{entry.content} {word}")
    except lorestone.ConflictError:
        return False
    return True


def by_tool(campaign, word):
    """As a model appends: with no version, and again if it is told that the entry has changed."""
    use = campaign.memory.call("revise_lore", {"entry": "Tally", "content": word})
    if use.failed and "has changed" not in use.result:
        raise RuntimeError(use.result)
    return not use.failed


WAYS = {"revise": by_revising, "revise_lore": by_tool}


def words_of(writer, updates):
    return [f"w{writer}u{update}." for update in range(updates)]


def write(location, way, writer, updates, ready, conflicts):
    with lorestone.open(location) as codex:
        campaign = codex.campaign()
        ready.wait(_PATIENCE_SECONDS)
        for word in words_of(writer, updates):
            while not WAYS[way](campaign, word):
                conflicts[writer] += 1


def run(location, way, writers, updates):
    context = processes()
    ready, conflicts = context.Barrier(writers), context.RawArray("i", writers)
    with open_without_embedder(location) as codex:
        campaign = codex.campaign("ashvale", create=True)
        campaign.record("Tally", "Crossings:")
        children = [
            context.Process(
                target=write, args=(location, way, writer, updates, ready, conflicts), daemon=True
            )
            for writer in range(writers)
        ]
        for child in children:
            child.start()
        for child in children:
            child.join(_PATIENCE_SECONDS)
        entry = campaign.entry("Tally")
    found = Counter(entry.content.split()[1:])
    wanted = Counter(word for writer in range(writers) for word in words_of(writer, updates))
    return {
        "updates": wanted.total(),
        "conflicts, tried again": sum(conflicts),
        "revisions added": entry.version - 1,
        "lost": (wanted - found).total(),
        "doubled": (found - wanted).total(),
        "writers that failed": sum(child.exitcode != 0 for child in children),
    }


def holds(counts):
    faults = counts["lost"] + counts["doubled"] + counts["writers that failed"]
    return not faults and counts["revisions added"] == counts["updates"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--writers", type=int, default=20)
    parser.add_argument("--updates", type=int, default=10, help="by each writer")
    add_database_option(parser)
    arguments = parser.parse_args()
    print(f"{machine()}\n")
    held = []
    for database in arguments.database:
        with places(database) as new_location:
            for way in WAYS:
                counts = run(new_location(), way, arguments.writers, arguments.updates)
                if not held:
                    print_header("database", "by", *counts)
                print_row(database, f"`{way}`", *counts.values())
                held.append(holds(counts))
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
