import gzip
import re
import shutil
from pathlib import Path

import pytest

import lorestone
from lorestone.formats import manuscript
from lorestone.formats.obsidian.conventions import Conventions
from lorestone.formats.obsidian.reading import read_note
from lorestone.formats.source import Source
from tests.support.story import chat
from tests.vault.notes import edit, put

CALLOUT = "> [!secret] GM only\n> She is the poisoner, for [[Corvin]]. #poisoners"
NOTE = f"# Odile\n\nShe keeps the inn.\n\n{CALLOUT}\n\nShe sings.\n"
PUBLIC = "She keeps the inn.\n\nShe sings."


@pytest.mark.parametrize(
    "callout",
    [
        *(f"> [!{kind}]\n> poisoner" for kind in ("GM", "dm", "Spoiler", "SECRETS", "gm-notes", "hidden")),
        "> [!secret]- The poisoner\n> Folded.",
        ">[!secret|wide]+ poisoner",
        "> [!secret]\n> She is the\npoisoner",
        "> [!secret]\n> One.\n>\n> > [!note]\n> > poisoner\n>\n> ```\n> poisoner\n> ```",
        "> > [!secret]\n> > poisoner",
        "- > [!secret]\n  > poisoner",
        "```ad-secret\ntitle: poisoner\n\npoisoner\n```",
    ],
)
def test_a_secret_callout_is_the_game_masters_however_it_is_written(campaign, tmp_path, callout):
    text = NOTE.replace(CALLOUT, callout)
    campaign.import_file(put(tmp_path, {"Odile.md": text}) / "Odile.md")
    for lore in (read_note("Odile.md", text, Conventions()).lore, campaign.entry("Odile")):
        assert (lore.content, lore.gm_notes.count("poisoner")) == (PUBLIC, callout.count("poisoner"))


def test_the_callout_around_a_secret_one_and_others_like_it_stay_public():
    text = "> [!info] Inn\n> Warm.\n> > [!gm]\n> > Bugged.\n>\n> Cheap.\n\n> [!secretary] Ann\n> Types."
    lore = read_note("Inn.md", text, Conventions()).lore
    assert (lore.content, lore.gm_notes) == ("Inn\nWarm.\n\nCheap.\n\nAnn\nTypes.", "> [!gm]\n> Bugged.")


def assert_keeps_the_secret(codex, campaign):
    entry = campaign.entry("Odile")
    assert (entry.content, entry.gm_notes, entry.links, entry.tags) == (PUBLIC, CALLOUT, [], [])
    told = campaign.recall(chat("Is Odile the poisoner?")).text
    assert ("She sings." in told, "poisoner" in told, campaign.search("poisoner")) == (True, False, [])


@pytest.mark.parametrize("road", ["vault", "folder", "zip", "file"])
def test_a_secret_callout_reaches_no_writer_and_comes_back_whole(codex, campaign, tmp_path, road):
    folder = put(tmp_path / "Inn", {"Odile.md": NOTE})
    if road == "vault":
        campaign.add_vault(folder)
    else:
        archive = shutil.make_archive(tmp_path / "inn", "zip", folder)
        campaign.import_file({"folder": folder, "zip": archive, "file": folder / "Odile.md"}[road])
    assert_keeps_the_secret(codex, campaign)
    for name, format in {
        "out": "obsidian",
        "a.json": "sillytavern",
        "b.json": "campaign",
        "c.csv": "csv",
    }.items():
        campaign.export_file(tmp_path / name, format)
        (other := codex.campaign(format, create=True)).import_file(tmp_path / name)
        assert_keeps_the_secret(codex, other)
    assert CALLOUT in (tmp_path / "out/Odile.md").read_text()


def test_an_edit_leaves_a_secret_callout_in_place_and_the_callout_can_be_edited(campaign, tmp_path):
    campaign.add_vault(put(tmp_path / "Inn", {"Odile.md": NOTE}), writable=True)
    edit(campaign, "Odile", content=PUBLIC.replace("sings", "hums"))
    assert (tmp_path / "Inn/Odile.md").read_text() == NOTE.replace("sings", "hums")
    edit(campaign, "Odile", gm_notes=CALLOUT.replace("for", "against") + "\n\nShe is rich.")
    wanted = NOTE.replace("sings", "hums").replace("for", "against") + "\n> [!secret]\n> She is rich.\n"
    assert (tmp_path / "Inn/Odile.md").read_text() == wanted


def test_a_note_that_comes_alone_hides_what_it_would_in_its_vault(campaign, tmp_path):
    notes = {
        "a.md": "# Inn\n\nWarm. %%Bugged.%%\n\n<!--\n# Cellar\nA body.\n-->\n\n"
        "# The heir is Tam\n\n> [!gm] Truly.",
        "b.md": "---\ntags: [lorebook-never]\n---\n# Plan\n\nKill them all.",
    }
    campaign.import_files(put(tmp_path / "Inn", notes).glob("*.md"))
    assert sorted(
        (each.title, each.content, each.visibility, each.gm_notes) for each in campaign.entries()
    ) == [
        ("Inn", "Warm.", "public", "%%Bugged.%%\n\n<!--\n# Cellar\nA body.\n-->"),
        ("Plan", "Kill them all.", "draft", ""),
        ("The heir is Tam", "", "secret", "> [!gm] Truly."),
    ]


@pytest.mark.parametrize("format", ["sillytavern", "character-book-v3", "obsidian"])
def test_a_secret_is_exported_disabled_for_other_programs_and_comes_back_as_it_was(
    codex, campaign, tmp_path, format
):
    campaign.record("Oath", "She lied.", visibility="secret")
    campaign.export_file(out := tmp_path / "out", format)
    written = (out / "Oath.md" if out.is_dir() else out).read_text()
    assert re.search(r'^enabled: false|"disable": true|"enabled": false', written, re.MULTILINE)
    (other := codex.campaign("other", create=True)).import_file(out)
    assert [(each.enabled, each.visibility) for each in other.entries()] == [(True, "secret")]
    edit(other, "Oath", visibility="public")
    other.export_file(again := tmp_path / "again", format)
    written = (again / "Oath.md" if again.is_dir() else again).read_text()
    assert not re.search(r'enabled"?: false|"disable": true|shielded', written)


def test_a_manuscripts_secret_callouts_are_not_its_story():
    messages = manuscript.read(Source("story.md", NOTE.encode())).messages
    assert [each.content for each in messages] == ["# Odile", "She keeps the inn.", "She sings."]


@pytest.mark.parametrize("road", ["vault", "edited vault", "folder", "edited folder", "file"])
def test_a_note_that_an_earlier_release_stored_stops_leaking_when_its_codex_is_opened(tmp_path, road):
    """Version 0.1.0 wrote the codex, with a campaign for each road. Its vaults are gone."""
    kept = Path(__file__).parent / "callouts-0.1.0.codex.gz"
    (tmp_path / "old.codex").write_bytes(gzip.decompress(kept.read_bytes()))
    with lorestone.open(tmp_path / "old.codex") as codex:
        assert_keeps_the_secret(codex, campaign := codex.campaign(road))
        assert campaign.entry("Odile").summary == ("Mine." if "edited" in road else "")
