"""`keywords` against SillyTavern's own scan, in Chromium, on the same book and chat."""

import tempfile
from pathlib import Path
from statistics import mean, median

import lorestone
from benchmarks.speed import world
from benchmarks.speed.figure import Figure, checked, milliseconds
from benchmarks.speed.recalling import HISTORY
from tests.support import sillytavern
from tests.support.provider import Provider

_LARGEST = 10_000
_BUDGET = 3072
_NO_BUDGET = 10**8
_TARGETS = {1_000: 100, 10_000: 500}

# With a debugger attached, its line of log for each entry would cost more than it costs a user.
_LOAD = """
console.debug = console.log = () => {};
window.worldInfo = await import('/scripts/world-info.js');
worldInfo.worldInfoCache.set('world', JSON.parse(argument));
"""
_CONFIGURE = """
worldInfo.updateWorldInfoSettings({
    world_info_depth: 2, world_info_recursive: true, world_info_match_whole_words: true,
    world_info_budget: 100, world_info_max_recursion_steps: argument,
}, ['world']);
"""
_SCAN = """
const started = performance.now();
const found = await worldInfo.checkWorldInfo(argument.chat, argument.budget, true);
return [performance.now() - started, [...found.allActivatedEntries].map(entry => String(entry.uid))];
"""


def keywords(run):
    sizes = [size for size in run.sizes if size <= _LARGEST]
    if not sizes:
        return
    with (
        tempfile.TemporaryDirectory() as folder,
        Provider() as provider,
        sillytavern.running(Path(folder), provider.url) as tavern,
    ):
        for size in sizes:
            world.write_book(size, book := Path(folder) / "world.json")
            tavern.run(_LOAD, book.read_text("utf-8"))
            with run.codices.copy(size) as path, lorestone.open(path) as codex:
                yield _race(tavern, codex.campaign(), size, max(run.rounds // 4, 3))


def _race(tavern, campaign, size, rounds):
    messages = world.chat(size, HISTORY + 2 * rounds, "keywords")
    _check_agreement(tavern, campaign, messages[:HISTORY])
    tavern.run(_CONFIGURE, 0)
    # Without titles around them, entries cost both sides about the same part of the budget.
    campaign.configure({"placement.template": "{{content}}"})
    checked(campaign.recall(messages[:HISTORY], mode="keywords"))
    ours, theirs, counts = [], [], []
    for length in range(HISTORY + 2, len(messages) + 1, 2):
        chat = messages[:length]
        # The first scan asks its server for token counts, which it keeps. Only the second is timed.
        _scan(tavern, chat, _BUDGET)
        spent, activated = _scan(tavern, chat, _BUDGET)
        theirs.append(spent)
        ours.append(milliseconds(campaign.recall, chat, mode="keywords"))
        hits = _uids(checked(campaign.recall(chat, mode="keywords")))
        counts.append((len(activated), len(hits), len(activated & hits)))
    their_count, our_count, shared = map(mean, zip(*counts, strict=True))
    detail = (
        f"{median(theirs):,.0f} ms, {median(ours):.2f} ms; "
        f"{their_count:.0f} and {our_count:.0f} entries, {shared:.0f} shared"
    )
    what = "SillyTavern's scan, against `keywords`"
    return Figure(what, size, detail, median(theirs) / median(ours), "×", at_least=_TARGETS.get(size))


def _check_agreement(tavern, campaign, chat):
    """The two count tokens differently, so they must agree exactly only where no budget binds."""
    tavern.run(_CONFIGURE, 2)
    campaign.configure({"keywords.max_recursion_steps": 2})
    ours, theirs = _uids(campaign.recall(chat, budget=0, mode="keywords")), _scan(tavern, chat, _NO_BUDGET)[1]
    campaign.configure({"keywords.max_recursion_steps": None})
    if ours != theirs:
        raise SystemExit(f"SillyTavern and `keywords` disagree on the entries {sorted(ours ^ theirs)}.")


def _scan(tavern, chat, budget):
    newest_first = [message["content"] for message in reversed(chat)]
    spent, uids = tavern.run(_SCAN, {"chat": newest_first, "budget": budget})
    return spent, set(uids)


def _uids(result):
    return {hit.entry.source_id for hit in result.hits}
