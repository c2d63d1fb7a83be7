"""The writer and the controller are scripted: these prove the plumbing, and nothing of a model's choices."""

import threading
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from tests.support.playing import call, calling
from tests.web.visitor import card, expect_notice, keep_picture, press, serious_findings


def latest(tab):
    return tab.locator(".turn").first


def test_a_turn_appears_live_with_its_counts_tokens_changes_prompt_and_reasons(visitor, campaign, provider):
    campaign.configure({"recall.mode": "keywords", "keywords.scan_depth": 1, "keywords.recursive": False})
    # With the sample's secret, that leaves 42 of 44 for the writer.
    campaign.revise(campaign.entry("Pim").id, version=1, enabled=False)
    tab = visitor.open("feed")
    expect(tab.get_by_text("No turns yet")).to_be_visible()
    visitor.say("We look into the gorge.")
    visitor.say("We look into the gorge.", "The river runs on.", "I order twice pie.")
    expect(tab.locator(".turn h2")).to_have_text(["Turn 3", "Turn 1"])
    turn = latest(tab)
    expect(turn.locator("header .badge")).to_have_text(["keywords", "local"])
    expect(turn.locator(".flow li")).to_have_text(["42 in scope", "3 weighed", "3 injected"])
    expect(turn.locator(".since .badge")).to_have_text(["+ Twice pie", "− The Dawdle"])
    expect(turn.locator(".tokens span")).to_have_count(3)
    turn.get_by_text("The prompt sent").click()
    expect(turn.locator(".message .text").first).to_contain_text("Harkwell is a town")
    turn.get_by_text("Raw request").click()
    assert turn.get_by_label("the request", exact=True).text_content() == provider.last.content.decode()
    turn.get_by_text("Why not this entry?").click()
    turn.get_by_label("An entry's title").fill("pim")
    press(turn, "Explain")
    expect(turn.get_by_role("status")).to_contain_text("it is disabled")
    assert serious_findings(tab, "turn-open") == []


def test_a_write_shows_in_its_turn_and_is_undone_there(visitor, campaign, provider):
    campaign.configure({"tools.enabled": True})
    provider.script += [calling(call("record_lore", title="A debt", content="Ren owes Pim.")), "Noted."]
    visitor.say("I borrow a crown from Pim.")
    expect(card(visitor.open(), "A debt").locator(".badge")).to_have_text(["not in canon", "provisional"])
    tab = visitor.open("feed")
    expect(latest(tab).locator(".flow li").first).to_have_text("43 in scope")
    latest(tab).get_by_text("Events").click()
    press(tab, "Tools 1")
    expect(latest(tab).locator(".thread > li")).to_have_text(["record_lore by the writer"])
    press(tab, "Undo the write to A debt")
    expect_notice(tab, "undone")
    assert "A debt" not in [each.title for each in campaign.entries()]
    expect((tab := visitor.open("feed")).locator(".write")).to_contain_text("undone")
    visitor.say("I borrow a crown from Pim.", type="swipe")
    expect(tab.locator(".write")).to_have_text("went with this replyA debt")
    keep_picture(tab, "feed-swiped")


def test_the_keepers_write_joins_its_turn_and_its_failure_is_told(visitor, codex, campaign, model):
    model.connect(codex)
    model.script += [{"calls": [{"tool": "record_lore", "title": "A debt", "content": "Ren owes Pim."}]}]
    campaign.configure({"keeper.enabled": True})
    tab = visitor.open("feed")
    expect(tab.locator("#rail .light")).to_have_text("Live")
    visitor.say("I borrow a crown from Pim.")
    expect(latest(tab).locator(".write")).to_contain_text("A debt")
    visitor.say("I borrow a crown from Pim.", "The river runs on.", "I spend it.")
    expect_notice(tab, "The keeper's model didn't answer in JSON")
    expect(latest(tab).locator(".notice")).to_contain_text("nothing was written for that reply")


def test_a_controller_is_watched_while_it_chooses(visitor, codex, campaign, model):
    may_answer = threading.Event()
    model.connect(codex)
    model.respond = lambda _asked: may_answer.wait(60) and {"entries": ["Pim"]}
    campaign.configure({"recall.mode": "two-stage", "controller.timeout": 60})
    tab = visitor.open("feed")
    expect(tab.locator("#rail .light")).to_have_text("Live")
    with ThreadPoolExecutor() as pool:
        said = pool.submit(visitor.say, "I call for Pim.")
        expect(tab.get_by_text("Choosing lore")).to_be_visible()
        may_answer.set()
        said.result()
    expect(latest(tab).locator("header .badge")).to_have_text(["two-stage", "controller, 1 call"])
    latest(tab).get_by_text("Events").click()
    press(tab, "Manifest 1")
    expect(latest(tab).locator(".thread > li .badge")).to_have_text(["manifest"])
    expect(tab.get_by_text("Choosing lore")).to_be_hidden()


def test_the_playground_runs_a_typed_scene_through_two_modes(visitor, campaign):
    # Its entry that goes in by a roll of the dice.
    campaign.delete(campaign.entry("A stray echo").id)
    scene = "Where can we get a drink and a bed for the night?"
    tab = visitor.open("playground")
    tab.get_by_label("Scene", exact=True).fill(scene)
    press(tab, "Compare")
    for side, mode in enumerate(("auto", "keywords")):
        hits = campaign.recall([{"role": "user", "content": scene}], mode=mode).hits
        shown = tab.locator(".result").nth(side).locator(".thread a")
        expect(shown).to_have_count(len(hits))
        assert set(shown.all_inner_texts()) == {hit.entry.title for hit in hits}
    expect(tab.locator(".result .thread li", has_text="The Least Said").first).to_contain_text("only here")
    tab.locator(".result").first.scroll_into_view_if_needed()
    assert serious_findings(tab, "compared") == []


def test_the_playground_replays_a_past_turn_under_another_setting_and_stores_nothing(visitor, campaign):
    visitor.say("We look into the gorge.")
    tab = visitor.open("feed")
    tab.get_by_role("link", name="Replay in the playground").click()
    right = tab.get_by_role("group", name="Right")
    right.get_by_label("Mode").select_option("auto")
    right.get_by_label("Change a setting").select_option(label="Most entries for a reply")
    right.get_by_role("spinbutton").fill("1")
    press(tab, "Compare")
    expect(tab.locator(".result").last.locator(".thread a")).to_have_count(3)
    expect(tab.locator(".result").last).to_contain_text("The Dawdle")
    assert tab.locator(".result").first.locator(".thread a").count() > 3
    assert campaign.settings()["recall.limit"] == 10
    keep_picture(tab, "playground-setting")
    assert len(visitor.server.get("/api/campaigns/harkwell/traces").json()) == 1


def test_the_wire_shows_request_and_response_without_the_key(visitor):
    visitor.say("We look into the gorge.")
    tab = visitor.open("wire")
    for part in ("Headers", "Raw request", "Raw response"):
        tab.locator("article").first.get_by_text(part, exact=True).click()
    expect(tab.locator("pre")).to_contain_text(
        ["authorization: (removed)", "into the gorge", "The river runs on."]
    )
    assert "sk-of-the-chat-client" not in tab.content()
