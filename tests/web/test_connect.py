"""Connect: a client in the browser, the servers on this machine, and an address for each provider."""

from playwright.sync_api import expect

from lorestone.connections import finding
from tests.support.provider import MODEL, Provider
from tests.web.visitor import dialog, expect_notice, press, serious_findings

SEND = """([address, model]) => fetch(address, {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: "Bearer key" },
    body: JSON.stringify({ model, messages: [{ role: "user", content: "Who is the mayor?" }] }),
}).then((answer) => answer.json()).then((answer) => answer.choices[0].message.content, () => "refused")"""


def test_a_site_that_is_refused_appears_and_works_once_it_is_allowed(visitor, browser, provider):
    tab = visitor.open("connect")
    with browser.new_context() as elsewhere:
        site, origin = elsewhere.new_page(), f"http://127.0.0.1:{provider.port}"
        site.goto(f"{origin}/v1/models")
        send = lambda: site.evaluate(SEND, [f"{visitor.origin}/c/harkwell/v1", MODEL])  # noqa: E731
        assert send() == "refused"
        expect(asking := tab.get_by_role("group", name=origin)).to_be_visible()
        assert serious_findings(tab, "connect-site") == []
        press(asking, "Allow")
        expect_notice(tab, "is allowed")
        assert send() == "The river runs on."
        press(tab, f"Stop allowing {origin}")
        expect_notice(tab, "no longer allowed")
        assert send() == "refused"


def test_a_server_is_found_and_gets_an_address_of_its_own(visitor, server, campaign, monkeypatch):
    with Provider() as local:
        monkeypatch.setattr(finding, "USUAL_PORTS", {"KoboldCpp": local.port})
        tab = visitor.open("connect")
        assert local.looked_up == []
        press(tab, "Find")
        press(tab, "Use KoboldCpp")
        expect_notice(tab, "saved")
        assert campaign.settings()["proxy.upstream"] == local.url

        press(tab, "Add a provider")
        press(dialog(tab), "Find")
        press(dialog(tab), "Use KoboldCpp")
        assert serious_findings(tab, "connect-found") == []
        press(dialog(tab), "Save")
        address = tab.get_by_role("group", name="the address for koboldcpp").inner_text()
        assert serious_findings(tab, "connect-providers") == []

        local.pages["/api/extra/true_max_context_length"] = {"value": 1024}
        story = [f"On day {n} we climb to the bell tower, and count the steps once more." for n in range(61)]
        turns = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(story)]
        server.post(address, json={"messages": [{"role": "system", "content": "Narrate."}, *turns]})
        assert local.last.body["model"] == MODEL
    visitor.turn_to(tab, "feed")
    expect(tab.get_by_text("Left out to make room")).to_contain_text("1,024 tokens, according to KoboldCpp")
    assert serious_findings(tab, "feed-left-out") == []
