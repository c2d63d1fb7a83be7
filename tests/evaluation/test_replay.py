import json
from dataclasses import astuple

import pytest

from lorestone import InvalidError
from lorestone.evaluation.contenders import contender
from lorestone.evaluation.replay import Steadiness, evaluate_chat, steadiness

EXCHANGES = [
    ("I call Marrow to the bank.", "Marrow poles the boat over."),
    ("I pay the fare.", "He nods at the shore."),
    ("I watch the water.", "The Salt Abbey rises from the mist."),
    ("I ask the price.", "Marrow shrugs off the question."),
    ("I thank Marrow for the ride.", "Marrow points at the Salt Abbey."),
    ("I climb the stairs.", "Nobody is at the door."),
]


@pytest.fixture(autouse=True)
def lore(campaign):
    campaign.record("Old Marrow", "Keeps a ferry.", keys=["Marrow"])
    campaign.record("Salt Abbey", "A ruin.")
    campaign.record("Eel King", "Rules below.", keys=["the"])
    campaign.record("Odile", "Narrates.", keys=["Odile"])
    campaign.record("Tone", "Grim.", keys=["mist"], rules={"constant": True})
    campaign.record("Boat", "Leaks.", keys=["boat"], enabled=False)


def write_log(folder, exchanges=EXCHANGES):
    lines = [{"name": "Odile", "is_user": False, "mes": "Dusk falls."}]
    for said, reply in exchanges:
        lines += [
            {"name": "Ren", "is_user": True, "mes": said},
            {"name": "Odile", "is_user": False, "mes": reply},
        ]
    (folder / "chat.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return folder / "chat.jsonl"


def replayed(codex, log, settings=None):
    return evaluate_chat(codex._runtime, None, log, [contender("keywords")], settings or {})


def test_gold_is_what_each_reply_went_on_to_name(codex, tmp_path):
    report = replayed(codex, write_log(tmp_path))
    [score] = report.scores
    assert (report.turns, report.cases) == (6, 4)
    assert score.sent.recall.mean == (1 + 0 + 0 + 0.5) / 4
    assert [astuple(miss)[1:] for miss in score.missed] == [("Salt Abbey", 2, 2), ("Old Marrow", 3, 1)]


def test_a_common_word_and_a_speakers_name_fire_for_nothing(codex, tmp_path):
    report = replayed(codex, write_log(tmp_path))
    assert [astuple(key)[1:] for key in report.idle_keys] == [
        ("Eel King", "the", 6, 0),
        ("Odile", "Odile", 6, 0),
    ]


def test_a_setting_is_tried_and_nothing_is_stored(codex, campaign, tmp_path):
    before = codex._runtime.database.last_change()
    report = replayed(codex, write_log(tmp_path), {"keywords.scan_depth": 8, "keywords.include_names": False})
    assert report.scores[0].sent.recall.mean == (1 + 0 + 1 + 0.5) / 4
    assert [key.key for key in report.idle_keys] == ["the"]
    assert (codex._runtime.database.last_change(), campaign.settings()["keywords.scan_depth"]) == (before, 2)


def test_steadiness_counts_overlap_and_entries_that_come_straight_back():
    assert steadiness([{"a", "b"}, {"a"}, {"a", "b"}, {"a", "b"}]) == Steadiness(0.6667, 0.5)
    assert steadiness([set(), set()]) is None


@pytest.mark.parametrize(
    ("exchanges", "complaint"),
    [([], "has no reply to score"), ([("Hi.", "Hello.")], "names an entry of ashvale")],
)
def test_a_chat_that_can_show_nothing_says_why(codex, tmp_path, exchanges, complaint):
    with pytest.raises(InvalidError, match=complaint):
        replayed(codex, write_log(tmp_path, exchanges))


def test_the_command_lists_misses_and_idle_keys(cli, tmp_path):
    rows = [line.split() for line in cli("eval", "--chat", write_log(tmp_path)).stdout.splitlines()]
    assert " ".join(rows[0]) == "chat.jsonl: 4 of 6 replies named an entry"
    assert rows[rows.index(["missed", "most", "by", "keywords", "named", "missed"]) + 1] == [
        "Salt",
        "Abbey",
        "2",
        "2",
    ]
    assert ["the", "Eel", "King", "6", "0"] in rows
