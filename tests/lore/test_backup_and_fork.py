import sqlite3
from contextlib import closing

import pytest

import lorestone
from lorestone.core.chat import Turn
from lorestone.core.view import View
from lorestone.store import chats, entries, nodes
from lorestone.store.tables import new_id
from tests.support.server import serving
from tests.vault.notes import contents, edit, put


def lore_in(path):
    with lorestone.open(path) as opened:
        return contents(opened.campaign())


def test_a_backup_is_taken_while_the_server_runs_and_holds_no_half_write(codex, campaign, tmp_path):
    entry = campaign.record("Oath", "We swore.")
    with serving(codex.location) as client, codex._runtime.database.write() as connection:
        entries.revise(connection, entry, {"content": "Not yet."}, entries.Origin())
        (tmp_path / "copy.codex").write_bytes(client.get("/api/backup").content)
    assert lore_in(tmp_path / "copy.codex") == {"Oath": "We swore."}


@pytest.mark.database("sqlite")
def test_a_restore_asks_first_and_keeps_the_replaced_codex(cli, codex, campaign, tmp_path):
    campaign.record("Oath", "We swore.")
    cli("backup", copy := tmp_path / "copy.codex")
    edit(campaign, "Oath", content="We lied.")
    assert "is in use" in cli("backup", "--restore", copy, "--yes").stderr
    codex.close()
    assert cli("backup", "--restore", copy, stdin="").returncode == 1
    assert lore_in(codex.path) == {"Oath": "We lied."}
    assert cli("backup", "--restore", copy, stdin="y\n").returncode == 0
    [kept] = tmp_path.glob("test.replaced-*.codex")
    assert (lore_in(codex.path), lore_in(kept)) == ({"Oath": "We swore."}, {"Oath": "We lied."})


def test_a_damaged_codex_can_be_restored_but_not_from_a_bad_backup(codex, campaign, tmp_path):
    campaign.record("Oath", "We swore.")
    good, newer, target = (
        codex.backup(tmp_path / "good"),
        codex.backup(tmp_path / "newer"),
        tmp_path / "broken.codex",
    )
    with closing(sqlite3.connect(newer)) as connection, connection:
        connection.execute("UPDATE lorestone_format SET version_num = '9999'")
    put(tmp_path, {"cut": good.read_bytes()[:20000], "empty": b"", "broken.codex": b"rubbish" * 99})
    for bad, message in (
        (newer, "newer"),
        (tmp_path / "cut", "damaged"),
        (tmp_path / "empty", "not a codex"),
    ):
        with pytest.raises(lorestone.StorageError, match=message):
            lorestone.restore(bad, target)
    assert lorestone.restore(good, target).read_bytes() == b"rubbish" * 99
    assert lore_in(target) == {"Oath": "We swore."}


def test_a_fork_has_its_own_lore_history_tree_and_settings(codex, campaign, tmp_path):
    campaign.import_file(put(tmp_path / "copied", {"Sea/Tide.md": "Early."}))
    campaign.add_vault(put(tmp_path / "live", {"Gull.md": "Loud."}))
    edit(campaign, "Tide", content="Late.")
    campaign.configure({"recall.limit": 3})

    fork = campaign.fork("branch")
    tide = edit(fork, "Tide", content="Never.")

    assert (contents(campaign)["Tide"], contents(fork)) == ("Late.", {"Tide": "Never.", "Gull": "Loud."})
    assert [book.name for book in fork.books()] == ["branch memories", "copied (branch)", "live (branch)"]
    assert (len(fork.history(tide.id)), fork.settings()["recall.limit"]) == (3, 3)
    with codex._runtime.database.read() as connection:
        assert nodes.paths(nodes.of_book(connection, tide.book_id)) == {tide.node_id: ("Sea",)}
    with pytest.raises(lorestone.InvalidError, match="already"):
        campaign.fork("BRANCH")


def test_a_fork_remembers_what_replies_wrote_in_its_own_and_in_shared_books(codex, campaign, tmp_path):
    campaign.import_file(put(tmp_path / "shared", {"Tide.md": "Early."}))
    codex.attach("shared")
    both, campaign_id = [campaign.record("Oath", "We swore."), campaign.entry("Tide")], campaign._record.id
    with codex._runtime.database.write() as connection:
        reply = Turn(new_id(), None, 0, "assistant", "So it went.", "")
        chat = chats.add(connection, campaign_id, "chat", [reply])
        for entry in both:
            entries.revise(
                connection,
                entry,
                {"content": "Told."},
                entries.Origin("model", reply=View(campaign_id, reply.id)),
            )
    fork = campaign.fork("branch")
    with codex._runtime.database.write() as connection:
        chats.put_in_bin(connection, chat, keep_writes=False)
    assert (contents(campaign), contents(fork)) == (
        {"Oath": "We swore.", "Tide": "Early."},
        {"Oath": "Told.", "Tide": "Told."},
    )


def test_an_edit_in_a_fork_stays_there_even_in_a_vault_or_a_shared_book(codex, campaign, tmp_path):
    campaign.import_file(put(tmp_path / "shared", {"Tide.md": "Early."}))
    codex.campaign("other", create=True).attach("shared")
    campaign.add_vault(vault := put(tmp_path / "live", {"Marrow.md": "Rows."}), writable=True)
    fork = campaign.fork("branch")
    edit(fork, "Marrow", content="Rows. He died.")
    edit(fork, "Tide", content="Never.")
    codex.vault().sync()
    assert contents(fork) == {"Tide": "Never.", "Marrow": "Rows. He died."}
    assert contents(campaign) == {"Tide": "Early.", "Marrow": "Rows."}
    assert (vault / "Marrow.md").read_text() == "Rows."


def test_a_backup_over_an_earlier_one_keeps_that_one(cli, codex, campaign, tmp_path):
    campaign.record("Oath", "We swore.")
    codex.backup(file := tmp_path / "copy.codex")
    edit(campaign, "Oath", content="We lied.")
    assert "copy.previous.codex" in cli("backup", file).stdout
    assert (lore_in(file), lore_in(tmp_path / "copy.previous.codex")) == (
        {"Oath": "We lied."},
        {"Oath": "We swore."},
    )
