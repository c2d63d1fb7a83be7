"""The proxy over real sockets, against the scripted provider."""

import asyncio
import json
import socket
import sqlite3
import threading
import time
from contextlib import closing

import httpx
import pytest

import lorestone
from lorestone.core.tokens import estimate_tokens
from lorestone.proxy.workers import Workers
from lorestone.recall import engine
from tests.support.provider import DROP, HOLD, MODEL, Raw, as_json, openai_chunk
from tests.support.server import serving
from tests.support.story import OPENING

CHAT = "/c/ashvale/v1/chat/completions"
KEY = "sk-the-users-own-key"
LORE = "Keeps the ferry, and hums when he lies."


@pytest.fixture(autouse=True)
def marrow(campaign):
    return campaign.record("Old Marrow", LORE, keys=["Marrow"])


def asking(words="Where is Marrow?", **fields):
    messages = [{"role": "system", "content": "Narrate."}, {"role": "user", "content": words}]
    return {"model": MODEL, "messages": messages, **fields}


def last_trace(server):
    return server.get("/api/campaigns/ashvale/traces").json()[0]["trace"]


def test_the_key_and_every_unknown_field_reach_the_provider_and_the_hints_do_not(server, provider):
    extras = {"min_p": 0.05, "reasoning": {"effort": "low"}, "tools": [{"type": "function", "x": [None]}]}
    headers = {"Authorization": f"Bearer {KEY}", "X-Title": "Tavern", "Cookie": "session=1"}
    server.post(f"{CHAT}?api-version=2", json=asking(**extras, lorestone={"chat": "a"}), headers=headers)
    sent = provider.last
    assert sent.body == asking(f"{OPENING}<Old Marrow>\n{LORE}\n</Old Marrow>\n\nWhere is Marrow?", **extras)
    assert sent.path == "/v1/chat/completions?api-version=2"
    assert [sent.headers.get(name.lower()) for name in headers] == [f"Bearer {KEY}", "Tavern", None]


def test_the_models_are_the_providers(server):
    assert server.get("/c/ashvale/v1/models").json()["data"][0]["id"] == MODEL


def test_each_chunk_is_passed_on_before_the_next_exists(server, provider):
    first, rest = openai_chunk({"content": "He"}), b": odd comment\n\ndata: [DONE]\n\n"
    provider.script.append(Raw([first, HOLD, rest]))
    with server.stream("POST", CHAT, json=asking(stream=True)) as response:
        chunks = response.iter_raw()
        assert next(chunks) == first
        provider.release.set()
        assert b"".join(chunks) == rest


def test_a_client_that_leaves_mid_reply_hangs_up_on_the_provider_and_keeps_what_it_got(server, provider):
    provider.script.append(Raw([openai_chunk({"content": "He is"}), HOLD]))
    with server.stream("POST", CHAT, json=asking(stream=True)) as response:
        next(response.iter_raw())
    assert provider.hung_up.wait(30)
    (chat,) = server.get("/api/campaigns/ashvale/chats").json()
    assert server.get(f"/api/campaigns/ashvale/chats/{chat['id']}").json()["turns"][-1]["content"] == "He is"


@pytest.mark.parametrize("stream", [True, False])
def test_a_client_that_leaves_before_the_first_token_hangs_up_too(server, provider, stream):
    provider.script.append(Raw([HOLD]))
    body = json.dumps(asking(stream=stream))
    with socket.create_connection((server.base_url.host, server.base_url.port)) as client:
        client.sendall(
            f"POST {CHAT} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        assert provider.holding.wait(30)
    assert provider.hung_up.wait(30)


@pytest.mark.parametrize("stream", [True, False])
def test_a_providers_error_comes_back_as_it_was(server, provider, stream):
    provider.script.append(Raw([b'[{"error": ', b'"slow down"}]'], 429, {"Retry-After": "7"}))
    response = server.post(CHAT, json=asking(stream=stream))
    assert (response.status_code, response.content) == (429, b'[{"error": "slow down"}]')
    assert (response.headers["retry-after"], len(provider.received)) == ("7", 1)


def test_a_stream_that_breaks_off_ends_in_an_error_that_the_client_can_show(server, provider):
    provider.script.append(Raw([openai_chunk({"content": "He"}), DROP]))
    last = server.post(CHAT, json=asking(stream=True)).text.strip().splitlines()[-1]
    assert "broke off" in json.loads(last.removeprefix("data: "))["error"]["message"]


def test_a_redirect_is_not_followed(server, provider):
    provider.script.append(Raw([], 307, {"Location": f"{provider.url}/models"}))
    response = server.post(CHAT, json=asking())
    assert (response.status_code, len(provider.received)) == (502, 1)
    assert "redirects" in response.json()["error"]["message"]


def test_a_prompt_that_is_too_long_is_sent_again_with_less_lore_and_then_none(server, provider, campaign):
    for number in range(5):
        campaign.record(f"Rumour {number}", f"Tale {number} of the river. " * 10, keys=["Marrow"])
    provider.context = 100
    response = server.post(CHAT, json=asking(stream=True))
    sizes = [len(request.text) for request in provider.received]
    assert (response.status_code, provider.last.body) == (200, asking(stream=True))
    assert sizes == sorted(set(sizes), reverse=True)
    trace = last_trace(server)
    assert "too long for the model, so it was sent again without lore" in trace["warnings"][-1]
    assert not any(verdict["chosen"] for verdict in trace["verdicts"].values())


def test_a_prompt_that_is_too_long_by_itself_gets_the_providers_error(server, provider):
    provider.context = 5
    response = server.post(CHAT, json=asking())
    assert (response.status_code, provider.last.body) == (400, asking())
    assert "maximum context length" in response.text


def test_the_context_setting_bounds_prompt_lore_and_reply_together(server, provider, campaign):
    for number in range(8):
        campaign.record(f"Law {number}", f"Law {number} of the river. " * 10, rules={"constant": True})
    campaign.configure({"proxy.context": 500})
    response = server.post(CHAT, json=asking(max_tokens=200))
    assert 150 < estimate_tokens(provider.last.text) <= 300
    assert "over a fifth" in response.headers["x-lorestone-warning"]
    server.post(CHAT, json=asking(max_tokens=499))
    assert "Law" in provider.last.text
    assert 480 < estimate_tokens(provider.last.text) + provider.last.body["max_tokens"] <= 500


def test_lore_that_the_client_has_sent_is_not_added_twice(server, provider):
    body = asking()
    body["messages"][0]["content"] += f"\n{LORE}"
    server.post(CHAT, json=body)
    assert provider.last.text.count(LORE) == 1


@pytest.mark.parametrize("switch", [{"proxy.enabled": False}, {"proxy.paused": True, "proxy.enabled": True}])
def test_switched_off_it_is_a_plain_relay(server, provider, campaign, switch):
    campaign.configure(switch)
    content = json.dumps(asking(), indent=3).encode()
    server.post(CHAT, content=content)
    assert provider.last.content == content
    server.post(CHAT, json=asking(lorestone={"chat": "a"}))
    assert provider.last.body == asking()
    assert server.get("/api/campaigns/ashvale/chats").json() == []


@pytest.mark.parametrize("broken", ["recall.engine.recall", "proxy.briefing.place_lore", "proxy.relay.route"])
def test_a_fault_in_lore_never_costs_a_reply(server, provider, monkeypatch, broken):
    monkeypatch.setattr(f"lorestone.{broken}", lambda *_, **__: 1 / 0)
    response = server.post(CHAT, json=asking())
    assert (response.status_code, provider.last.body) == (200, asking())
    assert "without lore: ZeroDivisionError" in response.headers["x-lorestone-warning"]


def test_a_fault_in_following_the_chat_costs_not_even_the_lore(server, provider, monkeypatch):
    monkeypatch.setattr("lorestone.turns.ledger.follow", lambda *_: 1 / 0)
    server.post(CHAT, json=asking())
    assert LORE in provider.last.text
    assert any("could not be followed" in warning for warning in last_trace(server)["warnings"])


def test_lore_that_is_stuck_is_left_behind_and_the_trace_says_so(server, provider, campaign, monkeypatch):
    campaign.configure({"proxy.lore_timeout": 0.5})
    server.post(CHAT, json=asking("Hail."))
    freed = threading.Event()
    monkeypatch.setattr(engine, "recall", lambda *_, **__: freed.wait() / 0)
    try:
        assert (server.post(CHAT, json=asking()).status_code, provider.last.body) == (200, asking())
    finally:
        freed.set()
    assert any("proxy.lore_timeout" in warning for warning in last_trace(server)["warnings"])


def test_work_that_has_queued_still_gets_its_time(server, provider, campaign, monkeypatch):
    campaign.configure({"proxy.lore_timeout": 3})
    server.post(CHAT, json=asking("Hail."))
    run, recall = Workers.run, engine.recall

    async def queued(*given, **more):
        await asyncio.sleep(2)
        return await run(*given, **more)

    monkeypatch.setattr(Workers, "run", queued)
    monkeypatch.setattr(engine, "recall", lambda *given, **more: time.sleep(1.1) or recall(*given, **more))
    server.post(CHAT, json=asking())
    assert LORE in provider.last.text


@pytest.mark.database("sqlite")
def test_a_locked_codex_costs_neither_lore_nor_turns(server, provider, codex):
    body = asking()
    with closing(sqlite3.connect(codex.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        for words in ("And Marrow's boat?", "And Marrow's dog?"):
            reply = server.post(CHAT, json=body).json()["choices"][0]["message"]
            assert LORE in provider.last.text
            body["messages"] += [reply, {"role": "user", "content": words}]
    assert [chat["length"] for chat in server.get("/api/campaigns/ashvale/chats").json()] == [4]


def test_half_an_emoji_is_relayed_and_the_chat_is_still_saved(server, provider):
    server.post(CHAT, content=json.dumps(asking("Marrow \ud83d")))
    assert provider.last.text.endswith("</Old Marrow>\n\nMarrow \ud83d")
    assert server.get("/api/campaigns/ashvale/chats").json()[0]["title"] == "Marrow \ufffd"


def test_no_key_is_stored_logged_or_shown(codex, provider, caplog, tmp_path):
    provider.script.extend([as_json({"error": f"Bad key {KEY}"}, 401), Raw([DROP])])
    with serving(codex.location, f"{provider.url}?key={KEY}") as server:
        answers = [server.post(CHAT, json=asking(), headers={"x-api-key": KEY}) for _ in range(3)]
    assert [answer.status_code for answer in answers] == [401, 502, 200]
    assert provider.last.path.endswith(KEY)
    assert "status 401" in caplog.text
    assert KEY not in caplog.text + answers[1].text
    assert [path for path in tmp_path.iterdir() if KEY.encode() in path.read_bytes()] == []
    with pytest.raises(lorestone.InvalidError, match="holds no keys"):
        codex.configure({"proxy.upstream": f"{provider.url}?key={KEY}"})


@pytest.fixture
def saltmarsh(codex, tmp_path):
    """A second campaign, which answers for the character Ansa."""
    book = {"entries": [{"keys": ["Marrow"], "content": "A squash that {{char}} grows.", "enabled": True}]}
    data = {
        "name": "Ansa",
        "description": "{{char}} gardens by the sea, for {{user}}.",
        "character_book": book,
    }
    (tmp_path / "ansa.json").write_text(json.dumps({"spec": "chara_card_v2", "data": data}))
    other = codex.campaign("saltmarsh", create=True)
    other.import_file(tmp_path / "ansa.json")
    return other


def test_the_hints_choose_the_campaign_where_the_address_does_not(server, provider, saltmarsh):
    server.post("/v1/chat/completions", json=asking(lorestone={"character": "Ansa"}))
    server.post("/v1/chat/completions", json=asking())
    found = [("squash" in each.text, LORE in each.text) for each in provider.received]
    assert found == [(True, False), (False, True)]


def test_a_character_that_nothing_names_is_known_by_its_card(server, provider, saltmarsh):
    body = asking()
    body["messages"][0]["content"] += "\nAnsa gardens by the sea, for Ren."
    server.post("/c/saltmarsh/v1/chat/completions", json=body)
    assert "A squash that Ansa grows." in provider.last.text


def test_an_unreadable_codex_never_sends_a_request_to_another_campaigns_provider(
    codex, campaign, saltmarsh, provider, monkeypatch
):
    campaign.configure({"proxy.upstream": provider.url})
    saltmarsh.configure({"proxy.upstream": f"{provider.url}/other"})
    with serving(codex.location) as server:
        monkeypatch.setattr("lorestone.proxy.relay.route", lambda *_: 1 / 0)
        assert server.post(CHAT, json=asking()).status_code == 200
        server.post("/v1/chat/completions", json=asking(lorestone={"character": "Ansa"}))
    assert len(provider.received) == 1


@pytest.mark.parametrize(
    ("path", "content", "status", "cause"),
    [
        (CHAT, b"{", 400, "not JSON"),
        (CHAT, b'{"messages": ["Hail."]}', 400, "`messages` is a list of objects"),
        ("/c/nowhere/v1/messages", b'{"messages": []}', 404, "no campaign named nowhere"),
        ("/c/ashvale/talk", b"{}", 404, "ends in /v1"),
        ("/c/ashvale/v1/completions", b"{}", 400, "with a `prompt`"),
        ("/c/ashvale/v1/responses", b"{}", 404, "doesn't relay POST /responses (OpenAI's Responses API)"),
        ("/c/ashvale/api/chat", b"{}", 404, "Ollama's own chat API"),
        ("/api/extra/transcribe", b"{}", 404, "doesn't relay POST /api/extra/transcribe"),
        ("/c/ashvale/via/gone/v1", b'{"messages": []}', 404, "No model is connected"),
    ],
)
def test_a_bad_request_is_told_its_cause(server, path, content, status, cause):
    response = server.post(path, content=content)
    assert response.status_code == status
    assert cause in response.json()["error"]["message"]


def test_an_upstream_that_is_missing_closed_or_ourselves_is_named_as_such(codex, provider):
    with serving(codex.location) as server, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        causes = {
            None: "no provider to relay to",
            f"http://127.0.0.1:{closed.getsockname()[1]}": "can't be reached",
            str(server.base_url.join("/v1")): "Lorestone's own address",
        }
        for upstream, cause in causes.items():
            codex.configure({"proxy.upstream": upstream})
            assert cause in server.post(CHAT, json=asking()).json()["error"]["message"]
        codex.configure({"proxy.upstream": provider.url})
        assert server.post(CHAT, json=asking()).status_code == httpx.codes.OK
