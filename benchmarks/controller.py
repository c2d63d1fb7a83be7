"""What the controller modes cost, and the most that they could recall. No model is asked.

    python -m benchmarks.controller [--set FOLDER]

Each mode's real prompts are answered by an oracle that knows the right entries. It goes to their categories
and picks them where they are listed, and never searches. So the figures are ceilings, not a model's quality.
Exits with 1 if a prompt has 6,000 tokens or more.
"""

import argparse
import json
import random
import re
import sys
from contextlib import closing
from pathlib import Path
from statistics import fmean

from benchmarks.markdown import print_header, print_row
from benchmarks.speed import world
from benchmarks.speed.codices import Codices
from lorestone.chats.messages import story_in
from lorestone.chats.standing import outside_a_chat, setup_of, view_and_scene
from lorestone.core.tokens import estimate_tokens
from lorestone.core.trace import Trace
from lorestone.core.view import View
from lorestone.evaluation.cases import Case, read_lines
from lorestone.evaluation.sets import load_cases
from lorestone.evaluation.trial import scratch_codex
from lorestone.facade.opening import open_runtime
from lorestone.recall import engine
from lorestone.recall.controller.decision import PLANS
from lorestone.store import books, entries
from lorestone.tree import builders

_MOST_TOKENS = 6000
_HISTORY = 20
_LISTED = re.compile(r"^ *([ec]\d+) ", re.MULTILINE)


def oracle(prompt, sitting, gold, opened):
    listed = _LISTED.findall(prompt.text)
    found = [each for each in sitting.shown if each in gold]
    missing = gold.difference(found)
    leading = [sitting.branches[each] for each in listed if each in sitting.branches]
    leading = [each for each in leading if not missing.isdisjoint(each.entries())]
    ids = {each.id for each in leading}
    nearest = [each for each in leading if not any(child.id in ids for child in each.children)]
    if '"finish"' not in prompt.instructions:
        return {"categories": [each.id for each in nearest], "entries": found}
    deepest = max((each.level for each in nearest), default=0)
    fresh = [each.id for each in nearest if each.level == deepest and each.id not in opened]
    opened.update(fresh)
    return {"open": fresh, "retrieve": found} if fresh else {"finish": found}


def play(runtime, case, mode):
    """The size of each prompt of one turn, and the share of the gold that was listed."""
    setup = setup_of(runtime, runtime.campaign(case.campaign).id)
    view, scene = view_and_scene(setup, outside_a_chat(story_in(case.messages)))
    settings = setup.settings.overlaid({"recall.mode": mode})
    sitting = engine.controller_run(runtime, view, scene, settings, Trace(mode=mode), lambda *_event: None)
    gold = {short for short, entry in sitting.survey.entries.items() if entry.id in case.gold}
    plan, sizes, opened, answer = PLANS[mode](sitting), [], set(), None
    try:
        while True:
            prompt = plan.send(answer)
            sizes.append(estimate_tokens(prompt.text))
            answer = json.dumps(oracle(prompt, sitting, gold, opened))
    except StopIteration:
        return sizes, len(gold & sitting.shown.keys()) / len(case.gold)


def generated_cases(runtime, size, turns):
    """Those whose gold the next message names, and the same scenes with an entry drawn at random."""
    campaign, dice = runtime.campaign(), random.Random(size)
    with runtime.database.read() as connection:
        every = [each for each in entries.visible(connection, View(campaign.id)) if not each.rules.constant]
    named = []
    for seed in range(10 * turns):
        *history, reply = world.chat(size, _HISTORY + 1 + 2 * (seed % 6), seed)
        words = f" {' '.join(re.findall(r'[A-Za-z]+', reply['content']))} "
        if gold := frozenset(each.id for each in every if any(f" {key} " in words for key in each.keys)):
            named.append(Case(campaign.name, history, gold))
        if len(named) == turns:
            break
    return named, [Case(each.campaign, each.messages, frozenset([dice.choice(every).id])) for each in named]


def build_trees(runtime):
    for campaign in runtime.campaigns():
        with runtime.database.read() as connection:
            imported = [
                each for each in books.of_campaign(connection, campaign.id) if each.id != campaign.own_book_id
            ]
        for book in imported:
            builders.build(runtime, campaign.id, book.id, "meaning")


def print_rows(name, runtime, cases, unhinted):
    """Gives the largest prompt."""
    largest = 0
    for mode in PLANS:
        turns = [play(runtime, case, mode) for case in cases]
        blind = [play(runtime, case, mode) for case in unhinted]
        most = max(size for sizes, _ in turns + blind for size in sizes)
        print_row(
            name,
            f"`{mode}`",
            f"{fmean(len(sizes) for sizes, _ in turns):.1f}",
            f"{fmean(sum(sizes) for sizes, _ in turns):,.0f}",
            f"{most:,}",
            *(f"{100 * fmean(shown for _, shown in each):.0f}%" if each else "–" for each in (turns, blind)),
        )
        largest = max(largest, most)
    return largest


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sizes", type=int, nargs="*", default=[100, 1000, 10_000])
    parser.add_argument("--turns", type=int, default=40)
    parser.add_argument("--set", type=Path, metavar="FOLDER", help="a labelled set to measure too")
    parser.add_argument("--cache", type=Path, default=Path(__file__).parents[1] / ".cache" / "benchmarks")
    arguments, largest = parser.parse_args(), [0]
    print_header(
        "entries", "mode", "calls a turn", "tokens a turn", "largest prompt", "named next", "any entry"
    )
    for size in arguments.sizes:
        with Codices(arguments.cache).copy(size) as path, closing(open_runtime(path)) as runtime:
            build_trees(runtime)
            largest.append(print_rows(f"{size:,}", runtime, *generated_cases(runtime, size, arguments.turns)))
    if arguments.set:
        with scratch_codex() as runtime:
            cases = [case for case in load_cases(runtime, read_lines(arguments.set)) if case.gold]
            build_trees(runtime)
            spread = cases[:: max(len(cases) // arguments.turns, 1)][: arguments.turns]
            largest.append(print_rows(f"`{arguments.set.name}`", runtime, spread, []))
    sys.exit(max(largest) >= _MOST_TOKENS)


if __name__ == "__main__":
    main()
