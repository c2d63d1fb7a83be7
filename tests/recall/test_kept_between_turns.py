"""What recall keeps of an entry from one turn to the next never outlasts what it was made from."""

import pytest

from lorestone.recall import fusion, signals
from tests.support.story import chat

STORY = ["The river is high.", "The spies cross the weir.", "Odlie waits by the door.", "Let Vane speak."]


@pytest.fixture
def read(campaign, monkeypatch):
    """The messages of the story whose mentions are worked out, after a first recall."""
    campaign.record("Ferry", "It rows.")
    campaign.recall(chat(*STORY))
    texts, work_out = [], signals.Mentions._read

    def noting(self, text):
        texts.extend([text] * (text in STORY))
        return work_out(self, text)

    monkeypatch.setattr(signals.Mentions, "_read", noting)
    return texts


def titles(campaign, text):
    return [hit.entry.title for hit in campaign.recall(chat(text), mode="keywords").hits]


def test_the_wording_follows_the_entry_the_speakers_and_the_template(campaign):
    campaign.configure({"placement.opening": ""})
    entry = campaign.record("Ferry", "{{user}} owes a fare.", keys=["ferry"])

    def text(user):
        return campaign.recall(chat("ferry"), mode="keywords", user=user).text

    assert [text("Ren"), text("Ida")] == [
        f"<Ferry>\n{name} owes a fare.\n</Ferry>" for name in ("Ren", "Ida")
    ]
    campaign.configure({"placement.template": "{{content}}"})
    assert text("Ida") == "Ida owes a fare."
    campaign.revise(entry.id, version=1, content="Sunk.")
    assert text("Ida") == "Sunk."


def test_recursion_finds_a_new_key_in_a_content_that_it_has_read_before(campaign):
    campaign.record("Ferry", "Marrow rows it.", keys=["ferry"])
    assert titles(campaign, "ferry") == ["Ferry"]
    campaign.record("Marrow", "Old.", keys=["Marrow"])
    assert titles(campaign, "ferry") == ["Ferry", "Marrow"]


@pytest.mark.parametrize(
    ("title", "named_in"),
    [("The Duke's Letter", []), ("The Spy", [1]), ("High Rivers", [0]), ("Odile Vane", [2, 3])],
)
def test_a_new_entry_has_only_the_messages_read_again_that_could_name_it(campaign, read, title, named_in):
    campaign.record(title, "New.")
    campaign.recall(chat(*STORY))
    assert sorted(map(STORY.index, read)) == named_in


def test_the_mentions_of_a_chat_in_play_outlast_those_of_idle_ones(campaign, read, monkeypatch):
    monkeypatch.setattr(signals, "_MOST_KEPT", 8)
    for number in range(10):
        campaign.recall(chat(f"Chat {number} starts.", f"Chat {number} ends."))
        campaign.recall(chat(*STORY))
    assert read == []


def test_a_key_may_run_from_one_content_into_the_next(campaign):
    campaign.record("First", "It ends in salt", keys=["ferry"])
    campaign.record("Second", "bell begins this.", keys=["ferry"])
    campaign.record("Across", "Found.", keys=["salt\nbell"])
    assert titles(campaign, "ferry") == ["First", "Second", "Across"]


@pytest.mark.parametrize("largest_small_book", [0, 500])
def test_what_a_message_meant_lingers_until_that_entry_changes(campaign, monkeypatch, largest_small_book):
    monkeypatch.setattr(fusion, "SMALL_BOOK", largest_small_book)
    cave = campaign.record("Cave", "Smugglers hide their brandy here at low tide.")
    mill = campaign.record("Mill", "It burned down.")
    story = chat("Where do the smugglers hide their brandy?", "Hm.", "Well.")

    def recalled():
        return [hit.entry.title for hit in campaign.recall(story).hits]

    assert recalled() == ["Cave"]
    campaign.revise(mill.id, version=1, content="It was built again.")
    assert recalled() == ["Cave"]
    campaign.revise(cave.id, version=1, content="Bats sleep here.")
    assert recalled() == []
