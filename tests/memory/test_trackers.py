import pytest

import lorestone
from tests.support.story import chat as scene
from tests.support.story import recalled

FIELDS = [
    {"name": "health", "type": "number", "minimum": 0, "maximum": 10, "value": 10},
    {"name": "mood", "type": "choice", "choices": ["calm", "angry"]},
    {"name": "pack", "type": "list", "value": ["rope"]},
]


@pytest.fixture
def memory(campaign):
    campaign.memory.add_tracker("Ren", FIELDS)
    return campaign.memory


@pytest.mark.parametrize("mode", ["auto", "keywords"])
def test_a_tracker_is_always_sent_near_the_end(memory, campaign, mode):
    memory.track("Ren", "Mood", "ANGRY")
    memory.track("Ren", "pack", "lamp, Rope", "add")
    [block] = campaign.recall(scene("It rains."), mode=mode).blocks
    assert block.position == "last_user"
    assert block.text.endswith(
        "\n<Ren>\nhealth: 10 (0 to 10)\nmood: angry (calm | angry)\npack: rope, lamp\n</Ren>"
    )


@pytest.mark.parametrize(
    ("change", "cure"),
    [
        (("health", 1, "add"), r"range \(0 to 10\)"),
        (("health", "lots"), "is a number"),
        (("mood", "sad"), "one of: calm, angry"),
        (("pack", "sword", "remove"), "It holds: rope"),
        (("luck", 1), "Its fields: health, mood, pack"),
    ],
)
def test_a_value_that_doesnt_fit_is_refused(memory, change, cure):
    with pytest.raises(lorestone.InvalidError, match=cure):
        memory.track("Ren", *change)
    assert memory.trackers()[0].version == 1


def test_a_constant_that_is_a_tracker_is_open_to_models(campaign):
    campaign.record("[Tracker] Mood", "Calm.", rules={"constant": True})
    assert (
        "[Tracker] Mood"
        in next(each for each in campaign.memory.tools() if each.name == "revise_lore").description
    )
    assert campaign.memory.call(
        "revise_lore", {"entry": "[Tracker] Mood", "passage": "Calm", "content": "Grim"}
    ).written


def test_tunnelvisions_marks_are_understood(campaign):
    campaign.record("[Tracker: Party]", "All well.")
    campaign.record("[Summary] The wreck", "The boat sank.")
    campaign.record("Umbrellas", "Everyone has one.", keys=["[weather:rain]"])
    campaign.record("The will", "[SECRET — Odile is unaware] Ren inherits.", keys=["will"])
    assert [each.title for each in campaign.memory.timeline().recaps] == ["[Summary] The wreck"]
    assert recalled(campaign, "Hello.", "The will?") == ["[Tracker: Party]"]
    assert "The will" in recalled(campaign, "The will?", character="Marrow")
    campaign.configure({"scene.fields": {"weather": ["heavy rain"]}})
    assert "Umbrellas" in recalled(campaign, "Hello.")


@pytest.mark.parametrize("form", ["campaign", "sillytavern"])
def test_a_typed_tracker_comes_back_from_an_export(memory, codex, campaign, tmp_path, form):
    campaign.export_file(tmp_path / "out.json", format=form)
    other = codex.campaign("other", create=True)
    other.import_file(tmp_path / "out.json")
    [ours], [theirs] = memory.trackers(), other.memory.trackers()
    assert (theirs.fields, theirs.values["pack"]) == (ours.fields, ["rope"])


def test_a_world_state_that_is_a_draft_gates_nothing(campaign):
    campaign.record("The bell", "It tolls.", keys=["bell"], rules={"gates": {"place": ["abbey"]}})
    campaign.memory.add_world_state()
    world = campaign.memory.track("World state", "place", "Docks")
    scene = [{"role": "user", "content": "A bell?"}]
    assert [hit.entry.title for hit in campaign.recall(scene).hits] == ["World state"]
    campaign.revise(world.id, version=world.version, visibility="draft")
    assert [hit.entry.title for hit in campaign.recall(scene).hits] == ["The bell"]
