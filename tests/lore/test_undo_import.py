import pytest

from lorestone import NotFoundError
from lorestone.chats import history
from tests.formats.files import card, contents, edit, entry, harbour, save
from tests.support.server import serving

FIRST = [
    ("Tide", "It comes in twice a day."),
    ("Gull", "It steals pasties."),
    ("Pier", "Half of it is missing."),
]


@pytest.fixture
def file(tmp_path):
    return save(tmp_path / "harbour.json", harbour())


@pytest.mark.both_databases
def test_undoing_an_import_takes_its_book_and_no_other_campaigns(codex, campaign, file):
    report = campaign.import_file(file)
    (other := codex.campaign("other", create=True)).import_file(file)
    with pytest.raises(NotFoundError, match="other has no such import"):
        other.undo_import(report.id)
    assert campaign.undo_import(dry_run=True).summary == "To the bin: 3 entries (the book harbour)."
    assert (contents(campaign), [each.id for each in campaign.imports()]) == (FIRST, [report.id])
    campaign.undo_import()
    assert (contents(campaign), len(campaign.books()), contents(other)) == ([], 1, FIRST)
    with pytest.raises(NotFoundError, match="ashvale has no import to undo"):
        campaign.undo_import()


def test_a_book_that_another_campaign_has_taken_up_stays_there(codex, campaign, file):
    campaign.import_file(file)
    (other := codex.campaign("other", create=True)).attach("harbour")
    campaign.undo_import()
    assert (contents(campaign), contents(other)) == ([], FIRST)


def test_what_was_edited_or_added_since_stays_and_is_named(campaign, file):
    campaign.import_file(file)
    edit(campaign, "Gull", content="Mine.")
    campaign.record("Crab", "Mine too.", book="harbour")
    assert campaign.undo_import().summary == "To the bin: 2 entries. Changed since, and so kept: Gull."
    assert contents(campaign) == [("Gull", "Mine."), ("Crab", "Mine too.")]
    assert campaign.import_file(file).added == 2


@pytest.mark.both_databases
def test_undoing_a_second_import_puts_back_what_it_changed_and_removed(campaign, file):
    campaign.import_file(file)
    later = harbour(tide={"content": "Once a day.", "order": 5}, gull={"content": "Gone."}, pier=None)
    later["entries"]["7"] = entry(7, "Crab", "Sideways.")
    campaign.import_file(save(file, later))
    edit(campaign, "Tide", content="Mine.")
    report = campaign.undo_import()
    assert (report.removed, report.reverted, report.kept) == (1, 3, ["Tide"])
    assert (contents(campaign), campaign.entry("Tide").rules.priority) == (
        [("Tide", "Mine."), *FIRST[1:]],
        100,
    )
    again = campaign.import_file(file)
    assert (again.added, again.removed, dict(contents(campaign))["Gull"]) == (1, 1, "Gone.")


def test_undoing_a_card_frees_its_character_and_a_chat_log_goes_to_the_bin(codex, campaign, tmp_path):
    (other := codex.campaign("other", create=True)).import_file(save(tmp_path / "nessa.json", card(None)))
    assert codex._runtime.campaign_of("Nessa").name == "other"
    other.undo_import()
    assert codex._runtime.campaign_of("Nessa").name == "ashvale"
    campaign.import_file(
        save(tmp_path / "evening.jsonl", '{"mes": "Hello."}\n{"mes": "Hi.", "is_user": true}')
    )
    assert campaign.undo_import().chats == ["evening"]
    assert history.summaries(codex._runtime, campaign._record.id) == []


def test_an_import_that_changes_nothing_leaves_nothing_to_undo(campaign, file):
    reports = [
        campaign.import_file(file, dry_run=True),
        campaign.import_file(file),
        campaign.import_file(file),
    ]
    assert [each.id for each in reports] == [None, *(each.id for each in campaign.imports()), None]


def test_an_import_is_undone_over_rest(codex, campaign, file):
    report = campaign.import_file(file)
    with serving(codex.location) as server:
        assert [each["file"] for each in server.get("/api/campaigns/ashvale/imports").json()] == [file.name]
        assert server.post(f"/api/campaigns/ashvale/imports/{report.id}/undo").json()["removed"] == 3
    assert campaign.entries() == []
