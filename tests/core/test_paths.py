"""A tilde is the home folder only where it names one."""

from pathlib import Path

import pytest

import lorestone
from lorestone.core.text import as_path


def test_a_tilde_alone_is_the_home_folder():
    assert as_path("~/lore.json") == Path.home() / "lore.json"


def test_a_name_that_only_starts_with_a_tilde_is_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("~draft.md").write_text("# Marrow\nKeeps the ferry.\n")
    with lorestone.open("~world.codex") as codex:
        campaign = codex.campaign("vale", create=True)
        assert campaign.import_file("~draft.md").added == 1
        campaign.export_file("~out.json", format="sillytavern")
        with pytest.raises(lorestone.NotFoundError, match=r"no file ~\$lost\.docx"):
            campaign.import_file("~$lost.docx")
    assert {"~out.json", "~world.codex"} <= {each.name for each in tmp_path.iterdir()}
