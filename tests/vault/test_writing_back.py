import random
import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lorestone
from lorestone.formats.obsidian.files import free_path
from tests.vault.notes import MARROW, TIDE, contents, edit, put


def test_an_edit_keeps_order_comments_unknown_fields_links_and_hidden_text(vault, campaign, folder):
    text = "He rows the ferry at the quay, slowly.\n\nHe fears the Tide."
    entry = edit(campaign, "Old Marrow", content=text, keys=["Marrow", "rower"], rules={"priority": 150})
    assert (folder / "People/marrow.md").read_text() == (
        MARROW.replace("ferryman", "rower")
        .replace("lie\n", "lie\npriority: 50\n")
        .replace("keeps", "rows")
        .replace("]]. %%", "]], slowly. %%")
    )
    assert (entry.content, entry.version, vault.sync().notice) == (text, 2, "")


@pytest.mark.parametrize("stray", ["%%", "```"])
def test_an_edit_that_would_uncover_a_comment_is_refused(vault, campaign, folder, stray):
    before = campaign.entry("Old Marrow")
    with pytest.raises(lorestone.InvalidError, match=r"People/marrow.md: a stray %%.*Nothing was saved"):
        edit(campaign, "Old Marrow", content=f"{stray}\n{before.content}")
    assert (campaign.entry("Old Marrow"), (folder / "People/marrow.md").read_text()) == (before, MARROW)


def test_an_edit_whose_stray_comment_would_hide_its_own_text_is_refused(vault, campaign, folder):
    with pytest.raises(lorestone.InvalidError, match="a stray %%"):
        edit(campaign, "Tide", content="It is 100%% certain to come in.")
    assert edit(campaign, "Tide", content="It comes. %%Late.%%").content == "It comes."


def test_a_note_that_is_not_utf8_is_not_written_over(vault, campaign, folder):
    put(folder, {"Tide.md": (saved := (TIDE + "Café.").encode("utf-16"))})
    vault.sync()
    edit(campaign, "Tide", content="Ours.")
    assert "not saved as UTF-8" in vault.sync().warnings[0]
    assert (folder / "Tide.md").read_bytes() == saved


@pytest.mark.parametrize("seed", range(4))
def test_after_any_changes_on_both_sides_the_entries_are_what_the_notes_say(codex, campaign, folder, seed):
    dice = random.Random(seed)
    campaign.add_vault(folder, writable=True)
    vault = codex.vault()

    def settle():
        vault.sync()
        for conflict in vault.conflicts():
            vault.resolve(conflict.entry_id, keep=dice.choice(["entry", "note"]))

    def note():
        return dice.choice(
            sorted({*folder.glob("[!.]*.md"), *folder.glob("[!.]*/*.md")} - {folder / "Diary.md"})
        )

    changes = [
        lambda step: put(folder, {f"N{step}.md": f"Note {step}. #lorebook"}),
        lambda step: (path := note()).write_text(f"{path.read_text()}\nMore {step}."),
        lambda step: note().rename(folder / "People" / f"R{step}.md"),
        lambda step: note().unlink(),
        lambda step: campaign.record(f"E{step}", f"Entry {step}.", book="Harbour"),
        lambda step: edit(
            campaign, dice.choice(campaign.entries()).id, content=f"Edit {step}.", keys=[f"k{step}"]
        ),
        lambda step: campaign.delete(dice.choice(campaign.entries()).id),
        lambda step: campaign.restore(dice.choice(campaign.entries(deleted=True)).id),
        lambda step: settle(),
    ]
    for step in range(50):
        # There may be nothing to choose from.
        with suppress(IndexError):
            dice.choice(changes)(step)
    put(folder, {"Last.md": "So that some note is tagged. #lorebook"})
    settle()

    fresh = codex.campaign("fresh", create=True)
    fresh.import_file(folder)
    said = [
        sorted((each.title, each.content, each.keys) for each in one.entries()) for one in (campaign, fresh)
    ]
    assert (said[0], vault.sync().notice) == (said[1], "")


def test_windows_line_ends_stay(vault, campaign, folder):
    put(folder, {"Tide.md": TIDE.replace("\n", "\r\n")})
    vault.sync()
    edit(campaign, "Tide", title="Flood", visibility="draft")
    assert (folder / "Tide.md").read_bytes().split(b"\r\n")[1:9] == [
        *(b"tags:", b"  - lorebook", b"  - lorebook-never", b"keys: tide, flood"),
        *(b"aliases:", b"  - Tide", b"---", b"# Flood"),
    ]


def test_a_new_entry_becomes_a_note_and_overwrites_none(vault, campaign, folder):
    put(folder, {"Gull.md": "The user's own, and not yet seen."})
    entry = campaign.record("Gull", "Loud.", book="Harbour", keys=["no"])
    assert (folder / "Gull.md").read_text() == "The user's own, and not yet seen."
    assert (
        folder / "Gull 2.md"
    ).read_text() == "---\ntags:\n  - lorebook\nkeys:\n  - no\n---\n# Gull\n\nLoud.\n"
    assert (vault.sync().notice, campaign.entry("Gull")) == ("", entry)


def test_a_deleted_entrys_note_goes_to_the_trash_and_comes_back(vault, campaign, folder):
    entry = campaign.delete(campaign.entry("Old Marrow").id)
    assert not (folder / "People/marrow.md").exists()
    assert (folder / ".trash/marrow.md").read_text() == MARROW
    campaign.restore(entry.id)
    assert (folder / "People/marrow.md").read_text() == MARROW


@pytest.mark.parametrize(("keep", "text"), [("entry", "Ours."), ("note", "Theirs.")])
def test_a_note_changed_on_both_sides_is_a_conflict(vault, campaign, folder, keep, text):
    theirs = "---\ntags: lorebook\nkeys: tide, flood\nmood: grey\n---\nTheirs.\n"
    put(folder, {"Tide.md": theirs})
    entry = edit(campaign, "Tide", content="Ours.")
    assert vault.sync().conflicts == ["Tide"]
    assert ((folder / "Tide.md").read_text(), contents(campaign)["Tide"]) == (theirs, "Ours.")
    [conflict] = vault.conflicts()
    assert (conflict.note, conflict.entry) == (theirs, theirs.replace("Theirs", "Ours"))

    vault.resolve(entry.id, keep=keep)

    assert (folder / "Tide.md").read_text() == theirs.replace("Theirs.", text)
    assert (contents(campaign)["Tide"], vault.sync().notice) == (text, "")


def test_a_note_that_changes_again_is_not_overwritten_by_the_resolution(vault, campaign, folder):
    put(folder, {"Tide.md": TIDE + "Once."})
    entry = edit(campaign, "Tide", content="Ours.")
    put(folder, {"Tide.md": TIDE + "Once more."})
    with pytest.raises(lorestone.ConflictError, match="changed again"):
        vault.resolve(entry.id, keep="entry")
    assert vault.conflicts()[0].note == (folder / "Tide.md").read_text() == TIDE + "Once more."


def test_a_choice_between_sides_that_have_changed_since_they_were_shown_is_refused(vault, campaign, folder):
    put(folder, {"Tide.md": TIDE + "Once."})
    entry = edit(campaign, "Tide", content="Ours.")
    [shown] = vault.conflicts()
    put(folder, {"Tide.md": TIDE + "Once more."})
    vault.sync()
    with pytest.raises(lorestone.ConflictError, match="changed again"):
        vault.resolve(entry.id, keep="entry", version=shown.version)
    assert (folder / "Tide.md").read_text() == TIDE + "Once more."


@pytest.mark.parametrize("more", ["Theirs.", "%%Only a comment.%%"])
def test_the_note_that_lost_a_conflict_can_be_restored(vault, campaign, folder, more):
    put(folder, {"Tide.md": TIDE + more})
    entry = edit(campaign, "Tide", content="Ours.")
    vault.resolve(entry.id, keep="entry")
    assert contents(campaign)["Tide"] == "Ours."
    campaign.restore(entry.id, to_version=entry.version + 1)
    assert (folder / "Tide.md").read_text() == TIDE + more


def test_a_conflict_outlasts_a_rename(vault, campaign, folder):
    put(folder, {"Tide.md": TIDE + "Theirs."})
    edit(campaign, "Tide", summary="Ours.")
    (folder / "Tide.md").rename(folder / "Flood.md")
    assert (vault.sync().written, [each.path for each in vault.conflicts()]) == ([], ["Flood.md"])


def test_an_edit_of_a_note_that_was_deleted_there_is_a_conflict(vault, campaign, folder):
    (folder / "Tide.md").unlink()
    entry = edit(campaign, "Tide", content="Ours.")
    assert [(each.title, each.note) for each in vault.conflicts()] == [("Tide", None)]
    vault.resolve(entry.id, keep="entry")
    assert (folder / "Tide.md").read_text().endswith("---\nOurs.\n")


def test_an_edit_made_while_the_vault_is_away_is_written_when_it_returns(codex, campaign, folder, tmp_path):
    campaign.add_vault(folder, writable=True)
    folder.rename(tmp_path / "away")
    edit(campaign, "Tide", content="Ours.")
    assert not folder.exists()
    (tmp_path / "away").rename(folder)
    assert codex.vault().sync().written == ["Tide"]


def test_merged_text_is_not_written_into_one_of_its_notes(codex, campaign, tmp_path):
    codex.configure({"vaults.conflicts": "merge"})
    for name in ("One", "Two"):
        campaign.add_vault(put(tmp_path / name, {"Gull.md": f"{name}."}), writable=True)
    with pytest.raises(lorestone.InvalidError, match="merged from several vaults"):
        edit(campaign, campaign.entries()[0].id, content="One. Two. Three.")
    assert (tmp_path / "One/Gull.md").read_text() == "One."


_AWKWARD = [
    "..",
    "../..",
    "/etc",
    "C:\\x",
    "CON",
    "nul.txt",
    "com1 ",
    "a.",
    " ",
    ".obsidian",
    "\0",
    "誓" * 200,
]
_names = st.one_of(st.text(), st.sampled_from(_AWKWARD))


@given(st.lists(_names, max_size=2), _names)
def test_no_title_leaves_the_vault_or_makes_a_name_that_windows_refuses(folders, title):
    parts = free_path(folders, title, ()).split("/")
    assert len(parts) == len(folders) + 1
    for part in parts:
        assert re.fullmatch(r'(?![. ])[^<>:"\\|?*\x00-\x1f]+(?<![. ])', part)
        assert part.partition(".")[0].strip().upper() not in ("CON", "NUL", "COM1")
        assert len(part.encode()) < 255
