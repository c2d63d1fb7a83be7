"""The scribe's model is scripted: this proves the plumbing, and nothing of a real model's answers."""

import os
from pathlib import Path

from playwright.sync_api import expect

from tests.support.models import FAILURES, MODEL, calls
from tests.web.visitor import card, keep_picture, press, serious_findings

KEY = "sk-typed-in-the-panel"
_STORED = "JSON.stringify([localStorage, document.cookie, location.href])"


def opened(visitor):
    tab = visitor.open()
    tab.keyboard.press("s")
    return tab, tab.get_by_role("complementary", name="Scribe")


def say(panel, text):
    panel.get_by_label("Tell or ask the scribe").fill(text)
    press(panel, "Send")


def test_it_records_what_it_is_told_and_answers_naming_its_entries(visitor, codex, model):
    model.connect(codex)
    model.script += [calls("record_lore", title="A debt", content="Ren owes Pim a crown."), "Written down."]
    model.script += [calls("recall_lore", queries=["A debt"]), "You owe **Pim** a crown."]
    tab, panel = opened(visitor)
    expect(panel.get_by_label("Connection")).to_have_value("scripted")
    say(panel, "I borrowed a crown from Pim.")
    expect(card(tab, "A debt")).to_be_visible()
    expect(panel.get_by_role("button", name="Undo the write to A debt")).to_be_visible()
    say(panel, "What do I owe?")
    expect(panel.locator(".prose").last).to_have_text("You owe Pim a crown.")
    assert serious_findings(tab, "scribe") == []
    panel.locator(".sources").get_by_role("link", name="A debt").click()
    expect(tab.locator("h1")).to_have_text("A debt")
    expect(panel.locator(".remark")).to_have_count(4)


def test_a_typed_key_lives_in_memory_or_in_the_session_if_asked(visitor, codex, model):
    tab, panel = opened(visitor)
    say(panel, "Hello?")
    expect(panel.get_by_role("alert")).to_contain_text("The scribe needs a model")
    for label, value in {"Endpoint": model.url, "Model": MODEL, "Key": KEY}.items():
        panel.get_by_label(label, exact=True).fill(value)
    assert serious_findings(tab, "scribe-model") == []
    press(panel, "Send")
    expect(panel.locator(".prose")).to_have_text("Yes.")
    assert model.asked[0].key == KEY
    assert KEY not in tab.evaluate(f"{_STORED} + JSON.stringify(sessionStorage)")
    panel.get_by_text("Which model").click()
    panel.get_by_label("Remember the key in this tab").check()
    tab.reload()
    expect(panel.get_by_label("Key", exact=True)).to_have_value(KEY)
    assert KEY not in tab.evaluate(_STORED)
    files = [*codex.path.parent.rglob("*"), *Path(os.environ["LORESTONE_HOME"]).rglob("*")]
    assert [file for file in files if file.is_file() and KEY.encode() in file.read_bytes()] == []
    panel.get_by_text("Which model").click()
    panel.get_by_label("Remember the key in this tab").uncheck()
    assert KEY not in tab.evaluate("JSON.stringify(sessionStorage)")


def test_a_model_that_fails_is_named_and_what_was_typed_stays(visitor, codex, model):
    visitor.expected_statuses = {502}
    model.connect(codex)
    model.respond = lambda _asked: FAILURES["500"]
    tab, panel = opened(visitor)
    expect(panel.get_by_label("Connection")).to_have_value("scripted")
    expect(tab.locator(".card").first).to_be_visible()
    panel.get_by_label("Tell or ask the scribe").press_sequentially("A long account.")
    assert tab.evaluate("scrollY") == 0
    press(panel, "Send")
    expect(panel.get_by_role("alert")).to_contain_text("Something broke")
    expect(panel.get_by_label("Tell or ask the scribe")).to_have_value("A long account.")
    tab.route("**/scribe/chat", lambda _hung: None)
    press(panel, "Send")
    keep_picture(tab, "scribe-waiting")
    press(panel, "Stop")
    expect(panel.get_by_role("alert")).to_contain_text("Stopped waiting")
    expect(panel.get_by_label("Tell or ask the scribe")).to_have_value("A long account.")
