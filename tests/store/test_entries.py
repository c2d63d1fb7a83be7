from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import lorestone

pytestmark = pytest.mark.both_databases


def test_a_stale_edit_is_a_conflict_and_changes_nothing(campaign):
    entry = campaign.record(title="Old Marrow", content="Keeps the ferry.", keys=["Marrow"])
    revised = campaign.revise(entry.id, version=entry.version, content="Drowned.")
    with pytest.raises(lorestone.ConflictError, match="Old Marrow has changed"):
        campaign.revise(entry.id, version=entry.version, content="Alive.")
    assert campaign.entries() == [revised]
    assert (revised.version, revised.content, revised.keys) == (2, "Drowned.", ["Marrow"])


def test_a_revision_holds_only_what_it_changed(campaign):
    entry = campaign.record("Marrow", "Rows.", rules={"sticky": 3})
    campaign.revise(entry.id, version=1, content="Rows.", rules={"cooldown": 2})
    last = campaign.history(entry.id)[-1]
    assert (last.parent, last.author, last.changes) == (1, "person", {"rules.cooldown": 2})
    assert campaign.entry("marrow").rules.sticky == 3


def test_a_deletion_can_be_undone(campaign):
    entry = campaign.record("Marrow", "Rows.")
    campaign.delete(entry.id)
    assert (campaign.entries(), [each.id for each in campaign.entries(deleted=True)]) == ([], [entry.id])
    campaign.restore(entry.id)
    assert [each.content for each in campaign.entries()] == ["Rows."]


CHANGES = st.fixed_dictionaries(
    {},
    optional={
        "content": st.text(),
        "keys": st.lists(st.text(), max_size=3),
        "enabled": st.booleans(),
        "rules": st.fixed_dictionaries(
            {}, optional={"priority": st.integers(-5, 5), "scan_depth": st.none() | st.just(0)}
        ),
    },
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(CHANGES, max_size=5))
def test_every_version_can_be_brought_back(campaign, changes):
    versions = [campaign.record("Marrow", "Rows.")]
    for change in changes:
        versions.append(campaign.revise(versions[-1].id, version=versions[-1].version, **change))
        assert campaign.entry(versions[0].id) == versions[-1]
    stamps = {"version", "updated_at"}
    for old in versions:
        assert campaign.restore(old.id, to_version=old.version).model_dump(exclude=stamps) == old.model_dump(
            exclude=stamps
        )


def test_writers_on_one_entry_lose_no_update(campaign):
    entry_id = campaign.record("Count", "0").id

    def count_up(_):
        while True:
            entry = campaign.entry(entry_id)
            with suppress(lorestone.ConflictError):
                return campaign.revise(entry_id, version=entry.version, content=str(int(entry.content) + 1))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(count_up, range(24)))
    assert campaign.entry(entry_id).content == "24"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"colour": "red"}, "colour: no such field"),
        ({"keys": "a, b"}, "keys: input should be a valid list"),
        ({"rules": {"probability": 130}}, "rules.probability: input should be less than or equal to 100"),
        ({"summary": "half \ud83d"}, "summary|surrogates"),
    ],
)
def test_a_bad_field_is_named(campaign, fields, cause):
    entry = campaign.record("Marrow", "Rows.")
    with pytest.raises(lorestone.InvalidError, match=cause):
        campaign.record("Other", "Text.", **fields)
    with pytest.raises(lorestone.InvalidError, match=cause):
        campaign.revise(entry.id, version=1, **fields)
    assert campaign.entries() == [entry]


def test_one_campaign_cannot_edit_anothers_entry(codex, campaign):
    entry = campaign.record("Marrow", "Rows.")
    with pytest.raises(lorestone.NotFoundError):
        codex.campaign("other", create=True).revise(entry.id, version=1, content="Mine.")
