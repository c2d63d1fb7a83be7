import re
import shutil
from contextlib import ExitStack

from playwright.sync_api import expect

from lorestone.core.entry import Lore, fields_of
from lorestone.server.guard import Access
from tests.support.server import serving
from tests.web.visitor import Visitor, card, dialog, expect_notice, press, serious_findings, titles


def editing(visitor, title):
    tab = visitor.open(f"codex?query={title}")
    press(tab, f"Edit {title}")
    return tab


def test_search_as_you_type_finds_by_meaning_and_says_how_well_and_why(visitor, campaign):
    campaign.record(title="Old Marrow", content="Pulls rotten teeth with pliers, and fills cavities.")
    tab = visitor.open()
    tab.keyboard.press("/")
    tab.keyboard.type("we need a dentist")
    expect(tab).to_have_url(re.compile("dentist$"))
    best = campaign.search("we need a dentist", limit=200)[0]
    assert best.entry.title == "Old Marrow"
    expect(card(tab, "Old Marrow").locator(".relevance")).to_have_text(f"{best.relevance:.0%}")
    expect(card(tab, "Old Marrow").locator(".reasons")).to_have_text(" · ".join(best.reasons))
    expect(titles(tab).first).to_have_text("Old Marrow")
    assert serious_findings(tab, "search") == []


def test_a_suggested_question_names_an_entry_of_the_campaign_and_finds_it(visitor):
    tab = visitor.open()
    question = tab.locator(".questions button", has_text=re.compile("What does .* want"))
    name = question.inner_text().removeprefix("What does ").removesuffix(" want?")
    question.click()
    expect(tab.locator(".card:has(.relevance) h2").first).to_contain_text(name, ignore_case=True)


def test_filters_narrow_by_book_kind_tag_and_thread(visitor, campaign):
    campaign.record(title="Gull", content="A.", kind="bird", tags=["sea"], thread="The wreck")
    campaign.record(title="Tern", content="B.", kind="bird", tags=["sea"])
    campaign.record(title="Wren", content="C.", kind="bird")
    campaign.record(title="Oak", content="D.")
    tab = visitor.open("codex?order=title")
    for facet, value, left in [
        ("book", campaign.entry("Oak").book_id, ["Gull", "Oak", "Tern", "Wren"]),
        ("kind", "bird", ["Gull", "Tern", "Wren"]),
        ("tag", "sea", ["Gull", "Tern"]),
        ("thread", "The wreck", ["Gull"]),
    ]:
        tab.get_by_label(f"Filter by {facet}").select_option(value)
        expect(titles(tab)).to_have_text(left)


def test_an_entry_is_composed_from_the_keyboard_and_its_wikilink_leads_on(visitor, campaign):
    tab = visitor.open()
    tab.keyboard.press("n")
    expect(tab.get_by_label("Title", exact=True)).to_be_focused()
    tab.keyboard.type("Old Marrow")
    tab.get_by_label("Content").fill("**Fishes** in [[The Dawdle|the gorge]].")
    tab.get_by_label("Keys", exact=True).press_sequentially("Marrow,/fer{1,2}y/\nboatman")
    assert serious_findings(tab, "composer") == []
    tab.keyboard.press("Control+Enter")
    expect(card(tab, "Old Marrow").locator(".prose strong")).to_have_text("Fishes")
    assert campaign.entry("Old Marrow").keys == ["Marrow", "/fer{1,2}y/", "boatman"]
    card(tab, "Old Marrow").get_by_role("link", name="the gorge").click()
    expect(tab.locator("h1")).to_have_text("The Dawdle")


def test_the_editor_has_every_field_and_saves_only_those_that_changed(visitor, campaign):
    entry = campaign.record(title="Gull", content="One.\r\nTwo.", rules={"cooldown": 3})
    tab = editing(visitor, "Gull")
    expect(tab.get_by_label("Content")).to_be_focused()
    named = set(tab.locator(".editor [name]").evaluate_all("all => all.map(each => each.name)"))
    # The tree files an entry, and the boxes of `also_scan` are named by their values.
    assert set(fields_of(Lore())) - named == {"node_id", "rules.also_scan"}
    tab.locator(".editor details").evaluate_all("all => all.forEach(each => each.open = true)")
    tab.get_by_label("Sticky").fill("4")
    tab.get_by_label("Visibility").select_option("secret")
    tab.get_by_label("scenario").check()
    tab.locator("[name='rules.gates']").click()
    tab.locator("[name='rules.gates.name']").fill("era")
    tab.locator("[name='rules.gates.value']").fill("spring, autumn")
    assert serious_findings(tab, "editor") == []
    press(tab, "Save")
    expect(card(tab, "Gull").locator(".badge")).to_have_text("secret")
    assert campaign.history(entry.id)[-1].changes == {
        "visibility": "secret",
        "rules.sticky": 4,
        "rules.also_scan": ["scenario"],
        "rules.gates": {"era": ["spring", "autumn"]},
    }


def test_two_tabs_editing_one_entry_meet_the_conflict_view_and_lose_nothing(visitor, campaign):
    visitor.expected_statuses = {409}
    campaign.record(title="Gull", content="Steals chips.", kind="bird")
    first, second = editing(visitor, "Gull"), editing(visitor, "Gull")
    second.get_by_label("Content").fill("Steals hats.")
    second.get_by_label("Kind", exact=True).fill("thief")
    first.get_by_label("Content").fill("Steals letters.")
    first.get_by_label("Kind", exact=True).fill("postman")
    first.get_by_label("Thread", exact=True).fill("The post")
    press(first, "Save")
    expect(card(first, "Gull").locator(".prose")).to_have_text("Steals letters.")
    press(second, "Save")
    conflict = second.get_by_role("region", name="Conflict")
    expect(conflict.get_by_role("group", name="Content").locator(".text")).to_have_text(
        ["Steals hats.", "Steals letters."]
    )
    expect(second.get_by_role("textbox", name="Content")).to_have_value("Steals hats.")
    assert serious_findings(second, "conflict") == []
    conflict.get_by_role("group", name="Kind").get_by_label("Theirs").check()
    press(second, "Save")
    expect(card(first, "Gull").locator(".prose")).to_have_text("Steals hats.")
    gull = campaign.entry("Gull")
    assert (gull.content, gull.kind, gull.thread) == ("Steals hats.", "postman", "The post")


def test_the_conflict_view_saves_what_is_typed_and_merges_again_at_each_save(visitor, campaign):
    visitor.expected_statuses = {409}
    gull = campaign.record(title="Gull", content="Steals chips.", keys=["gull"])
    tab = editing(visitor, "Gull")
    tab.get_by_label("Content").fill("Steals hats.")
    campaign.revise(gull.id, version=1, content="Steals letters.", keys=["gull", "thief"], kind="bird")
    press(tab, "Save")
    tab.get_by_label("Theirs").check()
    tab.get_by_role("textbox", name="Content").fill("Steals hats and letters.")
    tab.get_by_label("Keys", exact=True).press_sequentially("pest\n")
    tab.get_by_label("Kind", exact=True).fill("villain")
    press(tab, "Save")
    tab.get_by_role("group", name="Kind").get_by_label("Theirs").check()
    press(tab, "Save")
    expect_notice(tab, "Saved.")
    gull = campaign.entry("Gull")
    assert (gull.content, gull.kind) == ("Steals hats and letters.", "bird")
    assert gull.keys == ["gull", "pest", "thief"]


def test_typing_outlives_a_search_a_deletion_elsewhere_and_a_slip_of_the_mouse(visitor, campaign):
    visitor.expected_statuses = {409}
    gull = campaign.record(title="Gull", content="Steals chips.")
    tab = editing(visitor, "Gull")
    tab.get_by_label("Content").fill("Steals hats.")
    campaign.delete(gull.id)
    tab.get_by_label("Search the codex").fill("Dawdle")
    expect(card(tab, "The Dawdle")).to_be_visible()
    tab.get_by_text("Tools", exact=True).click()
    tab.get_by_role("link", name="Tree", exact=True).click()
    press(dialog(tab), "Cancel")
    press(tab, "Save")
    expect(tab.get_by_role("region", name="Conflict")).to_contain_text("They put it in the bin")
    press(tab, "Save")
    expect_notice(tab, "Saved.")
    assert (campaign.entry(gull.id).content, campaign.entry(gull.id).deleted) == ("Steals hats.", False)


def test_history_shows_the_words_that_changed_and_restores_a_version(visitor, campaign):
    gull = campaign.record(title="Gull", content="Steals chips daily.")
    campaign.revise(gull.id, version=1, content="Steals hats daily.")
    tab = visitor.open(f"entry?id={gull.id}")
    expect(tab.locator("del")).to_have_text("chips")
    expect(tab.locator("ins")).to_have_text("hats")
    press(tab, "Restore version 1")
    expect(tab.locator(".reader .prose")).to_have_text("Steals chips daily.")
    assert campaign.entry(gull.id).version == 3


def test_the_bin_gives_an_entry_back(visitor, campaign):
    tab = visitor.open("codex?query=Dawdle")
    press(tab, "Put The Dawdle in the bin")
    expect(card(tab, "The Dawdle")).to_have_count(0)
    tab.get_by_role("link", name="Bin", exact=True).click()
    expect(titles(tab)).to_have_text(["The Dawdle"])
    press(tab, "Restore")
    expect(tab.get_by_text("The bin is empty")).to_be_visible()
    assert not campaign.entry("The Dawdle").deleted


def test_markup_in_an_entry_stays_text_and_fetches_nothing(visitor, campaign):
    markup = "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"
    content = f"{markup}\n\n[click](javascript:alert(1)) ![map](https://pictures.invalid/map.png)"
    entry = campaign.record(title=markup, content=content, kind=markup, tags=[markup])
    for page in ("codex", f"entry?id={entry.id}"):
        tab = visitor.open(page)
        expect(tab.locator(".prose").first).to_contain_text(markup)
        expect(tab.get_by_role("link", name="Picture: map")).to_be_visible()
        expect(tab.locator("main img, main script, main [href^=javascript]")).to_have_count(0)


def test_more_tabs_than_a_browser_has_connections_all_stay_live(visitor, campaign):
    tabs = [visitor.open("codex?kind=bird") for _ in range(7)]
    campaign.record(title="Gull", content="Steals chips.", kind="bird")
    for tab in tabs:
        expect(titles(tab)).to_have_text(["Gull"])


def test_more_cards_come_when_asked_for(visitor):
    tab = visitor.open()
    expect(titles(tab)).to_have_count(36)
    press(tab, "Show more")
    expect(titles(tab)).to_have_count(44)


def test_behind_a_token_the_page_is_live_and_typing_outlives_the_server(browser, sample_file, tmp_path):
    path, stack = shutil.copy(sample_file, tmp_path), ExitStack()
    server = stack.enter_context(serving(path, access=Access(locked=True, token="sesame")))
    with stack, Visitor(browser, server) as visitor:
        tab = visitor.open("/t/sesame/")
        expect(tab.locator("#rail .light")).to_have_text("Live")
        press(tab, "New entry")
        tab.get_by_label("Content").fill("A long account.")
        assert visitor.faults == []
        stack.close()
        expect(tab.locator("#rail .light")).to_have_text("Server away")
        press(tab, "Add to the codex")
        expect(tab.get_by_role("alert")).to_contain_text("Lorestone doesn't answer")
        expect(tab.get_by_label("Content")).to_have_value("A long account.")
