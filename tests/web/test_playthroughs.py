"""The writer is scripted: these prove the pages, and nothing of what a real model would write."""

from playwright.sync_api import expect

from tests.support.playing import call, calling
from tests.web.visitor import card, dialog, expect_notice, press, serious_findings


def play_twice(visitor, campaign, provider):
    campaign.configure({"tools.enabled": True})
    promise = call("record_lore", title="Ren's promise", content="Ren owes Wren Crake a silver whistle.")
    provider.script += [
        calling(promise, call("revise_lore", entry="Wren Crake", content="She limps.")),
        "Dawn.",
    ]
    visitor.say("I promise Wren my whistle.", chat="first")
    visitor.say("A fresh party steps off the coach.", chat="second")


def test_the_codex_shows_each_playthrough_and_a_memory_is_made_canon(visitor, campaign, provider):
    play_twice(visitor, campaign, provider)
    tab = visitor.open("codex")
    expect(card(tab, "Ren's promise")).to_contain_text("not in canon")
    tab.get_by_label("Playthrough").select_option(label="A fresh party steps off the coach.")
    expect(card(tab, "Ren's promise")).to_have_count(0)
    tab.get_by_label("Playthrough").select_option(label="I promise Wren my whistle.")
    expect(card(tab, "Wren Crake")).to_contain_text("differs from canon")
    assert serious_findings(tab, "playthrough") == []
    card(tab, "Ren's promise").get_by_role("link", name="Ren's promise").click()
    press(tab, "Make it canon")
    press(dialog(tab), "Make it canon")
    expect(tab.get_by_text("not in canon")).to_have_count(0)
    canon = campaign.playthrough("canon")
    assert "whistle" in canon.entry("Ren's promise").content
    assert "She limps." not in canon.entry("Wren Crake").content


def test_the_feed_offers_a_new_chat_the_last_story_and_the_story_page_undoes_it(visitor, campaign, provider):
    play_twice(visitor, campaign, provider)
    tab = visitor.open("feed")
    expect(tab.get_by_text("This chat starts afresh.")).to_be_visible()
    assert serious_findings(tab, "offer") == []
    press(tab, "Continue that story")
    expect(tab.get_by_text("This chat starts afresh.")).to_have_count(0)
    tab = visitor.open("story?view=memories")
    expect(tab.get_by_role("region", name="Wren Crake")).to_contain_text("She limps.")
    assert serious_findings(tab, "memories") == []
    tab.get_by_label("This chat continues").select_option("")
    press(tab, "Save")
    expect(tab.get_by_text("Nothing differs from canon")).to_be_visible()
    press(tab, "Undo")
    press(tab, "Make all of it canon")
    press(dialog(tab), "Make it canon")
    expect_notice(tab, "2 entries made canon.")
    assert "She limps." in campaign.playthrough("canon").entry("Wren Crake").content
