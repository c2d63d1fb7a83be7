"""Tokens, their roles, and the pairing of an extension."""

import json
import re

import pytest

import lorestone
from lorestone.server.guard import Access
from tests.support.server import serving

API = "/api/campaigns/ashvale"
SITE = "http://127.0.0.1:8000"


@pytest.fixture
def locked(codex, campaign, provider):
    campaign.record("Old Marrow", "Keeps the ferry.", links=["The pact"])
    campaign.record("The pact", "Marrow serves the drowned king.", visibility="secret")
    codex.campaign("other", create=True).record("Elsewhere", "Another table's lore.")
    with serving(codex.location, provider.url, Access(locked=True)) as client:
        yield client


def as_holder(client, token):
    client.headers["X-Lorestone-Token"] = token
    return client


def every_route(client, codex, campaign):
    """Each method and path of the API, with this campaign's name in it."""
    paths = as_holder(client, codex.add_token("lister", role="owner")).get("/openapi.json").json()["paths"]
    return [
        (method.upper(), re.sub(r"\{\w+\}", "x", path.replace("{campaign}", campaign)))
        for path, methods in paths.items()
        for method in methods
        if path != "/healthz"
    ]


@pytest.mark.database("sqlite")
def test_a_token_is_stored_hashed_and_can_be_revoked(locked, cli, codex):
    token = cli("token", "add", "Ren", "--role", "owner").stdout.strip()
    assert as_holder(locked, token).get(f"{API}/entries").status_code == 200
    assert token[4:].encode() not in codex.backup(codex.path.with_name("copy.codex")).read_bytes()
    assert cli("token", "list").stdout.split() == ["Ren", "owner", "all"]
    assert "There is a token named ren" in cli("token", "add", "ren").stderr
    cli("token", "revoke", "ren")
    assert locked.get(f"{API}/entries").status_code == 401


def test_with_no_token_no_route_answers(locked, codex):
    routes = every_route(locked, codex, "ashvale")
    del locked.headers["X-Lorestone-Token"]
    assert {locked.request(*route).status_code for route in routes} == {401}


@pytest.mark.both_databases
def test_a_player_reads_the_public_lore_and_nothing_else(locked, codex, campaign, provider):
    routes = [*every_route(locked, codex, "ashvale"), ("POST", "/c/ashvale/v1/chat/completions")]
    as_holder(locked, codex.add_token("Ren", campaigns=["ashvale"]))
    assert [route for route in routes if locked.request(*route).status_code != 403] == [
        ("GET", "/api/campaigns"),
        ("GET", f"{API}/entries"),
        ("GET", f"{API}/entries/x"),
        ("GET", f"{API}/search"),
    ]
    secret = campaign.entry("The pact").id
    call = {"name": "recall_lore", "arguments": {"queries": ["Marrow", "zeppelins"]}}
    asking = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    answers = [
        locked.get("/", follow_redirects=True),
        locked.get("/c/ashvale/codex?q=Marrow"),
        locked.get(f"{API}/entries"),
        locked.get(f"{API}/search?query=Marrow serves"),
        locked.post("/c/ashvale/mcp?as=owner", json=asking, headers={"Accept": "application/json"}),
    ]
    assert all(
        "Keeps the ferry." in each.text and not re.search(r"\bpact|drowned", each.text) for each in answers
    )
    assert locked.get(f"{API}/entries/{secret}").status_code == 404
    assert {locked.get(path).status_code for path in ("/api/campaigns/other/entries", "/c/other/mcp")} == {
        403
    }
    assert campaign.inbox.items() == []


def test_a_player_is_not_shown_the_authors_comments(locked, codex, campaign):
    bell = campaign.record("The bell", "It tolls.{{// It is the murder weapon.}}", gm_notes="Tib did it.")
    as_holder(locked, codex.add_token("Ren"))
    assert locked.get(f"{API}/entries/{bell.id}").json()["content"] == "It tolls."
    assert not any("Tib did" in locked.get(path).text for path in (f"{API}/entries", "/c/ashvale/codex"))


def test_an_owner_of_one_campaign_reaches_no_other(locked, codex):
    routes = every_route(locked, codex, "other")
    as_holder(locked, codex.add_token("Odile", role="owner", campaigns=["ashvale"]))
    reached = [route for route in routes if locked.request(*route).status_code != 403]
    assert [route for route in reached if "/extension/" not in route[1]] == [("GET", "/api/campaigns")]
    assert [each["name"] for each in locked.get("/api/campaigns").json()] == ["ashvale"]
    assert locked.post(f"{API}/entries", json={"title": "Tib", "content": "A boy."}).status_code == 201
    assert locked.post("/c/ashvale/v1/chat/completions", json={"messages": []}).status_code == 200
    refused = [
        locked.put(f"{API}/books/other"),
        locked.post(f"{API}/vaults", json={}),
        locked.patch(f"{API}/settings", json={"proxy.paused": True}),
        locked.post("/v1/chat/completions", json={"messages": []}),
        locked.get("/app/c/other/cards"),
        locked.get("/api/extension/status?campaign=other"),
    ]
    assert [each.status_code for each in refused] == [403] * 6


@pytest.mark.parametrize(
    ("character", "road"), [("Nessa", "card"), ("Someone new", "extension"), ("NESSA", "portable")]
)
def test_a_limited_token_draws_no_characters_requests(locked, codex, tmp_path, character, road):
    def card(name):
        return json.dumps({"spec": "chara_card_v2", "data": {"name": name, "description": "A pilot."}})

    def answering():
        return locked.get("/api/extension/status", params={"character": character}, headers=owner).json()

    owner = {"X-Lorestone-Token": codex.add_token("me", role="owner")}
    locked.post("/api/campaigns/other/import", content=card("Nessa"), headers=owner)
    codex.campaign("guest", create=True)
    before, file = answering()["campaign"], card(character)
    assert before == ("ashvale" if character == "Someone new" else "other")
    if road == "portable":
        (tmp_path / "card.json").write_text(file)
        with lorestone.open(tmp_path / "theirs.codex") as theirs:
            theirs.configure({"embedder.model": "none"})
            theirs.campaign("theirs", create=True).import_file(tmp_path / "card.json")
            theirs.campaign("theirs").export_file(tmp_path / "theirs.json", "campaign")
        file = (tmp_path / "theirs.json").read_bytes()
    path = (
        "/api/extension/books?campaign=guest&book=B" if road == "extension" else "/api/campaigns/guest/import"
    )
    as_holder(locked, codex.add_token("Odile", role="owner", campaigns=["guest"]))
    assert locked.post(path, content=file).status_code == 200
    assert answering()["campaign"] == before
    assert list(locked.get("/api/campaigns/guest/export?format=campaign").json()["characters"]) == [character]

    locked.post("/api/campaigns/guest/import", content=card(character), headers=owner)
    locked.post(path, content=file)
    assert answering()["campaign"] == "guest"


def test_only_the_paired_site_with_its_token_reaches_only_the_extensions_routes(server, cli, codex):
    def ask(origin, token, path="/api/extension/status"):
        return server.get(path, headers={"Origin": origin, "X-Lorestone-Token": token})

    def preflight(origin):
        return server.options(
            "/api/extension/status", headers={"Origin": origin, "Access-Control-Request-Method": "GET"}
        )

    assert preflight(SITE).status_code == 403
    token = cli("pair", f"{SITE}/").stdout.strip()
    for answer in (preflight(SITE), ask(SITE, token)):
        assert (answer.status_code, answer.headers["access-control-allow-origin"]) == (200, SITE)
    assert [ask(SITE, each).status_code for each in ("", codex.add_token("me", role="owner"))] == [401, 401]
    strangers = [preflight("null"), ask("http://127.0.0.1:8001", token), ask(SITE, token, f"{API}/entries")]
    assert [(each.status_code, "access-control-allow-origin" in each.headers) for each in strangers] == [
        (403, False)
    ] * 3
    assert server.get(f"{API}/entries", headers={"X-Lorestone-Token": token}).status_code == 403
