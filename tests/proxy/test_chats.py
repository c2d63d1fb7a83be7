"""Whole chats through the proxy: recorded ones, and ones that show what follows the path."""

import json
import time

import pytest

from lorestone.index import embedding
from lorestone.store import chats
from tests.support.provider import Raw, openai_chunk, refusal
from tests.support.server import serving
from tests.support.shared import needs_shared
from tests.support.sillytavern import recorded

API = "/api/campaigns/ashvale"


def replay(server, provider, replies):
    for number, reply in replies.items():
        provider.script.append(reply)
        request = recorded(number)
        assert server.post(request["path"], json=request["body"]).status_code == 200


def only_chat(server):
    """Its latest path, and the turns off it."""
    (chat,) = server.get(f"{API}/chats").json()
    turns = {turn["id"]: turn for turn in server.get(f"{API}/chats/{chat['id']}").json()["turns"]}
    path, turn_id = [], chat["head_id"]
    while turn_id:
        turn = turns.pop(turn_id)
        path.insert(0, turn["content"])
        turn_id = turn["parent_id"]
    return path, [turn["content"] for turn in turns.values()]


def generations(server):
    return [record["generation"] for record in reversed(server.get(f"{API}/traces").json())]


def say(server, history, **hints):
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(history)]
    body = {"messages": [{"role": "system", "content": "Narrate."}, *messages], "lorestone": hints}
    return server.post("/v1/chat/completions", json=body).json()["choices"][0]["message"]["content"]


@needs_shared
def test_every_recorded_request_comes_through_valid_with_its_lore_and_none_for_its_scaffolding(
    server, provider, campaign
):
    campaign.configure({"recall.mode": "keywords", "keywords.scan_depth": 100, "keywords.recursive": False})
    campaign.record("Law", "THE-LAW", rules={"constant": True})
    campaign.record("Story", "THE-LORE", keys=["ferry", "Marrow", "folk"])
    scaffolding = [
        "knee",
        "ink-stained",
        "herons let",
        "rising",
        "80 words",
        "Summarise",
        "RP style",
        "members",
    ]
    campaign.record("Scaffolding", "NOT-STORY", keys=scaffolding)
    assert server.get(recorded(1)["path"]).status_code == 200
    for number in range(2, 47):
        path, body = recorded(number)["path"], recorded(number)["body"]
        provider.strict = refusal(body, anthropic=path.endswith("messages"), strict=True) is None
        assert server.post(path, json=body).status_code == 200, number
        sent = provider.last
        assert [sent.text.count(lore) for lore in ("THE-LAW", "THE-LORE", "NOT-STORY")] == [1, 1, 0], number
        assert [each["role"] for each in sent.body["messages"]] == [each["role"] for each in body["messages"]]
        assert sent.body | {"messages": 0, "system": 0} == body | {"messages": 0, "system": 0}


@needs_shared
def test_the_recorded_chat_becomes_one_tree(server, provider):
    replies = ['"Two coppers. Marrow rows at moonrise."', '"The mill burned in spring."']
    replies += [
        '"Nobody goes to the mill, because',
        'of the bell."',
        '"It rings under water."',
        '"Ask Marrow."',
    ]
    replies += ["I shrug.", "A courier asks questions.", "curt", "She goes back to her ledger."]
    replay(server, provider, dict(enumerate(replies, 2)))
    path, elsewhere = only_chat(server)
    assert path[2:] == [
        '"Five coppers. Marrow rows at dawn."',
        "I pay, and ask about the mill.",
        '"Nobody goes to the mill, because of the bell."',
        "What bell?",
        '"Ask Marrow."',
        "She goes back to her ledger.",
    ]
    assert elsewhere == ['"The mill burned in spring."', '"It rings under water."']
    expected = "normal normal swipe continue normal swipe impersonate quiet quiet normal"
    assert generations(server) == expected.split()


@needs_shared
def test_the_recorded_claude_chat_becomes_one_tree(server, provider):
    replies = ['"Two coppers. Marrow rows at moonrise."', '"The mill burned in spring."']
    replies += ['"Nobody goes to the mill, because', 'of the bell."', "I shrug.", "A courier asks questions."]
    replay(server, provider, dict(enumerate(replies, 32)))
    path, elsewhere = only_chat(server)
    assert (len(path), path[-1], elsewhere) == (
        5,
        '"Nobody goes to the mill, because of the bell."',
        [replies[1]],
    )
    assert generations(server) == ["normal", "normal", "swipe", "continue", "impersonate", "quiet"]


@needs_shared
def test_one_turn_in_every_wrapping_is_swipes_of_one_chat(server, provider):
    numbers = [3, *range(13, 22), 26, 27, 28, 33, 38, 39, 40]
    replay(server, provider, {number: f"Reply {number}" for number in numbers})
    path, elsewhere = only_chat(server)
    assert (len(path), elsewhere) == (5, [f"Reply {number}" for number in numbers[:-1]])


@needs_shared
@pytest.mark.parametrize(
    ("replies", "length"),
    [
        ({23: '"Enough questions."', 24: "No."}, 18),
        ({43: '"He does."', 44: '"Aye."', 45: "Odile nods.", 46: "Off we go."}, 13),
        ({29: Raw([openai_chunk({"tool_calls": []}, "tool_calls")]), 30: '"Eleven. You win."', 31: "So."}, 7),
    ],
    ids=["cut", "group", "tools"],
)
def test_a_recorded_sequence_is_one_line_of_turns(server, provider, replies, length):
    replay(server, provider, replies)
    path, elsewhere = only_chat(server)
    assert (len(path), elsewhere) == (length, [])


@pytest.mark.both_databases
def test_timed_effects_follow_the_path_and_outlive_a_restart(codex, campaign, provider):
    campaign.configure({"recall.mode": "keywords", "keywords.scan_depth": 1})
    campaign.record("Curse", "THE-CURSE", keys=["idol"], rules={"sticky": 5})
    provider.script.extend(["A cold room, and something on a plinth.", "Your hand goes numb at once."])
    with serving(codex.location, provider.url) as server:
        start = ["We enter.", say(server, ["We enter."])]
        cursed = [*start, "I take the idol.", say(server, [*start, "I take the idol."]), "We run."]
    with serving(codex.location, provider.url) as server:
        say(server, cursed)
        say(server, [*start, "I touch nothing."])
        # The mention has been edited away, so only the stored timer can bring the entry.
        say(server, [*start, "I take the thing.", *cursed[3:]])
    assert ["THE-CURSE" in each.text for each in provider.received] == [False, True, True, False, True]


def test_swipes_in_a_chat_met_midway_ask_once_for_the_timers_that_it_lacks(server, monkeypatch):
    asked, read = [], chats.timers_of
    monkeypatch.setattr(chats, "timers_of", lambda *given: asked.append(given) or read(*given))
    for _ in range(3):
        say(server, ["We enter.", "A cold room, and something on a plinth.", "I take the idol."])
    assert len(asked) == 1


def test_a_swipe_or_a_background_request_uses_up_no_cooldown(server, provider, campaign):
    campaign.configure({"recall.cooldown": 1})
    campaign.record("Marrow", "THE-LORE", keys=["Marrow"])
    history = ["Where is Marrow?"]
    say(server, history)
    history += [say(server, history), "And Marrow's boat?"]
    say(server, history, type="quiet")
    history += [say(server, history), "And Marrow's dog?"]
    say(server, history)
    assert ["THE-LORE" in each.text for each in provider.received] == [True, True, False, False, True]


def test_turns_that_the_client_has_cut_off_are_still_in_the_scene(server, provider, campaign):
    campaign.configure({"recall.mode": "keywords", "keywords.scan_depth": 10})
    campaign.record("Marrow", "THE-LORE", keys=["Marrow"])
    provider.script.extend(
        ["He is out on the water until dark.", "It is a long and chilly wait on the jetty."]
    )
    history = ["Where is Marrow?"]
    for words in ("We wait.", "We light a fire."):
        history += [say(server, history), words]
    say(server, history[2:])
    assert "THE-LORE" in provider.last.text


def test_the_prompt_is_the_same_from_turn_to_turn_up_to_the_previous_user_message(server, provider, campaign):
    campaign.record("Law", "THE-LAW", rules={"constant": True})
    history = []
    for topic in ("mill", "abbey", "weir", "heron"):
        campaign.record(topic, f"All about the {topic}.", keys=[topic])
        history.append(f"Tell me of the {topic}.")
        history.append(say(server, history))
        assert f"All about the {topic}." in provider.last.body["messages"][-1]["content"]
    prompts = [request.body["messages"] for request in provider.received]
    assert [prompt[:-1] for prompt in prompts] == [prompts[-1][: len(prompt) - 1] for prompt in prompts]


@pytest.mark.both_databases
def test_only_the_latest_traces_are_kept(server, campaign):
    campaign.configure({"proxy.traces": 2})
    for kind in ("quiet", "normal", "impersonate"):
        say(server, ["Hail."], type=kind)
    assert generations(server) == ["normal", "impersonate"]


@pytest.mark.both_databases
def test_two_servers_on_one_codex_follow_one_chat_until_it_is_deleted(server, codex, provider):
    history = ["We enter the hall."]
    with serving(codex.location, provider.url) as other:
        for each in (server, other, server):
            history += [say(each, history), f"Step {len(history)}."]
            (chat,) = each.get(f"{API}/chats").json()
        assert only_chat(server) == (history[:-1], [])
        other.delete(f"{API}/chats/{chat['id']}")
    say(server, ["We enter the hall."])
    assert only_chat(server) == (history[:2], [])


def test_a_chat_that_is_deleted_during_a_reply_stays_deleted(server, provider):
    history = ["We enter the hall."]
    history += [say(server, history), "We sit."]
    (chat,) = server.get(f"{API}/chats").json()

    def deleting(*_request):
        server.delete(f"{API}/chats/{chat['id']}")
        return Raw([openai_chunk({"content": "The bench creaks."}), b"data: [DONE]\n\n"])

    provider.script.append(deleting)
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(history)]
    assert "creaks" in server.post("/v1/chat/completions", json={"messages": messages, "stream": True}).text
    assert server.get(f"{API}/chats").json() == []
    assert server.get(f"{API}/traces").json() == []
    say(server, history)
    assert only_chat(server)[0][:3] == history


def test_the_command_line_lists_chats_and_explains_a_past_reply(server, campaign, cli):
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])
    campaign.record("The Mill", "Burned.", keys=["mill"], enabled=False)
    say(server, ["Where is Marrow?"])
    chat_id = server.get(f"{API}/chats").json()[0]["id"]
    assert cli("chats").stdout.endswith("length 2  Where is Marrow?\n")
    assert cli("chats", chat_id).stdout.splitlines()[1].split()[:3] == ["1", "assistant", "The"]
    verdicts = json.loads(cli("chats", chat_id, 1, "--json").stdout)["trace"]["verdicts"].values()
    assert [each["title"] for each in verdicts if each["chosen"]] == ["Old Marrow"]
    assert cli("chats", "--why", "the mill").stdout.startswith("The Mill: out (")
    assert cli("chats", chat_id, 0).stderr.startswith("Turn 0 has no trace.")


def test_a_reply_is_embedded_before_the_next_request_needs_it(codex, campaign, embedder, provider):
    model = embedding.embedder(codex._runtime, codex._runtime.campaign().id)
    campaign.record("Old Marrow", "Keeps the ferry.")
    provider.script.append("The ferry noses into the reeds.")
    with serving(codex.location, provider.url) as client:
        model.message.cache_clear()
        client.post(
            "/v1/chat/completions", json={"messages": [{"role": "user", "content": "We cast off at dusk."}]}
        )
        deadline = time.monotonic() + 30
        while model.message.cache_info().currsize < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
    misses = model.message.cache_info().misses
    model.message("The ferry noses into the reeds.")
    assert model.message.cache_info().misses == misses
