"""`auto` and search with the real default embedder."""

import json

import pytest

import lorestone
from tests.support.shared import SHARED, needs_shared
from tests.support.story import chat, recalled, titles

WORLD = {
    "Old Marrow": "An aged ferryman who rows travellers across the river at moonrise for two coppers.",
    "Saint Vesk": "An abbey in the hills where silent monks copy books and brew a bitter beer.",
    "The Cinder Mill": "It burned down last spring. Its wheel still turns, though no grain is ground.",
    "Tamsin": "A healer who sets bones and treats fevers with willow bark.",
    "The Grey Company": "Mercenary soldiers who guard caravans on the salt road.",
}
BOATMAN = "I look for the elderly boatman, to take us to the far bank."


@pytest.fixture
def world(campaign, embedder):
    return {title: campaign.record(title, content, keys=[title]) for title, content in WORLD.items()}


@pytest.mark.parametrize(
    ("message", "title"),
    [
        (BOATMAN, "Old Marrow"),
        ("My leg is broken. Is there a doctor here?", "Tamsin"),
        ("We could hire some swords to protect the wagons.", "The Grey Company"),
        ("I knock at the monastery gate.", "Saint Vesk"),
    ],
)
def test_an_entry_that_is_described_and_not_named_comes_first(campaign, world, message, title):
    assert recalled(campaign, message)[0] == title
    assert recalled(campaign, message, mode="keywords") == []
    assert titles(campaign.search(message))[0] == title


def test_a_book_of_one_entry_is_recalled_by_meaning(campaign, embedder):
    campaign.record("Old Marrow", WORLD["Old Marrow"], keys=["Marrow"])
    assert recalled(campaign, BOATMAN) == ["Old Marrow"]


@pytest.mark.parametrize(
    "message", ["My laptop won't join the wifi.", "What is the derivative of sine?", "", " "]
)
def test_a_scene_about_nothing_in_the_book_gets_nothing(campaign, world, message):
    assert recalled(campaign, message) == []


def test_what_was_named_goes_ahead_of_any_likeness(campaign, world):
    assert recalled(campaign, "Tamsin waves.", BOATMAN, limit=1) == ["Tamsin"]
    assert recalled(campaign, "Tamsin waves.", BOATMAN, limit=2) == ["Tamsin", "Old Marrow"]


def test_relevance_never_rises_down_the_list(campaign, world):
    campaign.record("Lesser", "Of no account.", keys=["Tamsin"], rules={"priority": 500})
    relevance = [hit.relevance for hit in campaign.recall(chat("Tamsin waves.", BOATMAN)).hits]
    assert len(relevance) >= 3
    assert relevance == sorted(relevance, reverse=True)


def test_an_entry_stays_while_the_scene_stays_put(campaign, world):
    texts = [BOATMAN, "He looks at you.", "I wait.", "He says nothing.", "I nod."]
    assert [recalled(campaign, *texts[:length])[0] for length in (1, 3, 5)] == ["Old Marrow"] * 3


def test_a_mention_is_remembered_and_brings_what_it_links_to(campaign, world):
    campaign.revise(world["Tamsin"].id, version=1, links=["Saint Vesk"])
    hits = campaign.recall(chat("Tamsin waves.", *["Time passes."] * 6)).hits
    assert hits[0].reasons[0] == "mentioned: “Tamsin”, 6 messages ago"
    assert (hits[1].entry.title, hits[1].reasons[-1]) == ("Saint Vesk", "linked to Tamsin")


LONG = "The lane winds on between wet hedges, and nothing at all comes along it. " * 12


@pytest.mark.parametrize(
    ("turns", "reply", "line", "stays"),
    [
        (3, f"{LONG} Old Marrow nods.", "I count hedges.", True),
        (9, f"{LONG} Old Marrow nods.", "I count hedges.", False),
        (9, LONG, "I count hedges.", True),
        (9, "Rain.", "I count hedges with Old Marrow.", True),
        (9, "Rain.", f"{LONG} Old Marrow nods.", True),
    ],
    ids=["a few long replies", "many", "with no other name", "short replies", "a player who writes much"],
)
def test_long_replies_that_name_others_leave_a_name_behind(campaign, world, turns, reply, line, stays):
    story = [("user", "Tamsin waves."), *[("assistant", reply), ("user", line)] * turns]
    hits = campaign.recall([{"role": role, "content": text} for role, text in story]).hits
    assert ("Tamsin" in titles(hits)) == stays


def test_a_companion_who_is_often_named_outlasts_long_replies(campaign, world):
    story = [
        *[("user", "Tamsin waves.")] * 5,
        *[("assistant", f"{LONG} Old Marrow nods."), ("user", "I row.")] * 9,
    ]
    assert "Tamsin" in titles(campaign.recall([{"role": role, "content": text} for role, text in story]).hits)


def test_a_line_that_says_nothing_brings_nothing_and_weakens_what_lingers(campaign, world):
    assert recalled(campaign, "Sorry.") == []
    story = ["Tamsin waves.", *["Time passes."] * 6]
    [plain], [empty] = (campaign.recall(chat(*story, line)).hits for line in ("I count hedges.", "Sorry."))
    assert empty.relevance == pytest.approx(plain.relevance / 2, rel=0.2)


@pytest.mark.parametrize(
    ("message", "is_sent"),
    [
        ("It was a long queue at the bakery.", False),
        ("I pray to Long.", True),
        ("i pray to the dragon long", True),
    ],
)
def test_an_everyday_word_is_not_the_name_that_is_spelt_like_it(campaign, world, message, is_sent):
    campaign.record("The dragon god", "Sailors pray to Long, the dragon who holds up the sky.", keys=["Long"])
    assert ("The dragon god" in recalled(campaign, message)) == is_sent


def test_near_duplicates_do_not_crowd_the_budget(campaign, world):
    for number in range(4):
        campaign.record(f"Note {number}", WORLD["Old Marrow"].replace("two", str(number)))
    result = campaign.recall(chat(BOATMAN))
    assert sum("ferryman" in hit.entry.content for hit in result.hits) == 1
    assert sum("says the same" in each.reasons[0] for each in result.trace.verdicts.values()) == 4


def test_an_edited_or_deleted_text_stops_matching_at_once(campaign, world):
    assert "Old Marrow" in recalled(campaign, BOATMAN)
    campaign.revise(world["Old Marrow"].id, version=1, title="Flour", content="Sold by the sack.")
    assert "Flour" not in recalled(campaign, BOATMAN)
    campaign.delete(world["Tamsin"].id)
    assert "Tamsin" not in recalled(campaign, "Tamsin, is there a doctor here?")


def test_a_message_equal_to_a_keyless_entry_recalls_it(campaign, world):
    campaign.record("Memory", "We promised the miller a goose.")
    assert recalled(campaign, "We promised the miller a goose.")[0] == "Memory"


def test_the_end_of_a_long_entry_and_of_a_long_message_count(campaign, world):
    filler = "The ledger lists barley, oats, rope, nails and tallow for the year. " * 40
    campaign.record(
        "Ledger", filler + "\nA dragon sleeps under the cellar, and breathes fire when woken.", keys=["zzz"]
    )
    assert "Ledger" in recalled(campaign, "Is there some winged, flaming monster asleep below?")
    assert "Old Marrow" in recalled(
        campaign, "We talk of the weather and of nothing much. " * 60 + "\n" + BOATMAN
    )


def test_in_a_diary_the_answer_beside_the_match_is_found(campaign, embedder):
    lines = [
        "Ann: Lovely weather.",
        "Bo: Yes.",
        "Ann: What did you name your new puppy?",
        "Bo: Biscuit, after my grandmother's baking.",
    ]
    for line in [*lines, *(f"Ann: The {thing} needs mending." for thing in ("roof", "gate", "pump", "cart"))]:
        campaign.record("3 May 2024", line)
    assert lines[3] in [hit.entry.content for hit in campaign.search("What is Bo's dog called?", limit=2)]


def test_the_cross_encoder_rereads_a_search(campaign, world):
    hits = campaign.search("Who can cure a fever?", rerank=True)
    assert (hits[0].entry.title, hits[0].reasons[-1]) == ("Tamsin", "reread by the cross-encoder")


def test_search_finds_every_entry_with_a_word(campaign):
    for number in range(30):
        campaign.record(f"Day {number}", f"We ate turnips, and saw {number} crows.")
    assert len(campaign.search("turnips", limit=0)) == 30
    assert campaign.search("xylophone") == campaign.search(" ") == []


def test_recall_changes_nothing_stored(codex, campaign, world):
    before = codex._runtime.database.last_change()
    campaign.recall(chat(BOATMAN))
    assert codex._runtime.database.last_change() == before


def test_another_process_sees_a_write_at_once(codex, campaign, world):
    assert "Eel" not in recalled(campaign, "The Eel.")
    with lorestone.open(codex.location) as other:
        other.campaign().record("Eel", "Slippery.", keys=["Eel"])
    assert recalled(campaign, "The Eel.")[0] == "Eel"


def test_russian_lore_is_recalled_by_meaning_with_no_setting(campaign, embedder):
    lore = {
        "Кузнец Богдан": "Куёт мечи и подковы. Ему всегда нужен уголь.",
        "Целительница Агата": "Лечит раны и лихорадку травами, вправляет кости.",
        "Паромщик Мирон": "Перевозит путников через реку за две монеты.",
    }
    for title, content in lore.items():
        campaign.record(title, content, keys=[title.split()[1]])
    assert recalled(campaign, "Мне нужен врач.")[0] == "Целительница Агата"
    assert recalled(campaign, "Мой ноутбук не подключается к сети.") == []


@needs_shared
def test_the_thirty_turn_roleplay_gets_what_its_questions_need(campaign, embedder):
    campaign.import_file(SHARED / "samples/real/sillytavern-jujutsu-kaisen.json")
    story = list(map(json.loads, (SHARED / "samples/thirty-turns.jsonl").read_text("utf-8").splitlines()))
    prompts = {turn: campaign.recall(story[: 2 * turn], window=15).text for turn in range(1, 31)}
    assert [turn for turn in prompts if "Toge Inumaki>" in prompts[turn]] == [6]
    assert "Mahito>" not in prompts[1] + prompts[28]
    assert "earlier_in_this_chat" not in prompts[28]
    for turn, needed in {
        13: "Curtains (Veils)>",
        19: "Binding Vows>",
        23: "Reverse Cursed",
        29: "Aomori",
        30: "4,200 yen",
    }.items():
        assert needed in prompts[turn]
