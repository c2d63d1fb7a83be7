"""The real SillyTavern in text completion, with its own presets, and in a group. The writer is scripted."""

import json
import re

import pytest

from tests.support import sillytavern
from tests.support.server import provider, server  # noqa: F401

# ruff: noqa: F811

API = "/api/campaigns/ashvale"
CARD = "Odile keeps the toll house.\nAge: 40"
# Its API type, its instruct template, whether it streams, and what opens a user's turn.
SETUPS = [
    ("koboldcpp", "ChatML", True, "<|im_start|>user\n"),
    ("llamacpp", "Llama 3 Instruct", True, "<|start_header_id|>user<|end_header_id|>\n\n"),
    ("generic", "Mistral V2 & V3", False, "[INST] "),
    ("generic", "Mistral V7", True, "[INST] "),
    ("ollama", "Gemma 2", True, "<start_of_turn>user\n"),
    ("llamacpp", "Alpaca", False, "### Instruction:\n"),
    ("koboldcpp", "", True, "\n"),
]


@pytest.fixture
def client(server, provider, campaign, tmp_path):
    campaign.record("The law", "No iron.", rules={"constant": True})
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])
    provider.pages["/api/tags"] = {"models": [{"name": "writer"}]}
    with sillytavern.running(tmp_path, f"{server.base_url}/c/ashvale/v1") as running:
        running.meet("Tib", description="A boy who sells eels.", first_mes="Eels!")
        running.meet("Odile", description=CARD, first_mes="Yes?")
        yield running


def use(client, server, api, template, streams):
    client.command(f"/api quiet=true {api}")
    client.run(
        "Object.assign(ctx.textCompletionSettings, argument)",
        {"streaming": streams, "ollama_model": "writer"},
    )
    client.command(f"/api-url api={api} {server.base_url}/c/ashvale/v1")
    client.page.wait_for_function("SillyTavern.getContext().onlineStatus != 'no_connection'")
    client.command(
        f"/instruct quiet=true {template} | /context quiet=true {template}"
        if template
        else "/instruct-off | /context Default"
    )


def prompts(server):
    """The latest first."""
    return [json.loads(each["request"]) for each in server.get(f"{API}/wire").json()]


def latest_chat(server):
    chat = server.get(f"{API}/chats").json()[0]
    turns = server.get(f"{API}/chats/{chat['id']}").json()["turns"]
    return [(each["position"], each["name"], each["content"]) for each in turns]


def test_text_completion_gets_its_lore_and_its_swipes_are_followed(client, server, provider):
    for number, (api, template, streams, opening) in enumerate(SETUPS):
        use(client, server, api, template, streams)
        client.command("/newchat")
        greeting, asked = "Yes?", f"On day {number}, where is Marrow?"
        provider.script += (replies := [f"He drowns on day {number}.", f"He swims on day {number}.", "Rain."])
        client.send(asked)
        client.swipe()
        assert client.last_message() == replies[1]
        client.send("We wait for Marrow.")
        prompt = prompts(server)[0]["prompt"]
        print(f"\n--- {api}, {template or 'no template'}\n{prompt}")
        lore = rf"{re.escape(opening)}\[Background.*\n<Old Marrow>\nKeeps the ferry.\n</Old Marrow>\n\n"
        assert re.search(lore + "(Ren: )?We wait", prompt)
        assert prompt.index(CARD) < prompt.index("No iron.") < prompt.index(greeting)
        # Chats that open with the same greeting may be held as branches of one.
        said = [(position, text) for position, _, text in latest_chat(server)][-5:]
        assert said == list(
            zip([1, 2, 2, 3, 4], [asked, *replies[:2], "We wait for Marrow.", "Rain."], strict=True)
        )


def test_a_group_is_one_chat_in_which_each_speaker_gets_lore(client, server, provider):
    group = client.run(
        """const members = ['Odile.png', 'Tib.png'], headers = ctx.getRequestHeaders();
        const body = JSON.stringify({name: 'Toll house', members, activation_strategy: 1});
        const made = await fetch('/api/groups/create', {method: 'POST', headers, body});
        await ctx.getCharacters();
        return (await made.json()).id"""
    )
    client.run("await (await import('/scripts/group-chats.js')).openGroupById(argument)", group)
    for number, setup in enumerate([None, SETUPS[0], SETUPS[-1]]):
        if setup:
            use(client, server, *setup[:3])
        provider.script += (replies := [f"He owes me for day {number}.", f"He bought eels on day {number}."])
        client.send(asked := f"Who saw Marrow on day {number}?")
        sent = prompts(server)[:2]
        print(f"\n--- group, {setup}\n{sent[0].get('prompt') or json.dumps(sent[0]['messages'], indent=1)}")
        assert all("Keeps the ferry." in str(each) for each in sent)
        assert [each[1:] for each in latest_chat(server)[-2:]] == list(
            zip(["Odile", "Tib"], replies, strict=True)
        )
        assert [each[2] for each in latest_chat(server)][2 + 3 * number] == asked
        assert len(latest_chat(server)) == 5 + 3 * number
    assert len(server.get(f"{API}/chats").json()) == 1
