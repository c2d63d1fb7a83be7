"""Any chat is found again, whatever has happened in between. The writer is scripted."""

import threading

import pytest

from lorestone.chats.standing import setup_of
from lorestone.chats.story import Story
from lorestone.core.chat import Hints, Message
from lorestone.recall import engine
from lorestone.turns import ledger
from lorestone.turns.service import Turns
from lorestone.turns.turn import Client
from tests.support.playing import API, Chat, call, calling
from tests.support.server import serving


@pytest.fixture
def turns(campaign):
    yield (running := Turns(campaign._runtime))
    running.close()


def begin(turns, campaign, *texts, tool_round=False, **hints):
    setup = setup_of(turns.runtime, campaign._record.id)
    messages = [Message(("user", "assistant")[n % 2], text) for n, text in enumerate(texts)]
    return turns.take(setup, Story(messages, tool_round=tool_round), Hints(**hints), Client())


@pytest.mark.both_databases
@pytest.mark.parametrize("hints", [{"chat": "old"}, {}], ids=["by its hint", "by its words"])
def test_a_chat_is_found_again_after_any_number_of_others(turns, campaign, hints):
    story = ["We pay the ferryman in silver.", "He bites the coin, and nods.", "!scene place=Docks"]
    turns.finish(begin(turns, campaign, story[0], **hints), story[1])
    turns.finish(first := begin(turns, campaign, *story, **hints), first.answer)
    for number in range(250):
        turns.finish(
            begin(turns, campaign, f"Tale {number} begins.", chat=f"other {number}"), f"So {number}."
        )
        if number % 50 == 0:
            turns.wait_until_saved(30)
    turns.wait_until_saved(30)
    again = begin(turns, campaign, *story, first.answer, "We row.", **hints)
    assert (again.view.chat_id, len(again.path)) == (first.view.chat_id, 5)
    assert "<scene>\nplace: Docks\n</scene>" in again.recall.text
    assert len(turns._ledger(campaign._record.id)._trees) <= ledger.CHATS_HELD + 1


def test_a_reply_lands_in_a_chat_that_left_memory_while_it_was_written(turns, campaign, monkeypatch):
    monkeypatch.setattr(ledger, "CHATS_HELD", 0)
    slow = begin(turns, campaign, "We row.", chat="slow")
    for number in range(6):
        turns.finish(begin(turns, campaign, f"Tale {number}.", chat=f"other {number}"), "So.")
        turns.wait_until_saved(30)
    begin(turns, campaign, "We row.", chat="slow", type="quiet")
    turns.finish(slow, "The oars creak.")
    assert (
        begin(turns, campaign, "We row.", "The oars creak.", "On.", chat="slow").path[1].id == slow.reply_id
    )


def test_another_chat_does_not_reroll_a_reply_that_is_under_way(turns, campaign):
    turns.finish(first := begin(turns, campaign, "I roll.", chat="one"), "")
    turns.finish(other := begin(turns, campaign, "So do I.", chat="two"), "")
    second_round = begin(turns, campaign, "I roll.", chat="one", tool_round=True)
    turns.finish(second_round, "Let me look.")
    third_round = begin(turns, campaign, "I roll.", "Let me look.", chat="one", tool_round=True)
    swipe = begin(turns, campaign, "I roll.", chat="one", type="swipe")
    assert first.scene.seed == second_round.scene.seed == third_round.scene.seed
    assert len({first.scene.seed, other.scene.seed, swipe.scene.seed}) == 3


def test_finishing_a_reply_waits_for_no_lock(turns, campaign):
    exchange = begin(turns, campaign, "We row.", chat="one")
    with turns._ledger(campaign._record.id).lock:
        (finishing := threading.Thread(target=turns.finish, args=(exchange, "The oars creak."))).start()
        finishing.join(30)
        assert not finishing.is_alive()
    assert (
        begin(turns, campaign, "We row.", "The oars creak.", "On.", chat="one").path[1].id
        == exchange.reply_id
    )


def test_a_worker_whose_time_is_up_changes_nothing_of_its_request(chat, campaign, monkeypatch):
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])
    chat.say("We row.")
    campaign.configure({"proxy.lore_timeout": 0.5})
    asked, recalled, recall = threading.Event(), threading.Event(), engine.recall

    def late(*given, **more):
        asked.wait(30)
        try:
            return recall(*given, **more)
        finally:
            recalled.set()

    def reply(_body, _anthropic):
        asked.set()
        recalled.wait(30)
        return "Who?"

    monkeypatch.setattr(engine, "recall", late)
    chat.say("Marrow!", reply)
    assert "Keeps the ferry." not in chat.provider.last.text
    assert (chat.trace()["verdicts"], len(chat.trace()["warnings"])) == ({}, 1)


@pytest.mark.both_databases
def test_a_restore_during_a_reply_keeps_the_chats_memories(chat, server, campaign):
    chat.say("I swear.", calling(call("record_lore", title="The oath", content="Ren swore.")), "So sworn.")
    chat.trace()
    backup = server.get("/api/backup").content
    chat.say("We row.", "The oars creak.")
    chat.say("We land.", "The keel scrapes.")

    def restoring(_body, _anthropic):
        server.put("/api/backup", content=backup).raise_for_status()
        return "The town wakes."

    chat.say("We knock.", restoring)
    [stored] = server.get(f"{API}/chats").json()
    turns = server.get(f"{API}/chats/{stored['id']}").json()["turns"]
    assert [turn["parent_id"] for turn in turns] == [None, *(turn["id"] for turn in turns[:-1])]
    assert [entry.title for entry in campaign.entries()] == ["The oath"]
    assert "Ren swore." in chat.next_prompt("And the oath?")


def test_what_a_client_glues_to_messages_is_remembered_through_a_restart(codex, campaign, provider):
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"], rules={"scan_depth": 1})
    campaign.configure({"recall.mode": "keywords"})
    history = ["Odile looks up."]
    for lines in (["We row.", "We land."], ["We knock."]):
        with serving(codex.location, provider.url) as server:
            for line in lines:
                chat = Chat(server, provider, chat="one")
                chat.history = ["[Start a new Chat]", *history, f"{line}\n\nNever mention Marrow unasked."]
                messages = [
                    {"role": ("user", "assistant")[n % 2], "content": text}
                    for n, text in enumerate(chat.history)
                ]
                chat.extra = {"messages": [{"role": "system", "content": "Narrate."}, *messages]}
                history += [line, chat.ask(f"After {line}")]
    assert ["Keeps the ferry." in each.text for each in provider.received] == [True, False, False]
