import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import lorestone
from lorestone.facade import opening
from lorestone.store import copying
from lorestone.vault import linked
from lorestone.vault.watcher import VaultWatcher
from tests.vault.notes import MARROW, TIDE, contents, edit, put

MAST = """\
---
tags: [lorebook]   # mine
keys: [Vell]
---
# Ada Vell

She keeps the [[Gull Quay|quay]]'s books.

> [!info] Debts
> She owes the ferry.
> > [!gm]- Truly
> > She is SECRETLY rich.
>
> And the mill.

> [!secret] GM only
> She is SECRETLY the heir.

She reports to [[Agent Corvin Mast]] ![[vell.png]] by [letter](https://example.com). %%SECRETLY not.%% ^end
"""
NOTES = [MAST, MAST.replace("\n", "\r\n"), "\ufeff" + MAST.rstrip("\n"), MARROW.replace("He is", "SECRETLY")]


def without_its_last_paragraph(campaign, title):
    return edit(campaign, title, content=campaign.entry(title).content.rpartition("\n\n")[0])


@pytest.mark.parametrize("note", NOTES[:3])
def test_restoring_a_version_gives_the_note_back_byte_for_byte(vault, campaign, folder, note):
    put(folder, {"Vell.md": note})
    vault.sync()
    entry = without_its_last_paragraph(campaign, "Ada Vell")
    assert b"Corvin" not in (folder / "Vell.md").read_bytes()
    campaign.restore(entry.id, to_version=1)
    assert (folder / "Vell.md").read_bytes() == note.encode()


def test_an_edit_that_is_typed_back_gives_the_note_back_too(vault, campaign, folder):
    first = campaign.entry("Old Marrow").content
    without_its_last_paragraph(campaign, "Old Marrow")
    edit(campaign, "Old Marrow", content=first)
    assert (folder / "People/marrow.md").read_text() == MARROW


def test_an_edit_that_is_typed_back_keeps_what_was_written_in_obsidian_meanwhile(vault, campaign, folder):
    edit(campaign, "Tide", enabled=False)
    put(folder, {"Tide.md": (folder / "Tide.md").read_text() + "%%Ask Ren.%%\n"})
    vault.sync()
    edit(campaign, "Tide", enabled=True)
    assert (folder / "Tide.md").read_text() == TIDE + "%%Ask Ren.%%\n"


@pytest.fixture
def backup(codex, campaign, folder, tmp_path):
    """Taken before one note was edited and another added."""
    campaign.add_vault(folder, writable=True)
    codex.backup(tmp_path / "backup.codex")
    put(folder, {"Tide.md": TIDE + "And more.", "Gull.md": "Loud. #lorebook"})
    return tmp_path / "backup.codex"


def test_a_forks_copy_of_a_vault_is_exported_with_all_that_its_notes_held(campaign, folder, tmp_path):
    campaign.add_vault(folder)
    campaign.fork("other").export_file(tmp_path / "out", "obsidian")
    assert (tmp_path / "out/People/marrow.md").read_text() == MARROW


def assert_is_current(campaign):
    assert (contents(campaign)["Tide"].endswith("And more."), contents(campaign).get("Gull")) == (
        True,
        "Loud.",
    )


def test_a_restored_codex_reads_its_vaults_again_at_once(codex, campaign, backup):
    codex.vault().sync()
    opening.restore(codex._runtime, backup)
    assert_is_current(campaign)


def test_a_codex_that_another_process_restored_is_read_again_too(codex, campaign, backup):
    keeper = VaultWatcher(codex._runtime, codex.vault().status().book_id, print)
    keeper.tick(0)
    copying.replace_contents(codex._runtime.database, backup)
    keeper.tick(1)
    assert_is_current(campaign)


def test_an_edit_that_its_vault_has_not_taken_says_why(codex, campaign, folder, tmp_path):
    campaign.add_vault(folder, writable=True)
    assert linked.why_unwritten(codex._runtime, edit(campaign, "Tide", content="Ours.")) is None
    put(folder, {"People/marrow.md": MARROW + "Theirs."})
    clashing = edit(campaign, "Old Marrow", content="Ours.")
    assert "changed in Obsidian too" in linked.why_unwritten(codex._runtime, clashing)
    folder.rename(tmp_path / "away")
    assert "is not there" in linked.why_unwritten(codex._runtime, edit(campaign, "Tide", content="Again."))


TYPED = [
    "New.",
    "",
    "See [[Tide]].",
    "%%mine%%",
    "%%",
    "```",
    "> Quoted.",
    "## Part",
    "<!--",
    "- Item",
    "> [!note]",
]
FIELDS = [
    {"title": "Another"},
    {"keys": ["one", "two"]},
    {"keys": []},
    {"tags": ["npc", "new"]},
    {"enabled": False},
    {"enabled": True},
    {"summary": "Rule: no"},
    {"visibility": "secret"},
    {"visibility": "public"},
    {"rules": {"sticky": 2, "constant": True}},
    {"gm_notes": ""},
    {"gm_notes": "SECRETLY new.\n\n> [!gm]\n> SECRETLY more."},
]


class WritableVault(RuleBasedStateMachine):
    """The model is the note's bytes at each version of its entry."""

    @initialize(note=st.sampled_from(NOTES))
    def follow(self, note):
        self.home = Path(tempfile.mkdtemp())
        self.path = put(self.home / "Vault", {"Note.md": note, "Tide.md": TIDE}) / "Note.md"
        self.open()
        self.codex.configure({"embedder.model": "none"})
        self.campaign.add_vault(self.path.parent, writable=True)
        self.id, self.was = self.campaign.entries()[0].id, {}

    def open(self):
        self.codex = lorestone.open(self.home / "test.codex")
        self.campaign = self.codex.campaign("ashvale", create=True)

    def teardown(self):
        if hasattr(self, "home"):
            self.codex.close()
            shutil.rmtree(self.home)

    @property
    def entry(self):
        return self.campaign.entry(self.id)

    @precondition(lambda self: self.path.exists())
    @rule(at=st.integers(0, 12), cut=st.integers(0, 4), typed=st.lists(st.sampled_from(TYPED), max_size=3))
    def edit_the_text(self, at, cut, typed):
        lines, before = self.entry.content.split("\n"), self.path.read_bytes()
        lines[at : at + cut] = typed
        with suppress(lorestone.InvalidError):
            edit(self.campaign, self.id, content="\n".join(lines))
        assert self.path.read_bytes().count(b"SECRETLY") == before.count(b"SECRETLY")

    @precondition(lambda self: self.path.exists())
    @rule(fields=st.sampled_from(FIELDS))
    def edit_a_field(self, fields):
        edit(self.campaign, self.id, **fields)

    @precondition(lambda self: self.path.exists())
    @rule(more=st.sampled_from([b"\n\nFrom [[Obsidian]].\n", b"\n\n[![](a.png)](b)\n", b"\n\n"]))
    def edit_in_obsidian(self, more):
        self.path.write_bytes(self.path.read_bytes() + more)
        self.codex.vault().sync()

    @rule()
    def delete_or_bring_back(self):
        (self.campaign.restore if self.entry.deleted else self.campaign.delete)(self.id)

    @rule()
    def restart(self):
        self.codex.close()
        self.open()

    @rule(data=st.data())
    def restore(self, data):
        version = data.draw(st.sampled_from(sorted(self.was)))
        self.campaign.restore(self.id, to_version=version)
        assert self.path.read_bytes() == self.was[version]

    @invariant()
    def all_is_in_step_and_no_secret_shows(self):
        report, entry = self.codex.vault().sync(), self.entry
        assert (report.notice, report.warnings, self.path.exists()) == ("", [], not entry.deleted)
        assert "SECRETLY" not in entry.content + entry.title
        if not entry.deleted:
            self.was[entry.version] = self.path.read_bytes()


TestAfterAnyEditsAndARestoreTheNoteIsWhatItWas = WritableVault.TestCase
WritableVault.TestCase.settings = settings(
    max_examples=int(os.environ.get("LORESTONE_EXAMPLES", "10")), stateful_step_count=15
)
