import json

import pytest

from tests.support.server import serving
from tests.tree.harbour import SUBJECTS
from tests.vault.notes import TIDE, edit, eventually, put


def test_the_command_adds_syncs_and_resolves(cli, campaign, folder):
    assert cli("vault", "add", folder, "--writable").stdout.startswith("Harbour: 2 added (Old Marrow, Tide).")
    put(folder, {"Tide.md": TIDE + "Theirs."})
    edit(campaign, "Tide", content="Ours.")
    assert "-Theirs.\n+Ours." in cli("vault", "conflicts").stdout
    assert cli("vault", "resolve", "Tide", "--keep", "note").stdout == "Harbour: 1 updated (Tide).\n"
    assert json.loads(cli("vault", "list", "--json").stdout)[0]["conflicts"] == []
    folder.rename(folder.with_name("away"))
    failed = cli("vault", "test")
    assert (failed.returncode, "mount its drive" in failed.stderr) == (1, True)


def test_the_server_keeps_a_vault_in_step_both_ways(codex, campaign, folder):
    with serving(codex.location) as client:
        added = client.post("/api/campaigns/ashvale/vaults", json={"location": str(folder), "writable": True})
        assert added.json()["added"] == ["Old Marrow", "Tide"]
        put(folder, {"Gull.md": "Loud. #lorebook"})
        eventually(lambda: client.get("/api/vaults").json()[0]["entries"] == 3)
        entry = client.get("/api/campaigns/ashvale/entries/Gull").json()
        route = f"/api/campaigns/ashvale/entries/{entry['id']}"
        client.patch(route, json={"version": entry["version"], "content": "Quiet."})
        eventually(lambda: (folder / "Gull.md").read_text() == "Quiet. #lorebook")
        assert client.get(f"{route}/note-link").json() == {"link": "obsidian://open?vault=Harbour&file=Gull"}
        assert 'href="obsidian://open?vault=Harbour&amp;file=Gull"' in client.get("/").text
        assert client.post("/api/vaults/Harbour/test").json() == {"notes": 4}
        assert client.delete("/api/vaults/Harbour").status_code == 204
        assert client.post("/api/vaults/Harbour/sync").status_code == 404


@pytest.mark.parametrize("surface", ["python", "command", "rest"])
def test_a_vault_with_no_folders_gets_a_tree(surface, cli, codex, campaign, tmp_path):
    notes = {f"{title}.md": text.format(title) for text, titles in SUBJECTS.values() for title in titles}
    flat = put(tmp_path / "Flat", notes)
    if surface == "python":
        campaign.add_vault(flat, writable=True)
    elif surface == "command":
        cli("vault", "add", flat, "--writable")
    else:
        with serving(codex.location) as client:
            client.post("/api/campaigns/ashvale/vaults", json={"location": str(flat), "writable": True})
    assert sum(node.size for node in campaign.tree("Flat").outline().nodes) == len(notes)
