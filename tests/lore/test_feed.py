import json

import pytest

from tests.vault.notes import MARROW, TIDE, put

EVERY_KIND = {"edit", "import", "sync", "attach", "book"}


@pytest.fixture
def heard(codex, campaign):
    """Gives what a new follower has heard since it was last asked: kind, campaign, titles, books."""
    runtime, told = codex._runtime, []

    def follow(runtime, written):
        names = {each.id: each.name for each in (*codex.books(), *codex.books(deleted=True))}
        [name] = [each.name for each in runtime.campaigns() if each.id == written.campaign_id]
        titles = [each.entry.title for each in written.entries]
        told.append((written.kind, name, titles, [names[each] for each in written.book_ids]))

    def since():
        new, told[:] = list(told), []
        return new

    runtime.feed = runtime.feed._replace(followers=[*runtime.feed.followers, (EVERY_KIND, follow)])
    return since


def lorebook(folder, content="Keeps the ferry."):
    entry = {"uid": 1, "key": ["Marrow"], "comment": "Marrow", "content": content}
    (path := folder / "harbour.json").write_text(json.dumps({"entries": {"1": entry}}))
    return path


def test_a_follower_hears_of_an_edit(campaign, heard):
    campaign.record(title="Tide", content="Turns at dusk.")
    assert heard() == [("edit", "ashvale", ["Tide"], [])]


def test_a_follower_hears_of_an_import_and_its_undoing_but_not_of_a_dry_run(campaign, heard, tmp_path):
    campaign.import_file(lorebook(tmp_path), dry_run=True)
    assert heard() == []
    campaign.import_file(lorebook(tmp_path))
    campaign.import_file(lorebook(tmp_path, "Drowned."))
    assert heard() == [("import", "ashvale", [], ["harbour"])] * 2
    campaign.undo_import(dry_run=True)
    assert heard() == []
    campaign.undo_import()
    assert heard() == [("edit", "ashvale", ["Marrow"], [])]


def test_a_follower_hears_of_the_book_that_goes_with_an_undone_import(campaign, heard, tmp_path):
    campaign.import_file(lorebook(tmp_path))
    campaign.undo_import()
    assert heard()[1:] == [("book", "ashvale", [], ["harbour"])]


def test_a_follower_hears_of_each_change_of_a_book(codex, campaign, heard, tmp_path):
    campaign.import_file(lorebook(tmp_path))
    other = codex.campaign("other", create=True)
    heard()
    other.attach("harbour")
    other.detach("harbour")
    assert heard() == [("attach", "other", [], ["harbour"]), ("book", "other", [], ["harbour"])]
    codex.change_book("harbour", enabled=False)
    codex.delete_book("harbour")
    codex.restore_book("harbour")
    assert heard() == [("book", "ashvale", [], ["harbour"])] * 3


def test_a_follower_hears_of_a_vault_whose_own_sync_is_not_sent_back(
    codex, campaign, heard, tmp_path, monkeypatch
):
    put(folder := tmp_path / "Harbour", {"Tide.md": TIDE})
    passed_on = []
    monkeypatch.setattr("lorestone.vault.linked.follow", lambda _, written: passed_on.append(written.kind))
    campaign.add_vault(folder, writable=True)
    put(folder, {"marrow.md": MARROW})
    codex.vault().sync()
    codex.vault().sync()
    (folder / "marrow.md").unlink()
    codex.vault().sync()
    assert heard() == [(kind, "ashvale", [], ["Harbour"]) for kind in ("import", "sync", "book")]
    campaign.revise((tide := campaign.entries()[0]).id, version=tide.version, content="Turns at dawn.")
    assert passed_on == ["edit"]


def test_a_followers_warning_is_in_the_imports_report(codex, campaign, tmp_path):
    warn = ({"import"}, lambda _, written: written.warnings.append("the tide is out."))
    codex._runtime.feed = codex._runtime.feed._replace(followers=[warn])
    assert campaign.import_file(lorebook(tmp_path)).warnings == ["harbour.json: the tide is out."]
