"""Importing a file again: which book it belongs to, and how it merges with what was done here."""

import json
import threading

import pytest

from lorestone import ForbiddenError, FormatError
from lorestone.importer import import_files
from lorestone.importer.watcher import watch
from lorestone.store import books
from tests.formats.files import card, contents, edit, entry, harbour, lorebook, save

MOOR = lorebook(
    entry(0, "Bog", "It keeps things."), entry(1, "Tor", "It leans."), entry(2, "Hare", "It boxes.")
)


@pytest.fixture
def load(campaign, tmp_path):
    """The harbour is imported already."""

    def run(content, name="harbour.json", **options):
        return campaign.import_file(save(tmp_path / name, content), **options)

    run(harbour())
    return run


def counts(report):
    return report.added, report.updated, report.removed, len(report.conflicts)


def test_each_side_keeps_the_fields_that_it_changed(campaign, load):
    edit(campaign, "Tide", title="Ebb", rules={"sticky": 2})
    assert counts(load(harbour(tide={"content": "It is late.", "cooldown": 3}))) == (0, 1, 0, 0)
    ebb = campaign.entry("Ebb")
    assert (ebb.content, ebb.rules.sticky, ebb.rules.cooldown) == ("It is late.", 2, 3)


def test_an_entry_changed_on_both_sides_keeps_both_versions_and_is_reported_once(campaign, load):
    edit(campaign, "Tide", content="Mine.")
    changed = harbour(tide={"content": "Theirs.", "order": 5})
    report = load(changed)
    tide, [conflict] = campaign.entry("Tide"), report.conflicts
    assert (tide.content, tide.rules.priority, conflict.fields) == ("Mine.", 5, ["content"])
    assert f'`lorestone restore "Tide" --version {conflict.version}`' in report.warnings[0]
    assert load(changed).warnings == []
    assert campaign.restore(tide.id, to_version=conflict.version).content == "Theirs."


def test_the_same_change_on_both_sides_is_no_conflict(campaign, load):
    edit(campaign, "Tide", content="Same.")
    assert counts(load(harbour(tide={"content": "Same."}))) == (0, 0, 0, 0)


@pytest.mark.parametrize("name", ["moved/harbour.json", "harbour (1).json"])
def test_a_moved_or_renamed_copy_is_the_same_book(campaign, load, name):
    assert counts(load(harbour(tide={"content": "It is late."}), name)) == (0, 1, 0, 0)
    assert len(campaign.books()) == 2


@pytest.mark.parametrize("name", ["harbour.json", "elsewhere/harbour.json", "moor.json"])
def test_another_book_with_the_same_uids_or_name_overwrites_nothing(campaign, load, name):
    before = contents(campaign)
    assert counts(load(MOOR, name)) == (3, 0, 0, 0)
    assert (contents(campaign)[:3], len(campaign.books())) == (before, 3)
    assert counts(load(MOOR, name)) == (0, 0, 0, 0)


def test_another_book_with_the_same_titles_overwrites_nothing(load):
    other = harbour(tide={"content": "A soap."}, gull={"content": "A fool."}, pier={"content": "A column."})
    assert counts(load(other, "words.json")) == (3, 0, 0, 0)


def test_a_book_can_be_named_to_keep_a_copy_apart_or_to_merge_a_stranger(campaign, load):
    assert (load(harbour(), "copy.json", book="Copy").added, campaign.books()[-1].name) == (3, "Copy")
    assert counts(load(MOOR, "moor.json", book="copy")) == (3, 0, 0, 0)
    assert len(campaign.books()) == 3


def test_renumbered_entries_are_still_themselves(campaign, load):
    edit(campaign, "Tide", tags=["mine"])
    load(harbour(tide={"uid": 1}, gull={"uid": 0}))
    assert [(each.title, each.source_id, each.tags) for each in campaign.entries()][:2] == [
        ("Tide", "1", ["mine"]),
        ("Gull", "0", []),
    ]


def test_an_entry_gone_from_the_file_goes_to_the_bin_and_returns_with_it(campaign, load):
    report = load(harbour(gull=None))
    assert (counts(report), [each.title for each in campaign.entries(deleted=True)]) == (
        (0, 0, 1, 0),
        ["Gull"],
    )
    assert "put in the bin: Gull" in report.warnings[0]
    assert counts(load(harbour())) == (1, 0, 0, 0)
    assert len(campaign.entries()) == 3


def test_an_entry_that_the_user_took_back_out_of_the_bin_stays_out(campaign, load):
    load(harbour(gull=None))
    campaign.restore(campaign.entry("Gull").id)
    assert load(harbour(gull=None)).removed == 0


def test_an_entry_gone_from_the_file_stays_if_it_was_edited_or_only_unreadable(campaign, load):
    edit(campaign, "Gull", content="Mine.")
    assert load(harbour(gull=None)).warnings == ["harbour.json: no longer in the file, but kept here: Gull."]
    load(harbour(pier={"content": {}}))
    load({"entries": {}})
    load(harbour(tide=None), "part.json")
    assert len(campaign.entries()) == 3


def test_an_entry_that_the_user_deleted_stays_deleted(campaign, load):
    campaign.delete(campaign.entry("Gull").id)
    assert [each.title for each in load(harbour()).skipped] == ["Gull"]
    assert len(campaign.entries()) == 2


def test_an_emptied_book_is_filled_again_with_no_leftover_switch(campaign, load):
    before = contents(campaign)
    edit(campaign, "Tide", enabled=False, rules={"sticky": 9})
    for each in campaign.entries():
        campaign.delete(each.id)
    assert load(harbour()).added == 3
    tide = campaign.entry("Tide")
    assert (contents(campaign), tide.enabled, tide.rules.sticky) == (before, True, 0)


@pytest.mark.parametrize("format", ["sillytavern", "character-book-v2", "csv"])
def test_our_own_export_of_several_books_comes_back_as_no_copies(campaign, load, tmp_path, format):
    load(MOOR, "moor.json")
    campaign.record("Oath", "We swore.")
    edit(campaign, "Tide", content="Mine.")
    campaign.export_file(tmp_path / "all", format=format)
    before = campaign.entries()
    assert campaign.import_file(tmp_path / "all").unchanged == 7
    load(harbour())
    assert campaign.entries() == before


def test_an_export_edited_elsewhere_updates_the_entries_that_it_came_from(campaign, load, tmp_path):
    load(MOOR, "moor.json")
    campaign.record("Oath", "We swore.")
    campaign.export_file(tmp_path / "all.json")
    edit(campaign, "Oath", title="Vow")
    written = json.loads((tmp_path / "all.json").read_bytes())
    for each in written["entries"].values():
        each["content"] += "!" * (each["comment"] in ("Tide", "Bog", "Oath"))
    assert counts(load(written, "all.json")) == (0, 3, 0, 0)
    assert [title for title, content in contents(campaign) if content.endswith("!")] == ["Vow", "Tide", "Bog"]
    assert campaign.entry("Bog").source_id == "0"


def test_an_entry_edited_here_then_exported_then_edited_there_is_no_conflict(campaign, load, tmp_path):
    edit(campaign, "Tide", content="Mine.")
    campaign.export_file(tmp_path / "harbour.json")
    assert counts(load(harbour(tide={"content": "Mine, and more."}))) == (0, 1, 0, 0)


def test_a_table_of_the_same_entries_does_not_reset_what_it_has_no_column_for(campaign, load):
    table = "title,content,tags\n" + "".join(
        f"{title},{content},sea\n" for title, content in contents(campaign)
    )
    assert counts(load(table, "tags.csv")) == (0, 3, 0, 0)
    load(harbour())
    assert (campaign.entry("Tide").keys, campaign.entry("Tide").tags) == (["tide"], ["sea"])


def test_a_dry_run_reports_and_changes_nothing(campaign, load):
    before = campaign.entries()
    assert counts(load(harbour(tide={"content": "Late."}, gull=None), dry_run=True)) == (0, 1, 1, 0)
    assert counts(load(MOOR, "moor.json", dry_run=True)) == (3, 0, 0, 0)
    assert (campaign.entries(), len(campaign.books())) == (before, 2)


def test_several_files_are_all_or_nothing(campaign, load, tmp_path):
    with campaign._runtime.database.write() as connection:
        locked = books.of_campaign(connection, campaign._record.id)[1].model_copy(
            update={"permission": "read-only"}
        )
        books.save(connection, locked)
    paths = [
        save(tmp_path / "moor.json", MOOR),
        save(tmp_path / "harbour.json", harbour(tide={"content": "Late."})),
    ]
    with pytest.raises(ForbiddenError, match="harbour is read-only"):
        import_files(campaign._runtime, campaign.name, paths)
    assert len(campaign.entries()) == 3


def test_a_card_with_no_campaign_named_gets_one_that_answers_for_its_character(codex, campaign, tmp_path):
    for _ in range(2):
        import_files(codex._runtime, None, [save(tmp_path / "card.json", card(None, name="Nessa / Ness"))])
    assert [each.name for each in codex.campaigns()] == ["ashvale", "Nessa - Ness"]
    assert codex._runtime.campaign_of("nessa / ness").name == "Nessa - Ness"


def test_a_watched_file_is_imported_as_it_changes_and_a_bad_save_costs_nothing(campaign, tmp_path):
    path, stop = save(tmp_path / "harbour.json", harbour()), threading.Event()
    outcomes = watch(campaign._runtime, campaign.name, [path], stop=stop)
    assert next(outcomes).added == 3
    save(path, '{"entries": {"0": {')
    assert isinstance(next(outcomes), FormatError)
    save(tmp_path / "draft", harbour(tide={"content": "It is late."})).replace(path)
    assert counts(next(outcomes)) == (0, 1, 0, 0)
    stop.set()
    assert list(outcomes) == []


def test_the_authors_next_version_never_undoes_an_edit_that_went_out_and_came_back(campaign, load, tmp_path):
    edit(campaign, "Tide", content="Mine.")
    for name in ("harbour.json", "out.json"):
        campaign.export_file(tmp_path / name)
        campaign.import_file(tmp_path / name)
    assert counts(load(harbour(gull={"content": "It repents."}), "harbour v2.json")) == (0, 1, 0, 0)
    assert counts(load(harbour(gull={"content": "It relapses."}), "harbour v3.json")) == (0, 1, 0, 0)
    assert campaign.entry("Tide").content == "Mine."
