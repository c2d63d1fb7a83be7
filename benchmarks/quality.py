"""Measure recall's quality with the default settings, and print Markdown tables.

    python -m benchmarks.quality SETS --charts docs/charts

SETS holds the sets `table`, `diary` and `allusion`. Exits with 1 if a target is missed.
"""

import argparse
import json
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean

from pydantic_core import to_jsonable_python

from benchmarks.markdown import machine, print_header, print_row
from lorestone.core.job import no_progress
from lorestone.evaluation.cases import Case, read_lines
from lorestone.evaluation.contenders import CUTOFFS, Contender, by_recall, contender
from lorestone.evaluation.replay import steadiness
from lorestone.evaluation.scoring import ids_of, score
from lorestone.evaluation.sets import SetReport, load_cases
from lorestone.evaluation.tables import percent, recall_chart, with_interval
from lorestone.evaluation.trial import attempts_of, scratch_codex
from lorestone.facade.campaign import Campaign

_OFF_TOPIC = Path(__file__).with_name("off_topic.txt")
_NO_FLOOR = "auto, no floor"
_TARGETS = {("table", _NO_FLOOR): {10: 66}, ("diary", _NO_FLOOR): {10: 82}, ("allusion", "auto"): {6: 98}}
_TABLE_AS_SENT, _MOST_SENT = 61, 5
# Steadiness replays this many of the `table` cases, each as a chat from its tenth message on.
_REPLAYED, _FIRST_TURN = 40, 10


def latest_keys_first(runtime, case):
    """Keys in the whole history, ranked by latest mention. Clients rank worse, by a fixed order."""
    newest_first = reversed(case.messages)
    hits = {
        hit.entry.id: hit for each in newest_first for hit in _keyed(runtime, case.campaign, each["content"])
    }
    ranked = {cutoff: list(hits.values())[:cutoff] for cutoff in CUTOFFS}
    return replace(by_recall("keywords", runtime, case), ranked=ranked)


@cache
def _keyed(runtime, name, text):
    result = campaign_of(runtime, name).recall([{"role": "user", "content": text}], 0, 0, "keywords")
    return [hit for hit in result.hits if not hit.entry.rules.constant]


def campaign_of(runtime, name):
    return Campaign(runtime, runtime.campaign(name))


def contenders_for(name, rerank):
    all_keys = {"keywords.scan_depth": 29, "keywords.recursive": False}
    autos = [contender("auto"), replace(contender("auto"), name=_NO_FLOOR, settings={"recall.floor": 0})]
    if name == "diary":
        # Its entries have no keys.
        return [*autos, *map(contender, ["search", *(["search+rerank"] if rerank else [])])]
    deep = [Contender("keys in all 29 messages", latest_keys_first, all_keys)] if name == "table" else []
    return [*autos[: 1 + bool(deep)], *deep, contender("keywords")]


def off_topic(runtime, cases):
    """How many entries each scene about nothing gets from each book."""
    scenes = [[{"role": "user", "content": line}] for line in _OFF_TOPIC.read_text("utf-8").splitlines()]
    names = dict.fromkeys(case.campaign for case in cases)
    return [len(by_recall("auto", runtime, Case(name, scene)).sent) for name in names for scene in scenes]


def steadiness_of(mode, runtime, cases):
    found = []
    for case in cases[:: max(len(cases) // _REPLAYED, 1)]:
        # Every other length, so that each ends in the user's message as the whole case does.
        lengths = range(len(case.messages), _FIRST_TURN, -2)[::-1]
        campaign = campaign_of(runtime, case.campaign)
        found.append(
            steadiness([ids_of(campaign.recall(case.messages[:n], mode=mode).hits) for n in lengths])
        )
    found = list(filter(None, found))
    return fmean(each.overlap for each in found), fmean(each.flickers for each in found)


def print_score(name, each):
    """Gives whether its targets hold."""
    if each.warnings:
        sys.exit(f"{name}, {each.mode}: {each.warnings[0]}")
    held = {k: 100 * each.recall[k].mean >= least for k, least in _TARGETS.get((name, each.mode), {}).items()}
    targets = [f"{_TARGETS[name, each.mode][k]} at {k} {'holds' if held[k] else '**missed**'}" for k in held]
    if (name, each.mode) == ("table", "auto"):
        held["sent"] = 100 * each.sent.recall.mean >= _TABLE_AS_SENT and each.sent.entries <= _MOST_SENT
        targets.append(f"{_TABLE_AS_SENT} as sent {'holds' if held['sent'] else '**missed**'}")
    recalls = map(with_interval, each.recall.values())
    cost = (
        percent(each.sent.recall),
        f"{each.sent.entries:.1f}",
        f"{each.sent.tokens:,.0f}",
    )
    print_row(f"`{name}`", each.mode, *recalls, *cost, ", ".join(targets))
    return all(held.values())


def print_the_rest(reports, noise, steady):
    print()
    print_header("scenes about nothing, in the books of", "entries a scene", "scenes with none", "most")
    for name, counts in noise.items():
        print_row(f"`{name}`", f"{fmean(counts):.1f}", f"{counts.count(0) / len(counts):.0%}", max(counts))
    if steady:
        print()
        print_header("steadiness on `table`", "overlap with the turn before", "flickers a turn")
        for mode, (overlap, flickers) in steady.items():
            print_row(mode, f"{overlap:.0%}", f"{flickers:.2f}")
    print()
    print_header("relevance from `auto`", *(f"right in `{report.name}` (hits)" for report in reports))
    bands = [{(band.low, band.high): band for band in report.scores[0].calibration} for report in reports]
    for edges in sorted(set().union(*bands)):
        shares = (
            f"{each[edges].right:.1%} ({each[edges].hits:,})" if edges in each else "" for each in bands
        )
        print_row("{:.0%} to {:.0%}".format(*edges), *shares)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--only", nargs="+", action="extend", choices=["table", "diary", "allusion"])
    parser.add_argument(
        "--no-rerank", action="store_true", help="skip the cross-encoder, which takes minutes"
    )
    parser.add_argument("--charts", type=Path, metavar="FOLDER", help="write recall.svg there")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the scores there too")
    arguments = parser.parse_args()
    print(f"{machine()}\n")
    print_header(
        "set", "mode", *(f"recall at {k}" for k in CUTOFFS), "as sent", "entries", "tokens", "target"
    )
    reports, noise, steady, held = [], {}, {}, True
    for name in arguments.only or ["table", "diary", "allusion"]:
        with scratch_codex() as runtime:
            cases, scores = load_cases(runtime, read_lines(arguments.sets / name)), []
            for each in contenders_for(name, not arguments.no_rerank):
                scores.append(score(each.name, cases, attempts_of(each, runtime, cases, no_progress, name)))
                held &= print_score(name, scores[-1])
            reports.append(SetReport(name, len(cases), scores))
            noise[name] = off_topic(runtime, cases)
            if name == "table":
                steady = {mode: steadiness_of(mode, runtime, cases) for mode in ("auto", "keywords")}
    print_the_rest(reports, noise, steady)
    if arguments.charts:
        arguments.charts.mkdir(parents=True, exist_ok=True)
        (arguments.charts / "recall.svg").write_text(recall_chart(reports, [10]), "utf-8")
    if arguments.json:
        arguments.json.write_text(json.dumps({"results": to_jsonable_python(reports)}, indent=2) + "\n")
    sys.exit(not held)


if __name__ == "__main__":
    main()
