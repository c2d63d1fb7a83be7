import pytest
from playwright.sync_api import expect

from lorestone.server.pages import PAGES
from tests.web import evening
from tests.web.visitor import Visitor, dialog, press, serious_findings

LOOKS = {
    "light": {"color_scheme": "light"},
    "dark": {"color_scheme": "dark"},
    "narrow": {"viewport": {"width": 375, "height": 760}},
}
VIEWS = [f"story?view={view}" for view in ("trackers", "notebooks", "branches")]


@pytest.mark.parametrize("look", LOOKS)
def test_each_page_opens_fits_the_window_and_passes_axe(
    browser, server, codex, campaign, provider, model, look
):
    model.connect(codex)
    wren = campaign.entry("Wren Crake")
    queries = {"entry": f"?id={wren.id}", "tree": f"?at={wren.id}"}
    faults = {}
    with Visitor(browser, server, **LOOKS[look]) as visitor:
        evening.play(visitor, campaign, provider)
        tab = visitor.open()
        for page in [name + queries.get(name, "") for name in PAGES] + VIEWS:
            visitor.turn_to(tab, page)
            expect(tab.locator("main progress")).to_have_count(0)
            expect(tab.locator("h1")).not_to_have_text("This page didn't open")
            name = page.partition("view=")[2] or page.partition("?")[0]
            too_wide = tab.evaluate("document.documentElement.scrollWidth > innerWidth")
            if found := serious_findings(tab, f"{name}-{look}") + ["wider than the window"] * too_wide:
                faults[page] = found
    assert (faults, visitor.faults) == ({}, [])


def test_each_page_of_an_empty_campaign_opens(visitor, codex):
    codex.campaign("Öde & leer", create=True)
    tab = visitor.open(campaign="%C3%96de%20%26%20leer")
    for link in tab.get_by_role("navigation", name="Pages").get_by_role("link").all():
        link.click()
        expect(tab.locator("h1")).to_have_text(link.inner_text())
        expect(tab).to_have_title(f"{link.inner_text()} · Öde & leer · Lorestone")


def test_the_theme_is_chosen_and_kept(visitor):
    tab = visitor.open()
    press(tab, "Change the theme")
    press(tab, "Change the theme")
    expect(visitor.open().locator("body")).to_have_css("background-color", "rgb(20, 26, 27)")
    press(tab, "Change the theme")
    expect(tab.locator("body")).to_have_css("background-color", "rgb(244, 239, 228)")


def test_keys_lead_from_page_to_page_and_back_goes_back(visitor):
    tab = visitor.open()
    tab.keyboard.type("gf")
    expect(tab.locator("h1")).to_have_text("Feed")
    expect(tab.locator("main")).to_be_focused()
    tab.keyboard.press("?")
    expect(dialog(tab)).to_contain_text("New entry")
    assert serious_findings(tab, "shortcuts") == []
    tab.keyboard.press("Escape")
    tab.go_back()
    expect(tab.locator("h1")).to_have_text("Codex")


def test_a_phone_has_a_menu(browser, server):
    with Visitor(browser, server, **LOOKS["narrow"]) as visitor:
        tab = visitor.open()
        expect(tab.get_by_role("link", name="Feed")).to_be_hidden()
        press(tab, "Menu")
        assert serious_findings(tab, "menu-narrow") == []
        tab.get_by_role("link", name="Feed").click()
        expect(tab.locator("h1")).to_have_text("Feed")
        expect(tab.get_by_role("link", name="Feed")).to_be_hidden()


def test_an_entry_that_is_not_there_is_said_to_be_missing(visitor):
    visitor.expected_statuses = {404}
    expect(visitor.open("entry?id=gone").locator("main")).to_contain_text("no such entry")
