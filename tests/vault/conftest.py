import pytest

from tests.vault.notes import MARROW, TIDE, put
from tests.vault.plugin import Plugin


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "Harbour"
    put(root, {"People/marrow.md": MARROW, "Tide.md": TIDE, "Diary.md": "Not lore."})
    return root


@pytest.fixture
def plugin(folder, tmp_path):
    with Plugin(folder, tmp_path) as running:
        yield running


@pytest.fixture(params=["folder", "rest"])
def vault(request, codex, campaign, folder):
    """The same writable vault, reached each way."""
    if request.param == "folder":
        campaign.add_vault(folder, writable=True)
    else:
        running = request.getfixturevalue("plugin")
        campaign.add_vault(running.url, name="Harbour", key=running.key, writable=True)
    return codex.vault()
