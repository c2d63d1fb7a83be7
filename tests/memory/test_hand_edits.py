"""A person's edit and a reply's both hold, whichever is in sight. The writer is scripted."""

import pytest

from tests.support.playing import Chat, call, calling
from tests.vault.notes import edit, put


def appending(fact):
    return calling(call("revise_lore", entry="Old Marrow", content=fact))


def marrow_in(chat):
    prompt = chat.next_prompt("What of Marrow?")
    return prompt.partition("<Old Marrow>\n")[2].partition("\n</Old Marrow>")[0]


@pytest.fixture
def marrow(campaign):
    return campaign.record("Old Marrow", "Keeps teh ferry at the weir.", keys=["Marrow"])


def test_mending_a_typo_keeps_what_a_swiped_reply_wrote(chat, campaign, marrow):
    maimed = chat.say("A blade!", appending("Lost his left hand."), "It falls.")
    chat.swipe("It misses.")
    chat.trace()
    edit(campaign, "Old Marrow", content="Keeps the ferry at the weir.")
    assert marrow_in(chat) == "Keeps the ferry at the weir."
    chat.history[-1] = maimed
    assert marrow_in(chat) == "Keeps the ferry at the weir.\nLost his left hand."


def test_it_keeps_what_another_campaigns_reply_wrote_in_a_shared_book(chat, codex, campaign, tmp_path):
    campaign.import_file(put(tmp_path / "harbour", {"Old Marrow.md": "Keeps teh ferry."}))
    (other := codex.campaign("other", create=True)).attach("harbour")
    chat.say("A blade!", appending("Lost his left hand."), "It falls.")
    edit(other, "Old Marrow", content="Keeps the ferry.")
    assert marrow_in(chat) == "Keeps the ferry.\nLost his left hand."
    assert other.entry("Old Marrow").content == "Keeps the ferry."


def test_it_keeps_a_hidden_change_to_the_same_line_and_hidden_keys(chat, campaign, marrow):
    moved = call("revise_lore", entry="Old Marrow", passage="weir", content="mill", keys=["miller"])
    left = chat.say("He moves.", calling(moved), "He does.")
    chat.swipe("He stays.")
    chat.trace()
    edit(campaign, "Old Marrow", content="Keeps the ferry at the weir.", keys=["Marrow", "ferryman"])
    chat.history[-1] = left
    chat.say("We go on.")
    chat.trace()
    entry = campaign.entry("Old Marrow")
    assert (entry.content, entry.keys) == ("Keeps the ferry at the mill.", ["Marrow", "miller", "ferryman"])


def test_an_edit_beside_a_replys_line_does_not_make_that_line_outlast_a_swipe(chat, campaign, marrow):
    chat.say("A blade!", appending("Lost his left hand."), "It falls.")
    chat.trace()
    edit(campaign, "Old Marrow", content="Keeps the ferry at the weir.\nLost his left hand.")
    chat.swipe("It misses.")
    assert marrow_in(chat) == "Keeps the ferry at the weir."


def test_rewording_one_swipes_line_leaves_another_swipes(chat, campaign, marrow):
    bearded = chat.say("Years pass.", appending("Grew a beard."), "He ages.")
    chat.swipe(appending("Went bald."), "He frets.")
    chat.trace()
    edit(campaign, "Old Marrow", content="Keeps teh ferry at the weir.\nWent quite bald.")
    chat.history[-1] = bearded
    assert sorted(marrow_in(chat).split("\n")[1:]) == ["Grew a beard.", "Went quite bald."]


def test_two_chats_that_add_to_one_tracker_lose_neither_item_nor_coin(chat, server, provider, campaign):
    fields = [
        {"name": "items", "type": "list", "value": ["rope"]},
        {"name": "coin", "type": "number", "value": 5},
    ]
    campaign.memory.add_tracker("Pack", fields)
    for each, item in ((chat, "lamp"), (Chat(server, provider, chat="second"), "map")):
        adding = [{"field": "items", "value": item}, {"field": "coin", "value": 2}]
        each.say(
            "I search.",
            calling(*(call("track_lore", tracker="Pack", action="add", **it) for it in adding)),
            "Found.",
        )
    chat.trace()
    assert campaign.entry("Pack").values == {"items": ["rope", "lamp", "map"], "coin": 9}
