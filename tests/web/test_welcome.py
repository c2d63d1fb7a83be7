"""The guided first visit, typed and clicked through."""

import re

from playwright.sync_api import expect

from lorestone.server import phone
from tests.support.tavern_folder import tavern_folder
from tests.web.visitor import press, serious_findings, settled


def go_on(tab, heading):
    tab.get_by_role("link", name="Next").click()
    expect(tab.get_by_role("heading", name=heading)).to_be_visible()


def test_a_new_user_gets_their_own_lore_and_past(visitor, provider, tmp_path, monkeypatch):
    monkeypatch.setattr(phone, "local_address", lambda: "127.0.0.2")
    tab = visitor.open("welcome?first")
    tab.get_by_text("Bring it all from SillyTavern").click()
    tab.get_by_label("SillyTavern's folder").press_sequentially(f'"{tavern_folder(tmp_path / "ST")}"')
    tab.keyboard.press("Enter")
    tab.get_by_label("Odile").check()
    press(tab, "Bring them over")
    expect(tab.get_by_text("Odile: 4 new entries, 43 messages.")).to_be_visible()
    assert serious_findings(tab, "welcome-world") == []
    expect(tab.get_by_text("Next goes on with Odile.")).to_be_visible()

    go_on(tab, "Who writes your replies?")
    tab.get_by_label("Provider's address").fill(provider.url)
    assert serious_findings(tab, "welcome-provider") == []
    go_on(tab, "Point your chat client here")
    expect(tab.get_by_text(f"{visitor.origin}/c/Odile/v1")).to_be_visible()
    tab.get_by_text("Use it from my phone").click()
    press(tab, "Let my phone in")
    tab.get_by_alt_text("QR code").scroll_into_view_if_needed()
    assert serious_findings(tab, "welcome-phone") == []
    press(tab, "Shut all phones out")
    expect(tab.get_by_role("button", name="Let my phone in")).to_be_visible()
    go_on(tab, "Should it remember?")
    expect(tab.get_by_text("Memory is off.")).to_be_visible()
    assert serious_findings(tab, "welcome-memory") == []
    go_on(tab, "Send a message")

    latest = [f"We row past buoy {n}." for n in range(31, 40)]
    visitor.say(*latest, "Marrow, where did I bury the sapphire?", campaign="Odile")
    expect(tab.locator(".thread")).to_contain_text(re.compile("Marrow.*under the third willow"))
    assert "and is deaf" in provider.last.text and "third willow" in provider.last.text
    assert serious_findings(tab, "welcome-message") == []
    press(tab, "Finish")
    settled(tab)
    expect(visitor.open("welcome?first")).to_have_url(re.compile("/codex$"))


def test_connect_says_when_it_is_paused(visitor, campaign):
    visitor.say("We look into the gorge.")
    campaign.configure({"proxy.paused": True})
    tab = visitor.open("connect")
    expect(tab.locator(".beacon")).to_contain_text("Paused")
    press(tab, "Resume")
    expect(tab.locator(".beacon")).to_contain_text("Connected")
