"""Each connection's own address, clients in a browser, and finding the servers on this machine."""

import pytest

from lorestone.connections import finding
from tests.support.playing import API
from tests.support.programs import free_port
from tests.support.provider import MODEL, Provider

ASKING = {"model": MODEL, "messages": [{"role": "user", "content": "Where is Marrow?"}]}
SITE = "https://chat.example"


@pytest.fixture(autouse=True)
def marrow(campaign):
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])


def test_each_connection_has_an_address_and_no_key_goes_to_the_wrong_provider(server, provider, codex):
    theirs = {"Authorization": "Bearer sk-of-the-client"}
    with Provider() as paid, Provider() as local:
        codex.connect("Paid", url=paid.url, model="large", key="sk-of-the-connection")
        codex.connect("local", url=local.url, model="small")
        server.post("/c/ashvale/via/paid/v1/chat/completions", json=ASKING, headers=theirs)
        server.post("/c/ashvale/via/local/v1", json=ASKING | {"model": ""}, headers=theirs)
        assert server.get("/c/ashvale/via/local/v1/models").json()["data"][0]["id"] == MODEL
    assert (paid.last.body["model"], local.last.body["model"]) == (MODEL, "small")
    keys = [
        {each.headers.get("authorization") for each in (*one.received, one.looked_up[0])}
        for one in (paid, local)
    ]
    assert keys == [{"Bearer sk-of-the-connection"}, {"Bearer sk-of-the-client"}]
    assert all("Keeps the ferry." in each.last.text for each in (paid, local))
    assert provider.received == provider.looked_up == []
    assert len(server.get(f"{API}/chats").json()) == 1
    assert "sk-of" not in server.get(f"{API}/wire").text


def test_a_token_for_one_campaign_cant_spend_a_connections_key(server, provider, codex):
    codex.connect("paid", url=provider.url, model="large", key="sk-of-the-connection")
    token = codex.add_token("guest", role="owner", campaigns=["ashvale"])
    assert server.post(f"/t/{token}/c/ashvale/v1", json=ASKING).status_code == 200
    assert server.post(f"/t/{token}/c/ashvale/via/paid/v1", json=ASKING).status_code == 403


def test_a_site_is_refused_until_it_is_allowed_and_then_reaches_the_proxy_alone(server, campaign):
    ahead = {"Origin": SITE, "Access-Control-Request-Method": "POST"}
    ahead |= {"Access-Control-Request-Private-Network": "true", "Access-Control-Request-Headers": "x-title"}
    assert server.options("/c/ashvale/v1", headers=ahead).status_code == 403
    server.options("/c/ashvale/v1", headers=ahead | {"Origin": "null"})
    server.get("/api/settings", headers={"Origin": "https://other.example"})
    assert server.get("/api/sites").json() == {"allowed": [], "refused": [SITE]}
    allowing = {"site": f"{SITE}/chats/1", "allow": True}
    assert server.post("/api/sites", json=allowing, headers={"Origin": SITE}).status_code == 403
    assert server.post("/api/sites", json=allowing).json() == {"allowed": [SITE], "refused": []}
    assert campaign.settings()["proxy.sites"] == [SITE]

    assert (
        server.options("/c/ashvale/v1", headers=ahead).headers["access-control-allow-private-network"]
        == "true"
    )
    answer = server.post("/c/ashvale/v1", json=ASKING, headers={"Origin": SITE})
    assert (answer.status_code, answer.headers["access-control-allow-origin"]) == (200, SITE)
    for path in (
        "/api/sites",
        f"{API}/entries",
        "/c/ashvale/mcp",
        "/c/v1/codex",
        "/api/campaigns/v1/entries",
    ):
        assert server.get(path, headers={"Origin": SITE}).status_code == 403
    server.post("/api/sites", json={"site": SITE, "allow": False})
    assert server.post("/c/ashvale/v1", json=ASKING, headers={"Origin": SITE}).status_code == 403


def test_find_lists_the_servers_that_answer_as_one(server, provider, monkeypatch):
    with Provider() as empty, Provider() as stranger:
        provider.pages["/v1/models"] = {"data": [{"id": "embed-it"}, {"id": "small", "owned_by": "llamacpp"}]}
        empty.pages["/v1/models"], stranger.pages["/v1/models"] = {"data": None}, ["a shop"]
        ports = {"Ollama": empty.port, "KoboldCpp": provider.port, "llama.cpp": stranger.port}
        monkeypatch.setattr(finding, "USUAL_PORTS", ports | {"LM Studio": free_port()})
        assert server.post("/api/local-servers").json() == [
            {"name": "Ollama", "url": empty.url, "models": []},
            {"name": "llama.cpp", "url": provider.url, "models": ["small", "embed-it"]},
        ]


def test_a_request_for_a_chats_title_is_no_chat_and_gets_no_lore(server, provider):
    task = "### Task:\nGenerate a title.\n### Chat History:\n<chat_history>\nUSER: Marrow?\n</chat_history>"
    server.post("/v1", json=(body := {"model": MODEL, "messages": [{"role": "user", "content": task}]}))
    assert (provider.last.body, server.get(f"{API}/chats").json()) == (body, [])
