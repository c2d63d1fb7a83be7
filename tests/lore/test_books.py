import json
import threading
from contextlib import closing

import pytest

import lorestone
from tests.formats.files import harbour, save
from tests.support.server import serving


@pytest.fixture(autouse=True)
def book(campaign, tmp_path):
    campaign.import_file(save(tmp_path / "harbour.json", harbour()))


def sees_the_tide(campaign):
    return "twice a day" in campaign.recall([{"role": "user", "content": "The tide."}]).text


def test_a_book_serves_only_its_campaigns_under_any_name(codex, campaign):
    other = codex.campaign("other", create=True)
    assert not sees_the_tide(other)
    other.attach("HARBOUR")
    codex.change_book("harbour", name="Port")
    campaign.detach("Port")
    assert (sees_the_tide(campaign), sees_the_tide(other)) == (False, True)


def test_a_book_for_all_reaches_later_campaigns_until_it_is_detached(codex):
    codex.attach("harbour")
    assert sees_the_tide(codex.campaign("later", create=True))
    codex.detach("harbour")
    codex.campaign("latest", create=True)
    assert [sees_the_tide(each) for each in codex.campaigns()] == [False] * 3


@pytest.mark.parametrize(
    ("change", "read"),
    [({"enabled": False}, False), ({"permission": "write-only"}, False), ({"permission": "read-only"}, True)],
)
def test_the_switch_and_the_permissions(codex, campaign, change, read):
    codex.change_book("harbour", **change)
    assert (sees_the_tide(campaign), len(campaign.entries())) == (read, 3)
    if read:
        with pytest.raises(lorestone.ForbiddenError):
            campaign.record("Gull", "Loud.", book="harbour")
    else:
        assert campaign.record("Gull", "Loud.", book="harbour").version == 1


@pytest.mark.parametrize("change", [{"name": " "}, {"name": "Ashvale memories"}, {"permission": "some"}])
def test_a_bad_change_changes_nothing(codex, change):
    before = codex.books()
    with pytest.raises(lorestone.InvalidError):
        codex.change_book("harbour", description="New.", **change)
    assert codex.books() == before


def test_a_campaign_keeps_its_own_book(codex, campaign):
    with pytest.raises(lorestone.InvalidError, match="keeps its memories"):
        campaign.detach("ashvale memories")
    codex.detach("ashvale memories")
    assert campaign.books()[0].name == "ashvale memories"


def test_books_are_suggested_by_name(codex, campaign):
    other = codex.campaign("other", create=True)
    assert other.suggested_books() == []
    renamed = codex.change_book("harbour", name="Harbour (Recall)")
    assert (other.suggested_books(), campaign.suggested_books()) == ([renamed], [])


def test_the_command_and_rest(cli, codex):
    codex.campaign("other", create=True)
    assert cli("book", "set", "harbour", "--off").stdout == "harbour is off, read-write.\n"
    assert cli("book", "attach", "harbour", "--all").stdout == "Attached harbour to every campaign.\n"
    with serving(codex.location) as client:
        assert client.patch("/api/books/harbour", json={"enabled": True}).json()["enabled"] is True
        client.delete("/api/campaigns/ashvale/books/harbour")
    assert json.loads(cli("book", "list", "--json").stdout)[1]["campaigns"] == ["other"]


def test_files_are_imported_together_and_watched(campaign, tmp_path):
    paths = [tmp_path / "harbour.json", save(tmp_path / "gull.md", b"Loud.")]
    assert [each.added for each in campaign.import_files(paths)] == [0, 1]
    with closing(campaign.watch_files(paths[1:], stop=threading.Event())) as reports:
        assert next(reports).unchanged == 1
        paths[1].write_text("Louder.")
        assert next(reports).updated == 1


@pytest.mark.parametrize("format", ["campaign", "sillytavern", "character-book-v3", "csv", "obsidian"])
def test_only_when_named_and_always_whole_survive_an_export(codex, campaign, cli, tmp_path, format):
    campaign.record("Plain", "Goes in as usual.")
    campaign.record("Twist", "The abbot did it.")
    said = cli("set", "Twist", "--only-when-named", "--always-whole", "--campaign", "ashvale").stdout
    assert said == "Twist goes in only when named, always whole.\n"
    codex.change_book("harbour", only_when_named=True)
    campaign.export_file(path := tmp_path / f"out.{'csv' if format == 'csv' else 'json'}", format=format)
    other = codex.campaign("other", create=True)
    other.import_file(path)
    spoilers = {book.id for book in other.books() if book.only_when_named}
    entries = other.entries()
    assert [
        each.title for each in entries if not (each.rules.only_when_named or each.book_id in spoilers)
    ] == ["Plain"]
    assert [each.title for each in entries if each.rules.always_whole] == ["Twist"]


def test_a_notes_front_matter_sets_both(campaign, tmp_path):
    (tmp_path / "vault").mkdir()
    (tmp_path / "vault/Twist.md").write_text(
        "---\nonly_when_named: true\nalways_whole: yes\n---\nThe abbot.\n"
    )
    campaign.import_file(tmp_path / "vault")
    rules = campaign.entry("Twist").rules
    assert (rules.only_when_named, rules.always_whole) == (True, True)
