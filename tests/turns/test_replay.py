"""A replay gives what the feed says that the reply got. The writer is scripted."""

import pytest

from tests.support.playing import API


@pytest.fixture(autouse=True)
def world(campaign):
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])
    campaign.record("Saint Vesk", "Monks keep bees there.", keys=["Vesk"])
    campaign.record("The Weir", "Loud.", keys=["weir"])


def sent_and_replayed(server):
    """For each reply, the oldest first."""
    for record in reversed(server.get(f"{API}/traces").json()):
        trial = {"trace_id": record["id"], "sides": [{}]}
        [replayed] = server.post("/app/c/ashvale/playground", json=trial).json()
        sent = {each["title"] for each in record["trace"]["verdicts"].values() if each["chosen"]}
        yield sent, {hit["entry"]["title"] for hit in replayed["hits"]}


def test_it_has_the_pins_and_blocks_of_its_time_and_reads_no_command_as_story(chat, server):
    chat.say("I hail Marrow.")
    chat.say("!pin Saint Vesk\n!block Old Marrow\n!unpin The Weir")
    chat.say("I hail Marrow again.")
    assert list(sent_and_replayed(server)) == [({"Old Marrow"},) * 2, ({"Saint Vesk"},) * 2]
    latest = server.get(f"{API}/traces").json()[0]["id"]
    assert "blocked" in server.get(f"{API}/traces/{latest}/why?entry=Old Marrow").text


def test_it_has_the_dice_of_its_reply(chat, server, campaign):
    for number in range(6):
        campaign.record(f"Omen {number}", "A sign.", keys=["sky"], rules={"probability": 50})
    for _ in range(3):
        chat.say("I watch the sky.")
    sent, replayed = zip(*sent_and_replayed(server), strict=True)
    assert sent == replayed
