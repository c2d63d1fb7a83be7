"""Memory from one switch, through the proxy. The writer and memory's model are scripted."""

import json
import re

import pytest

from tests.support.noting import chat_log, long_tale, notes
from tests.support.playing import API, Chat, settled
from tests.support.provider import as_json

BREAK, HEAL = "Marrow breaks his arm on the weir.", "By spring, Marrow finds that his arm has healed."
BROKEN = ("Marrow", "Marrow broke his arm on the weir.", BREAK)


def play(chat, replies, first=None):
    for number in range(replies):
        step = len(chat.history)
        chat.say(first if first and not number else f"I row past buoy {step}.", f"Odile counts buoy {step}.")
        settled(chat)


def block(prompt, tag):
    return "".join(re.findall(rf"(?s)<{tag}>\n(.*?)\n</{tag}>", prompt))


def noted(campaign, title="Old Marrow, in this story"):
    return next((each for each in campaign.entries() if each.title == title), None)


@pytest.fixture(autouse=True)
def marrow(campaign):
    return campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow", "ferryman"])


@pytest.fixture
def remembering(chat, provider):
    assert "Memory is on" in chat.say("!memory on")
    del chat.history[1:]
    provider.notes.append(
        notes("Marrow broke his arm.", BROKEN, scene={"place": "the weir", "present": ["Marrow", "Zed"]})
    )
    play(chat, 6, BREAK)
    return chat


def test_it_is_off_until_chosen_and_says_what_it_costs(chat, provider):
    play(chat, 7)
    assert provider.asked == []
    assert "off. It asks the chat's own model once for every 12 messages" in chat.say("!memory")
    assert "Write it so: !memory [on | off]" in chat.say("!memory please")


@pytest.mark.both_databases
def test_one_call_keeps_a_fact_with_its_message_and_the_scene(remembering, provider, campaign, marrow):
    [asked] = provider.asked
    assert asked.body["response_format"]["type"] == "json_schema" and len(asked.text) < 1900
    prompt = remembering.next_prompt("Where is the ferryman?")
    assert block(prompt, "Old Marrow, in this story") == "Marrow broke his arm on the weir. (message 1)"
    assert block(prompt, "scene") == "As it stood 1 message ago: place: the weir; present: Marrow"
    assert noted(campaign, "Old Marrow") == marrow


def test_the_story_is_sent_once_its_messages_have_left_the_window(remembering):
    assert "Marrow broke his arm.\n" not in remembering.next_prompt("What happened to his arm?")
    del remembering.history[:8]
    assert block(remembering.next_prompt(), "story_so_far") == "Marrow broke his arm."


def test_a_new_chat_has_none_of_it_and_a_swipe_loses_none(remembering, server, provider):
    remembering.swipe("Odile loses count.")
    assert "(message 1)" in remembering.next_prompt("Where is Marrow?")
    fresh = Chat(server, provider, chat="second")
    fresh.history = ["Another tale opens."]
    assert "arm" not in fresh.next_prompt("Where is Marrow?")


def test_an_overtaken_fact_is_replaced_and_stays_in_history(remembering, provider, campaign):
    provider.notes.append(notes("Marrow healed.", ("Marrow", "Marrow's arm has healed.", HEAL, 1)))
    play(remembering, 6, HEAL)
    assert "1. Marrow broke his arm on the weir." in provider.asked[1].text
    entry = noted(campaign)
    assert entry.content == "Marrow's arm has healed. (message 13)"
    assert "broke his arm" in campaign.history(entry.id)[0].changes["content"]


def test_a_fact_of_another_matter_replaces_nothing(remembering, provider, campaign):
    sold = "Marrow sells the goat."
    provider.notes.append(notes(sold, ("Marrow", sold, sold, 1)))
    play(remembering, 6, sold)
    assert noted(campaign).content.splitlines() == [f"{sold} (message 13)", f"{BROKEN[1]} (message 1)"]


def test_a_line_that_a_person_wrote_is_never_replaced(remembering, provider, campaign):
    entry = noted(campaign)
    campaign.revise(entry.id, version=entry.version, content="Marrow broke his left arm.")
    provider.notes.append(notes("Marrow healed.", ("Marrow", "Marrow's arm has healed.", HEAL, 1)))
    play(remembering, 6, HEAL)
    assert noted(campaign).content == "Marrow's arm has healed. (message 13)\nMarrow broke his left arm."


def test_an_unsupported_fact_is_quoted_or_left_out_and_the_card_says_so(chat, provider, campaign):
    campaign.configure({"memory.enabled": True})
    made_up = ("Marrow", "Marrow is a vampire.", "Marrow bares his fangs.")
    provider.notes.append(notes(BREAK, ("Marrow", "Marrow lost a leg.", BREAK), made_up))
    play(chat, 6, BREAK)
    assert noted(campaign).content == f"User: “{BREAK}” (message 1)"
    [use] = chat.trace()["tools"]
    assert "Left out 1 fact that the story doesn't bear out: “Marrow is a vampire.”" in use["result"]
    assert len(use["written"]) == 2


def test_a_failure_shows_on_the_card_and_is_caught_up(chat, provider, campaign):
    campaign.configure({"memory.enabled": True})
    provider.notes += [as_json({"error": {"message": "Overloaded"}}, 500), notes(BREAK, BROKEN)]
    play(chat, 6, BREAK)
    assert re.search("Memory is behind.*Overloaded", chat.trace()["warnings"][-1]) and not noted(campaign)
    play(chat, 1)
    assert "broke his arm" in noted(campaign).content


def test_a_model_that_only_refuses_costs_a_call_in_four_replies_and_holds_nothing_up(
    chat, provider, campaign
):
    campaign.configure({"memory.enabled": True})
    provider.notes += ["I'm sorry, I can't help with that."] * 3
    play(chat, 14, BREAK)
    assert len(provider.asked) == 3 and "quotes from them" in chat.trace()["warnings"][-1]
    assert BREAK in campaign.authoring.story_so_far()


def test_a_server_that_takes_no_schema_is_asked_without(chat, provider, campaign):
    campaign.configure({"memory.enabled": True})
    provider.notes.append(as_json({"error": {"message": "Unknown parameter"}}, 400))
    play(chat, 12)
    assert ["response_format" in each.body for each in provider.asked] == [True, False, False]


def test_an_empty_tracker_is_not_sent_and_memory_fills_it(chat, provider, campaign, server):
    campaign.configure({"memory.enabled": True})
    for _ in range(2):
        assert server.post(f"{API}/trackers/ready-made/inventory").json()["title"] == "Inventory"
    assert "Inventory" not in chat.next_prompt() and len(campaign.memory.trackers()) == 1
    taken = "I pocket the brass key."
    fields = [
        {"quote": taken, "tracker": "inventory", "field": "carried", "value": each}
        for each in ("brass key", "sword")
    ]
    provider.notes.append(notes(taken, trackers=fields))
    play(chat, 6, taken)
    assert "carried: brass key\n" in block(chat.next_prompt(), "Inventory")


def test_held_writes_wait_in_the_inbox(chat, provider, campaign):
    campaign.configure({"memory.enabled": True, "memory.approve": ["record", "summarize"]})
    provider.notes.append(notes(BREAK, BROKEN))
    play(chat, 7, BREAK)
    assert (len(campaign.entries()), len(campaign.inbox.items()), len(provider.asked)) == (1, 2, 1)


def test_an_imported_chat_is_estimated_quoted_at_once_and_caught_up(
    chat, server, provider, campaign, tmp_path
):
    tale = long_tale(1001)
    (log := tmp_path / "The search.jsonl").write_text(chat_log(tale))
    campaign.import_file(log)
    before = server.get(f"{API}/memory").json()
    assert (before["backlog"]["messages"], before["backlog"]["calls"]) == (1000, 35)
    assert (
        "starts with your next message"
        in server.put(f"{API}/memory", json={"enabled": True}).json()["summary"]
    )
    chat.history, chat.hints = tale[-41:], {"chat": "first", "index": 1001}
    chat.say("What has happened so far?")
    quoted = block(provider.last.text, "story_so_far")
    assert "mill" in quoted and "bridge" in quoted and "no recap yet" in quoted
    story = block(settled(chat).next_prompt("What has happened so far?"), "story_so_far")
    assert story.startswith("We searched.") and "no recap yet" not in story
    assert 35 <= len(provider.asked) <= 36 and server.get(f"{API}/memory").json()["backlog"] is None


def test_a_command_hands_its_job_to_the_server_that_has_the_chats_model(chat, codex, provider, cli):
    codex.connect("chat", borrow=True)
    play(chat, 2, BREAK)
    provider.notes.append(json.dumps({"title": "The weir", "recap": BREAK}))
    assert "Wrote The weir" in cli("scribe").stdout


def test_a_command_says_so_when_no_server_has_the_chats_model(codex, campaign, cli, tmp_path):
    (log := tmp_path / "The search.jsonl").write_text(chat_log(long_tale(30)))
    campaign.import_file(log)
    assert "Memory is on" in cli("memory", "on").stdout
    assert "Start `lorestone serve`" in cli("memory", "catch-up").stderr


def test_eval_plays_a_chat_with_memory_and_without(codex, provider, cli, tmp_path):
    codex.connect("noter", provider="openai", url=provider.url, model="noter")
    (tmp_path / "set" / "chats").mkdir(parents=True)
    (tmp_path / "set" / "chats" / "tale.jsonl").write_text(chat_log(["Yes?", BREAK, *long_tale(35)]))
    case = {"world": "tale", "question": "Who is the ferryman?", "evidence": [[BREAK]]}
    (tmp_path / "set" / "cases.jsonl").write_text(json.dumps(case))
    provider.notes.append(
        notes(BREAK, BROKEN, ("Marrow", "Marrow lost a leg.", BREAK), ("Zed", "Zed came.", ""))
    )
    [report] = json.loads(
        cli("eval", tmp_path / "set", "--memory", "--json", "--set", "embedder.model=none").stdout
    )["results"]
    assert [each["fate"] for each in report["facts"]] == ["kept", "quoted", "left out"]
    assert (report["replies"], report["calls"], report["usable"]) == (18, 3, 3)
    assert (report["found_with"], report["found_without"]) == (1, 0)


def test_of_many_facts_about_one_subject_go_the_latest_and_those_that_matter(chat, campaign):
    lines = [*long_tale(200)[::10], "Ren buried a sapphire."]
    campaign.record("Ren, in this story", "\n".join(lines), keys=["Ren"], kind="memory")
    sent = block(chat.next_prompt("Ren, where is the sapphire?"), "Ren, in this story")
    assert [each in sent for each in (lines[0], lines[12], lines[-1])] == [True, False, True]
