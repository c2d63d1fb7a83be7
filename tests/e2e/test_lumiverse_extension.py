"""The Lumiverse extension in Chromium, against the real server and a stand-in for its host.

The stand-in follows the host's published types, and its source where they differ.
It proves our side of them, and nothing of Lumiverse itself.
"""

import json
import re

import httpx
import pytest
from playwright.sync_api import expect

from lorestone.core.settings import Settings
from tests.support.noting import long_tale
from tests.support.played import Played
from tests.support.sillytavern import browser_page

HOST = """async ({ backend, frontend, address }) => {
    const host = (window.host = { toasts: [], on: {}, stored: { address }, down: false });
    const toast = (text, options) => host.toasts.push({ text, to: options?.userId });
    const marsh = { id: "m", name: "The marsh", description: "" };
    const eels = [0, 1, 2].map((n) => ({ uid: `u${n}`, key: [`eel${n}`], content: `Bites ${n}.` }));
    const paged = (all) => async ({ offset }) => ({ data: all.slice(offset, offset + 2), total: all.length });
    window.spindle = {
        registerInterceptor: (handler) => (host.intercept = handler),
        registerWorldInfoInterceptor: (handler) => (host.worldInfo = handler),
        on: (name, handler) => (host.on[name] = handler),
        onFrontendMessage: (handler) => (host.toBackend = handler),
        sendToFrontend: (payload) => host.toFrontend(payload),
        cors: (url, options) => (host.down ? Promise.reject(new Error("refused")) : relay(url, options)),
        userStorage: { getJson: async () => host.stored, setJson: async (_, value) => (host.stored = value) },
        chats: { get: async () => ({ character_id: host.character }) },
        characters: { get: async (id) => ({ name: { odile: "Odile", tib: "Tib" }[id] }) },
        world_books: {
            list: paged([marsh]),
            get: async () => marsh,
            entries: { list: (_id, options) => paged(eels)(options) },
        },
        toast: { info: toast, warning: toast },
        generate: { quiet: async ({ messages }) => ({ content: (host.asked = messages) && host.answer }) },
        log: { warn: toast },
    };
    const load = (code) => import(URL.createObjectURL(new Blob([code], { type: "text/javascript" })));
    await load(backend);
    (await load(frontend)).setup({
        dom: { addStyle: (css) => (document.head.innerHTML = `<style>${css}</style>`) },
        ui: { registerDrawerTab: () => ({ root: document.body, onActivate: () => () => {} }) },
        getActiveChat: () => ({ chatId: "one", characterId: "tib" }),
        sendToBackend: (payload) => host.toBackend(payload, "user"),
        onBackendMessage: (handler) => (host.toFrontend = handler),
    });
}"""


def relay(url, options):
    body = options.get("body")
    answer = httpx.request(options["method"], url, headers=options["headers"], content=body, trust_env=False)
    return {"status": answer.status_code, "headers": {}, "body": answer.text}


@pytest.fixture
def page(cli, server, campaign, tmp_path):
    campaign.record("The law", "No magic.", rules={"constant": True})
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])
    folder = tmp_path / "extension"
    assert cli("install", "lumiverse", folder).returncode == 0
    manifest = json.loads((folder / "spindle.json").read_text())
    assert {"version", "name", "identifier", "author", "github", "homepage", "permissions"} <= set(manifest)
    assert all(manifest[name].startswith("https://") for name in ("github", "homepage"))
    assert "chats" in manifest["permissions"]
    code = {part: (folder / manifest[f"entry_{part}"]).read_text() for part in ("backend", "frontend")}
    assert not re.search(r"\beval\b|Function\(|atob", "".join(code.values()))
    with browser_page() as opened:
        opened.expose_function("relay", relay)
        opened.evaluate(HOST, code | {"address": str(server.base_url)})
        yield opened


def generate(page, *texts, reply="Rain.", character="odile", dry=False):
    story = [
        {
            "role": ("user", "assistant")[n % 2],
            "content": text,
            "__isChatHistory": True,
            "sourceIndexInChat": n,
        }
        for n, text in enumerate(texts)
    ]
    context = {"userId": "user", "chatId": "one", "generationType": "normal", "dryRun": dry}
    page.evaluate("character => { host.character = character }", character)
    return page.evaluate(
        """async ([messages, context, content]) => {
            const result = await host.intercept(messages, context);
            await host.on.GENERATION_ENDED({ chatId: "one", content });
            return result;
        }""",
        [[{"role": "system", "content": "Narrate."}, *story], context, reply],
    )


def test_a_reply_gets_its_lore_and_the_drawer_shows_it_and_sends_a_book(page, server):
    result = generate(page, "We wait.", "Rain.", "!pin The law\nWe hail Marrow.", reply="He comes.")
    assert [each["content"] for each in result["messages"]] == [
        "Narrate.",
        "<The law>\nNo magic.\n</The law>",
        "We wait.",
        "Rain.",
        f"{Settings().placement.opening}\n<Old Marrow>\nKeeps the ferry.\n</Old Marrow>",
        "We hail Marrow.",
    ]
    assert [each["messageIndex"] for each in result["breakdown"]] == [1, 4]
    expect(page.get_by_role("listitem")).to_contain_text("Old Marrow")
    [chat] = server.get("/api/campaigns/ashvale/chats").json()
    assert (chat["hint"], chat["length"]) == ("one", 4)

    generate(page, "We wait.", "Rain.", "A preview of Marrow.", dry=True)
    assert server.get("/api/campaigns/ashvale/chats").json() == [chat]

    generate(page, "!why")
    assert [toast["to"] for toast in page.evaluate("host.toasts")] == ["user"]
    cut_short = page.evaluate(
        """() => host.intercept([{ role: "user", content: "Marrow! \\ud83d", __isChatHistory: true }],
                                { userId: "user", chatId: "two", generationType: "normal" })"""
    )
    assert len(cut_short["breakdown"]) == 2

    page.get_by_role("button", name="Send it").click()
    expect(page.get_by_text("The marsh: 3 added, 0 updated.")).to_be_visible()
    expect(page.get_by_label("Campaign for Tib")).to_have_value("Tib")
    for character, gets_it in (("tib", True), ("odile", False)):
        assert ("Bites 2." in str(generate(page, "An eel2!", character=character))) == gets_it


def test_with_the_server_down_the_chat_goes_on_with_its_own_books_and_says_so_once(page):
    native = "host.worldInfo({ userId: 'user', entries: [{ id: 'a' }] })"
    expect(page.get_by_role("status")).to_have_text("Connected.")
    page.get_by_label("world books out").check()
    assert page.evaluate(native) == {"disabled": ["a"]}
    page.evaluate("host.down = true")
    assert [len(generate(page, "We hail Marrow.")) for _ in range(2)] == [2, 2]
    assert [toast["to"] for toast in page.evaluate("host.toasts")] == ["user"]
    assert page.evaluate(native) == {"disabled": []}


def test_the_memory_switch_lends_the_users_own_model(page, campaign):
    Played(campaign, *long_tale(13))
    page.evaluate("host.answer = 'They searched the mill for the lantern.'")
    expect(page.get_by_text("Memory is off.")).to_be_visible()
    page.get_by_label("Memory: keep").check()
    page.wait_for_function("host.asked")
    assert "On day 12" in page.evaluate("host.asked[1].content")
    while not (story := campaign.authoring.story_so_far()):
        page.wait_for_timeout(50)
    assert story == "They searched the mill for the lantern."
