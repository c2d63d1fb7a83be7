"""Words are planted in chapter 7, in every way that they can be. As of chapter 5, no road carries one.

The model is scripted, so this proves where its answers go, and no more.
"""

import asyncio
import io
import json
import re
import zipfile

import pytest
from mcp import Client

from lorestone.server import page_data
from tests.support.models import calls, model  # noqa: F401
from tests.support.novel import EVENTS, NOVEL

REST = "/api/campaigns/ashvale"
PLANTED = {
    "drown": "the manuscript, its chapter's title and its recap",
    "quillon": "a whole entry",
    "saltgrave": "a dated section",
    "lanternless": "a dated section of a vault's note",
    "weirwight": "a key that ingest drew",
    "tidebound": "an alias that the librarian drew",
    "perished": "its tag",
    "lamented": "its summary",
    "widowed": "a title that an agent drew",
    "mourns": "a line that it rewrote",
    "barrowmound": "an entry that it recorded",
    "bereft": "a category that it moved one to",
    "funereal": "a tracker's value",
    "shroud": "a held write",
    "epitaph": "a reply",
}
# Each with why it has no chapter.
UNDATED = {
    "/chapters": "the picker needs the names, and hides the later titles itself",
    "/chats/{chat_id}": "a chat's own messages",
    "/controller/events": "a stream of other requests, which the pages ignore as of a chapter",
}
ASKED = "Old Marrow, Odile, the bell, the weir, the grave, the night"
MESSAGES = [{"role": "user", "content": ASKED}]
FORMATS = ("sillytavern", "character-book-v3", "csv", "obsidian", "campaign", "dynamodb")


def reading(asked):
    event = next(each for each in reversed(EVENTS) if each in asked.text.rpartition("Day ")[2])
    if '"entries"' not in asked.system:
        return {"title": event[:30], "recap": event}
    keys = ["Marrow", *["Weirwight"] * ("drowns" in event)]
    return {"entries": [{"title": "Old Marrow", "keys": keys, "content": event}] * ("Marrow" in event)}


@pytest.fixture
def planted(codex, campaign, model, server, provider, tmp_path):  # noqa: F811
    (path := tmp_path / "ashvale.md").write_text(NOVEL.replace(EVENTS[6], f"### Drowned\n\n{EVENTS[6]}"))
    campaign.import_file(path)
    model.connect(codex)
    model.respond = reading
    campaign.authoring.ingest(path)
    assert not campaign.inbox.accept_all(each.id for each in campaign.inbox.items()).problems
    (vault := tmp_path / "vault").mkdir()
    (vault / "Weir.md").write_text("The weir is old.\n\n## Night [from Chapter 7]\nIt is lanternless.\n")
    campaign.add_vault(vault, whole=True)
    campaign.record("Quillon", "A grave by the weir. See [[Nowhere]].", keys=["grave"], since="Chapter 7")
    campaign.record(
        "The bell", "It is bronze.\n\n## Toll [from Chapter 7]\nFor [[Saltgrave]].", keys=["bell"]
    )
    campaign.record("Odile", "She counts sacks.\nShe is merry.", keys=["Odile"], links=["The bell"])
    campaign.record("Salt house", "It is [[Odile]]'s.", links=["Odile"], rules={"requires": ["Odile"]})
    campaign.memory.add_tracker("Town", [{"name": "mood", "value": "calm"}])

    then = campaign.as_of(7)
    talk = then.librarian.begin(entry="Old Marrow")
    drafted = {"aliases": ["Tidebound"], "tags": ["perished"], "summary": "Much lamented."}
    model.script += [calls("write_draft", **drafted), "He is Tidebound now."]
    then.librarian.say(talk.id, "Bring him up to date.")
    then.librarian.save(talk.id)
    for tool, arguments in (
        (
            "revise_lore",
            {"entry": "Odile", "passage": "is merry", "content": "mourns", "title": "Odile, widowed"},
        ),
        (
            "record_lore",
            {"title": "Barrowmound", "content": "Where Marrow lies.", "category": "Barrowmounds"},
        ),
        ("reorganize_lore", {"entries": ["Salt house"], "category": "Bereft"}),
        ("track_lore", {"tracker": "Town", "field": "mood", "value": "funereal"}),
    ):
        assert not then.memory.call(tool, arguments).failed
    campaign.configure({"memory.approve": ["revise"], "recall.as_of": 7})
    assert not then.memory.call("revise_lore", {"entry": "The bell", "content": "It wears a shroud."}).failed
    provider.script.append("She reads his epitaph.")
    server.post(
        "/c/ashvale/v1/chat/completions", json={"model": "m", "messages": MESSAGES}
    ).raise_for_status()
    campaign.configure({"recall.as_of": None})
    model.respond = lambda _asked: "Yes."


def text_of(response):
    assert response.status_code < 500, response.url
    if not response.content.startswith(b"PK"):
        return response.text
    with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
        return " ".join(f"{name} {archive.read(name).decode()}" for name in archive.namelist())


def by_get(server, campaign, chapter):
    """Every route of a campaign, with every id that there is. A new route is swept without being named."""
    routes = [
        path for path, methods in server.get("/openapi.json").json()["paths"].items() if "get" in methods
    ]
    routes += [each.path for each in page_data.router.routes if "GET" in each.methods]
    routes += ["/c/{campaign}/codex", "/c/{campaign}/feed"]
    lore = [each.id for each in campaign.entries() if each.kind not in ("chapter", "recap")]
    ids = {
        "entry_id": lore,
        "book": [each.id for each in campaign.books()],
        "chat_id": [each["id"] for each in server.get(f"{REST}/chats").json()],
        "trace_id": [each["id"] for each in server.get(f"{REST}/traces").json()],
        "item_id": [each.id for state in ("open", "accepted") for each in campaign.inbox.items(state=state)],
        "conversation_id": [each.id for each in campaign.librarian.conversations()],
    }
    queries = {
        "/export": [{"format": each} for each in FORMATS],
        "/search": [{"query": ASKED}],
        "/cards": [{}, {"query": ASKED}],
        "/inbox": [{}, {"state": "accepted"}],
        "/map": [{}, *({"entry": each} for each in lore)],
        "/traces/{trace_id}/why": [{"entry": each} for each in lore],
    }
    for route in routes:
        _, ours, own = route.partition("{campaign}")
        if ours and own not in UNDATED:
            name = "".join(re.findall(r"{(\w+)}", own))
            for value in ids[name] if name else [""]:
                path = route.format_map({"campaign": "ashvale", name: value})
                for query in queries.get(own, [{}]):
                    yield (
                        f"GET {route} {query.get('format', '')}",
                        text_of(server.get(path, params=query | {"as_of": chapter})),
                    )


def by_post(server, chapter):
    bodies = [("recall", {"messages": MESSAGES, "mode": mode}) for mode in ("auto", "keywords")]
    modes = ("two-stage", "ai-only", "collapsed", "traversal")
    bodies += [("controller/preview", {"messages": MESSAGES, "mode": mode}) for mode in modes]
    for route, body in bodies:
        response = server.post(f"{REST}/{route}", params={"as_of": chapter}, json=body).raise_for_status()
        yield f"POST {route} {body['mode']}", response.text
    order = {"campaign": "ashvale", "offline": True, "as_of": chapter}
    yield "POST doctor", server.post("/api/doctor", json=order).raise_for_status().text


def by_mcp(server, chapter):
    arguments = {
        "recall_lore": {"queries": [ASKED, "Old Marrow", "Odile"]},
        "list_lore": {},
        "browse_lore": {},
    }

    async def session():
        async with Client(f"{server.base_url}/c/ashvale/mcp?as_of={chapter}") as client:
            found = {"tools": (tools := (await client.list_tools()).tools)}
            for tool in (each.name for each in tools if each.annotations.read_only_hint):
                found[tool] = await client.call_tool(tool, arguments[tool])
                assert not found[tool].is_error
            resources = (await client.list_resources()).resources
            found["resources"] = [resources, *[await client.read_resource(each.uri) for each in resources]]
            for prompt in (await client.list_prompts()).prompts:
                found[prompt.name] = await client.get_prompt(prompt.name, {prompt.arguments[0].name: ASKED})
            return found

    return ((f"MCP {name}", repr(found)) for name, found in asyncio.run(session()).items())


def by_models(server, model, chapter):  # noqa: F811
    """All that a model is sent, when it uses each tool that reads the lore."""

    def sent(route, body, script=()):
        model.asked.clear()
        model.script += script
        answer = (
            server.post(f"{REST}/{route}", params={"as_of": chapter}, json=body).raise_for_status().json()
        )
        while answer.get("state") in ("queued", "running"):
            answer = server.get(f"/api/jobs/{answer['id']}").json()
        assert model.asked and not model.script
        return json.dumps([answer, *(each.body for each in model.asked)])

    talk = server.post(f"{REST}/librarian", params={"as_of": chapter}, json={"entry": "Old Marrow"}).json()
    script = [calls("search_lore", query=ASKED), calls("list_lore"), calls("find_similar", title="The grave")]
    script += [
        calls("read_entry", title="The bell", full=True),
        calls("follow_links", title="The bell", direction="back"),
    ]
    yield "the librarian", sent(f"librarian/{talk['id']}/messages", {"message": "Look."}, script)
    yield "the scribe", sent("scribe/chat", {"messages": MESSAGES}, [calls("recall_lore", queries=[ASKED])])
    yield "summaries", sent("summaries", {})
    yield "keys", sent("keys", {"model": True})


def test_what_chapter_7_tells_comes_by_no_road_as_of_chapter_5(planted, campaign, server, model):  # noqa: F811
    def carried(chapter):
        found = {}
        for some in (
            by_get(server, campaign, chapter),
            by_post(server, chapter),
            by_mcp(server, chapter),
            by_models(server, model, chapter),
        ):
            for road, text in some:
                found.setdefault(road.strip(), set()).update(word for word in PLANTED if word in text.lower())
        return found

    later = carried("7")
    assert {road: words for road, words in carried("5").items() if words} == {}
    assert set().union(*later.values()) == set(PLANTED)
    silent = [road for road, words in later.items() if not words and not road.startswith("GET")]
    assert silent == ["MCP tools"]
    assert sum(bool(words) for road, words in later.items() if road.startswith("GET")) >= 25
