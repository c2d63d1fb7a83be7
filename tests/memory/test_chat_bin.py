"""Forgetting a chat, through the proxy with a scripted writer."""

import pytest

from lorestone.store import checkups
from tests.support.playing import API, Chat, call, calling


@pytest.fixture
def played(chat, campaign):
    """The route of a chat that has recorded an entry and added to a tracker, in a shared world."""
    campaign.configure({"memory.scope": "campaign"})
    campaign.memory.add_tracker("Pack", [{"name": "items", "type": "list", "value": ["rope"]}])
    oath = call("record_lore", title="The oath", content="Ren swore to return.", keys=["oath"])
    lamp = call("track_lore", tracker="Pack", field="items", value="lamp", action="add")
    chat.say("I swear it.", calling(oath, lamp), "So sworn.")
    [stored] = chat.server.get(f"{API}/chats").json()
    return f"chats/{stored['id']}"


def known_elsewhere(server, provider):
    prompt = Chat(server, provider, chat="another").next_prompt("What of the oath?")
    return "Ren swore to return." in prompt, "rope, lamp" in prompt


@pytest.mark.both_databases
def test_what_a_chat_wrote_is_told_and_stays_unless_it_is_to_go(played, server, provider, campaign):
    assert server.get(f"{API}/{played}/writes").json() == {"recorded": ["The oath"], "changed": ["Pack"]}
    assert server.delete(f"{API}/{played}").status_code == 204
    assert (server.get(f"{API}/chats").json(), server.get(f"{API}/{played}").status_code) == ([], 404)
    assert known_elsewhere(server, provider) == (True, True)
    assert campaign.entries(deleted=True) == []


def test_what_goes_with_a_chat_is_in_the_bin(played, server, provider, campaign):
    server.delete(f"{API}/{played}?keep_writes=false")
    assert known_elsewhere(server, provider) == (False, False)
    [oath] = campaign.entries(deleted=True)
    assert campaign.restore(oath.id).content == "Ren swore to return."
    assert known_elsewhere(server, provider) == (True, False)


def test_a_forgotten_chat_comes_back_with_all_that_it_wrote(played, chat, server, campaign, codex):
    server.delete(f"{API}/{played}?keep_writes=false")
    assert [each.check for each in codex.doctor(offline=True).symptoms if each.severity == "error"] == []
    server.post(f"{API}/binned-{played}/restore").raise_for_status()
    chat.say("And the oath?")
    assert "Ren swore to return." in chat.provider.last.text and "rope, lamp" in chat.provider.last.text
    assert [each["length"] for each in server.get(f"{API}/chats").json()] == [5]
    assert (campaign.entries(deleted=True), server.get(f"{API}/binned-chats").json()) == ([], [])


def test_an_erased_chat_leaves_no_words_and_takes_no_lore(played, server, provider, codex):
    server.delete(f"{API}/{played}")
    server.delete(f"{API}/binned-{played}").raise_for_status()
    assert server.get(f"{API}/binned-chats").json() == []
    assert b"I swear it." not in server.get("/api/backup").content
    assert known_elsewhere(server, provider) == (True, True)


def test_a_chat_that_is_forgotten_during_a_reply_stays_forgotten(played, chat, server):
    def forgetting(_body, _anthropic):
        server.delete(f"{API}/{played}").raise_for_status()
        return "Too late."

    chat.say("We row.", forgetting)
    assert (server.get(f"{API}/chats").json(), server.get(f"{API}/traces").json()) == ([], [])


def test_the_vectors_of_its_messages_go(chat, server, codex, embedder):
    def stored():
        with codex._runtime.database.read() as connection:
            return [digest for _, digest in checkups.stored_vectors(connection) if "message" in digest]

    for number in range(3):
        chat.say(
            f"We row past the {number}th buoy of the channel.", f"Buoy {number} rings as you pass it by."
        )
    del chat.history[:4]
    while not stored():
        chat.swipe("The water is black and still.")
    server.delete(f"{API}/chats/{server.get(f'{API}/chats').json()[0]['id']}")
    assert stored() == []
