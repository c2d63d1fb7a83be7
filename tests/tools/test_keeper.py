"""The background keeper, with a scripted model on a connection of its own."""

import json

import pytest

from lorestone.lore import campaigns
from tests.support.playing import Chat, calling, settled
from tests.support.provider import HOLD, Provider, Raw, as_json

DEATH = {"tool": "revise_lore", "arguments": {"entry": "Old Marrow", "content": "He is dead."}}


@pytest.fixture
def keeper(codex, campaign, chat):
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])
    campaign.configure({"tools.enabled": False, "keeper.enabled": True})
    with Provider() as model:
        codex.connect("keeper", provider="openai", url=model.url, model="small")
        yield model


def writes(*calls):
    return f"Sure!\n```json\n{json.dumps({'calls': calls})}\n```"


def test_its_writes_belong_to_the_reply_that_it_read(chat, keeper, provider):
    keeper.script.extend([writes(DEATH), writes()])
    drowned = chat.say("A wave hits Marrow! (OOC: be brief)", "Marrow drowns.")
    assert "He is dead." in settled(chat).next_prompt("Marrow?")
    assert "tools" not in provider.received[0].body
    assert "Marrow drowns." in keeper.last.text and "be brief" not in keeper.last.text
    chat.swipe("Marrow swims.")
    assert "He is dead." not in settled(chat).next_prompt("Marrow?")
    chat.history[-1] = drowned
    assert "He is dead." in chat.next_prompt("Marrow?")


def test_it_never_delays_a_reply_and_lands_in_the_chat_that_started_it(chat, keeper, server, provider):
    answer = as_json({"choices": [{"message": {"content": writes(DEATH)}}]})
    keeper.script.extend([Raw([HOLD, *answer.chunks], headers=answer.headers), writes()])
    chat.say("A wave!", "Marrow drowns.")
    assert keeper.holding.wait(30)
    other = Chat(server, provider, chat="second")
    assert other.say("Good morning.", "Sun.") == "Sun."
    keeper.release.set()
    assert "He is dead." in settled(chat).next_prompt("Marrow?")
    assert "He is dead." not in other.next_prompt("Marrow?")


def test_it_keeps_the_world_state_which_gating_reads(chat, keeper, campaign):
    campaign.memory.add_world_state()
    campaign.record("The bell", "It tolls.", keys=["bell"], rules={"gates": {"place": ["abbey"]}})
    keeper.script.append(
        writes({"tool": "track_lore", "tracker": "World state", "field": "place", "value": "Docks"})
    )
    assert "It tolls." in chat.next_prompt("A bell?")
    chat.say("We walk.", "You reach the docks.")
    assert [(use["caller"], use["failed"]) for use in settled(chat).trace()["tools"]] == [("keeper", False)]
    prompt = chat.next_prompt("A bell?")
    assert "place: Docks" in prompt and "It tolls." not in prompt


def test_a_campaign_that_is_deleted_under_a_reply_holds_up_no_other(chat, keeper, codex, server, provider):
    doomed = codex.campaign("doomed", create=True)

    def after_deleting(body, anthropic):
        campaigns.delete(codex._runtime, doomed._record)
        return calling(text="The end.")(body, anthropic)

    assert Chat(server, provider, campaign="doomed").say("Hello?", after_deleting) == "The end."
    keeper.script.append(writes(DEATH))
    chat.say("A wave hits Marrow!", "Marrow drowns.")
    assert "He is dead." in settled(chat).next_prompt("Marrow?")


def test_approval_binds_it_too(chat, keeper, campaign):
    campaign.configure({"memory.approve": ["revise"]})
    keeper.script.append(writes(DEATH))
    chat.say("A wave!", "Marrow drowns.")
    assert "He is dead." not in settled(chat).next_prompt("Marrow?")
    assert [item.title for item in campaign.inbox.items()] == ["Old Marrow"]


def test_it_isnt_asked_about_talk_out_of_character_or_a_command(chat, keeper):
    chat.say("(OOC: kill Marrow off, please)", "Will do.")
    chat.say("!why")
    settled(chat)
    assert keeper.received == []


def test_garbage_from_it_costs_nothing(chat, keeper, campaign):
    keeper.script.append("Once upon a time")
    chat.say("A wave!", "Marrow drowns.")
    [job] = [job for job in settled(chat).server.get("/api/jobs").json() if job["kind"] == "keeper"]
    assert "didn't answer in JSON" in job["error"]
    assert campaign.entries()[0].version == 1


def test_it_designs_a_tracker_from_a_description(keeper, cli):
    fields = [{"name": "coin", "type": "number", "minimum": 0, "value": 12}]
    keeper.script.append(json.dumps({"title": "Purse", "fields": fields}))
    assert cli("tracker", "design", "our money").stdout == "Purse\n  coin: 12 (at least 0)\n"
    assert "Keep it in its range" in cli("tracker", "set", "purse", "coin", "13", "--remove").stderr
    assert "coin: 12" in cli("tracker", "history", "purse").stdout
