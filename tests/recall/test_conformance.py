"""`keywords` mode against scans recorded from SillyTavern 1.19.0."""

import json
from dataclasses import replace

import pytest

from lorestone.chats.messages import story_in
from lorestone.chats.standing import outside_a_chat
from lorestone.core.chat import Timers
from lorestone.turns import dry_run
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared

RECORDED = SHARED / "conformance" / "world-info.jsonl"
CASES = [json.loads(line) for line in RECORDED.read_text("utf-8").splitlines()] if RECORDED.exists() else []

# Where the recording shows a bug of the client, this is what the lorebook's author asked for.
WITHOUT_THE_BUG = {
    "recursion-19": [],
    "recursion-20": [0],
    "groups-14": [0],
    "groups-15": [1, 2, 3],
    "groups-24": [0],
    "random-11": [1, 2, 9, 16, 19, 30, 36],
    "random-22": [4, 10, 19, 20, 23],
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_keywords_mode_activates_what_sillytavern_does(case, campaign, tmp_path):
    book = tmp_path / "book.json"
    book.write_text(json.dumps(case["book"]))
    campaign.import_file(book)
    campaign.configure({f"keywords.{name}": value for name, value in case["settings"].items()})

    # Each case is the client's first scan of its chat, so no sticky spell or cooldown is running.
    standing = replace(outside_a_chat(story_in(case["messages"])), timers=Timers())
    runtime = campaign._runtime
    result = dry_run.turn(
        runtime, runtime.campaign().id, standing, dry_run.overlay("keywords", budget=0)
    ).lore

    expected = WITHOUT_THE_BUG[case["id"]] if case["about"].startswith("Quirk") else case["expected"]
    assert sorted(int(hit.entry.source_id) for hit in result.hits) == expected, case["about"]
