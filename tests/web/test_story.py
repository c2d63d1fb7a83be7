"""The models are scripted: these prove the plumbing, and nothing of what a real one would write."""

from playwright.sync_api import expect

from tests.web import evening
from tests.web.visitor import card, dialog, expect_notice, press, serious_findings


def test_the_timeline_has_recaps_in_order_with_their_arc_and_the_scribe_adds_one(
    visitor, codex, campaign, provider, model
):
    evening.play(visitor, campaign, provider)
    model.connect(codex)
    model.respond = lambda _asked: {"title": "Felt boots", "recap": "Wren told Ren to wear felt."}
    tab = visitor.open("story")
    expect(tab.locator(".timeline h2")).to_have_text(
        ["A wet arrival", "A guide is found", "The price of a whistle"]
    )
    expect(tab.get_by_role("link", name="The way down")).to_contain_text("3 entries")
    campaign.configure({"scribe.enabled": True})
    expect(tab.get_by_text("no recap yet")).to_have_text(
        "6 messages have no recap yet. The scribe writes one for every 20."
    )
    assert serious_findings(tab, "next-recap") == []
    press(tab, "Write a recap")
    press(dialog(tab), "Write")
    expect(tab.locator(".timeline h2").last).to_contain_text("Felt boots")
    expect(tab.get_by_text("no recap yet")).to_contain_text("0 messages")


def test_a_tracker_is_designed_changed_and_plotted(visitor, codex, campaign, model):
    model.connect(codex)
    model.script.append(
        {"title": "Purse", "fields": [{"name": "crowns", "type": "number", "minimum": 0, "value": 12}]}
    )
    tab = visitor.open("story?view=trackers")
    press(tab, "Have a model design one")
    dialog(tab).get_by_role("textbox").fill("Our money")
    press(dialog(tab), "Design")
    expect(dialog(tab).get_by_label("Title")).to_have_value("Purse")
    assert serious_findings(tab, "new-tracker") == []
    press(dialog(tab), "Create")
    card(tab, "Purse").get_by_label("crowns").fill("7")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("img", name="crowns over time: 12, 7")).to_be_visible()
    campaign.memory.track(campaign.entry("Purse").id, "crowns", 9)
    expect(tab.get_by_role("img", name="crowns over time: 12, 7, 9")).to_be_visible()
    campaign.memory.track(campaign.entry("Purse").id, "crowns", 0.1 + 0.2)
    expect(card(tab, "Purse").get_by_label("crowns", exact=True)).to_have_value("0.3")
    card(tab, "Purse").get_by_text("History").click()
    expect(card(tab, "Purse").locator("td:last-child").first).to_have_text("crowns: 0.3")


def test_a_ready_made_tracker_is_one_click_and_is_sent_once_it_holds_something(visitor, provider):
    tab = visitor.open("story?view=trackers")
    for name in ("an inventory", "relationships", "quests", "the world state"):
        press(tab, f"Add {name}")
        expect(tab.get_by_role("button", name=f"Add {name}")).to_have_count(0)
    for title in ("Inventory", "Relationships", "Quests", "World state"):
        expect(card(tab, title)).to_be_visible()
    card(tab, "Inventory").get_by_label("carried", exact=True).press_sequentially("a tin lantern\n")
    with tab.expect_response(lambda response: response.request.method == "PATCH"):
        press(card(tab, "Inventory"), "Save")
    assert serious_findings(tab, "ready-made-trackers") == []
    visitor.say(*evening.LINES)
    assert "a tin lantern" in provider.last.text
    assert "<Quests>" not in provider.last.text


def test_the_scene_and_the_authors_notebook_reach_the_writer(visitor, campaign, provider):
    evening.play(visitor, campaign, provider)
    tab = visitor.open("story?view=notebooks")
    expect(tab.get_by_text("She means to keep the whistle either way.")).to_be_visible()
    tab.get_by_label("Place", exact=True).fill("the Ninth Stair")
    tab.get_by_label("Your notebook").fill("The mayor is lying.")
    press(tab, "Set the scene")
    expect_notice(tab, "The scene is set.")
    press(tab, "Save the notebook")
    expect_notice(tab, "Your notebook is saved.")
    visitor.say(*evening.LINES)
    assert "the Ninth Stair" in provider.last.text
    assert "The mayor is lying." in provider.last.text


def test_the_scenes_form_asks_before_it_overwrites_a_newer_value_and_is_undone(visitor, campaign):
    visitor.expected_statuses = {409}
    tab = visitor.open("story?view=notebooks")
    tab.get_by_label("Place", exact=True).fill("the Ninth Stair")
    campaign.configure({"scene.place": ["the Basket"]})
    press(tab, "Set the scene")
    expect(dialog(tab)).to_contain_text("is now “the Basket”")
    assert serious_findings(tab, "stale-scene") == []
    press(dialog(tab), "Save over it")
    expect_notice(tab, "The scene is set.")
    assert campaign.settings()["scene.place"] == ["the Ninth Stair"]
    press(tab, "Undo")
    expect(tab.get_by_label("Place", exact=True)).to_have_value("the Basket")


def test_a_chats_other_branch_is_read_and_the_chat_is_forgotten(visitor, campaign, provider):
    evening.play(visitor, campaign, provider)
    tab = visitor.open("story?view=branches")
    expect(tab.locator(".branches .prose")).to_have_count(6)
    press(tab, "Version 1")
    expect(tab.locator(".branches .prose")).to_have_text([*evening.LINES[:3], "Nobody answers."])
    expect(tab.get_by_role("button", name="Version 1")).to_be_focused()
    # A load that is under way may find the chat gone.
    visitor.expected_statuses = {404}
    press(tab, "Forget this chat")
    press(dialog(tab), "Forget")
    expect(tab.get_by_text("No chat yet")).to_be_visible()


def test_a_trackers_form_keeps_what_was_added_while_it_was_open(visitor, campaign):
    visitor.expected_statuses = {409}
    fields = [{"name": "items", "type": "list", "value": "rope, lamp"}, {"name": "mood", "value": "calm"}]
    campaign.memory.add_tracker("Pack", fields)
    tab = visitor.open("story?view=trackers")
    pack = card(tab, "Pack")
    pack.get_by_label("items", exact=True).press_sequentially("knife\n")
    pack.get_by_label("mood").fill("grim")
    campaign.memory.track("Pack", "items", "map", "add")
    campaign.memory.track("Pack", "mood", "merry")
    press(pack, "Save")
    expect(dialog(tab)).to_contain_text("is now “merry”")
    assert serious_findings(tab, "tracker-clash") == []
    with tab.expect_response(lambda response: response.request.method == "PATCH"):
        press(dialog(tab), "Save over it")
    assert campaign.entry("Pack").values == {"items": ["rope", "lamp", "map", "knife"], "mood": "grim"}
