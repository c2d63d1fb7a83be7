"""Books, vaults, settings, connections, the doctor, and files."""

import json

from playwright.sync_api import expect

import lorestone
from lorestone.core.settings import definitions
from tests.formats.files import card as character_card
from tests.formats.files import edit, entry, lorebook, picture, save
from tests.support.models import KEY, MODEL, Says
from tests.support.server import serving
from tests.web.visitor import (
    Visitor,
    card,
    choose_file,
    dialog,
    expect_notice,
    keep_picture,
    press,
    serious_findings,
)


def test_a_book_is_edited_switched_off_detached_and_attached(visitor, codex, campaign):
    tab = visitor.open("books")
    press(card(tab, "Harkwell"), "Edit")
    dialog(tab).get_by_label("Name").fill("The town")
    dialog(tab).get_by_label("Permission").select_option("read-only")
    press(dialog(tab), "Save")
    town = card(tab, "The town")
    town.get_by_role("switch", name="In use").click()
    press(town, "Detach")
    expect(tab.get_by_text("Elsewhere in the codex")).to_be_visible()
    assert campaign.entries() == []
    press(town, "Attach")
    expect(town.get_by_role("link", name="44 entries")).to_be_visible()
    assert [(each.name, each.permission, each.enabled) for each in campaign.books()][1] == (
        "The town",
        "read-only",
        False,
    )
    press(town, "Attach to all")
    expect(town).to_contain_text("every campaign")
    later = codex.campaign("later", create=True)
    assert len(later.entries()) == 44
    press(town, "Detach from all")
    press(dialog(tab), "Detach")
    expect(town).not_to_contain_text("every campaign")
    assert (later.entries(), campaign.entries()) == ([], [])


def test_a_books_form_keeps_what_changed_while_it_was_open_and_can_be_undone(visitor, codex):
    def state():
        return [(each.name, each.permission) for each in codex.books() if each.id == book.id]

    tab = visitor.open("books")
    press(card(tab, "Harkwell"), "Edit")
    book = codex.change_book("Harkwell", permission="read-only")
    dialog(tab).get_by_label("Name").fill("The town")
    press(dialog(tab), "Save")
    expect_notice(tab, "The town is saved.")
    assert state() == [("The town", "read-only")]
    expect(card(tab, "The town")).to_be_visible()
    press(tab, "Undo")
    expect(card(tab, "Harkwell")).to_be_visible()
    assert state() == [("Harkwell", "read-only")]


def test_an_edit_that_its_vault_has_not_taken_is_not_called_saved(visitor, campaign, tmp_path):
    visitor.expected_statuses = {400, 422}
    (folder := tmp_path / "Harbour").mkdir()
    (note := folder / "Gull.md").write_text("Steals chips.\n\n%%A spy.%%\n")
    campaign.add_vault(folder, writable=True)
    tab = visitor.open(f"entry?id={campaign.entry('Gull').id}")
    press(tab, "Edit")
    tab.locator("[name=content]").fill("Steals %% hats.")
    press(tab, "Save")
    expect(tab.locator("body")).to_contain_text("a stray %%")
    folder.rename(away := tmp_path / "away")
    tab.locator("[name=content]").fill("Steals hats.")
    press(tab, "Save")
    expect_notice(tab, "Not in the vault yet.")
    expect(tab.locator("#notices")).not_to_contain_text("Saved.")
    assert serious_findings(tab, "vault-away") == []
    assert (away / note.name).read_text() == "Steals chips.\n\n%%A spy.%%\n"


def test_a_vault_is_followed_synced_and_let_go(visitor, campaign, tmp_path):
    (folder := tmp_path / "Harbour").mkdir()
    (folder / "Gull.md").write_text("Steals chips.")
    tab = visitor.open("books")
    press(tab, "Follow a vault")
    dialog(tab).get_by_label("Folder or address").fill(str(folder))
    press(dialog(tab), "Follow")
    vault = card(tab, "Harbour")
    expect(vault.get_by_role("link", name="1 entry")).to_be_visible()
    (folder / "Tern.md").write_text("Dives.")
    expect_notice(tab, "Harbour: 1 added (Tern).")
    press(vault, "Sync now")
    expect_notice(tab, "Harbour: nothing has changed.")
    expect(vault.get_by_role("link", name="2 entries")).to_be_visible()
    press(vault, "Test")
    expect_notice(tab, "Harbour answers, with 2 notes.")
    assert serious_findings(tab, "vault") == []
    moved = folder.rename(tmp_path / "Moved")
    press(vault, "Reconnect")
    dialog(tab).get_by_label("Folder or address").fill(str(moved))
    press(dialog(tab), "Reconnect")
    expect(vault.locator(".light.on")).to_have_text(str(moved))
    expect(vault.get_by_role("link", name="2 entries")).to_be_visible()
    press(vault, "Stop following")
    press(dialog(tab), "Stop following")
    expect(vault.locator(".vault")).to_have_count(0)
    assert len(campaign.entries()) == 44


def test_every_setting_has_a_control(visitor):
    tab = visitor.open("settings?query=.")
    assert tab.locator(".setting").evaluate_all("all => all.map(each => each.title)") == list(definitions())
    expect(
        tab.locator(".settings form:not(:has(.setting :is(input, select, textarea, button)))")
    ).to_have_count(0)


def test_a_setting_is_found_changed_refused_and_inherited_again(visitor, codex, campaign):
    visitor.expected_statuses = {400}
    codex.configure({"recall.budget": 2000})
    tab = visitor.open("settings")
    expect(tab.locator(".settings form")).to_have_count(12)
    assert serious_findings(tab, "settings-main") == []
    tab.get_by_label("Search the settings").fill("most tokens of lore")
    budget = tab.locator("[data-key='recall.budget']")
    expect(tab.locator("[data-key='recall.limit']")).to_have_count(0)
    expect(budget.locator(".badge")).to_have_text("from the codex")
    budget.get_by_label("Room for lore").fill("500")
    press(budget, "Save")
    expect(budget.locator(".badge")).to_have_text("set here")
    assert campaign.settings()["recall.budget"] == 500
    press(budget, "Back to 2000")
    expect(budget.get_by_label("Room for lore")).to_have_value("2000")
    tab.get_by_label("Search the settings").fill("commands.")
    tab.get_by_role("switch", name="Commands").click()
    expect_notice(tab, "“Commands” is saved.")
    tab.get_by_label("Prefix").fill("word")
    tab.keyboard.press("Enter")
    expect(tab.locator("[data-key='commands.prefix']").get_by_role("alert")).to_contain_text(
        "“Commands: prefix”"
    )
    keep_picture(tab, "settings-refused")
    assert (campaign.settings()["commands.enabled"], campaign.settings()["commands.prefix"]) == (False, "!")


def test_a_connection_is_added_tested_counted_and_removed(visitor, codex, campaign, model):
    model.script += ["Yes.", Says(calls_tool=True), {"entries": []}]
    tab = visitor.open("connections")
    press(tab, "Add a connection")
    for label, value in {"Name": "local", "Model": MODEL, "Address": model.url, "Key": KEY}.items():
        dialog(tab).get_by_label(label, exact=True).fill(value)
    assert serious_findings(tab, "new-connection") == []
    press(dialog(tab), "Save")
    visitor.expected_statuses = {409}
    press(tab, "Add a connection")
    for label, value in {"Name": "Local", "Model": "other", "Address": "http://127.0.0.1:1/v1"}.items():
        dialog(tab).get_by_label(label, exact=True).fill(value)
    press(dialog(tab), "Save")
    expect(dialog(tab).get_by_role("alert")).to_contain_text("The name Local is taken")
    press(dialog(tab), "Cancel")
    press(tab, "Test")
    expect(card(tab, "local").get_by_role("status")).to_contain_text("calls tools")
    assert (model.asked[0].key, KEY in tab.content()) == (KEY, False)
    press(tab, "Edit")
    dialog(tab).get_by_label("Key", exact=True).fill("sk-another")
    press(dialog(tab), "Save")
    expect(card(tab, "local").locator("[role=status]")).to_be_empty()
    campaign.recall([{"role": "user", "content": "The gorge."}], mode="two-stage")
    tab.reload()
    expect(tab.locator("tbody td")).to_have_text(["Controller", "1", "0", "0", "100", "0", "10"])
    press(tab, "Reset the counts")
    press(dialog(tab), "Reset")
    expect(tab.get_by_text("No model has been asked yet.")).to_be_visible()
    press(tab, "Remove")
    press(dialog(tab), "Remove")
    expect(tab.get_by_text("No connection yet")).to_be_visible()


def test_the_doctor_finds_a_fault_fixes_it_and_undoes_the_fix(visitor, campaign):
    campaign.configure({"recall.mode": "keywords", "keeper.enabled": True, "tools.mandatory": True})
    campaign.record(title="Gull", content="Steals chips from anyone who stands still on the quay.")
    tab = visitor.open("doctor")
    cure = tab.get_by_role("region", name="No model").get_by_role("link", name="Connections")
    expect(cure).to_have_attribute("href", "/c/harkwell/connections")
    finding = tab.locator("section.panel", has=tab.get_by_role("link", name="Gull"))
    expect(finding).to_contain_text("It has no key")
    assert serious_findings(tab, "findings") == []
    press(finding, "Fix")
    expect(finding).to_have_count(0)
    assert campaign.entry("Gull").keys == ["Gull"]
    press(tab, "Undo the last fixes")
    expect(finding).to_be_visible()
    assert campaign.entry("Gull").keys == []


def test_every_format_downloads(visitor, tmp_path):
    tab, files = visitor.open("files"), {}
    for value in tab.get_by_label("As", exact=True).evaluate(
        "all => [...all.options].map(each => each.value)"
    ):
        tab.get_by_label("As", exact=True).select_option(value)
        if value == "card":
            tab.get_by_label("The card").set_input_files(
                save(tmp_path / "a.png", picture(chara=character_card(None)))
            )
        with tab.expect_download() as download:
            press(tab, "Download")
        files[value] = download.value
    assert len(json.loads(files["sillytavern"].path().read_bytes())["entries"]) == 44
    suffixes = [each.suggested_filename.partition(".")[2] for each in files.values()]
    assert suffixes == ["json", "json", "zip", "csv", "png", "json", "json", "sh"]


def test_a_dry_run_changes_nothing_and_a_backup_undoes_a_real_import(visitor, server, tmp_path):
    def total():
        return server.get("/api/campaigns/harkwell/entries").json()["total"]

    book = save(tmp_path / "quay.json", lorebook(entry(1, "Old Marrow", "Keeps the ferry.")))
    tab = visitor.open("files")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download a backup").click()
    download.value.save_as(backup := tmp_path / "kept" / "backup.codex")
    tab.get_by_label("Into the campaign").fill("harkwell")
    for dry, after in ((True, 44), (False, 45)):
        tab.get_by_label("Only show what would change").set_checked(dry)
        choose_file(tab, "Choose files", book)
        expect(dialog(tab)).to_contain_text("1 added")
        press(dialog(tab), "Done")
        assert total() == after
    choose_file(tab, "Restore a backup", backup)
    press(dialog(tab), "Replace")
    expect_notice(tab, "The backup is restored.")
    expect(tab.locator(".tally")).to_have_text("44 entries")


def test_a_note_changed_in_both_places_is_settled(browser, tmp_path):
    (folder := tmp_path / "Harbour").mkdir()
    (note := folder / "Gull.md").write_text("Steals chips.")
    # Before a server runs, since it might take the note's change first.
    with lorestone.open(path := tmp_path / "own.codex") as codex:
        campaign = codex.campaign("harkwell", create=True)
        campaign.add_vault(folder, writable=True)
        note.write_text("Steals hats, says Obsidian.")
        edit(campaign, "Gull", content="Steals wigs.")
    with serving(path) as server, Visitor(browser, server) as visitor:
        tab = visitor.open("books")
        press(tab, "Settle 1 conflict")
        expect(dialog(tab).locator("pre")).to_contain_text(["Steals wigs.", "Steals hats"])
        press(dialog(tab), "Keep Lorestone's")
        expect(tab.locator("dialog")).to_have_count(0)
    assert ("Steals wigs." in note.read_text(), visitor.faults) == (True, [])


def test_another_campaigns_file_is_merged_only_when_asked(visitor, codex, campaign, tmp_path):
    visitor.expected_statuses = {409}
    campaign.export_file(file := tmp_path / "harkwell.json", format="campaign")
    (ashvale := codex.campaign("ashvale", create=True)).record(title="Gull", content="Steals chips.")
    tab = visitor.open("files", "ashvale")
    choose_file(tab, "Choose files", file)
    expect(dialog(tab)).to_contain_text("Merge it into ashvale?")
    assert len(ashvale.entries()) == 1
    press(dialog(tab), "Merge")
    expect(dialog(tab).get_by_role("button", name="Done")).to_be_visible()
    assert len(ashvale.entries()) == 45
