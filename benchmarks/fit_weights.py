"""Fit the weights that fuse recall's signals, and check them on worlds that they were not fitted on.

    python -m benchmarks.fit_weights SETS            # writes src/lorestone/recall/weights.json
    python -m benchmarks.fit_weights SETS --check    # writes nothing

SETS holds the sets `table`, `diary` and `allusion`. The scenes of `off_topic.txt` teach "none of them",
those of `harkwell_allusions.toml` allusions that share no words with their entries, and small excerpts of
both books what a book of a few entries looks like.
"""

import argparse
import json
import random
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

import lorestone
from lorestone.chats.messages import story_in
from lorestone.core.chat import Scene
from lorestone.core.trace import Trace
from lorestone.core.view import View
from lorestone.index import embedding
from lorestone.index.cache import showing
from lorestone.lore.sample import ensure_sample
from lorestone.recall import fusion
from lorestone.recall.context import Context
from lorestone.recall.signals import Signals

OFF_TOPIC = (Path(__file__).parent / "off_topic.txt").read_text("utf-8").splitlines()
SAMPLE = tomllib.loads((Path(__file__).parent / "harkwell_allusions.toml").read_text("utf-8"))
# How much a case of each kind counts. The few allusions stand for most of what roleplayers write.
SHARES = {
    "about": {"table": 1},
    "meant": {"diary": 1, "allusion": 6, "excerpt": 3, "off-topic": 3},
}
AT = {"table": 10, "diary": 10, "allusion": 6}


@dataclass
class Example:
    """One case: its signals by name with a row for each entry, and which entries are right."""

    kind: str
    world: str
    columns: dict
    gold: np.ndarray


def read_cases(codex, sets):
    """Gold is given as entries' ids."""
    ensure_sample(codex._runtime)
    sample = codex.campaign()
    cases = [
        {"kind": "allusion", "world": sample.name, "gold": {sample.entry(title).id}, "messages": said(text)}
        for title, text in SAMPLE["allusions"].items()
    ]
    for kind in ("table", "diary", "allusion"):
        ids = {}
        for book in sorted((sets / kind / "books").glob("*.json")):
            campaign = codex.campaign(book.stem, create=True)
            campaign.import_file(book)
            ids |= {(book.stem, int(entry.source_id)): entry.id for entry in campaign.entries()}
        for case in map(json.loads, (sets / kind / "cases.jsonl").read_text("utf-8").splitlines()):
            cases.append(case | {"kind": kind, "gold": {ids[case["world"], uid] for uid in case["gold"]}})
    return cases


def said(*texts):
    return [{"role": "user", "content": text} for text in texts]


def made_up_cases(codex, cases):
    dice, made = random.Random(0), []
    for number, case in enumerate(case for case in cases if case["kind"] == "allusion"):
        entries = [each for each in codex.campaign(case["world"]).entries() if not each.rules.constant]
        others = dice.sample(
            [each for each in entries if each.id not in case["gold"]], dice.choice([2, 4, 12])
        )
        excerpt = codex.campaign(f"{case['world']} {number}", create=True)
        copies = {
            each.id: excerpt.record(each.title, each.content, keys=each.keys).id
            for each in entries
            if each.id in case["gold"] or each in others
        }
        made.append(
            case | {"kind": "excerpt", "world": excerpt.name, "gold": {copies[id] for id in case["gold"]}}
        )
    # One diary is enough: they are about everyday things too, so these scenes are only half off their topic.
    diary = min(case["world"] for case in cases if case["kind"] == "diary")
    large = [*sorted({case["world"] for case in cases if case["kind"] != "diary"}), diary]
    small = [case["world"] for case in made]
    for text in OFF_TOPIC:
        scene = {"kind": "off-topic", "gold": set(), "messages": said(text)}
        made += [scene | {"world": world} for world in [*large, dice.choice(small)]]
    return made


def examples_of(runtime, case, by_meaning):
    campaign_id = runtime.campaign(case["world"]).id
    settings, trace = runtime.settings(campaign_id), Trace(mode="auto")
    model = embedding.embedder(settings.embedder)
    with showing(runtime, View(campaign_id, None, "writer")) as index:
        meaning = embedding.ready_meaning(runtime, index, model if by_meaning else None, trace)
        signals = Signals(
            Context(index, Scene(story_in(case["messages"]).messages), settings, trace, meaning)
        )
        gold = np.array([entry.id in case["gold"] for entry in index.entries])
        among = np.array([not entry.rules.constant for entry in index.entries])
        if case["kind"] in SHARES["about"]:
            way, columns = "about", signals.about()
        else:
            way, columns = "meant", signals.meant(0)
            among &= fusion.rivals(signals, 0)
            # Of an allusion's two entries, the other is named a message earlier.
            among[[slot for each in signals.mentioned[1:2] for slot in each.by_slot]] = False
        columns = {name: np.broadcast_to(column, len(index))[among] for name, column in columns.items()}
    if gold[among].any() or not case["gold"]:
        yield way, Example(case["kind"], case["world"], columns, gold[among])


def fit(examples, shares):
    """The weights that make the right choices most likely."""
    names = list(dict.fromkeys(name for example in examples for name in example.columns))
    rows = np.concatenate(
        [
            np.stack([each.columns.get(name, np.zeros(len(each.gold))) for name in names], 1)
            for each in examples
        ]
    ).astype(float)
    mean, spread = rows.mean(0), rows.std(0) + 1e-9
    rows = np.column_stack([(rows - mean) / spread, np.ones(len(rows))])
    sizes = np.array([len(example.gold) for example in examples])
    starts, owner = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(examples)), sizes)
    share = np.array([shares[example.kind] for example in examples], float)
    share /= share.sum()
    right = np.concatenate([example.gold / max(example.gold.sum(), 1) for example in examples]) * share[owner]
    none = np.array([fusion.weight_of_none(size) for size in sizes])

    def loss(weights):
        scores = rows @ weights
        odds = np.exp(np.minimum(scores, 60))
        totals = np.add.reduceat(odds, starts) + none
        value = share @ np.log(totals) - right @ scores + 1e-4 * weights @ weights
        return value, rows.T @ (odds * (share / totals)[owner] - right) + 2e-4 * weights

    found = minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x
    weights = found[:-1] / spread
    return dict(
        zip([*names, "bias"], np.round([*weights, found[-1] - weights @ mean], 2).tolist(), strict=True)
    )


def fit_all(examples, without=None):
    fitted = {
        name: fit([each for each in some if each.world.split()[0] != without], SHARES[name.split(",")[0]])
        for name, some in examples.items()
    }
    # Every `table` case has a right entry, so they can't say how likely none is. `fusion` does.
    return {name: weights | {"bias": 0} if "about" in name else weights for name, weights in fitted.items()}


def recall_at(codex, cases):
    shares = []
    for case in cases:
        hits = codex.campaign(case["world"]).recall(case["messages"], limit=AT[case["kind"]], budget=0).hits
        hits = [hit for hit in hits if not hit.entry.rules.constant]
        shares.append(sum(hit.entry.id in case["gold"] for hit in hits) / len(case["gold"]))
    return 100 * np.mean(shares)


def check(codex, cases, examples):
    print(f"{'set':10}{'world':10}{'cases':>6}{'fitted on all':>15}{'fitted without it':>19}")
    shipped = dict(fusion.WEIGHTS)
    for kind, world in sorted({(case["kind"], case["world"]) for case in cases}):
        own = [case for case in cases if case["world"] == world]
        fusion.WEIGHTS.update(shipped)
        seen = recall_at(codex, own)
        fusion.WEIGHTS.update(fit_all({way: examples[way] for way in SHARES}, without=world))
        print(f"{kind:10}{world:10}{len(own):6}{seen:15.1f}{recall_at(codex, own):19.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, lorestone.open(Path(folder) / "fit.codex") as codex:
        cases = read_cases(codex, arguments.sets)
        examples = {}
        for case in cases + made_up_cases(codex, cases):
            for by_meaning in (True, False):
                for way, example in examples_of(codex._runtime, case, by_meaning):
                    examples.setdefault(way if by_meaning else f"{way}, by words", []).append(example)
        if arguments.check:
            check(codex, cases, examples)
        else:
            text = json.dumps(fit_all(examples), indent=2) + "\n"
            Path(fusion.__file__).with_name("weights.json").write_text(text)


if __name__ == "__main__":
    main()
