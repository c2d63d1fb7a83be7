"""The controller behind the proxy, REST and the command."""

import json
import threading

import pytest

from lorestone import keyfile
from tests.evaluation.test_sets import write_set
from tests.recall.controller.world import SCENE, wanting
from tests.support.models import FAILURES, KEY, MODEL
from tests.support.server import serving

API = "/api/campaigns/ashvale"
MIRE = "Swallows travellers."


@pytest.fixture
def connected(codex, vale, model):
    model.connect(codex)
    model.respond = wanting("The Mire", "Places")
    vale.configure({"recall.mode": "two-stage"})


def chat(server, messages=SCENE, **hints):
    body = {
        "messages": [{"role": "system", "content": "Narrate."}, *messages],
        "lorestone": {"chat": "a"} | hints,
    }
    return server.post("/v1/chat/completions", json=body)


def test_a_swipe_a_tool_round_a_continue_and_a_background_request_make_no_call(
    connected, server, model, provider
):
    call = {"id": "1", "type": "function", "function": {"name": "roll", "arguments": "{}"}}
    tool_round = [
        {"role": "assistant", "content": "I roll.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "11"},
    ]
    reply = {"role": "assistant", "content": "The river runs on."}
    chat(server)
    chat(server, type="swipe")
    chat(server, [*SCENE, *tool_round])
    chat(server, [*SCENE, reply], type="continue")
    assert [MIRE in each.text for each in provider.received] == [True] * 4
    assert chat(server, [*SCENE, reply, {"role": "user", "content": "Sum up."}], type="quiet").is_success
    assert len(model.asked) == 1


def test_a_prompt_that_is_too_long_is_cut_without_asking_again(connected, server, model, provider):
    model.script.append("Nonsense, which is not remembered.")
    provider.context = 40
    assert chat(server).is_success
    assert (len(provider.received), len(model.asked)) == (3, 1)


def test_a_controller_that_outlasts_the_lore_timeout_still_leaves_the_fallback(
    server, connected, vale, model, provider
):
    vale.recall(SCENE, mode="auto")
    vale.configure({"proxy.lore_timeout": 1, "controller.timeout": 1.2})
    model.script.append(FAILURES["timeout"])
    assert chat(server).is_success
    assert "Keeps the ferry." in provider.last.text
    (record,) = server.get(f"{API}/traces").json()
    assert model.hung_up.wait(10)
    assert "didn't answer in time" in server.get(f"{API}/traces/{record['id']}").text


@pytest.mark.parametrize(
    ("path", "header", "dialect"),
    [
        ("chat/completions", {"Authorization": f"Bearer {KEY}"}, "openai"),
        ("messages", {"x-api-key": KEY}, "anthropic"),
    ],
)
@pytest.mark.database("sqlite")
def test_a_borrowed_key_is_used_and_kept_nowhere(codex, vale, model, path, header, dialect, caplog):
    codex.connect("chat", borrow=True)
    vale.configure({"recall.mode": "two-stage"})
    model.script.extend([["The Mire"], "We wade."])
    body = {"model": "the-writer", "max_tokens": 50, "messages": SCENE}
    with serving(codex.location, model.url) as server:
        assert "once a message has come" in server.post("/api/connections/chat/test").json()["problem"]
        assert server.post(f"/v1/{path}", json=body, headers=header | {"anthropic-version": "1"}).is_success
        assert server.post("/api/connections/chat/test").json()["reachable"]
    controller, writer = model.asked[:2]
    assert (controller.dialect, controller.model, controller.key) == (dialect, "the-writer", KEY)
    assert MIRE in writer.text
    assert not any(KEY.encode() in file.read_bytes() for file in codex.path.parent.iterdir())
    assert (keyfile.key_names(), KEY in caplog.text) == ([], False)


def test_events_stream_while_the_model_is_still_thinking(connected, server, model):
    heard = threading.Event()
    model.respond = lambda _asked: ["The Mire"] if heard.wait(20) else "Nobody was listening."
    events = []
    with server.stream("GET", f"{API}/controller/events", params={"recalls": 1}) as stream:
        for line in stream.iter_lines():
            if line == ": listening":
                (chatting := threading.Thread(target=chat, args=(server,))).start()
            elif line:
                events.append(json.loads(line.removeprefix("data: ")))
                if events[-1]["kind"] == "manifest":
                    heard.set()
    chatting.join()
    assert [(each["kind"], len(each["entry_ids"])) for each in events] == [
        ("reserved", 1),
        ("manifest", 6),
        ("injected", 2),
    ]
    assert len({each["recall_id"] for each in events}) == 1


def test_half_an_emoji_is_no_obstacle(connected, server):
    content = json.dumps({"messages": [{"role": "user", "content": "Marrow \ud83d"}]})
    sent = {"content": content, "headers": {"Content-Type": "application/json"}}
    assert "- User: Marrow \ufffd" in server.post(f"{API}/controller/preview", **sent).json()["question"]
    assert MIRE in server.post(f"{API}/recall", **sent).json()["text"]


def test_rest_adds_tests_previews_counts_and_removes(vale, server, model):
    question = {"messages": SCENE, "mode": "collapsed"}
    assert "c1 People (3)" in server.post(f"{API}/controller/preview", json=question).json()["reference"]
    added = server.put("/api/connections/mine", json={"url": model.url, "model": MODEL, "key": KEY})
    assert [added.json()] == server.get("/api/connections").json()
    assert KEY not in added.text
    assert server.post("/api/connections/mine/test").json()["reachable"]
    server.post(f"{API}/recall", json=question)
    assert server.get("/api/usage").json()["controller"]["calls"] == 1
    server.delete("/api/usage"), server.delete("/api/connections/mine")
    assert (
        server.get("/api/usage").json()["controller"]["calls"],
        server.get("/api/connections").json(),
    ) == (0, [])


def test_the_command_connects_recalls_and_evaluates(cli, vale, model, tmp_path):
    evaluate = (
        "eval",
        write_set(tmp_path / "set"),
        "--mode",
        "two-stage",
        "--set",
        "embedder.model=none",
        "--json",
    )
    assert "No model is connected" in cli(*evaluate).stderr
    cli(
        "connection",
        "add",
        "mine",
        "--provider",
        "openai",
        "--url",
        model.url,
        "--model",
        MODEL,
        "--ask-key",
        stdin=KEY,
    )
    model.respond = lambda _asked: ["Marrow"]
    assert "picked by the controller" in cli("recall", "Who rows?", "--mode", "ai-only").stdout
    (score,) = json.loads(cli(*evaluate, "--connection", "mine").stdout)["results"][0]["scores"]
    ceiling = {"mean": 1, "low": 1, "high": 1}
    assert score["controller"] == {
        "calls": 1,
        "input_tokens": 100,
        "output_tokens": 10,
        "fallbacks": 0,
        "ceiling": ceiling,
    }
    assert (score["sent"]["recall"]["mean"], score["recall"]["40"]["mean"]) == (0.375, 0.375)
    assert [asked.key for asked in model.asked] == [KEY] * 5
