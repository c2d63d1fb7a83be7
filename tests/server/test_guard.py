import socket
from types import SimpleNamespace

import pytest

from lorestone.server.guard import Access
from lorestone.server.listen import access_for, first_token
from tests.support.server import serving

TOKEN = "the-servers-token"
CHAT = "/c/ashvale/v1/chat/completions"
BODY = {"messages": [{"role": "user", "content": "Hail."}]}


@pytest.fixture
def guarded(codex, campaign, provider):
    with serving(codex.location, provider.url, Access(True, TOKEN)) as client:
        yield client


def test_only_local_names_are_answered_on_loopback(server):
    hosts = {
        "localhost:1": 200,
        "[::1]:7373": 200,
        "rebound.example": 403,
        "localhost.example": 403,
        "[": 403,
    }
    assert {host: server.get("/api/campaigns", headers={"Host": host}).status_code for host in hosts} == hosts


def test_another_sites_page_reaches_neither_lore_nor_provider(server, provider):
    for origin in ("https://elsewhere.example", "null", "http://127.0.0.1:1"):
        assert server.post(CHAT, json=BODY, headers={"Origin": origin}).status_code == 403
    assert provider.received == []
    assert server.post(CHAT, json=BODY, headers={"Origin": str(server.base_url)}).status_code == 200


def test_an_allowed_origin_may_call_from_a_browser(codex, campaign, provider):
    site = "https://client.example"
    with serving(codex.location, provider.url, Access(origins=(site,))) as server:
        asking = server.options(CHAT, headers={"Origin": site, "Access-Control-Request-Method": "POST"})
        answer = server.post(CHAT, json=BODY, headers={"Origin": site})
    for response in (asking, answer):
        assert (response.status_code, response.headers["access-control-allow-origin"]) == (200, site)


def test_with_a_token_only_the_health_check_is_open(guarded):
    paths = ["/", "/openapi.json", "/api/campaigns", "/v1/models", "/t/wrong/v1/models", "/t//", "/t/é/"]
    assert {guarded.get(path, headers={"Authorization": "Bearer no"}).status_code for path in paths} == {401}
    assert guarded.get("/healthz").status_code == 200


@pytest.mark.parametrize(
    ("prefix", "headers", "relayed"),
    [
        (f"/t/{TOKEN}", {"Authorization": "Bearer sk-own"}, "Bearer sk-own"),
        ("", {"Authorization": "Bearer sk-own", "X-Lorestone-Token": TOKEN}, "Bearer sk-own"),
        ("", {"Authorization": f"Bearer {TOKEN}"}, None),
    ],
)
def test_the_token_opens_the_proxy_and_never_reaches_the_provider(
    guarded, provider, prefix, headers, relayed
):
    assert guarded.post(prefix + CHAT, json=BODY, headers=headers).status_code == 200
    assert provider.last.headers.get("authorization") == relayed
    assert TOKEN not in repr(provider.last)


def test_the_printed_address_signs_a_browser_in(guarded):
    page = guarded.get(f"/t/{TOKEN}/", follow_redirects=True)
    assert (page.status_code, page.url.path) == (200, "/")
    assert f"/t/{TOKEN}/c/ashvale/v1" in page.text


def test_a_token_is_made_once_and_only_off_loopback(codex):
    with socket.create_server(("127.0.0.1", 0)) as local:
        assert (first_token(codex._runtime, access_for(local)), codex.tokens()) == ("", [])
    everywhere = access_for(SimpleNamespace(getsockname=lambda: ("0.0.0.0", 7373)))
    assert everywhere.locked and len(first_token(codex._runtime, everywhere)) >= 32
    assert first_token(codex._runtime, everywhere) == ""


def test_an_allowed_origin_reaches_the_proxy_and_nothing_else(codex, campaign, provider):
    site, marrow = {"Origin": "https://client.example"}, campaign.record("Old Marrow", "Keeps the ferry.")
    closed = [
        ("GET", "/api/campaigns/ashvale/entries"),
        ("DELETE", f"/api/campaigns/ashvale/entries/{marrow.id}"),
        ("PATCH", "/api/settings"),
        ("GET", "/api/backup"),
        ("GET", "/api/extension/status"),
        ("GET", "/app/c/ashvale/cards"),
        ("GET", "/c/ashvale/codex"),
        ("GET", "/c/v1/codex"),
        ("POST", "/c/ashvale/mcp"),
        ("OPTIONS", "/api/settings"),
    ]
    with serving(codex.location, provider.url, Access(True, TOKEN, (site["Origin"],))) as server:
        for method, path in closed:
            answer = server.request(method, f"/t/{TOKEN}{path}", headers=site)
            assert (answer.status_code, "access-control-allow-origin" in answer.headers) == (403, False)
        asking = server.options(CHAT, headers=site | {"Access-Control-Request-Method": "POST"})
        answers = [server.post(prefix + CHAT, json=BODY, headers=site) for prefix in (f"/t/{TOKEN}", "")]
    assert [each.status_code for each in (asking, *answers)] == [200, 200, 401]


@pytest.mark.parametrize("address", ["https://x.example/v1?key=sk-mine", "https://me:sk-mine@x.example/v1"])
def test_an_address_that_holds_a_key_is_never_echoed_with_it(server, campaign, cli, address, caplog):
    asked = {"messages": [{"role": "user", "content": "Hail."}]}
    answers = [
        server.patch("/api/settings", json={"proxy.upstream": address}),
        server.patch("/api/settings", json={address: 1}),
        server.patch("/api/campaigns/ashvale/settings", json={"embedder.url": [address]}),
        server.put("/api/connections/paid", json={"url": address, "model": "m"}),
        server.put("/api/connections/paid", json={address: 1}),
        server.post("/api/campaigns/ashvale/scribe/chat", json=asked | {"connection": address}),
    ]
    refused = cli("config", f"proxy.upstream={address}")
    assert all(each.is_client_error for each in answers)
    assert "x.example" in refused.stderr
    assert "sk-mine" not in "".join([*(each.text for each in answers), refused.stderr, caplog.text])


@pytest.mark.parametrize("path", ["/api/campaigns/ashvale/recall", "/c/ashvale/v1/chat/completions"])
def test_a_request_of_too_many_values_is_refused_before_it_is_parsed(server, campaign, path):
    body = b'{"messages": [' + b"{}," * 4_000_001 + b"{}]}"
    answer = server.post(path, content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, "over 4,000,000 values" in answer.text) == (413, True)
