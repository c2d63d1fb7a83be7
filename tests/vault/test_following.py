import shutil

import pytest

import lorestone
from lorestone.store import nodes
from tests.vault.notes import MARROW, TIDE, contents, edit, eventually, put


def test_tagged_notes_are_entries_and_the_book_is_read_only(campaign, folder):
    assert campaign.add_vault(folder).added == ["Old Marrow", "Tide"]
    assert contents(campaign)["Old Marrow"] == "He keeps the ferry at the quay.\n\nHe fears the Tide."
    assert campaign.note_link("Old Marrow") == "obsidian://open?vault=Harbour&file=People%2Fmarrow"
    with pytest.raises(lorestone.ForbiddenError):
        edit(campaign, "Tide", content="Gone.")


def test_a_link_names_the_whole_vault_when_one_of_its_folders_is_followed(campaign, folder):
    (folder / ".obsidian").mkdir()
    campaign.add_vault(folder / "People")
    assert campaign.note_link("Old Marrow") == "obsidian://open?vault=Harbour&file=People%2Fmarrow"


def test_edits_new_notes_and_deletions_arrive(vault, campaign, folder):
    put(folder, {"Tide.md": TIDE + "Mostly.\n", "A & B #1?.md": "New. #lorebook"})
    (folder / "People/marrow.md").unlink()
    report = vault.sync()
    assert (report.added, report.updated, report.removed) == (["A & B #1?"], ["Tide"], ["Old Marrow"])
    assert contents(campaign)["Tide"].endswith("can.\nMostly.")
    assert vault.status().notice == "1 added (A & B #1?); 1 updated (Tide); 1 removed (Old Marrow)"
    assert vault.sync().notice == ""


@pytest.mark.parametrize("text", [TIDE, TIDE.replace("twice", "thrice")], ids=["same", "edited"])
def test_a_renamed_note_keeps_its_history(vault, campaign, folder, text):
    before = campaign.entry("Tide")
    (folder / "Tide.md").unlink()
    put(folder, {"Sea/Flood.md": text})
    assert vault.sync().notice == "1 updated (Flood)"
    assert (campaign.entry("Flood").id, len(campaign.history(before.id))) == (before.id, 2)


def test_the_tree_follows_a_renamed_folder(vault, campaign, folder):
    (folder / "People").rename(folder / "Folk")
    vault.sync()
    entry = campaign.entry("Old Marrow")
    with campaign._runtime.database.read() as connection:
        assert nodes.paths(nodes.of_book(connection, entry.book_id)) == {entry.node_id: ("Folk",)}


def test_a_note_that_loses_its_tag_and_gets_it_back_is_the_same_entry(vault, campaign, folder):
    before = campaign.entry("Tide")
    put(folder, {"Tide.md": ""})
    assert vault.sync().removed == ["Tide"]
    put(folder, {"Tide.md": TIDE})
    assert (vault.sync().added, campaign.entry("Tide").id) == (["Tide"], before.id)


@pytest.mark.parametrize("mount_point_stays", [True, False])
def test_a_vault_that_is_gone_or_empty_deletes_nothing(vault, campaign, folder, tmp_path, mount_point_stays):
    before = campaign.entries()
    folder.rename(tmp_path / "away")
    if mount_point_stays:
        folder.mkdir()
    with pytest.raises(lorestone.UnavailableError) as failure:
        vault.sync()
    assert (campaign.entries(), vault.status().error) == (before, str(failure.value))
    shutil.copytree(tmp_path / "away", folder, dirs_exist_ok=True)
    assert (vault.sync().notice, vault.status().error) == ("", "")


def test_while_a_note_fails_to_load_nothing_is_taken_as_deleted(vault, folder):
    (folder / "People/marrow.md").unlink()
    put(folder, {"Tide.md": bytes(range(9)) * 20})
    report = vault.sync()
    assert report.removed == []
    assert report.warnings[0].startswith("Tide.md can't be read: it is not text.")
    put(folder, {"Tide.md": TIDE})
    assert vault.sync().removed == ["Old Marrow"]


def test_a_broken_note_is_reported_and_keeps_its_entry_while_the_rest_load(vault, campaign, folder):
    put(folder, {"Tide.md": "---\nkeys: [a, b\n---\nLost.", "New.md": "#lorebook\nNew."})
    report = vault.sync()
    assert report.notice == "1 added (New)"
    assert report.warnings == vault.status().problems
    assert report.warnings[0].startswith("Tide.md: its front matter is not valid YAML at keys.")
    assert contents(campaign)["Tide"].startswith("It comes in")


def test_a_vault_taken_whole_stays_whole_when_a_note_is_tagged(codex, campaign, tmp_path):
    root = put(tmp_path / "plain", {"A.md": "One.", "B.md": "Two.", ".trash/C.md": "Three."})
    campaign.add_vault(root)
    put(root, {"A.md": "One. #lorebook"})
    codex.vault().sync()
    assert contents(campaign) == {"A": "One.", "B": "Two."}


def test_a_renamed_tag_takes_effect_without_any_note_changing(vault, codex, campaign):
    codex.configure({"vaults.tag": "#NPC"})
    assert vault.sync().removed == ["Tide"]
    assert campaign.entry("Old Marrow").tags == ["lorebook"]


def test_a_link_to_a_file_becomes_its_title_once_that_note_is_there(vault, campaign, folder):
    put(folder, {"Places/Gull Quay.md": "# The Quay of Gulls\n#lorebook\nWet."})
    vault.sync()
    assert campaign.entry("Old Marrow").links == ["The Quay of Gulls", "Tide"]


def test_field_definitions_make_gates_and_settings(vault, campaign, folder):
    definitions = "fields:\n  - name: level\n    gating: {enabled: true, operator: lt, tolerance: strict}\n"
    put(
        folder,
        {"DeepLore/field-definitions.yaml": definitions, "Tide.md": TIDE.replace("keys", "level: 5\nkeys")},
    )
    vault.sync()
    assert campaign.settings()["gating.tolerances"] == {"level": "strict"}
    for level, recalled in (("3", []), ("7", ["Tide"])):
        campaign.configure({"scene.fields": {"level": level}})
        hits = campaign.recall([{"role": "user", "content": "The tide."}], mode="keywords").hits
        assert [hit.entry.title for hit in hits] == recalled


@pytest.mark.parametrize(
    ("mode", "texts"),
    [("all", ["One.", "Two."]), ("first", ["One."]), ("last", ["Two."]), ("merge", ["One.\n\n---\n\nTwo."])],
)
def test_conflict_modes_and_back(codex, campaign, tmp_path, mode, texts):
    codex.configure({"vaults.conflicts": mode})
    for name in ("One", "Two"):
        campaign.add_vault(put(tmp_path / name, {"Gull.md": f"{name}."}))
    assert [entry.content for entry in campaign.entries() if entry.enabled] == texts
    assert [vault.sync().notice for vault in codex.vaults()] == ["", ""]
    codex.configure({"vaults.conflicts": "all"})
    codex.vault("One").sync()
    assert [entry.content for entry in campaign.entries() if entry.enabled] == ["One.", "Two."]


def test_merging_takes_in_no_draft_and_nothing_of_another_campaign(codex, campaign, tmp_path):
    codex.configure({"vaults.conflicts": "merge"})
    campaign.add_vault(put(tmp_path / "a", {"Gull.md": "Ours."}))
    campaign.add_vault(put(tmp_path / "b", {"Gull.md": "A draft. #lorebook-never"}), whole=True)
    codex.campaign("other", create=True).add_vault(put(tmp_path / "c", {"Gull.md": "Theirs."}))
    assert [entry.content for entry in campaign.entries()] == ["Ours.", "A draft."]


def test_merging_takes_in_no_note_that_is_marked_as_a_secret(codex, campaign, tmp_path):
    codex.configure({"vaults.conflicts": "merge"})
    texts = ["Ours.", "[SECRET — Odile is unaware] A spy."]
    for name, text in zip("ab", texts, strict=True):
        campaign.add_vault(put(tmp_path / name, {"Gull.md": text}))
    assert [entry.content for entry in campaign.entries()] == texts


def test_a_moved_vault_is_reconnected_and_a_removed_one_is_left_untouched(codex, campaign, folder, tmp_path):
    campaign.add_vault(folder)
    moved = folder.rename(tmp_path / "moved")
    assert codex.vault().reconnect(moved).notice == ""
    with pytest.raises(lorestone.InvalidError, match="is the vault Harbour already"):
        campaign.add_vault(moved)
    codex.vault().remove()
    assert (codex.vaults(), campaign.entries()) == ([], [])
    assert (moved / "People/marrow.md").read_text() == MARROW


def test_a_path_may_come_in_quotes_and_no_note_is_followed_twice(campaign, folder):
    campaign.add_vault(f'"{folder}" ')
    before = campaign.entries()
    for other, cause in ((folder / "People", "is inside the vault"), (folder.parent, "holds the vault")):
        with pytest.raises(lorestone.InvalidError, match=cause):
            campaign.add_vault(other)
    assert campaign.entries() == before != []


def test_a_vault_that_is_kept_in_step_tells_of_changes_and_outages(codex, campaign, folder, tmp_path):
    notices = []
    with codex.keeping_vaults(notices.append):
        campaign.add_vault(folder)
        (tmp_path / "draft").write_text(TIDE + "Mostly.")
        (tmp_path / "draft").replace(folder / "Tide.md")
        eventually(lambda: notices)
        folder.rename(tmp_path / "away")
        eventually(lambda: len(notices) == 2)
        (tmp_path / "away").rename(folder)
        eventually(lambda: len(notices) == 3)
    assert notices[::2] == ["Harbour: 1 updated (Tide)", "Harbour is in step again."]
    assert notices[1].startswith("Harbour keeps its last state.")
