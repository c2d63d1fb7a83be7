import json
import re

import pytest
from playwright.sync_api import expect

from lorestone.server.pages import HINTS_SNIPPET
from tests.formats.files import card as character_card
from tests.formats.files import entry, lorebook, picture
from tests.support.server import serving
from tests.web.visitor import Visitor, dialog, expect_notice, press, serious_findings, titles

_DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    for (const type of ["dragover", "drop"]) {
        document.querySelector("h1").dispatchEvent(new DragEvent(type, {dataTransfer, bubbles: true}));
    }
}"""


def drop(tab, name, content):
    tab.evaluate(_DROP, [name, list(content)])


def names(codex):
    return [each.name for each in codex.campaigns()]


def expect_open(tab, name):
    expect(tab.get_by_role("button", name=f"Campaign: {name}", exact=True)).to_be_visible()


def test_a_new_codex_opens_on_the_sample_which_is_cleared_and_brought_back(browser, tmp_path, real_model):
    with serving(tmp_path / "new.codex") as server, Visitor(browser, server) as visitor:
        tab = visitor.open("/")
        expect(tab.locator(".tally")).to_have_text("44 entries")
        assert {"2 hours ago", "last week", "2 weeks ago", "3 weeks ago"} <= {
            *tab.locator("time").all_inner_texts()
        }
        assert serious_findings(tab, "first-visit") == []
        press(tab, "Clear the sample")
        press(dialog(tab), "Clear it")
        expect(tab.get_by_text("A blank world")).to_be_visible()
        assert [each["name"] for each in server.get("/api/campaigns").json()] == ["my-world"]
        assert serious_findings(tab, "blank") == []
        press(tab, "Bring back the sample")
        expect(tab.locator(".tally")).to_have_text("44 entries")
    assert visitor.faults == []


def test_a_lorebook_dropped_on_the_sample_gets_a_campaign_of_its_own(visitor, codex):
    tab = visitor.open("feed")
    drop(tab, "Gull Quay.json", json.dumps(lorebook(entry(1, "Old Marrow", "Keeps the ferry."))).encode())
    press(dialog(tab), "Import")
    expect(dialog(tab)).to_contain_text("1 added")
    assert serious_findings(tab, "imported") == []
    tab.get_by_role("link", name="Open gull-quay").click()
    expect(titles(tab)).to_have_text(["Old Marrow"])
    assert len(codex.campaign("harkwell").entries()) == 44


def test_a_dropped_file_asks_for_its_campaign_and_a_bad_one_is_named(visitor, codex):
    visitor.expected_statuses = {400}
    codex.campaign("ashvale", create=True)
    tab = visitor.open(campaign="ashvale")
    drop(
        tab,
        "nessa.png",
        picture(chara=character_card({"entries": [{"name": "Tide", "content": "Twice a day."}]})),
    )
    expect(dialog(tab).get_by_label("Campaign", exact=True)).to_have_value("ashvale")
    assert serious_findings(tab, "which-campaign") == []
    press(dialog(tab), "Import")
    expect(dialog(tab)).to_contain_text("the character Nessa")
    press(dialog(tab), "Done")
    expect(titles(tab)).to_have_text(["Tide"])
    drop(tab, "holiday.png", picture())
    press(dialog(tab), "Import")
    expect(dialog(tab).locator(".problem")).to_contain_text("holiday.png has no character card")


def test_an_import_is_undone_from_its_report_or_later_from_the_files_page(visitor, codex):
    campaign = codex.campaign("ashvale", create=True)
    tab = visitor.open("files", campaign="ashvale")
    for name in ("Quay", "Mill"):
        drop(tab, f"{name}.json", json.dumps(lorebook(entry(1, name, f"The {name}."))).encode())
        press(dialog(tab), "Import")
        expect(dialog(tab)).to_contain_text("1 added")
        if name == "Mill":
            press(dialog(tab), "Undo")
            press(tab, "Undo the import")
            expect(dialog(tab)).to_contain_text("Undone. To the bin: 1 entry (the book Mill).")
        press(dialog(tab), "Done")
    assert [each.title for each in campaign.entries()] == ["Quay"]
    expect(tab.get_by_role("row", name="Quay.json")).to_be_visible()
    assert serious_findings(tab, "imports") == []
    press(tab, "Undo")
    expect(dialog(tab)).to_contain_text("To the bin: 1 entry (the book Quay).")
    assert serious_findings(tab, "undo-import") == []
    press(dialog(tab), "Undo the import")
    expect_notice(tab, "Undone.")
    assert campaign.entries() == []


def test_connect_takes_the_choices_and_lights_up_at_the_first_request(visitor, codex, campaign, provider):
    campaign.configure({"proxy.upstream": None, "keywords.recursive": False})
    visitor.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab = visitor.open("connect")
    expect(tab.get_by_text("Waiting for the first request")).to_be_visible()
    press(tab, "OpenRouter")
    expect(tab.get_by_label("Provider's address")).to_have_value("https://openrouter.ai/api/v1")
    tab.get_by_label("Provider's address").fill(provider.url)
    press(tab, "Save")
    expect_notice(tab, "saved")
    assert campaign.settings()["proxy.upstream"] == provider.url
    for what, text in {"address": f"{visitor.origin}/c/harkwell/v1", "hints": HINTS_SNIPPET}.items():
        press(tab, f"Copy the {what}")
        expect_notice(tab, f"Copied the {what}")
        assert tab.evaluate("navigator.clipboard.readText()") == text
    with tab.expect_response(lambda response: response.request.method == "PATCH"):
        tab.get_by_label("By keys alone").check()
    visitor.say("We look into the gorge.")
    expect(tab.locator(".beacon")).to_contain_text(re.compile("Connected.*got 3 entries"))
    expect(tab.get_by_text("It asks the chat's own model once for every 12 messages")).to_be_visible()
    tab.get_by_role("switch", name="Memory").check()
    expect(tab.get_by_text("Memory is on.")).to_be_visible()
    assert (campaign.settings()["memory.enabled"], codex.connections()) == (True, [])
    tab.get_by_role("radio").nth(2).check()
    expect(tab.get_by_text("needs a model of its own")).to_be_visible()
    assert serious_findings(tab, "connect-choices") == []
    press(tab, "Use the chat's own model")
    expect(tab.get_by_text("needs a model of its own")).to_be_hidden()
    assert codex.connections()[0].borrow


def test_a_first_request_with_nowhere_to_go_lights_up_with_its_cause(visitor, server, campaign):
    campaign.configure({"proxy.upstream": None})
    tab = visitor.open("connect")
    server.post("/c/harkwell/v1/chat/completions", json={"messages": [{"role": "user", "content": "Hello."}]})
    expect(tab.locator(".beacon .problem")).to_contain_text("Choose one on the Connect page, with a base")


def test_campaigns_are_made_forked_renamed_and_deleted(visitor, codex):
    tab = visitor.open()
    for verb, confirmation, before, name in [
        ("Fork", "Fork", "harkwell", "the other way"),
        ("Rename", "Rename", "the other way", "Ærø"),
        ("New campaign", "Create", "Ærø", "ashvale"),
    ]:
        press(tab, f"Campaign: {before}")
        press(dialog(tab), verb)
        dialog(tab).get_by_label("Name").fill(name)
        press(dialog(tab), confirmation)
        expect_open(tab, name)
    assert (names(codex), len(codex.campaign("Ærø").entries())) == (["harkwell", "Ærø", "ashvale"], 44)
    press(tab, "Campaign: ashvale")
    expect(dialog(tab).get_by_role("link")).to_have_count(3)
    assert serious_findings(tab, "campaigns") == []
    press(dialog(tab), "Delete")
    dialog(tab).get_by_role("button", name="Delete", exact=True).click()
    expect_notice(tab, "ashvale is deleted")
    assert names(codex) == ["harkwell", "Ærø"]


@pytest.mark.parametrize("verb", ["Rename", "Fork"])
def test_a_name_that_is_taken_is_refused_in_its_dialog(visitor, codex, verb):
    visitor.expected_statuses = {400, 409}
    codex.campaign("ashvale", create=True)
    tab = visitor.open()
    press(tab, "Campaign: harkwell")
    press(dialog(tab), verb)
    dialog(tab).get_by_label("Name").fill("ashvale")
    press(dialog(tab), verb)
    expect(dialog(tab).get_by_role("alert")).to_contain_text("ashvale")
    assert names(codex) == ["harkwell", "ashvale"]
