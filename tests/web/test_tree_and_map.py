import re
import threading

from playwright.sync_api import expect

from tests.tree.harbour import walk
from tests.web.visitor import dialog, expect_notice, keep_picture, press, serious_findings


def row(tab, label):
    return tab.get_by_role("treeitem", name=label, exact=True)


def held(campaign, label):
    outline = campaign.tree("Harkwell").outline()
    some = next((node.entries for node in outline.nodes if node.label == label), outline.unassigned)
    return [entry.title for entry in some]


def test_an_entry_is_dragged_to_unassigned_and_the_move_is_undone(visitor, campaign):
    tab = visitor.open("tree")
    row(tab, "Things").locator(".twist").click()
    row(tab, "Twice pie").drag_to(row(tab, "Unassigned"))
    expect(row(tab, "Unassigned").locator("small")).to_have_text("1")
    categories = len(list(walk(campaign.tree("Harkwell").outline().nodes)))
    expect(tab.get_by_label("Chosen")).to_contain_text(f"44 entries · {categories} categories · 1 unassigned")
    expect(tab.get_by_label("Chosen")).to_contain_text("unassigned · made by its file")
    assert serious_findings(tab, "tree-census") == []
    assert held(campaign, "Unassigned") == ["Twice pie"]
    press(tab.locator("#notices"), "Undo")
    expect(row(tab, "Unassigned").locator("small")).to_have_text("0")
    row(tab, "Things").drag_to(row(tab, "Places"))
    expect(row(tab, "Places").locator("small")).to_have_text("16")
    press(tab, "Expand all")
    expect(tab.locator(".line[data-type=entry]")).to_have_count(44)
    press(tab, "Collapse all")
    expect(tab.locator(".line[data-type=entry]")).to_have_count(0)
    expect(row(tab, "Places")).to_be_visible()


def test_the_keyboard_walks_the_tree_moves_an_entry_and_edits_it(visitor, campaign):
    tab = visitor.open("tree")
    tab.get_by_label("Filter the tree").focus()
    for key in ("Tab", "ArrowDown", "ArrowRight", "ArrowDown", "ArrowDown", "Enter"):
        tab.keyboard.press(key)
    crumbs = tab.get_by_role("navigation", name="Breadcrumbs").get_by_role("button")
    expect(crumbs).to_have_text(["Harkwell", "The world"])
    expect(row(tab, "How the story is told")).to_be_focused()
    tab.keyboard.press("m")
    tab.keyboard.type("Things")
    tab.keyboard.press("Control+Enter")
    expect(crumbs).to_have_text(["Harkwell", "Things"])
    expect(row(tab, "How the story is told")).to_be_focused()
    press(tab, "Edit")
    tab.get_by_label("Title", exact=True).fill("The telling")
    press(tab, "Save")
    expect(row(tab, "The telling")).to_have_attribute("aria-selected", "true")
    assert "The telling" in held(campaign, "Things")
    tab.set_viewport_size({"width": 390, "height": 700})
    row(tab, "Twice pie").click()
    expect(tab.get_by_role("heading", name="Twice pie").first).to_be_in_viewport()
    assert tab.get_by_role("button", name="Menu").bounding_box()["width"] >= 44
    keep_picture(tab, "tree-phone")


def test_a_category_is_renamed_flagged_summarised_and_deleted(visitor, campaign):
    tab = visitor.open("tree")
    row(tab, "Factions").click()
    tab.get_by_label("Label").fill("Guilds")
    press(tab, "Save")
    expect(row(tab, "Guilds")).to_be_visible()
    press(tab, "Disable all")
    expect_notice(tab, "4 entries")
    expect(tab.locator(".line[data-off] .badge")).to_have_text(["disabled"] * 5)
    assert [each.title for each in campaign.entries() if not each.enabled] == held(campaign, "Guilds")
    expect(tab.locator("#notices").get_by_role("button", name="Undo")).to_have_count(1)
    assert serious_findings(tab, "category") == []
    press(tab, "Undo the last change")
    press(tab, "Summarise again")
    press(dialog(tab), "Write")
    expect(tab.get_by_label("Summary")).not_to_have_value("Guilds, gangs and societies.")
    press(tab, "Delete")
    dialog(tab).get_by_label("What it holds goes to").select_option(label="Things")
    press(dialog(tab), "Delete")
    expect(row(tab, "Things").locator("small")).to_have_text("9")


def test_a_category_is_made_and_put_earlier(visitor, campaign):
    tab = visitor.open("tree")
    press(tab, "New category")
    dialog(tab).get_by_label("Label").fill("Birds")
    press(dialog(tab), "Create")
    row(tab, "Birds").click()
    press(tab, "Earlier")
    expect(tab.locator("[data-type=node] .label").last).to_have_text("History and custom")
    assert campaign.tree("Harkwell").outline().nodes[-2].label == "Birds"


def test_the_three_builds_each_replace_the_tree_and_a_models_shows_its_progress(
    visitor, codex, campaign, model
):
    def respond(asked):
        may_answer.wait(60)
        listed = re.findall(r"^(e\d+):", asked.question, re.MULTILINE)
        quarters = [{"path": [name], "entries": listed[at::4]} for at, name in enumerate("NESW")]
        return {"categories": quarters, "summary": "A quarter."}

    may_answer, model.respond = threading.Event(), respond
    model.connect(codex)
    tab = visitor.open("tree")
    for method, check in [
        ("By meaning", lambda: expect(row(tab, "History and custom")).to_have_count(0)),
        ("By what the file says", lambda: expect(row(tab, "History and custom")).to_be_visible()),
        ("By a model", lambda: expect(tab.locator("main .job")).to_contain_text("Choosing categories")),
    ]:
        press(tab, "Build")
        dialog(tab).get_by_label(method).check()
        press(dialog(tab), "Build")
        check()
    may_answer.set()
    expect(row(tab, "W")).to_be_visible()


def test_a_read_only_book_is_browse_only(visitor, server):
    server.patch("/api/books/Harkwell", json={"permission": "read-only"}).raise_for_status()
    tab = visitor.open("tree")
    for label in ("Things", "Twice pie"):
        row(tab, label).click()
        expect(tab.get_by_role("heading", name=label)).to_be_visible()
        controls = tab.locator("main button:not(.crumbs *), main [draggable=true], main form")
        expect(controls).to_have_text(["Expand all", "Collapse all"])
    expect(visitor.open().locator(".card button")).to_have_count(0)


def test_the_map_draws_links_and_mentions_and_marks_hubs_and_orphans(visitor, codex):
    campaign = codex.campaign("ashvale", create=True)
    campaign.record(title="Marrow", content="Keeps the ferry.", links=["Quay"])
    for title in ("Quay", "Gull", "Tern", "Skua"):
        campaign.record(title=title, content="Known to Marrow.")
    campaign.record(title="Chick", content="Of the [[Gull]].")
    campaign.record(title="Hermit", content="Knows no one.")
    tab = visitor.open("map", "ashvale")
    drawn = tab.locator(".graph.ring text")
    expect(drawn).to_have_text(["Marrow", "Gull", "Quay", "Skua", "Tern"])
    expect(tab.locator(".graph.ring .tie.link")).to_have_count(1)
    expect(tab.get_by_role("link", name="Marrow, a hub")).to_be_visible()
    expect(tab.locator(".panel:has(h2:text('Orphans')) a")).to_have_text(["Hermit"])
    tab.locator(".graph.ring").get_by_text("Gull").click()
    expect(drawn).to_have_text(["Gull", "Marrow", "Chick"])
    press(tab, "Two steps")
    expect(drawn).to_have_count(6)
    tab.get_by_label("Centre on an entry").fill("herm")
    press(tab, "Show")
    expect(tab.locator(".badge", has_text="orphan")).to_be_visible()


def test_the_trees_undo_says_what_it_takes_back_and_skips_no_binning(visitor, campaign):
    pie = campaign.entry("Twice pie")
    campaign.tree(pie.book_id).create("Sea")
    tab = visitor.open(f"tree?book={pie.book_id}&at={pie.id}")
    press(tab, "Put in the bin")
    expect(tab.get_by_text("Undo takes back: Put Twice pie in the bin.")).to_be_visible()
    assert serious_findings(tab, "tree-binned") == []
    press(tab, "Undo the last change")
    expect(tab.get_by_text("Undo takes back: Created Sea.")).to_be_visible()
    assert not campaign.entry(pie.id).deleted
