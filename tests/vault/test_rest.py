import pytest

import lorestone
from lorestone import keyfile
from lorestone.vault.watcher import VaultWatcher
from tests.vault.notes import TIDE, contents, put


@pytest.fixture
def remote(codex, campaign, plugin):
    campaign.add_vault(plugin.url, key=f"Bearer {plugin.key}")
    plugin.calls.clear()
    return codex.vault()


def test_only_changed_notes_are_read_again(remote, plugin, folder):
    put(folder, {"Tide.md": TIDE + "Mostly."})
    assert (remote.sync().updated, plugin.notes_read()) == (["Tide"], ["Tide.md"])


def test_notes_merged_by_title_are_not_read_again(codex, campaign, remote, plugin, tmp_path):
    codex.configure({"vaults.conflicts": "merge"})
    campaign.add_vault(put(tmp_path / "second", {"Tide.md": "And at night."}))
    assert campaign.entries()[1].content.endswith("can.\n\n---\n\nAnd at night.")
    assert (remote.sync().notice, plugin.notes_read()) == ("", [])


def test_a_plugin_that_cannot_search_is_read_whole(remote, plugin, folder):
    plugin.searches = False
    remote.sync()
    put(folder, {"Tide.md": TIDE + "Mostly."})
    assert remote.sync().notice == "1 updated (Tide)"


def test_a_vault_that_obsidian_is_still_indexing_is_read_note_by_note(remote, plugin, folder, monkeypatch):
    monkeypatch.setattr("lorestone.vault.rest._TIMEOUT", 1)
    plugin.indexed.clear()
    put(folder, {"Tide.md": TIDE + "Mostly."})
    assert remote.sync().notice == "1 updated (Tide)"
    assert len(plugin.notes_read()) > 1


def test_a_folder_that_fails_to_list_deletes_nothing(remote, plugin):
    plugin.failing.add("People/")
    report = remote.sync()
    assert (report.removed, len(report.warnings)) == ([], 1)


def test_a_wrong_key_adds_nothing(codex, campaign, plugin):
    with pytest.raises(lorestone.UnavailableError, match="refused the key"):
        campaign.add_vault(plugin.url, key="wrong")
    assert (codex.vaults(), keyfile.key_names()) == ([], [])


def test_the_command_reads_the_key_from_standard_input(cli, codex, campaign, plugin):
    assert "--ask-key" in cli("vault", "add", plugin.url).stderr
    assert cli("vault", "add", plugin.url, "--ask-key", stdin=f"{plugin.key}\n").returncode == 0
    plugin.key = "a-new-key"
    assert cli("vault", "reconnect", "--ask-key", stdin="a-new-key\n").returncode == 0
    assert codex.vault().test() == 3


def test_the_key_is_in_no_backup_and_goes_with_the_vault(codex, remote, plugin, tmp_path):
    assert plugin.key.encode() not in codex.backup(tmp_path / "copy.codex").read_bytes()
    assert plugin.key in keyfile.key_path().read_text()
    remote.remove()
    assert keyfile.key_names() == []


def test_another_certificate_never_gets_the_key_until_it_is_trusted(remote, plugin):
    plugin.renew_certificate()
    with pytest.raises(lorestone.UnavailableError, match=r"certificate .* has changed"):
        remote.test()
    assert plugin.calls == []
    remote.reconnect()
    assert remote.test() == 3


def test_the_key_does_not_follow_to_a_new_address(remote, plugin):
    with pytest.raises(lorestone.InvalidError, match="needs a key"):
        remote.reconnect(f"{plugin.url}/elsewhere")


def test_it_is_polled_on_its_interval_and_less_and_less_while_it_is_away(
    codex, campaign, remote, plugin, folder
):
    notices, tries = [], []
    keeper = VaultWatcher(codex._runtime, remote.status().book_id, notices.append)
    keeper.tick(0)
    plugin.closed = True
    for second in range(1, 70):
        plugin.calls.clear()
        keeper.tick(second)
        tries += [second] * len(plugin.calls)
    assert (tries, len(notices), len(contents(campaign))) == ([30, 32, 36, 44, 60], 1, 2)
    plugin.closed = False
    put(folder, {"Tide.md": TIDE + "Mostly."})
    keeper.tick(92)
    assert notices[1:] == ["Obsidian is in step again.", "Obsidian: 1 updated (Tide)"]
