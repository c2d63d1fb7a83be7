"""Set LORESTONE_SCREENSHOTS to a folder to keep a picture of each page."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from lorestone.server.pages import PAGES
from tests.web import evening
from tests.web.visitor import Visitor, serious_findings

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
            if folder := os.environ.get("LORESTONE_SCREENSHOTS"):
                name = page.partition("view=")[2] or page.partition("?")[0]
                tab.screenshot(path=Path(folder) / f"{name}-{look}.png")
            too_wide = tab.evaluate("document.documentElement.scrollWidth > innerWidth")
            if found := serious_findings(tab) + ["wider than the window"] * too_wide:
                faults[page] = found
    assert (faults, visitor.faults) == ({}, [])
