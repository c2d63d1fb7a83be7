"""Passages, the recalled past and the switch for spoilers, as the pages show them."""

import json

from playwright.sync_api import expect

from tests.web.visitor import card, choose_file, dialog, press

_DULL = "\n\n".join(
    f"Ledger page {n} lists tallow, twine and lamp oil bought in that week." for n in range(120)
)
_WANTED = "The ferryman's parrot is called Bosun, and bites strangers."
_KEY = "I bury the silver key under the third pear tree."


def test_search_shows_the_passage_and_the_feed_and_playground_the_past(visitor, campaign, provider):
    campaign.record("The ledger", f"{_DULL}\n\n{_WANTED}", keys=["ledger"])
    tab = visitor.open()
    tab.get_by_role("searchbox").fill("what is the parrot called?")
    expect(card(tab, "The ledger")).to_contain_text(_WANTED)
    expect(card(tab, "The ledger")).not_to_contain_text("Ledger page")
    story = [_KEY, *(f"It rains on day {n}, all day long." for n in range(9)), "Well?"]
    provider.script += ["Nobody answers.", "She shrugs."]
    visitor.say(*story, chat="one")
    visitor.say(
        *story[-3:], "Nobody answers.", "I open the ledger. Where did I bury the silver key?", chat="one"
    )
    tab = visitor.open("feed")
    latest = tab.locator("article.turn").first
    expect(latest).to_contain_text(f"12 messages ago {_KEY}")
    expect(latest).to_contain_text("in part")
    latest.get_by_role("link", name="Replay in the playground").click()
    tab.get_by_role("button", name="Compare").click()
    expect(tab.locator("section.result").first).to_contain_text("in part")
    expect(tab.locator("section.result").first).to_contain_text(_KEY)


def test_an_import_offers_only_when_named_and_the_books_page_takes_it_back(visitor, campaign, tmp_path):
    entries = [{"comment": "Law", "key": [], "content": "No magic.", "constant": True}]
    (path := tmp_path / "twists.json").write_text(json.dumps({"entries": entries}))
    tab = visitor.open("files")
    choose_file(tab, "Choose files", path)
    dialog(tab).get_by_label("Campaign").select_option("harkwell")
    press(dialog(tab), "Import")
    expect(dialog(tab)).to_contain_text("Its constants add about")
    with tab.expect_response("**/api/books/*"):
        dialog(tab).get_by_label("only when named").check()
    assert [book.name for book in campaign.books() if book.only_when_named] == ["twists"]
    tab = visitor.open("books")
    with tab.expect_response("**/api/books/*"):
        card(tab, "twists").get_by_label("Only when named").uncheck()
    assert not any(book.only_when_named for book in campaign.books())
