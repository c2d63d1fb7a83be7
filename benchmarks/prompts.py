"""Measure the prompts that reach the provider through the proxy, with the default settings.

    python -m benchmarks.prompts SETS BOOK...

SETS holds the sets `history` and `notes`. Each BOOK is a lorebook that has nothing to do with `history`'s
chats. Exits with 1 if a target is missed. The provider is scripted: this shows what is sent, not what a model
makes of it.
"""

import argparse
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from itertools import count, groupby
from pathlib import Path
from statistics import fmean

import lorestone
from benchmarks.markdown import machine, print_header, print_row
from lorestone.evaluation.cases import read_lines
from lorestone.evaluation.evidence import WINDOW, share_in
from lorestone.evaluation.scoring import estimate
from lorestone.evaluation.tables import with_interval
from lorestone.formats.chatlog import read_messages
from tests.support.provider import Provider
from tests.support.server import serving

_TARGETS = {
    ("history", "question"): {"talk": 85, "real": 76, "tale": 91},
    ("history", "buried"): {"all": 75},
    ("notes", "question"): {"all": 90},
    ("notes", "buried"): {"all": 86},
}
_MOST_CHARACTERS = {"history": 4000, "notes": 5000}
_UNMARKED = "buried, no question mark"
# The turns of each chat at which a book is asked, with this many messages sent.
_ASKED_AT, _SENT = range(41, 200, 30), 40


@contextmanager
def proxied():
    """Gives a codex, a function that gives what the proxy adds to messages, and one that waits for it."""
    with (
        tempfile.TemporaryDirectory() as folder,
        lorestone.open(Path(folder) / "prompts.codex") as codex,
        Provider() as provider,
        serving(codex.location, provider.url) as client,
    ):

        def ask(campaign, messages):
            body = {"model": "writer", "messages": messages}
            client.post(f"/c/{campaign}/v1/chat/completions", json=body).raise_for_status()
            return provider.last.body["messages"][-1]["content"].removesuffix(messages[-1]["content"])

        def wait_for_vectors(campaign, window):
            for number in count():
                ask(campaign, [*window, {"role": "user", "content": f"Wait {number}."}])
                time.sleep(3)
                if "no vector yet" not in client.get(f"/api/campaigns/{campaign}/traces?limit=1").text:
                    return

        yield codex, ask, wait_for_vectors


def as_sent(path):
    return [{"role": role, "content": content, "name": name} for role, content, name in read_messages(path)]


def answers(codex, ask, wait_for_vectors, questions):
    """For each question and each wording of it, what the proxy added."""
    for world, some in groupby(sorted(questions, key=lambda each: each.world), lambda each: each.world):
        campaign, window = codex.campaign(f"{world.parent.name}-{world.stem}", create=True), []
        if world.parent.name == "books":
            campaign.import_file(world)
        else:
            ask(campaign.name, chat := as_sent(world))
            wait_for_vectors(campaign.name, window := chat[-WINDOW:])
        for question in some:
            unmarked = question.wordings["buried"].replace(
                asked := question.wordings["question"], f"{asked[:-1]}."
            )
            for wording, text in (question.wordings | {_UNMARKED: unmarked}).items():
                yield question, wording, ask(campaign.name, [*window, {"role": "user", "content": text}])


def print_evidence(name, found):
    """Gives whether the targets hold."""
    results, held = defaultdict(list), True
    for question, wording, added in found:
        for worlds in ("all", *[question.world.stem.partition("-")[0]] * (name == "history")):
            results[wording, worlds].append((share_in(added, question.evidence), len(added)))
    for (wording, worlds), each in sorted(
        results.items(), key=lambda item: (item[0][0] != "question", item[0])
    ):
        share, size = estimate(share for share, _ in each), fmean(size for _, size in each)
        verdict = ""
        if least := _TARGETS.get((name, wording), {}).get(worlds):
            on_average = fmean(size for _, size in results[wording, "all"])
            holds = 100 * share.mean >= least and on_average <= _MOST_CHARACTERS[name]
            verdict, held = f"{least} {'holds' if holds else '**missed**'}", held and holds
        print_row(f"`{name}`", wording, worlds, with_interval(share), f"{size:,.0f}", verdict)
    return held


def entries_a_turn(codex, book, chats):
    campaign = codex.campaign(book.stem, create=True)
    campaign.import_file(book)
    hits = (campaign.recall(chat[end - _SENT : end]).hits for chat in chats for end in _ASKED_AT)
    return len(campaign.entries()), fmean(sum(not hit.entry.rules.constant for hit in each) for each in hits)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("books", type=Path, nargs="+")
    arguments = parser.parse_args()
    print(f"{machine()}\n")
    print_header("set", "asked as", "worlds", "evidence in the prompt", "characters added", "target")
    with proxied() as (codex, *asking):
        held = [
            print_evidence(name, answers(codex, *asking, read_lines(arguments.sets / name)))
            for name in _MOST_CHARACTERS
        ]
        print()
        print_header("book", "entries", "sent a turn, in chats of something else")
        chats, means = list(map(as_sent, sorted(arguments.sets.glob("history/chats/*.jsonl")))), []
        for book in arguments.books:
            size, mean = entries_a_turn(codex, book, chats)
            print_row(book.name, size, f"{mean:.2f}")
            means.append(mean)
    held.append(fmean(means) <= 1)
    print_row("mean", "", f"{fmean(means):.2f}: at most 1 {'holds' if held[-1] else '**missed**'}")
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
