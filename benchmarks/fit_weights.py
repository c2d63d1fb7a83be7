"""Fit the weights that fuse recall's signals, and check them on worlds that they were not fitted on.

    python -m benchmarks.fit_weights SETS BOOKS            # writes src/lorestone/recall/weights.json
    python -m benchmarks.fit_weights SETS BOOKS --check    # writes nothing

SETS holds the five sets, and BOOKS the lorebooks that `allusions.toml` names. `lessons.py` says what else the
weights learn from.
"""

import argparse
import json
import re
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.optimize import minimize

from benchmarks.lessons import WINDOW, examples_of, read_sets
from benchmarks.markdown import print_header, print_row
from lorestone.evaluation.evidence import share_in
from lorestone.evaluation.trial import scratch_codex
from lorestone.facade.campaign import Campaign
from lorestone.recall import fusion

AT = {"table": 10, "diary": 10, "allusion": 6}

# How much a case of each kind counts. The allusions stand for most of what roleplayers write.
SHARES = {
    "table": 1,
    "diary": 1,
    "history": 1.5,
    "young chat": 0.5,
    "notes": 1.5,
    "allusion": 3,
    "ordinary": 2,
    "excerpt": 1.5,
    "off-topic": 1,
    "small talk": 0.4,
    "table talk": 1,
    "play talk": 1,
}
# Against weights that only suit the worlds at hand: the shared ones, and those of entries that stand alone.
DECAY = (2e-4, 3e-4)


def fit(examples):
    """The weights that make the right choices most likely."""
    names = list(examples[0].columns)
    rows = np.concatenate([np.stack([each.columns[name] for name in names], 1) for each in examples])
    mean, spread = rows.mean(0, np.float64), rows.std(0, np.float64) + 1e-6
    rows = np.column_stack([(rows - mean) / spread, np.ones(len(rows))]).astype(np.float32)
    alone = np.concatenate([each.alone for each in examples])
    owner = np.repeat(np.arange(len(examples)), [len(each.groups) for each in examples])
    share = np.array([SHARES[each.kind] for each in examples], float)
    share /= share.sum()
    none = np.array([fusion.weight_of_none(each.texts) for each in examples])
    firsts = np.cumsum([0, *(len(each.worth) for each in examples)])[owner]
    groups = np.concatenate([each.groups for each in examples])
    right, groups = np.flatnonzero(groups >= 0), (groups + firsts)[groups >= 0]
    worth = np.concatenate([each.worth * part for each, part in zip(examples, share, strict=True)])
    decay = np.outer(DECAY, np.arange(len(names) + 1) < len(names)).ravel()

    def loss(flat):
        shared, extra = (rows @ flat.reshape(2, -1).T.astype(np.float32)).T
        odds = np.exp(np.clip(shared + extra * alone, -60, 60).astype(float))
        totals, of_groups = np.bincount(owner, odds) + none, np.bincount(groups, odds[right], len(worth))
        slope = odds * (share / totals)[owner]
        slope[right] -= odds[right] * (worth / of_groups)[groups]
        gradient = (np.stack([slope, slope * alone]).astype(np.float32) @ rows).ravel() + 2 * decay * flat
        return share @ np.log(totals) - worth @ np.log(of_groups) + decay @ flat**2, gradient

    found = minimize(loss, np.zeros(len(decay)), jac=True, method="L-BFGS-B").x.reshape(2, -1)
    weights = found[:, :-1] / spread
    weights = np.round(np.column_stack([weights, found[:, -1] - weights @ mean]), 2) + 0
    return dict(zip([*names, "bias"], weights.T.tolist(), strict=True))


def fit_way(way, examples):
    fitted = fit(examples)
    if way.startswith("meant"):
        return fitted
    # Every `table` case has a right entry, so they can't say how likely none is. `fusion` does.
    return {name: weights[:1] for name, weights in fitted.items() if name != "bias"}


def as_json(fitted):
    """A line for each signal."""
    text = json.dumps(fitted, indent=2)
    return re.sub(r"\[[^]]*]", lambda found: json.dumps(json.loads(found[0])), text) + "\n"


def score_of(runtime, lessons):
    """What `lorestone eval` gives for these lessons, in percent."""
    shares = []
    for lesson in lessons:
        campaign = Campaign(runtime, runtime.campaign(lesson.campaign))
        if lesson.evidence:
            prompt = campaign.recall([*lesson.past, *lesson.messages], window=WINDOW + 1).text
            shares.append(share_in(prompt, lesson.evidence))
        else:
            hits = campaign.recall(lesson.messages, limit=AT[lesson.kind], budget=0).hits
            found = [hit for hit in hits if hit.entry.id in lesson.gold]
            shares.append(len(found) / len(lesson.gold))
    return 100 * fmean(shares)


def check(runtime, lessons, examples):
    print_header("set", "world", "cases", "fitted with it", "fitted without it")
    shipped, scored = (
        dict(fusion.WEIGHTS),
        [each for each in lessons if each.kind in (*AT, "history", "notes")],
    )
    for world in sorted({each.world for each in scored}):
        without = {
            way: fit_way(way, [each for each in examples[way] if each.world != world])
            for way in ("about", "meant", "meant, with no kinship")
        }
        for kind in sorted({each.kind for each in scored if each.world == world}):
            own = [each for each in scored if (each.kind, each.world) == (kind, world)]
            runtime.configure({"recall.floor": 0 if kind in ("table", "diary") else None})
            figures = []
            for weights in (shipped, without):
                fusion.WEIGHTS.update(weights)
                figures.append(f"{score_of(runtime, own):.1f}")
            print_row(f"`{kind}`", world, len(own), *figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("books", type=Path)
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    with scratch_codex() as runtime:
        lessons = read_sets(runtime, arguments.sets, arguments.books)
        examples = examples_of(runtime, lessons)
        if arguments.check:
            check(runtime, lessons, examples)
        else:
            text = as_json({way: fit_way(way, some) for way, some in examples.items()})
            Path(fusion.__file__).with_name("weights.json").write_text(text)


if __name__ == "__main__":
    main()
