"""At a terminal, a command says what it takes and asks. A script goes on, and is told."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from lorestone import installer
from tests.formats.files import card, contents, harbour, save
from tests.vault.notes import put


@pytest.fixture
def terminal(codex):
    pty = pytest.importorskip("pty")

    def run(*arguments, typed):
        ours, theirs = pty.openpty()
        os.write(ours, f"{typed}\n".encode())
        command = [sys.executable, "-m", "lorestone", *map(str, arguments), "--codex", codex.location]
        done = subprocess.run(command, stdin=theirs, capture_output=True, encoding="utf-8", timeout=120)
        os.close(ours), os.close(theirs)
        return done

    return run


@pytest.fixture
def file(tmp_path):
    return save(tmp_path / "harbour.json", harbour())


@pytest.fixture
def nessa(codex, tmp_path):
    (campaign := codex.campaign("Nessa", create=True)).import_file(save(tmp_path / "nessa.json", card(None)))
    return campaign


def test_the_terminal_asks_which_campaign_an_unrelated_book_is_for_once(codex, nessa, terminal, file):
    assert (
        "Which campaign is harbour.json for? There are: Nessa." in terminal("import", file, typed="").stderr
    )
    again = terminal("import", file, typed="")
    assert ("Which" in again.stderr, "→ harbour: 0 added, 3 unchanged" in again.stdout) == (False, True)
    assert (len(codex.campaign("harbour").entries()), nessa.entries()) == (3, [])


def test_a_script_is_told_where_a_book_went_and_how_to_move_it(nessa, cli, file):
    told = " ".join(cli("import", file, stdin="").stderr.split())
    assert "so it went to Nessa. To move it, run `lorestone import --undo`" in told
    assert "Undid the import of harbour.json into Nessa." in cli("import", "--undo", stdin="").stdout
    assert nessa.entries() == []


def test_the_terminal_asks_before_an_import_removes_an_entry(campaign, terminal, file):
    campaign.import_file(file)
    refused = terminal("import", save(file, harbour(pier=None)), typed="n")
    assert ("would go to the bin: Pier." in refused.stderr, len(contents(campaign))) == (True, 3)
    assert (terminal("import", file, typed="y").returncode, len(contents(campaign))) == (0, 2)


def test_an_export_asks_before_it_replaces_a_file_and_keeps_a_copy(campaign, terminal, file):
    before = file.read_bytes()
    assert "is there already" in terminal("export", file, typed="n").stderr
    assert file.read_bytes() == before
    assert Path(campaign.export_file(file).replaced).read_bytes() == before
    assert campaign.export_file(file).replaced is None


def test_installing_over_an_extension_that_differs_keeps_a_copy(tmp_path):
    first = installer.for_lumiverse(tmp_path / "lorestone")
    script = next(first.folder.rglob("*.js"))
    script.write_text("// Mine.")
    kept = installer.for_lumiverse(first.folder).replaced
    assert (kept / script.relative_to(first.folder)).read_text() == "// Mine."
    assert (first.replaced, installer.for_lumiverse(first.folder).replaced) == (None, None)


def test_reconnecting_to_another_folder_says_which_entries_go_and_is_undone(
    codex, campaign, terminal, tmp_path
):
    campaign.add_vault(first := put(tmp_path / "Harbour", {"Tide.md": "It comes in."}))
    other = put(tmp_path / "Other", {"Taxes.md": "Due soon."})
    asked = terminal("vault", "reconnect", "--location", other, typed="y")
    assert "go to the bin until they have: Tide." in asked.stderr
    codex.vault().reconnect(first)
    assert contents(campaign) == [("Tide", "It comes in.")]
