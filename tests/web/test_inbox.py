"""The librarian is scripted: this proves the plumbing, and nothing of a real model's drafts."""

from playwright.sync_api import expect

from lorestone.core.change import Change
from tests.support.models import calls
from tests.web.evening import propose
from tests.web.visitor import card, dialog, expect_notice, keep_picture, press, serious_findings


def test_items_arrive_live_and_are_edited_accepted_rejected_and_reopened(visitor, campaign):
    gull = campaign.record(title="Gull", content="Steals chips daily.")
    tab = visitor.open("inbox")
    revision = Change(entry_id=gull.id, fields={"content": "Steals hats daily."})
    propose(campaign, kind="update", title="Gull", entry_id=gull.id, changes=[revision])
    propose(campaign, kind="gap", title="Who is the postman?")
    expect(tab.locator("#rail .count")).to_have_text("2")
    expect(card(tab, "Gull").locator("ins")).to_have_text("hats")
    press(card(tab, "Gull"), "Edit")
    tab.get_by_label("Content").fill("Steals wigs daily.")
    press(tab, "Save the proposal")
    expect(card(tab, "Gull").locator("ins")).to_have_text("wigs")
    campaign.revise(gull.id, version=1, content="Steals nothing.")
    press(tab, "Base it on the entry as it is now")
    press(tab, "Accept")
    expect(card(tab, "Gull")).to_have_count(0)
    expect(card(tab, "Who is the postman?")).to_be_focused()
    assert campaign.entry("Gull").content == "Steals wigs daily."
    press(tab, "Reject")
    expect(tab.get_by_text("Nothing is waiting")).to_be_visible()
    press(tab, "Rejected")
    press(tab, "Reopen")
    expect(tab.locator("#rail .count")).to_have_text("1")


def test_a_manuscript_fills_the_inbox_and_all_is_accepted_at_once(visitor, campaign, tmp_path):
    chapter = tmp_path / "chapter.md"
    chapter.write_text(
        "We met Odile Varn there. Then Odile Varn sent for Tobias Renk, and Tobias Renk came.\n\n" * 4
    )
    tab = visitor.open("inbox")
    press(tab, "Look for work")
    dialog(tab).get_by_label("Read a manuscript").check()
    dialog(tab).get_by_label("File", exact=True).set_input_files(chapter)
    assert serious_findings(tab, "passes") == []
    press(dialog(tab), "Start")
    press(tab, "Accept these 2")
    press(dialog(tab), "Accept")
    expect_notice(tab, "2 items accepted.")
    assert {"Odile Varn", "Tobias Renk"} <= {each.title for each in campaign.entries()}
    for entry in campaign.entries()[:3]:
        revision = Change(entry_id=entry.id, fields={"content": "Theirs."})
        propose(campaign, kind="update", title=entry.title, entry_id=entry.id, changes=[revision])
        campaign.revise(entry.id, version=entry.version, content="Ours.")
    press(tab, "Accept these 3")
    press(dialog(tab), "Accept")
    expect_notice(tab, "3 items are still waiting. The first: ")
    keep_picture(tab, "inbox-refused")


def test_a_draft_of_an_entry_that_has_changed_since_is_saved_over_it_only_when_asked(visitor, campaign):
    visitor.expected_statuses = {409}
    gull = campaign.record(title="Gull", content="Steals chips.")
    tab = visitor.open(f"entry?id={gull.id}")
    press(tab, "Revise with the librarian")
    tab.get_by_label("Content").fill("Steals hats.")
    campaign.revise(gull.id, version=1, content="Steals nothing.")
    press(tab, "Save to the codex")
    expect(dialog(tab)).to_contain_text("Save over the newer version?")
    assert campaign.entry("Gull").content == "Steals nothing."
    press(dialog(tab), "Save over it")
    expect_notice(tab, "Gull is in the codex.")
    assert campaign.entry("Gull").content == "Steals hats."


def test_the_librarian_drafts_beside_the_chat_and_sees_what_was_typed_there(visitor, codex, campaign, model):
    model.connect(codex)
    model.script += [calls("write_draft", title="The postman", content="He is **late**."), "Here is a draft."]
    propose(campaign, kind="gap", title="Who is the postman?")
    tab = visitor.open("inbox")
    press(tab, "Take it to the librarian")
    tab.get_by_label("Kind", exact=True).and_(tab.locator("input")).fill("courier")
    tab.get_by_label("Ask the librarian").fill("Draft him.")
    tab.keyboard.press("Enter")
    expect(tab.locator(".remark .prose")).to_have_text("Here is a draft.")
    expect(tab.get_by_label("Content")).to_have_value("He is **late**.")
    assert "courier" in model.asked[0].text
    assert serious_findings(tab, "librarian-talking") == []
    tab.get_by_label("Content").fill("He is early.")
    press(tab, "Save to the codex")
    expect_notice(tab, "The postman is in the codex.")
    postman = campaign.entry("The postman")
    assert (postman.content, postman.kind, campaign.inbox.items()) == ("He is early.", "courier", [])


def test_a_bulk_accept_waits_for_typing_says_what_it_bins_and_is_undone_as_one(visitor, campaign):
    campaign.record(title="Twice pie", content=campaign.entry("Twice pie").content)
    tab = visitor.open("inbox")
    press(tab, "Look for work")
    dialog(tab).get_by_label("Review the lore").check()
    press(dialog(tab), "Start")
    expect(tab.locator("main .notice")).to_be_visible()
    expect(tab.locator("article:has(.kind:text('duplicate')) h2")).to_contain_text("Twice pie")
    before, accept = campaign.entries(), tab.get_by_role("button", name="Accept these")
    propose(campaign, kind="gap", title="The postman")
    press(card(tab, "The postman"), "Edit")
    tab.get_by_label("Content").fill("He is late.")
    accept.click()
    expect_notice(tab, "You are editing The postman.")
    press(tab, "Save the proposal")
    expect(card(tab, "The postman").locator("ins").last).to_have_text("He is late.")
    accept.click()
    expect(dialog(tab)).to_contain_text("Accepting puts 1 entry in the bin: Twice pie.")
    assert serious_findings(tab, "bulk-accept") == []
    press(dialog(tab), "Accept")
    expect_notice(tab, "items accepted.")
    assert campaign.entry("The postman").content == "He is late."
    press(tab, "Undo")
    expect_notice(tab, "Undone.")
    assert [each.id for each in campaign.entries()] == [each.id for each in before]
