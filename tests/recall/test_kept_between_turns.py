"""What recall keeps of an entry from one turn to the next never outlasts what it was made from."""

from tests.support.story import chat


def titles(campaign, text):
    return [hit.entry.title for hit in campaign.recall(chat(text), mode="keywords").hits]


def test_the_wording_follows_the_entry_the_speakers_and_the_template(campaign):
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


def test_a_key_may_run_from_one_content_into_the_next(campaign):
    campaign.record("First", "It ends in salt", keys=["ferry"])
    campaign.record("Second", "bell begins this.", keys=["ferry"])
    campaign.record("Across", "Found.", keys=["salt\nbell"])
    assert titles(campaign, "ferry") == ["First", "Second", "Across"]
