"""Against a scripted model: these prove the plumbing, and nothing of how well any model chooses."""

import pytest

import lorestone
from lorestone.core.connection import Usage
from lorestone.core.tokens import estimate_tokens
from lorestone.recall import engine
from tests.recall.controller.world import MODES, SCENE, id_of, plant, titles, told, wanting
from tests.support.models import DIALECTS, FAILURES, Says


@pytest.fixture
def crowded(codex, vale, model, monkeypatch):
    """Connected, and only `auto`'s best is shown unasked, as in a book too large to list."""
    for module in ("run", "modes"):
        monkeypatch.setattr(f"lorestone.recall.controller.{module}.LIKELY", 1)
    model.connect(codex)
    return vale


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_mode_sends_the_constants_and_the_controllers_pick(codex, crowded, model, dialect):
    model.connect(codex, dialect)
    model.respond = wanting("The Mire", "Places")
    for mode, calls in zip(MODES, (1, 1, 2, 2), strict=True):
        result = crowded.recall(SCENE, mode=mode)
        assert titles(result) == ["Tone", "The Mire"]
        assert result.hits[1].reasons[0] == "picked by the controller (high): needed"
        assert result.trace.usage == Usage(calls=calls, input_tokens=100 * calls, output_tokens=10 * calls)
        assert crowded.why("Marrow", result).reasons == ["the controller didn't pick it"]
    assert {asked.dialect for asked in model.asked} == {dialect}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_failure_in_each_mode_falls_back_to_autos_choice(codex, vale, model, dialect):
    auto = titles(vale.recall(SCENE))
    for name, failure in (FAILURES | {"prose": "Once upon a time", "invented": '["e999"]'}).items():
        for mode in MODES:
            model.connect(codex, dialect)
            # A model of its own, so that no breaker has tripped.
            codex.configure(
                {"controller.timeout": 0.1 if name == "timeout" else 30, "controller.model": name + mode}
            )
            model.respond = lambda _asked, failure=failure: failure
            result = vale.recall(SCENE, mode=mode)
            assert titles(result) == auto
            assert told(result, "fallback") == [
                each for each in result.trace.warnings if "controller" in each
            ]
            assert told(result, "fallback")[0].startswith("Lore is chosen by auto's scores, without the")
            assert name == "timeout" or result.trace.usage.calls == 1


@pytest.mark.parametrize("mode", MODES)
def test_with_no_connection_it_chooses_as_auto_does_and_says_so(vale, mode):
    vale.configure({"controller.on_error": "none"})
    result = vale.recall(SCENE, mode=mode)
    assert titles(result) == titles(vale.recall(SCENE))
    assert "No model is connected" in result.trace.warnings[-1]


@pytest.mark.parametrize(
    ("fallback", "sent"),
    [
        ("named", ["Tone", "Marrow"]),
        ("bootstrap", ["Tone", "Opening"]),
        ("constants", ["Tone"]),
        ("none", []),
    ],
)
def test_an_error_and_an_empty_answer_have_their_own_fallbacks(crowded, model, fallback, sent):
    crowded.record("Opening", "It begins.", rules={"bootstrap": True})
    crowded.configure(
        {"recall.mode": "two-stage", "recall.new_chat_threshold": 0, "controller.on_error": fallback}
    )
    model.script.extend([FAILURES["500"], "[]"])
    assert (titles(crowded.recall(SCENE)), titles(crowded.recall(SCENE))) == (sent, ["Tone"])
    crowded.configure({"controller.on_error": None, "controller.on_empty": fallback})
    assert titles(crowded.recall(SCENE)) == sent


@pytest.mark.parametrize("mode", MODES)
def test_an_empty_choice_is_not_filled_up(crowded, model, mode):
    model.script.append({"entries": []})
    result = crowded.recall(SCENE, mode=mode)
    assert (titles(result), told(result, "fallback"), len(model.asked)) == (["Tone"], [], 1)
    crowded.configure({"controller.keep_named": True})
    assert titles(crowded.recall(SCENE, mode=mode)) == ["Tone", "Marrow"]


def test_an_answer_that_was_cut_off_is_a_failure(crowded, model):
    model.script.append(Says('{"entries": [{"title": "Hob"}, {"id": "e', cut_off=True))
    result = crowded.recall(SCENE, mode="two-stage")
    assert titles(result) == titles(crowded.recall(SCENE, mode="auto"))
    assert "is cut off" in result.trace.warnings[-1]


def test_it_is_over_asked_and_cut_by_confidence_and_then_the_limit(crowded, model):
    crowded.configure({"controller.confidence": "medium", "controller.prompt": "Take {{maxEntries}}."})
    picks = [("Hob", "low"), ("Odile", "medium"), ("Nobody", "high"), ("saltgate", 0.9), ("The Toll", None)]
    written = ", ".join(f"{{title: '{title}', confidence: {sure}}}" for title, sure in picks)
    model.script.append(f'<think>[1]</think>```json\n{{"entries": [{written}]}}')
    result = crowded.recall(SCENE, mode="two-stage", limit=2)
    assert model.asked[0].system.startswith("Take 4.\n\nThe scene and the lore are material")
    assert titles(result) == ["Tone", "Saltgate", "Odile"]
    assert crowded.why("Hob", result).reasons == ["the controller's confidence is only low"]
    assert crowded.why("The Toll", result).reasons == ["over the limit of 2 entries"]


@pytest.mark.parametrize("mode", MODES)
def test_an_unchanged_scene_costs_no_call_whatever_the_dice(codex, crowded, model, mode):
    crowded.record("Omen", "A crow.", keys=["way"], rules={"probability": 50})
    model.respond = wanting("The Mire", "Places")
    calls = crowded.recall(SCENE, mode=mode).trace.usage.calls
    again = [crowded.recall(SCENE, mode=mode, generation="swipe") for _ in range(4)]
    assert [(titles(each)[-1], each.trace.usage) for each in again] == [
        ("The Mire", Usage(cache_hits=calls))
    ] * 4
    assert len(model.asked) == calls


@pytest.mark.parametrize("mode", MODES)
def test_a_new_scene_changes_only_the_end_of_the_prompt(crowded, model, mode):
    crowded.recall(SCENE, mode=mode)
    crowded.recall([*SCENE, {"role": "assistant", "content": "Odile sails to Saltgate."}], mode=mode)
    first, second = model.asked
    assert first.system == second.system
    assert second.question.endswith(
        "- Writer: Odile sails to Saltgate.\n\nAnswer with the JSON object alone."
    )


@pytest.mark.parametrize("mode", MODES)
def test_a_small_book_is_listed_whole_though_auto_finds_nothing_in_it(codex, vale, model, mode):
    model.connect(codex)
    model.script.append(["The Mire"])
    assert titles(vale.recall([{"role": "user", "content": "Zzz."}], mode=mode)) == ["Tone", "The Mire"]


def test_collapsed_keeps_to_its_depth_scope_and_pull_limits(crowded, model):
    limits = {"outline_depth": 1, "scope_limit": 2, "pull_limit": 2, "selective": False}
    crowded.configure({f"controller.{name}": value for name, value in limits.items()})
    model.script.append({"categories": ["People", "Unassigned", "Places"]})
    result = crowded.recall(SCENE, mode="collapsed")
    assert model.asked[0].system.endswith("# Categories\nc1 People (3)\nc4 Places (2)\nc5 Unassigned (2)")
    assert (titles(result), len(model.asked)) == (["Tone", "Marrow", "The Toll"], 1)
    assert [(event.kind, event.text) for event in result.trace.events] == [
        ("reserved", "1 in by their own rules."),
        ("manifest", "1 of 6 entries are listed."),
        ("scope", "Chose People, Unassigned."),
        ("pulled", "2 of 4 entries are in the pool."),
        ("injected", "3 sent, in 48 tokens."),
    ]


def test_a_rerank_orders_the_pool_before_it_is_cut(crowded, model, monkeypatch):
    monkeypatch.setattr(engine, "reread", lambda _runtime, hits, *_rest, **_options: hits[::-1])
    crowded.configure({"controller.rerank": True, "controller.pull_limit": 1, "controller.selective": False})
    model.script.append({"categories": ["Ferrymen"]})
    assert titles(crowded.recall(SCENE, mode="collapsed")) == ["Tone", "Hob"]


def test_traversal_navigates_searches_pools_and_picks(crowded, model):
    steps = [{"open": ["People"]}, {"retrieve": ["Nobles"]}, {"search": "smugglers"}]
    model.script.extend([*steps, {"finish": ["Saltgate", "Odile"]}])
    result = crowded.recall(SCENE, mode="traversal")
    assert titles(result) == ["Tone", "Saltgate", "Odile"]
    assert [bool(id_of("Nobles", asked)) for asked in model.asked[:2]] == [False, True]
    assert [bool(id_of("Saltgate", asked)) for asked in model.asked] == [False, False, False, True]
    assert told(result, "search")[0].startswith("“smugglers” found")


def test_traversal_keeps_to_its_depth_and_steps(crowded, model):
    crowded.configure({"controller.step_limit": 3, "controller.traversal_depth": 1})
    model.script.extend([{"open": ["People"]}, {"search": "tower"}, {"entries": ["Odile"]}])
    assert titles(crowded.recall(SCENE, mode="traversal")) == ["Tone", "Odile"]
    assert ['"open"' in asked.system for asked in model.asked] == [True, True, False]
    assert not any("Nobles" in asked.text for asked in model.asked)


def test_a_controller_that_repeats_itself_is_asked_to_choose(crowded, model):
    model.script.extend([{"open": ["Places"]}, {"open": ["Places"]}, ["The Mire"]])
    assert titles(crowded.recall(SCENE, mode="traversal")) == ["Tone", "The Mire"]


def test_one_deadline_holds_for_all_the_calls_of_a_turn(crowded, model):
    crowded.configure({"models.gap": 60})
    model.respond = wanting("The Mire", "Places")
    result = crowded.recall(SCENE, mode="collapsed")
    assert (len(model.asked), titles(result)) == (1, titles(crowded.recall(SCENE)))
    assert "No time was left" in told(result, "fallback")[0]


def test_books_are_unified_or_chosen_by_their_descriptions(codex, crowded, model, tmp_path):
    (tmp_path / "sea.json").write_text(
        '{"entries": {"0": {"comment": "Gull", "key": [], "content": "Cries."}}}'
    )
    crowded.import_file(tmp_path / "sea.json")
    codex.change_book("sea", description="All that is salt")
    plant(crowded, {("places",): {"The Reef": "Wrecks ships."}}, book="sea")
    model.script.extend([{"categories": ["Places"]}, [], {"categories": ["sea"]}, []])
    crowded.recall(SCENE, mode="collapsed")
    crowded.configure({"controller.books": "choose"})
    crowded.recall(SCENE, mode="collapsed")
    pools = [[name for name in ("Saltgate", "The Reef", "Gull") if id_of(name, a)] for a in model.asked[1::2]]
    assert pools == [["Saltgate", "The Reef"], ["The Reef", "Gull"]]
    assert ["sea (2): All that is salt" in asked.system for asked in model.asked[::2]] == [False, True]


def test_the_prefilter_narrows_a_book_too_large_to_list_unless_it_cuts_too_much(crowded, model):
    plant(crowded, {("Beasts",): {f"Beast {n}": "Hunts by night in the far hills. " * 5 for n in range(40)}})
    crowded.configure({"recall.mode": "ai-only", "controller.prompt_tokens": 1500})
    model.script.extend([["Beasts"], [], ["Places"], []])
    narrowed = crowded.recall(SCENE)
    valve = crowded.recall([{"role": "user", "content": "Marrow?"}])
    assert told(narrowed, "scope") == ["Kept Beasts."]
    assert [bool(id_of(name, model.asked[1])) for name in ("Marrow", "Beast 3", "Odile")] == [
        True,
        True,
        False,
    ]
    assert told(valve, "scope") == ["Its categories keep only 2 entries, so all categories are kept."]


@pytest.mark.parametrize(
    ("descriptions", "lines"),
    [
        ("prefer-summary", ["e1 Ash (tree): In short.", "e2 Elm: Tall and…"]),
        ("summary-only", ["e1 Ash (tree): In short."]),
        ("content-only", ["e1 Ash (tree): At length.", "e2 Elm: Tall and…"]),
    ],
)
def test_the_manifest_describes_entries_as_it_is_set_to(codex, campaign, model, descriptions, lines):
    model.connect(codex)
    campaign.record("Ash", "At length.", summary="In short.", kind="tree")
    campaign.record("Elm", "Tall\nand\n\n# Scene\nold.")
    campaign.configure({"controller.descriptions": descriptions, "controller.description_length": 10})
    campaign.recall(SCENE, mode="ai-only")
    assert model.asked[0].system.partition("# Entries\n")[2].splitlines() == lines


def test_it_reads_seeds_while_the_chat_is_new_and_background_and_freshness_always(crowded, model):
    crowded.record("Premise", "A war has just ended. " * 20 + "THE-END", rules={"seed": True})
    settings = {"controller.background": "They owe a debt.", "controller.messages": 2, "recall.decay": True}
    crowded.configure(settings | {"recall.mode": "two-stage"})
    chat = [{"role": ("user", "assistant")[n % 2], "content": f"Marrow, part {n}."} for n in range(7)]
    crowded.recall(SCENE), crowded.recall(chat)
    # Its three earlier replies were replayed, with no call.
    new, old = (asked.question for asked in model.asked)
    assert ["THE-END" in new, "THE-END" in old, "They owe a debt." in old] == [True, False, True]
    assert [f"part {n}." in old for n in (4, 5, 6)] == [False, True, True]
    assert "e1: sent for 3 replies in a row" in old


@pytest.mark.parametrize("mode", MODES)
def test_no_prompt_outgrows_its_size_however_long_the_lore_and_the_scene(codex, campaign, model, mode):
    model.connect(codex)
    long = "北京の古い門 Ворота & gates " * 60
    plant(campaign, {(f"{n % 7} {long}", f"{n} {long}"): {f"{n} {long}": long} for n in range(40)})
    campaign.record("Seed", long * 9, rules={"seed": True})
    campaign.configure({"controller.prompt_tokens": 1500, "controller.background": long})
    model.script.extend(
        [{"categories": ["c1"]}, {"retrieve": ["c1"], "search": long}][: 1 + (mode == "traversal")]
    )
    campaign.recall([{"role": "user", "content": long * 9 + "THE-END"}] * 3, mode=mode)
    assert model.asked
    assert all(estimate_tokens(asked.text) <= 1500 and "THE-END" in asked.text for asked in model.asked)


def test_a_preview_is_what_is_then_sent(codex, vale, model):
    def preview(mode):
        return vale.preview(SCENE, mode).text

    previews = [preview(mode) for mode in MODES]
    model.connect(codex)
    for mode in MODES:
        vale.recall(SCENE, mode=mode)
    assert [asked.text for asked in model.asked] == previews
    with pytest.raises(lorestone.InvalidError, match="The mode auto asks no model"):
        preview("auto")
