"""The extension in the real SillyTavern, which talks to a scripted writer itself, with no proxy."""

import json
import os
import re
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

import lorestone
from lorestone import access_tokens, installer
from tests.support import sillytavern
from tests.support.noting import NotingProvider, chat_log, long_tale
from tests.support.playing import call, calling, results_in, tools_in
from tests.support.server import serving

FERRY, LAW, BEES = "Marrow keeps the ferry.", "No magic works on water.", "The monks keep bees."
WORLD = {
    0: {"uid": 0, "comment": "Old Marrow", "key": ["Marrow"], "content": FERRY},
    1: {"uid": 1, "comment": "The law", "key": [], "content": LAW, "constant": True},
}
NATIVE = {0: {"uid": 0, "comment": "Bees", "key": ["keeps the ferry"], "content": BEES}}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """One SillyTavern for all, since it is slow to start. It is paired, and has sent its book over."""
    folder = tmp_path_factory.mktemp("tavern")

    def prepare(data):
        installer.into_sillytavern(data)
        (data / "default-user" / "worlds").mkdir()
        for name, entries in (("Ashvale", WORLD), ("Native", NATIVE)):
            usual = {"keysecondary": [], "order": 100, "position": 0, "disable": False}
            book = {"entries": {uid: usual | entry for uid, entry in entries.items()}}
            (data / "default-user" / "worlds" / f"{name}.json").write_text(json.dumps(book))

    with ExitStack() as stack:
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("LORESTONE_HOME", str(folder))
        codex = stack.enter_context(lorestone.open(folder / "table.codex"))
        codex.configure({"embedder.model": "none"})
        codex.campaign("spare", create=True)
        provider, server = stack.enter_context(NotingProvider()), stack.enter_context(serving(codex.location))
        client = stack.enter_context(sillytavern.running(folder, provider.url, prepare=prepare))
        client.configure(stream_openai=True)
        client.meet("Odile", first_mes="Yes?")
        client.command("/world state=on silent=true Ashvale")
        page, status = client.page, client.page.locator("#lorestone-status")
        page.click("#extensions-settings-button .drawer-toggle")
        address = page.locator("#lorestone [name=address]")
        # On a busy machine, SillyTavern can miss a click that comes while its panel is still sliding open.
        for _ in range(10):
            if not address.is_visible():
                page.click("#lorestone .inline-drawer-toggle")
                page.wait_for_timeout(1500)
        address.fill(str(server.base_url))
        page.keyboard.press("Tab")
        expect(status).to_contain_text("lorestone pair")
        page.fill("#lorestone [name=token]", access_tokens.pair(codex._runtime, page.url))
        page.keyboard.press("Tab")
        expect(status).to_have_text("Connected.")
        page.click("#lorestone-send")
        expect(page.locator("#lorestone-sent")).to_have_text("Ashvale: 2 added, 0 updated.")
        page.click("#extensions-settings-button .drawer-toggle")
        yield SimpleNamespace(
            client=client, provider=provider, campaign=codex.campaign("Odile"), server=server
        )


@pytest.fixture
def client(table):
    table.client.command("/newchat")
    table.provider.script.clear()
    before = table.client.run("return structuredClone(ctx.extensionSettings.lorestone)")
    yield table.client
    table.client.run("ctx.extensionSettings.lorestone = argument", before)


def prefer(client, **changes):
    client.run("Object.assign(ctx.extensionSettings.lorestone, argument)", changes)


def photograph(client, name):
    if folder := os.environ.get("LORESTONE_SCREENSHOTS"):
        client.page.screenshot(path=f"{folder}/{name}.png")


def test_lore_goes_in_once_and_each_reply_shows_what_it_used(client, table):
    client.send("We hail Marrow.")
    prompt = table.provider.last.text
    assert (prompt.count(FERRY), prompt.count(LAW)) == (1, 1)
    assert f"<Old Marrow>\n{FERRY}\n</Old Marrow>\nWe hail Marrow." in prompt
    client.page.click(".last_mes .lorestone-used")
    expect(client.page.locator(".lorestone-report")).to_contain_text("Old Marrow named: “Marrow”")
    photograph(client, "used")
    client.page.click("dialog[open] .popup-button-ok")
    client.page.click("#extensions-settings-button .drawer-toggle")
    expect(client.page.locator("#lorestone-feed li").first).to_contain_text("Old Marrow")
    client.page.locator("#lorestone-feed").scroll_into_view_if_needed()
    photograph(client, "panel")
    notebooks = client.page.locator("#lorestone-links").get_by_text("notebooks").get_attribute("href")
    assert notebooks == f"{table.server.base_url}/c/Odile/story?view=notebooks"
    client.page.uncheck("#lorestone [name=gems]")
    expect(client.page.locator(".lorestone-used")).to_have_count(0)
    client.page.check("#lorestone [name=gems]")
    client.page.click("#extensions-settings-button .drawer-toggle")


def test_lore_can_be_named_prompts_or_at_a_depth_and_scanned(client, table):
    client.command("/world state=on silent=true Native")
    prefer(client, placement="manager")
    client.send("We hail Marrow.")
    prompt = table.provider.last.text
    assert prompt.count(FERRY) == 1 and prompt.index(LAW) < prompt.index(FERRY) < prompt.index("Yes?")
    assert BEES not in prompt
    prefer(client, placement="chat", depth=0, role="user", scannable=True)
    client.swipe()
    last = table.provider.last.body["messages"][-1]
    assert last["role"] == "user" and FERRY in last["content"] and table.provider.last.text.count(FERRY) == 1
    assert BEES in table.provider.last.text
    client.command("/world state=off silent=true Native")


def test_the_writers_memories_follow_swipes_even_with_the_same_text(client, table):
    provider = table.provider
    table.campaign.configure({"tools.enabled": True})
    client.configure(function_calling=True)
    provider.script.extend(
        [calling(call("revise_lore", entry="Old Marrow", content="He is dead.")), "A splash."]
    )
    client.send("A wave strikes Marrow.")
    assert client.last_message() == "A splash."
    assert "recall_lore" in tools_in(provider.last.body) and results_in(provider.last.body) == [
        "Revised Old Marrow."
    ]
    client.page.click(".last_mes .lorestone-used")
    expect(client.page.locator(".lorestone-report")).to_contain_text("revise_lore wrote Old Marrow")
    client.page.click("dialog[open] .popup-button-ok")

    provider.script.append("A splash.")
    client.swipe()
    assert "dead.\n</Old Marrow>" not in provider.last.text
    client.swipe_back()
    client.send("We search for Marrow.")
    assert "dead.\n</Old Marrow>" in provider.last.text
    client.configure(function_calling=False)
    table.campaign.configure({"tools.enabled": False})


def test_a_narrators_line_is_recalled_in_a_sequel_unless_it_was_hidden(client, table):
    client.command("/sys A drowned bell tolls beneath the millpond.")
    client.send("I bury the silver key under the pear tree.")
    client.command("/hide 2")
    client.send("We walk on.")
    earlier = table.server.get("/api/campaigns/Odile/chats").json()[0]["id"]
    client.command("/newchat")
    client.command(f"/setvar key=loreAfter {earlier}")
    client.send("What tolls beneath the millpond? Where did I bury the silver key?")
    assert "A drowned bell" in table.provider.last.text
    assert "pear tree" not in table.provider.last.text
    turns = table.server.get(f"/api/campaigns/Odile/chats/{earlier}").json()["turns"]
    assert turns[1]["role"] == "system"


def test_commands_work_and_never_reach_the_writer(client, table):
    asked = len(table.provider.received)
    client.send_for_no_reply("!pin Old Marrow")
    expect(client.page.locator("#toast-container")).to_contain_text("Pinned in this chat: Old Marrow.")
    expect(client.page.locator("#chat .mes")).to_have_count(1)
    assert len(table.provider.received) == asked
    client.send("!remember Ren fears eels\nWe row.")
    assert FERRY in table.provider.last.text and "!remember" not in table.provider.last.text
    client.send("What does Ren fear? Eels?")
    assert "<Ren fears eels>" in table.provider.last.text
    client.send("!forget Nobody\nWe row on.")
    expect(client.page.locator("#toast-container")).to_contain_text("!forget Nobody was not carried out.")
    client.send("!forget Ren fears eels\nWe land.")
    expect(client.page.locator("#toast-container")).to_contain_text("Ren fears eels")


def test_a_chat_goes_on_when_sillytavern_is_slow_to_save_it(client, table):
    client.run(
        """const save = window.usualFetch = window.fetch;
        window.fetch = async (address, options) => {
            if (address == '/api/chats/save') await new Promise(done => setTimeout(done, 600));
            return save(address, options);
        }"""
    )
    table.provider.script.extend(["Who calls?", "He rows.", "He waits."])
    client.send("We shout.")
    client.send("We hail Marrow.")
    client.swipe()
    client.run("window.fetch = usualFetch")
    assert client.last_message() == "He waits." and table.provider.last.text.count(FERRY) == 1


def test_with_the_server_down_the_chat_goes_on_with_its_own_book_and_says_so_once(client, table):
    client.page.route(f"{table.server.base_url}/**", lambda route: route.abort("connectionrefused"))
    client.run(
        "window.warned = 0; toastr.subscribe(t => warned += t.state == 'visible' && t.map.type == 'warning')"
    )
    for _ in range(2):
        client.send("We hail Marrow.")
        assert table.provider.last.text.count(FERRY) == 1 and "<Old Marrow>" not in table.provider.last.text
    assert client.run("return warned") == 1
    client.page.unroute_all()


def test_one_switch_gives_an_imported_chat_its_story_and_a_new_chat_none(client, table, tmp_path):
    tale = long_tale(1001)
    (log := tmp_path / "The search.jsonl").write_text(chat_log(tale))
    client.load_chat(chat_log(tale))
    table.campaign.import_file(log)
    client.page.click("#extensions-settings-button .drawer-toggle")
    cost = client.page.locator("#lorestone-remembering")
    expect(cost).to_contain_text("Catching up with 1,000 messages of “The search” takes about 35 calls")
    cost.scroll_into_view_if_needed()
    photograph(client, "memory")
    client.page.check("#lorestone-memory")
    expect(cost).to_have_text(re.compile(r"^Memory is on\. It asks .* more\.$"), timeout=120_000)
    client.page.click("#extensions-settings-button .drawer-toggle")
    try:
        client.send("What has happened so far?")
        assert "<story_so_far>\nWe searched." in table.provider.last.text and len(table.provider.asked) >= 33
        client.command("/newchat")
        client.send("What has happened so far? Did we search the mill?")
        assert "On day" not in table.provider.last.text
    finally:
        table.campaign.configure({"memory.enabled": False})


def test_a_text_completion_backend_gets_the_lore(client, table):
    """Last, since it leaves SillyTavern on that backend."""
    prompts = []

    def complete(route):
        prompts.append(route.request.post_data_json["prompt"])
        route.fulfill(json={"choices": [{"text": "He rows."}]})

    client.page.route("**/api/backends/text-completions/generate", complete)
    client.page.route(
        "**/api/backends/text-completions/status",
        lambda route: route.fulfill(json={"result": "m", "data": []}),
    )
    client.run("Object.assign(ctx.textCompletionSettings, { streaming: false })")
    client.command("/api quiet=true generic")
    client.command(f"/api-url api=generic connect=true {table.provider.url}")
    client.page.wait_for_function("SillyTavern.getContext().onlineStatus != 'no_connection'")
    client.send("We hail Marrow.")
    assert prompts[-1].count(FERRY) == 1 and "<Old Marrow>" in prompts[-1]
    assert client.last_message() == "He rows."
