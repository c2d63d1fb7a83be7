import json

from tests.support.server import serving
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
