"""Measure what is sent on each turn of whole roleplays, with the default settings.

    python -m benchmarks.roleplays BOOKS

`plays/` has the roleplays, each named for its book. BOOKS holds those books, but for the sample campaign.
The roleplays are model-written and model-labelled, and the weights were fitted on them.
"""

import argparse
import json
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.markdown import print_header, print_row
from lorestone.core.chat import Message
from lorestone.evaluation.trial import scratch_codex
from lorestone.facade.campaign import Campaign
from lorestone.lore.sample import bring_back

WINDOW = 15


class Turn(NamedTuple):
    book: str
    # The story so far, up to the player's message.
    messages: list
    # The titles of the entries that the reply needs, and of those that would do no harm.
    needed: list
    fine: list
    # Where the player calls back to a message that has left the window, some words of it.
    quote: str


def turns():
    for path in sorted(Path(__file__).with_name("plays").glob("*.jsonl")):
        book, story = path.name.partition(".")[0], []
        for turn in map(json.loads, path.read_text("utf-8").splitlines()):
            story = [*story, Message("assistant", turn["narrator"]), Message("user", turn["player"])]
            yield Turn(book, story, turn["needed"], turn["fine"], turn["quote"])


@cache
def campaign_of(runtime, books, book):
    if book == "sample":
        return Campaign(runtime, bring_back(runtime))
    campaign = Campaign(runtime, runtime.campaign(book, create=True))
    campaign.import_file(books / f"{book}.json")
    return campaign


def figures_of(results):
    needed, sent, unwanted, recalled, unasked = [], [], [], [], []
    for turn, result in results:
        titles = [hit.entry.label for hit in result.hits if not hit.entry.rules.constant]
        needed += [title in titles for title in turn.needed]
        sent.append(len(titles))
        unwanted.append(sum(title not in turn.needed + turn.fine for title in titles))
        past = " ".join(passage.text for passage in result.trace.past)
        if turn.quote:
            recalled.append(turn.quote in past)
        elif len(turn.messages) > WINDOW:
            unasked.append(len(past))
    return {
        "turns": len(sent),
        "needed entries sent": f"{fmean(needed):.0%}",
        "entries a turn": f"{fmean(sent):.1f}",
        "of no use": f"{fmean(unwanted):.1f}",
        "callbacks recalled": f"{fmean(recalled):.0%}",
        "characters of the past on other turns": f"{fmean(unasked):.0f}",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("books", type=Path)
    books, every = parser.parse_args().books, list(turns())
    with scratch_codex() as runtime:
        results = [
            (turn, campaign_of(runtime, books, turn.book).recall(turn.messages, window=WINDOW))
            for turn in every
        ]
    print_header("book", *(overall := figures_of(results)))
    for book in dict.fromkeys(turn.book for turn in every):
        print_row(book, *figures_of(each for each in results if each[0].book == book).values())
    print_row("all", *overall.values())


if __name__ == "__main__":
    main()
