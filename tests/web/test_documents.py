"""Documents through the import page, and the world as of a chapter."""

import gzip
import threading

from playwright.sync_api import expect

from lorestone.formats import wiki as wiki_format
from tests.formats.documents import article, wiki
from tests.support.novel import CHAPTERS, with_the_novel
from tests.web.visitor import card, choose_file, dialog, press, serious_findings

WIKI = wiki(
    article("Odile", "An abbess. [[Category:People]]"), article("The Weir", "Loud. [[Category:Places]]")
)


def _choose(visitor, path):
    tab = visitor.open("files")
    choose_file(tab, "Choose files", path)
    dialog(tab).get_by_label("Campaign").select_option("harkwell")
    press(dialog(tab), "Import")
    expect(tab.get_by_label("Places")).to_be_visible()
    return tab, tab.get_by_role("dialog", name="Which parts")


def test_a_wiki_is_imported_by_category(visitor, campaign, tmp_path):
    (path := tmp_path / "dump.xml.gz").write_bytes(gzip.compress(WIKI))
    tab, asking = _choose(visitor, path)
    asking.get_by_label("Find a category").fill("pla")
    asking.get_by_label("Places").check()
    assert serious_findings(tab, "categories") == []
    press(asking, "Import")
    expect(dialog(tab)).to_contain_text("1 added · read as mediawiki")
    assert {"The Weir", "Odile"} & {each.title for each in campaign.entries()} == {"The Weir"}


def test_an_import_shows_its_progress_and_can_be_stopped(visitor, campaign, tmp_path, monkeypatch):
    stopped = threading.Event()

    def endless(source, chosen, progress):
        try:
            while not stopped.wait(0.05):
                progress("Reading dump.xml", 1200, 3400)
        finally:
            stopped.set()

    monkeypatch.setattr(wiki_format, "read", endless)
    (path := tmp_path / "dump.xml").write_bytes(WIKI)
    tab, asking = _choose(visitor, path)
    press(asking, "Import")
    expect(dialog(tab)).to_contain_text("Reading dump.xml: 1,200 of 3,400")
    assert serious_findings(tab, "importing") == []
    press(dialog(tab), "Stop")
    expect(dialog(tab)).to_contain_text("Stopped. Nothing of it was imported.")
    assert stopped.wait(10)


def test_the_picker_keeps_a_later_death_off_the_pages_and_out_of_the_prompt(
    visitor, campaign, provider, tmp_path
):
    with_the_novel(campaign, tmp_path)
    tab = visitor.open()
    expect(card(tab, "Old Marrow").first).to_be_visible()
    expect(tab.locator("#page")).to_contain_text("drowned")
    tab.get_by_label("As of").select_option(CHAPTERS[4])
    expect(tab.locator("#frame")).not_to_contain_text("drown", ignore_case=True)
    assert serious_findings(tab, "as-of") == []
    with tab.expect_response("**/settings"):
        press(tab, "Do so for chats and players too")
    tab.locator("#rail summary").click()
    for page in ("Map", "Tree"):
        tab.get_by_role("link", name=page, exact=True).click()
        expect(tab.locator(f"#page:not([aria-busy=true]) [data-page={page.lower()}]")).to_be_visible()
        expect(tab.locator("#page")).not_to_contain_text("drown", ignore_case=True)
    provider.script.append("He waves.")
    visitor.say("What becomes of Marrow at the weir?", chat="one")
    sent = str(provider.received[-1]).lower()
    assert ("he keeps the ferry." in sent, "drowns" in sent, "below the weir" in sent) == (True, False, False)
