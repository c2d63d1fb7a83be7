"""Memory follows the story, through the proxy with a scripted writer."""

import pytest

from tests.support.playing import API, Chat, call, calling, results_in, tools_in


def remembering(fact, reply="So it goes."):
    return calling(call("revise_lore", entry="Old Marrow", content=fact)), reply


def known(chat):
    return chat.next_prompt("What of Marrow?")


@pytest.fixture(autouse=True)
def marrow(campaign):
    return campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])


def test_a_swiped_reply_takes_its_memories_with_it_and_brings_them_back(any_chat):
    drowned = any_chat.say("A wave!", *remembering("He is dead.", "Marrow drowns."))
    assert "He is dead." in known(any_chat)
    any_chat.swipe("Marrow swims ashore.")
    assert "He is dead." not in known(any_chat)
    any_chat.history[-1] = drowned
    assert "He is dead." in known(any_chat)


def test_the_rejected_text_is_not_in_a_swipes_scene(chat, provider):
    chat.say("Who is there?", "It is Marrow.")
    chat.swipe()
    assert "Keeps the ferry" not in provider.last.text


def test_two_swipes_with_the_same_text_are_two_replies(chat):
    chat.say("A wave!", *remembering("He is dead."))
    chat.swipe(*remembering("He lives."))
    prompt = known(chat)
    assert "He lives." in prompt and "He is dead." not in prompt


def test_deleting_a_reply_takes_only_its_writes_though_positions_shift(chat):
    for number, fact in enumerate(("He limps.", "He sings.", "He is rich.")):
        chat.say(f"Tell me thing {number} about him.", *remembering(fact, f"Tale number {number} is told."))
    del chat.history[1:3]
    chat.say("And then?")
    prompt = known(chat)
    assert [fact in prompt for fact in ("He limps.", "He sings.", "He is rich.")] == [False, True, True]


@pytest.mark.both_databases
def test_two_chats_that_add_to_one_entry_lose_nothing(chat, server, provider, campaign):
    campaign.configure({"memory.scope": "campaign"})
    other = Chat(server, provider, chat="second")
    chat.say("He walks.", *remembering("He limps."))
    other.say("He hums.", *remembering("He sings."))
    other.say("We listen.")
    other.trace()
    assert "Keeps the ferry.\nHe limps.\nHe sings.\n<" in known(chat)


def test_a_later_edit_doesnt_bring_back_an_entry_whose_reply_is_gone(chat):
    secret = call("record_lore", title="The coin", content="It is cursed.", keys=["coin"])
    chat.say("We find a coin in the mud.", calling(secret), "It glints oddly in the sun.")
    chat.say(
        "We bite it hard.", calling(call("revise_lore", entry="The coin", content="It is lead.")), "Soft."
    )
    del chat.history[1:3]
    chat.say("And then?")
    assert "It is" not in chat.next_prompt("The coin is lead, and cursed?")


def test_an_edited_reply_keeps_its_writes(chat):
    chat.say("A wave!", *remembering("He is dead.", "The wave takes Marrow under the cold water."))
    chat.history[-1] = "The wave takes Marrow under the black water."
    chat.say("We weep.")
    assert "He is dead." in known(chat)


def test_a_continued_reply_owns_what_either_part_wrote(chat):
    chat.say("A wave!", *remembering("He is wet.", "It breaks"))
    chat.history[-1] += " " + chat.ask(*remembering("He is dead.", "over him."), type="continue")
    assert "He is wet.\nHe is dead." in known(chat)
    chat.swipe("It passes.")
    assert "He is" not in known(chat)


def test_a_persons_edit_is_never_rolled_back(chat, campaign):
    chat.say("A wave!", *remembering("He is dead."))
    chat.trace()
    [entry] = campaign.entries()
    campaign.revise(entry.id, version=entry.version, title="Marrow the Elder")
    chat.swipe("It passes.")
    assert "<Marrow the Elder>\nKeeps the ferry.\n<" in known(chat)


@pytest.mark.parametrize("kind", ["quiet", "impersonate"])
def test_a_request_that_is_no_turn_leaves_no_mark(chat, provider, server, kind):
    chat.say("We row.")
    [before] = server.get(f"{API}/chats").json()
    chat.ask(type=kind)
    assert tools_in(provider.last.body) == []
    assert server.get(f"{API}/chats").json() == [before]


@pytest.mark.parametrize("aside", ["(OOC: shorter replies please)", "OOC: is he dead?", "((he should die))"])
def test_a_message_out_of_character_reads_and_writes_nothing(chat, provider, campaign, aside):
    calls = (
        call("record_lore", title="Style", content="Be brief."),
        call("recall_lore", queries=["Old Marrow"]),
    )
    chat.say(aside, calling(*calls), "Will do.")
    refused, found = results_in(provider.last.body)
    assert "out of character" in refused and "Keeps the ferry." in found
    assert len(campaign.entries()) == 1


@pytest.mark.both_databases
def test_another_chat_sees_a_memory_once_the_story_has_moved_on(chat, server, provider, campaign):
    campaign.configure({"memory.scope": "campaign"})
    other = Chat(server, provider, chat="second")
    chat.say("A wave!", *remembering("He is dead."))
    chat.trace()
    assert "He is dead." in campaign.entries()[0].content
    assert "He is dead." not in known(other)
    chat.say("We weep.")
    chat.trace()
    assert "He is dead." in known(other)
    campaign.configure({"memory.scope": "chat"})
    assert "He is dead." not in known(other) and "He is dead." in known(chat)


def test_a_new_chat_with_the_same_greeting_and_no_hints_starts_afresh(chat, server, provider, campaign):
    first, second = Chat(server, provider), Chat(server, provider)
    first.say("A wave!", *remembering("He is dead."))
    first.say("We weep.")
    first.say("We bury him.")
    first.trace()
    second.say("A new day dawns.")
    second.trace()
    assert "He is dead." not in known(second)
    campaign.configure({"memory.scope": "campaign"})
    assert "He is dead." in known(second)


@pytest.mark.both_databases
def test_trackers_and_the_notebook_follow_a_swipe(chat, campaign, provider):
    campaign.memory.add_tracker("Purse", [{"name": "coin", "type": "number", "minimum": 0, "value": 5}])
    pay = call("track_lore", tracker="Purse", field="coin", value=2, action="remove")
    paid = chat.say(
        "We pay.", calling(pay, call("notebook", title="Plan", content="Sink the boat.")), "Paid."
    )
    prompt = chat.next_prompt()
    assert "coin: 3" in prompt and "- Plan: Sink the boat." in prompt
    assert "Purse" in str(provider.received[0].body["tools"])
    assert "coin" not in provider.last.body["messages"][0]["content"]
    chat.swipe("He waves it off.")
    prompt = chat.next_prompt()
    assert "coin: 5" in prompt and "Sink" not in prompt
    chat.history[-1] = paid
    chat.say("We row.")
    chat.trace()
    steps = campaign.memory.tracker_history("Purse")
    assert [(step.position, step.values["coin"]) for step in steps] == [(None, 5), (2, 3)]


def test_a_recap_belongs_to_its_reply_and_is_sent_once(chat):
    recap = call(
        "summarize_scene", title="The crossing", summary="They crossed the river by night.", arc="Flight"
    )
    chat.say("We land.", calling(recap), "Dawn.")
    assert chat.next_prompt("Think back to the crossing.").count("They crossed the river by night.") == 1
    chat.swipe("Dusk.")
    assert "They crossed" not in chat.next_prompt("Think back to the crossing.")


def test_a_vault_note_is_written_only_once_the_story_has_moved_on(chat, codex, campaign, tmp_path):
    campaign.configure({"memory.scope": "campaign"})
    note = tmp_path / "vault" / "Vesk.md"
    note.parent.mkdir()
    note.write_text("---\ntags: [lorebook]\n---\nAn abbey.\n")
    campaign.add_vault(note.parent, writable=True)
    [vault] = codex.vaults()
    chat.say("Fire!", calling(call("revise_lore", entry="Vesk", content="It burned.")), "Flames.")
    chat.trace()
    vault.sync()
    assert "It burned." not in note.read_text()
    chat.say("We flee.")
    chat.trace()
    vault.sync()
    assert "It burned." in note.read_text()


def test_a_message_that_has_left_the_window_is_recalled_by_meaning(chat, campaign, embedder):
    hidden = "I bury the silver key under the third pear tree in the orchard."
    chat.say(hidden, "The earth closes over it.")
    for number in range(3):
        chat.say(f"We talk of the weather on day {number}.", f"It rains on day {number}.")
    del chat.history[:4]
    for _ in range(200):
        if hidden in (prompt := chat.next_prompt("Where did I hide that key?")):
            break
    assert f"\nUser: {hidden}\n" in prompt.partition("<earlier_in_this_chat>")[2]
    assert hidden not in chat.next_prompt("The bishop sings a hymn.")
    campaign.configure({"memory.past_budget": 0})
    assert hidden not in chat.next_prompt("Where did I hide that key?")


def test_a_category_comes_and_goes_with_the_reply_that_named_it(chat, campaign):
    def labels():
        chat.trace()
        return [node.label for node in campaign.tree().outline().nodes]

    secret = {
        "title": "The vial",
        "content": "Hers.",
        "category": "Odile is the poisoner",
        "known_to": ["Odile"],
    }
    told = chat.say("Who did it?", calling(call("record_lore", **secret)), "She smiles.")
    assert labels() == ["Odile is the poisoner"]
    chat.swipe("No one knows.")
    assert labels() == []
    chat.history[-1] = told
    chat.say("We go on.")
    assert labels() == ["Odile is the poisoner"]


def test_a_swiped_category_draws_in_no_other_entry_and_is_not_exported(chat, campaign, tmp_path):
    vial = {"title": "The vial", "content": "Odile's vial of poison.", "category": "Odile is the poisoner"}
    chat.say("Who did it?", calling(call("record_lore", **vial)), "She smiles.")
    chat.trace()
    campaign.record("The flask", "Odile's flask, like her vial of poison.")
    chat.swipe("No one knows.")
    chat.trace()
    assert campaign.tree().outline().nodes == []
    campaign.export_file(tmp_path / "out.json", "campaign")
    assert "poisoner" not in (tmp_path / "out.json").read_text()


def test_a_category_that_a_person_has_renamed_outlasts_its_reply(chat, campaign):
    chat.say("Who?", calling(call("record_lore", title="Vial", content="Hers.", category="Poisons")), "She.")
    chat.trace()
    campaign.tree().change("Poisons", label="Clues")
    chat.swipe("No one knows.")
    chat.trace()
    assert [node.label for node in campaign.tree().outline().nodes] == ["Clues"]


def test_a_write_that_is_held_or_refused_makes_no_category(chat, campaign):
    campaign.configure({"memory.approve": ["record"]})
    chat.say(
        "Who?", calling(call("record_lore", title="Vial", content="Hers.", category="Poisoners")), "She."
    )
    chat.trace()
    assert campaign._runtime.nodes(campaign.books()[0].id) == []
    campaign.inbox.accept(campaign.inbox.items()[0].id)
    assert [node.label for node in campaign.tree().outline().nodes] == ["Poisoners"]
