"""What is hidden stays hidden, by every road."""

import json

import pytest

from tests.support.playing import API, call, calling, settled
from tests.support.provider import Provider
from tests.support.story import chat as scene

HIDDEN = {
    "for the game master": {"visibility": "secret"},
    "known to another": {"visibility": "secret", "known_to": ["Marrow"]},
    "not yet revealed": {"visibility": "secret", "revealed_by": ["The crypt"]},
    "a guide": {"visibility": "guide"},
    "a draft": {"visibility": "draft"},
    "in a write-only book": {},
}
TITLE, WORDS = "Zarquon pact", "The abbot poisoned the well with quillwort."


@pytest.mark.parametrize("how", HIDDEN)
def test_no_road_leads_to_it(how, chat, codex, campaign, provider, server):
    chat.hints["character"] = "Odile"
    [book] = codex.campaign("plots", create=True).books()
    campaign.attach(book.id)
    shared = {"keys": ["abbot"], "kind": "plot", "tags": ["abbey"], "thread": "Poison", "book": book.name}
    hidden = campaign.record(TITLE, WORDS, tracked=True, summary=WORDS, **shared, **HIDDEN[how])
    campaign.record(
        "The abbot", "He runs the abbey.", links=[hidden.title], rules={"cascade": [TITLE]}, **shared
    )
    tree = campaign.tree(book.name)
    tree.build("meaning")
    if how == "in a write-only book":
        codex.change_book(book.id, permission="write-only")
    campaign.record("The well", "The abbot's well.", keys=["well"], links=[TITLE])

    calls = [
        call("recall_lore", queries=["abbot", "who poisoned the well?", hidden.id, "The well"]),
        call("list_lore"),
        call("list_lore", kind="nothing"),
        call("browse_lore", outline=True),
        *(call("browse_lore", category=f"c{number}") for number in range(4)),
        call("revise_lore", entry=hidden.id, content="x", mode="whole"),
        call("revise_lore", entry="Zarqon", passage="x"),
        call("merge_lore", entries=["The well", hidden.id]),
        call("forget_lore", entry=hidden.id),
        call("track_lore", tracker=hidden.id, field="x", value="1"),
        call("flag_lore", title=hidden.id, kind="update", reason="?"),
        call("record_lore", title="Rumour", content="The abbot poisoned the well with something."),
    ]
    heard = []
    with Provider() as controller:
        codex.connect("small", provider="openai", url=controller.url, model="small")
        campaign.configure({"keeper.enabled": True})
        chat.say(f"!pin {hidden.id}")
        chat.say("Tell me of the abbot and the well.", calling(*calls), "Nothing.")
        settled(chat)
        for mode in ("auto", "keywords", "two-stage", "ai-only", "collapsed", "traversal"):
            campaign.configure({"recall.mode": mode})
            heard.append(campaign.recall(scene("Hm.", "The abbot poisoned it?")).text)
        heard += [each.content.decode() for each in (*controller.received, *provider.received)]
    assert len(controller.received) >= 3
    for viewer in ("Odile", "writer", "player"):
        offered = server.get(f"{API}/tools", params={"as": viewer})
        heard.append(offered.text)
        for name, arguments in calls:
            if name in offered.text:
                heard.append(server.post(f"{API}/tools/{name}?as={viewer}", json=json.loads(arguments)).text)
    everything = "\n".join(heard).lower()
    assert "the abbot's well" in everything
    assert "quillwort" not in everything and "zarquon" not in everything
    assert "quillwort" in campaign.memory.call("recall_lore", {"queries": [TITLE]}).result


def test_a_secret_reaches_the_character_who_knows_it(campaign):
    campaign.record(TITLE, WORDS, keys=["abbot"], visibility="secret", known_to=["Odile"])
    assert WORDS in campaign.recall(scene("Hm.", "The abbot?")).text
    assert WORDS in campaign.memory.call("recall_lore", {"queries": ["abbot"]}, viewer="odile").result


def test_a_secret_comes_out_with_its_entry_and_goes_back_with_a_swipe(chat, campaign):
    campaign.record("The crypt", "Cold.", keys=["crypt"])
    campaign.record(TITLE, WORDS, keys=["abbot"], visibility="secret", revealed_by=["The crypt"])
    assert WORDS not in chat.next_prompt("The abbot?")
    chat.say("We open the door.", "Steps lead down to a crypt.")
    assert WORDS in chat.next_prompt("The abbot?")
    chat.swipe("It is a broom cupboard.")
    assert WORDS not in chat.next_prompt("The abbot?")
