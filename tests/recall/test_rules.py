import pytest

from tests.support.story import chat, named, recalled, titles, why

QUIET = "Nothing happens."


def test_constants_come_first_and_outside_the_limit(campaign, add, mode):
    add("ferry", priority=200)
    add("mill")
    add("World", keys=[], constant=True)
    assert recalled(campaign, "The ferry and the mill.", limit=1) == ["World", "ferry"]


def test_in_auto_constants_leave_the_budget_to_the_rest(campaign, add):
    add("World", "Wide. " * 300, keys=[], constant=True)
    add("ferry")
    assert recalled(campaign, "The ferry.", budget=50) == ["World", "ferry"]


def test_keywords_mode_has_no_entry_limit_unless_one_is_given(campaign, add):
    for number in range(14):
        add(f"E{number}", keys=["ferry"])
    assert len(recalled(campaign, "The ferry.", mode="keywords")) == 14
    assert len(recalled(campaign, "The ferry.")) == 10
    assert len(recalled(campaign, "The ferry.", limit=0)) == 14
    campaign.configure({"recall.limit": 10})
    assert len(recalled(campaign, "The ferry.", mode="keywords")) == 10


def test_an_entry_that_does_not_fit_is_left_out_for_the_budget(campaign, add, mode):
    add("ferry", "Long. " * 200, priority=200)
    add("mill")
    add("weir", ignore_budget=True, priority=1)
    result = campaign.recall(chat("The ferry, the mill, the weir."), budget=60)
    # SillyTavern stops at the first entry that doesn't fit.
    assert titles(result) == {"auto": ["mill", "weir"], "keywords": ["weir"]}[mode]
    assert "budget" in campaign.why("ferry", result).reasons[0]
    assert {each.title for each in result.trace.verdicts.values() if each.chosen} == set(titles(result))


@pytest.mark.parametrize(
    "switch",
    [
        {"probability": 99},
        {"groups": ["moods"]},
        {"secondary_keys": ["x"], "logic": "not_any"},
        {"delay": 1},
        {"keys": ["<INFJ-H>"]},
    ],
)
def test_a_switch_never_goes_in_by_likeness(campaign, add, switch):
    text = "The heron watches the drowned bell from the weir."
    add("Switch", text, **{"keys": ["zzz"]} | switch)
    assert recalled(campaign, text) == []
    assert "only its keys let it in" in why(campaign, "Switch", text)


def test_a_switch_goes_in_by_its_own_rules(campaign, add):
    add("Healthy", keys=["<INFJ-H>"])
    add("Calm", keys=["river"], groups=["weather"], group_override=True)
    add("Storm", keys=["river"], groups=["weather"])
    assert sorted(recalled(campaign, "<INFJ-H> by the river")) == ["Calm", "Healthy"]


def test_a_disabled_entry_never_goes_in(campaign, mode):
    campaign.record("ferry", "Flat.", keys=["ferry"], enabled=False, rules={"constant": True})
    assert recalled(campaign, "The ferry.") == []
    assert why(campaign, "ferry", "The ferry.") == "it is disabled"


def test_what_is_hidden_reaches_the_writer_by_no_road(campaign, mode):
    campaign.record(
        "ferry",
        "See Draft, Guide and Secret.",
        keys=["ferry"],
        links=["Secret"],
        rules={"cascade": ["Draft", "Secret"]},
    )
    for title in ("Draft", "Guide", "Secret"):
        campaign.record(
            title, "The ferry sank.", keys=["ferry", title], visibility=title.lower(), known_to=["Marrow"]
        )
    assert recalled(campaign, "The ferry sank. Draft, Guide, Secret.") == ["ferry"]
    assert sorted(recalled(campaign, "The ferry.", character="Marrow")) == ["Secret", "ferry"]
    assert recalled(campaign, "The ferry.", character="Odile") == ["ferry"]


def test_triggers_and_character_filters(campaign, add, mode):
    add("Swiped", keys=["ferry"], triggers=["swipe"])
    add("Hers", keys=["ferry"], characters=["Odile"])
    add("Not hers", keys=["ferry"], characters=["Odile"], exclude_characters=True)
    assert recalled(campaign, "Hi.", "The ferry.") == ["Hers"]
    assert sorted(recalled(campaign, "The ferry.", character="Marrow", generation="swipe")) == [
        "Not hers",
        "Swiped",
    ]


def test_bootstrap_entries_go_in_while_the_chat_is_new(campaign, add, mode):
    add("Opening", bootstrap=True)
    assert named(campaign, *[QUIET] * 3) == ["Opening"]
    assert named(campaign, *[QUIET] * 4) == []
    assert named(campaign, *[QUIET] * 4, "The Opening.") == ["Opening"]


def test_the_active_characters_entry_can_be_boosted(campaign, add, mode):
    add("The toll keeper", keys=["Odile"])
    campaign.configure({"keywords.include_names": False})
    assert recalled(campaign, "Hi.", QUIET) == []
    campaign.configure({"recall.character_boost": True})
    assert recalled(campaign, "Hi.", QUIET) == ["The toll keeper"]


def test_occurrences_can_decide_among_equals(campaign, add, mode):
    add("ferry")
    add("mill")
    campaign.configure({"recall.occurrence_weighting": True})
    assert recalled(campaign, "The ferry. The mill, mill, mill.", limit=1) == ["mill"]


def test_requires_and_cascade(campaign, add, mode):
    add("ferry", "Flat.", requires=["mill", "No such entry"])
    add("mill", "Burned.", cascade=["Miller"])
    add("Miller", "Fled.", keys=["zzz"])
    assert why(campaign, "ferry", "The ferry.") == "it requires mill, which isn't in"
    assert sorted(recalled(campaign, "The ferry and the mill.")) == ["Miller", "ferry", "mill"]


def test_an_entry_gives_way_to_one_that_it_excludes(campaign, add, mode):
    add("ferry", excludes=["mill"])
    add("mill")
    assert recalled(campaign, "The ferry and the mill.") == ["mill"]


def test_a_named_entry_does_not_give_way_to_a_guess(campaign, add):
    add("ferry", "Beside the mill.", excludes=["mill"])
    add("mill")
    assert recalled(campaign, "The mill.", QUIET, QUIET, "The ferry.") == ["ferry"]


def test_entries_that_exclude_or_require_each_other_give_a_stable_answer(campaign, add, mode):
    add("ash", excludes=["birch"])
    add("birch", excludes=["ash"], priority=101)
    add("cedar", requires=["damson"])
    add("damson", requires=["cedar"])
    answers = {tuple(sorted(recalled(campaign, "ash birch cedar damson"))) for _ in range(5)}
    assert answers == {("birch", "cedar", "damson")}
    assert recalled(campaign, "cedar damson", limit=1) == []


@pytest.mark.parametrize(
    ("scene", "passes"),
    [
        ({}, {"strict", "moderate", "lenient"}),
        ({"scene.era": "Iron, Salt"}, {"strict", "moderate", "lenient"}),
        ({"scene.place": "Abbey"}, {"moderate", "lenient"}),
        ({"scene.era": "Glass"}, {"lenient"}),
        ({"scene.era": "salt", "gating.operators": {"era": "not_any"}}, set()),
        ({"scene.era": "Glass", "gating.tolerances": {"era": "lenient"}}, {"strict", "moderate", "lenient"}),
    ],
)
def test_gating_by_tolerance(campaign, add, mode, scene, passes):
    add("ferry", gates={"era": ["Salt"]})
    for tolerance in ("strict", "moderate", "lenient"):
        campaign.configure(scene | {"gating.tolerance": tolerance})
        assert bool(recalled(campaign, "The ferry.")) == (tolerance in passes), tolerance


def test_gating_on_a_number_of_the_users_own(campaign, add):
    add("ferry", gates={"level": ["5"]})
    campaign.configure({"scene.fields": {"level": 3}, "gating.operators": {"level": "lt"}})
    assert why(campaign, "ferry", "The ferry.") == "gated on level (5), and the scene has 3"
    campaign.configure({"scene.fields": {"level": 9}})
    assert recalled(campaign, "The ferry.") == ["ferry"]


def test_recall_never_crosses_campaigns(codex, campaign, add, mode):
    add("ferry")
    assert recalled(codex.campaign("other", create=True), "The ferry.", mode=mode) == []
