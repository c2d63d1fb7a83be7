import random

import pytest

from lorestone.authoring import partners
from tests.support.played import Played
from tests.support.shared import SHARED, needs_shared

ALIVE, DEAD = "Marrow has kept the ferry for forty years.", "Marrow drowned when he was a boy."
MARK = "[SECRET — Odile is unaware]"


@pytest.fixture
def judge(codex, model):
    model.connect(codex)
    model.respond = lambda _asked: {"findings": []}
    return model


def sides(finding):
    return [(quote.source, quote.text) for quote in finding.quotes]


def test_with_no_model_copies_and_gaps_are_found_and_a_merger_loses_nothing(campaign):
    campaign.record("Old Marrow", f"{ALIVE} He fears the tide and the dark.", keys=["Marrow"])
    campaign.record("The ferryman", f"{ALIVE} He fears the tide and the dark. Always.", links=["Gull Quay"])
    report = campaign.authoring.review()
    assert [(each.kind, each.title) for each in report.findings] == [
        ("merge", "The ferryman and Old Marrow"),
        ("gap", "Gull Quay"),
    ]
    campaign.inbox.accept(report.findings[0].item_id)
    [kept] = campaign.entries()
    assert (kept.keys, kept.aliases, kept.content.endswith("Always.")) == (["Marrow"], ["Old Marrow"], True)


@pytest.mark.parametrize(
    ("first", "second", "more"),
    [
        ("Armor +1", "Armor +2", ""),
        ("Armor +1", "Armor -1", ""),
        ("Energy Longbow", "Energy Shortbow", ""),
        ("Armor", "Heavy Armor", ""),
        ("Paper", "Parchment", ""),
        ("Armor", "Armor", " Costs 20."),
    ],
)
def test_entries_that_differ_in_a_number_or_a_name_are_no_copies(campaign, first, second, more):
    text = "Magically enhanced armor that makes it a good deal easier for its user to avoid damage."
    campaign.record(first, text)
    campaign.record(second, text + more)
    assert campaign.authoring.review().findings == []


def test_a_model_does_not_make_copies_of_two_of_a_series(campaign, judge):
    for title in ("Armor +1", "Armor +2"):
        campaign.record(title, ALIVE)
    same = {"kind": "duplicate", "other": "e1", "entry_quote": ALIVE, "other_quote": ALIVE}
    judge.script.append({"findings": [same]})
    assert (campaign.authoring.review().findings, len(judge.asked)) == ([], 1)


@needs_shared
def test_a_real_book_of_gear_has_one_group_of_copies(campaign):
    campaign.import_file(SHARED / "samples/real/aidungeon-story-cards-dnd.json")
    campaign.authoring.review()
    assert [each.bins for each in campaign.inbox.items(kind="merge")] == [["Potion of Healing"] * 3]


def test_check_fails_when_an_answer_was_of_no_use(campaign, judge, cli, tmp_path):
    campaign.record("Old Marrow", ALIVE, keys=["Marrow"])
    (path := tmp_path / "one.md").write_text(DEAD)
    invented = {"entry": "e1", "story_quote": "He flew.", "entry_quote": "He has wings."}
    judge.script += ["I can't help with that.", {"findings": [invented]}, {"findings": []}]
    assert [cli("check", path).returncode for _ in range(3)] == [1, 1, 0]


def test_a_secret_is_not_merged_into_a_public_entry(campaign):
    campaign.record("Old Marrow", f"{ALIVE} He fears the tide and the dark.")
    campaign.record("The truth", f"{ALIVE} He fears the tide and the dark. King.", visibility="secret")
    campaign.authoring.review()
    assert [(each.kind, each.changes) for each in campaign.inbox.items()] == [("merge", [])]


@pytest.mark.parametrize("hidden_by", ["its mark", "its book"])
def test_a_merger_takes_no_text_to_new_readers(codex, campaign, judge, hidden_by):
    [shared] = codex.campaign("other", create=True).books()
    campaign.attach(shared.id)
    campaign.record("Old Marrow", f"{ALIVE} He fears the tide, the dark and the cold.", book=shared.id)
    if hidden_by == "its mark":
        campaign.record("The truth", f"{MARK} King. {ALIVE}", book=shared.id)
    else:
        campaign.record("The truth", f"King. {ALIVE}")
    same = {"kind": "duplicate", "other": "e1", "entry_quote": ALIVE, "other_quote": ALIVE}
    judge.script.append({"findings": [same]})
    campaign.authoring.review()
    assert [(each.kind, each.changes) for each in campaign.inbox.items()] == [("merge", [])]


def test_a_contradiction_quotes_both_sides_and_an_invented_quote_is_dropped(campaign, judge):
    campaign.record("Old Marrow", f"He is grey. {ALIVE}")
    campaign.record("The flood", f"The river rose. {DEAD}")
    real = {"kind": "contradiction", "other": "e1", "entry_quote": ALIVE.lower(), "other_quote": DEAD}
    judge.script.append({"findings": [real, real | {"other_quote": "He was never born at all."}]})
    report = campaign.authoring.review()
    [finding] = report.findings
    assert sides(finding) == [("Old Marrow", ALIVE), ("The flood", DEAD)]
    assert "quotes are not in the texts" in report.warnings[0]
    campaign.inbox.reject(finding.item_id)
    assert (campaign.authoring.review().findings, len(judge.asked)) == ([], 1)


def test_an_entry_that_the_story_has_outdated_gets_its_sentence_mended(campaign, judge):
    campaign.record("Old Marrow", f"He is grey. {ALIVE}", keys=["Marrow"])
    Played(campaign, "We look for him.", "It rains. Marrow has sold the ferry.")
    told = "Marrow has sold the ferry."
    judge.script.append(
        {"findings": [{"entry": "e1", "story_quote": told, "entry_quote": ALIVE, "mended": told}]}
    )
    [finding] = campaign.authoring.review().findings
    assert sides(finding) == [("The chat, message 2", told), ("Old Marrow", ALIVE)]
    campaign.inbox.accept(finding.item_id)
    assert campaign.entry("Old Marrow").content == f"He is grey. {told}"


def test_a_mended_sentence_keeps_the_mark_that_hides_its_entry(campaign, judge):
    campaign.record("Old Marrow", f"{MARK} {ALIVE}", keys=["Marrow"])
    Played(campaign, "We look for him.", told := "Marrow has sold the ferry.")
    judge.script.append(
        {"findings": [{"entry": "e1", "story_quote": told, "entry_quote": ALIVE, "mended": told}]}
    )
    [finding] = campaign.authoring.review().findings
    campaign.inbox.accept(finding.item_id)
    assert campaign.entry("Old Marrow").content == f"{MARK} {told}"


def test_pairs_grow_as_the_book_does_and_hold_the_planted_ones(campaign):
    chance, blank = random.Random(7), campaign.record("Blank", "Blank.")
    words = ["".join(chance.choices("abcdefghijklmnop", k=5)) for _ in range(20_000)]
    texts = [chance.sample(words, 30) for _ in range(1000)]
    for planted in range(50):
        texts[-1 - planted][:6] = texts[planted][:6]
    some = [blank.model_copy(update={"title": each[-1], "content": " ".join(each)}) for each in texts]
    pairs = partners.pairs(campaign._runtime, campaign._record.id, some, 3)
    assert len(pairs) <= 3 * len(some)
    assert {(planted, 999 - planted) for planted in range(50)} <= set(pairs)


def test_check_quotes_the_passage_of_a_chapter_that_contradicts_the_lore(campaign, judge, cli, tmp_path):
    campaign.record("Old Marrow", ALIVE, keys=["Marrow"])
    campaign.record("How to write Marrow", "Never let Marrow smile.", keys=["Marrow"], visibility="guide")
    (path := tmp_path / "one.md").write_text(f"# One\n\nIt rained. {DEAD} No one wept.\n")
    judge.script.append({"findings": [{"entry": "Old Marrow", "story_quote": DEAD, "entry_quote": ALIVE}]})
    assert f'  one.md, paragraph 2: "{DEAD}"\n  Old Marrow: "{ALIVE}"\n' in cli("check", path).stdout
    assert ("smile" in judge.asked[0].text, campaign.inbox.items()[0].kind) == (False, "contradiction")
