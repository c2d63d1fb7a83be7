"""Through Chromium's own WebMCP surface."""

import json

import pytest
from playwright.sync_api import expect

from tests.web.visitor import Visitor, card, expect_notice, press

_TOOLS = "document.modelContext.getTools().then(all => all.map(each => ({...each, window: null})))"
_CALL = """async ([name, given]) => {
    const tool = (await document.modelContext.getTools()).find(each => each.name == name);
    return document.modelContext.executeTool(tool, given);
}"""
_WIDE = {"viewport": {"width": 1600, "height": 900}}


@pytest.fixture
def agent(launch, server):
    with launch("--enable-features=WebMCP") as browser, Visitor(browser, server, **_WIDE) as visitor:
        tab = visitor.open()
        if not tab.evaluate("Boolean(document.modelContext?.getTools)"):
            pytest.skip("needs a Chromium with WebMCP")
        yield visitor, tab
    assert visitor.faults == []


def registered(tab, count):
    """The tools by name, once there are that many."""
    tab.evaluate(
        """count => new Promise((resolve, reject) => {
            const look = async () => (await document.modelContext.getTools()).length == count && resolve();
            document.modelContext.addEventListener("toolchange", look);
            setTimeout(reject, 30000, `There never were ${count} tools.`);
            look();
        })""",
        count,
    )
    return {tool["name"]: tool for tool in tab.evaluate(_TOOLS)}


def test_the_tools_are_those_of_the_one_definition_and_follow_the_settings(agent, campaign):
    _, tab = agent
    defined = campaign.memory.tools()
    tools = registered(tab, len(defined))
    for each in defined:
        tool, hints = tools[each.name], each.annotations
        assert (tool["description"], tool["inputSchema"]) == (each.description, each.parameters)
        assert tool["annotations"]["readOnlyHint"] == hints.readOnlyHint
        assert tool["annotations"]["consequentialHint"] == hints.destructiveHint
    campaign.configure({"tools.forget_lore": False})
    assert tools.keys() - registered(tab, len(defined) - 1).keys() == {"forget_lore"}


def test_an_agents_write_appears_in_every_tab_and_is_recalled_and_undone(agent, campaign):
    visitor, tab = agent
    other = visitor.open()
    registered(tab, len(campaign.memory.tools()))

    def use(name, **given):
        return json.loads(tab.evaluate(_CALL, [name, given]))

    assert not use("record_lore", title="A debt", content="The bandit chief owes us her life.")["isError"]
    expect_notice(tab, "Your agent wrote to A debt.")
    tab.locator(".toast").hover()
    for each in (tab, other):
        expect(card(each, "A debt")).to_be_visible()
    assert "owes us her life" in use("recall_lore", queries=["the bandit chief"])["content"][0]["text"]
    assert use("record_lore")["isError"]
    press(tab, "Undo")
    expect(card(other, "A debt")).to_have_count(0)


def test_with_an_agent_the_codex_has_the_layout_and_without_one_the_scribe_is_beside_it(
    agent, browser, server
):
    expect(agent[1].get_by_text("Tools offered to your agent")).to_be_visible()
    expect(agent[1].get_by_role("complementary", name="Scribe")).to_be_hidden()
    with Visitor(browser, server, **_WIDE) as visitor:
        visitor.context.add_init_script("delete Document.prototype.modelContext")
        expect(visitor.open().get_by_role("complementary", name="Scribe")).to_be_visible()
