"""Items whose entries have changed since, and taking an acceptance back."""

import pytest

import lorestone
from lorestone.core.inbox import Proposal
from lorestone.inbox import changes, queue
from tests.vault.notes import edit

TEXT = "Heals a minor amount of health."


def propose(campaign, kind, changes):
    proposal = Proposal(kind=kind, title="Potion", entry_id=changes[0].entry_id, changes=changes)
    return queue.propose(campaign._runtime, campaign._record.id, proposal)


@pytest.fixture
def potions(campaign):
    return [campaign.record("Potion", TEXT, keys=[key]) for key in ("red", "vial", "tonic")]


def lore(campaign):
    return [(each.title, each.content, each.keys) for each in campaign.entries()]


def test_a_group_of_three_is_one_item_and_a_bulk_accept_is_undone_as_one(campaign, potions, cli):
    campaign.authoring.review()
    [merger], before = campaign.inbox.items(kind="merge"), lore(campaign)
    assert merger.bins == ["Potion", "Potion"]
    new = propose(campaign, "entry", [lorestone.Change(fields={"title": "Eel", "content": "Long."})])
    assert "In the bin: Potion, Potion." in cli("inbox", "accept", merger.id, new.id).stdout
    after = [("Potion", TEXT, ["red", "vial", "tonic"]), ("Eel", "Long.", [])]
    assert lore(campaign) == after
    campaign.inbox.reopen_all([merger.id, new.id])
    assert lore(campaign) == before
    assert campaign.inbox.accept_all([merger.id, new.id]).problems == {}
    assert lore(campaign) == after


def test_a_merger_keeps_the_game_masters_notes(campaign, potions):
    noted = [edit(campaign, each.id, gm_notes=notes) for each, notes in zip(potions[1:], "AB", strict=True)]
    campaign.inbox.accept(propose(campaign, "merge", changes.changes_for(potions[0], noted)).id)
    assert [(each.content, each.gm_notes) for each in campaign.entries()] == [(TEXT, "A\n\nB")]


def test_an_undo_keeps_later_edits_and_does_nothing_if_one_is_in_its_way(campaign, potions):
    first, second = (
        propose(campaign, "keys", [lorestone.Change(entry_id=each.id, fields={"content": "Heals much."})])
        for each in potions[:2]
    )
    campaign.inbox.accept_all([first.id, second.id])
    campaign.revise(potions[0].id, version=2, content="Heals all.")
    campaign.revise(potions[1].id, version=2, content="Heals much. It is red.")
    with pytest.raises(lorestone.ConflictError, match="Heals all"):
        campaign.inbox.reopen_all([first.id, second.id])
    assert campaign.inbox.items() == []
    campaign.inbox.reopen(second.id)
    assert campaign.entry(potions[1].id).content == f"{TEXT} It is red."


def test_a_merger_into_an_entry_that_is_in_the_bin_is_withdrawn_until_it_is_back(campaign, potions):
    item = propose(campaign, "merge", changes.changes_for(potions[0], potions[1:2]))
    campaign.delete(potions[0].id)
    assert campaign.inbox.items() == []
    with pytest.raises(lorestone.ConflictError, match="is in the bin"):
        campaign.inbox.edit(item.id, rebase=True)
    campaign.restore(potions[0].id)
    assert [each.id for each in campaign.inbox.items()] == [item.id]


def test_a_merger_that_is_worked_out_again_keeps_what_was_gained_and_what_was_typed(campaign, potions):
    first, second = (
        propose(campaign, "merge", changes.changes_for(potions[0], [each])) for each in potions[1:]
    )
    campaign.inbox.edit(second.id, content=f"It fizzes. {TEXT}")
    campaign.inbox.accept(first.id)
    campaign.revise(potions[2].id, version=1, content=f"{TEXT} It is bitter.")
    campaign.inbox.edit(second.id, rebase=True)
    campaign.inbox.accept(second.id)
    assert lore(campaign) == [("Potion", f"It fizzes. {TEXT}\n\nIt is bitter.", ["red", "vial", "tonic"])]


def test_a_merger_takes_nothing_from_an_entry_that_has_become_a_secret(campaign, potions):
    item = propose(campaign, "merge", changes.changes_for(potions[0], potions[1:2]))
    campaign.revise(potions[1].id, version=1, content="It is poison.", visibility="secret")
    with pytest.raises(lorestone.ConflictError, match="different readers"):
        campaign.inbox.edit(item.id, rebase=True)


def test_a_models_summary_of_an_entry_that_was_locked_since_is_withdrawn(campaign):
    gull = campaign.record("Gull", "Steals chips.")
    item = propose(campaign, "summary", [lorestone.Change(entry_id=gull.id, fields={"summary": "A bird."})])
    edit(campaign, "Gull", locked=True)
    assert (campaign.inbox.items(), list(campaign.inbox.accept_all([item.id]).problems)) == ([], [item.id])


def test_an_item_that_has_changed_since_it_was_read_is_merged_or_refused(campaign, potions, server):
    read = propose(
        campaign, "keys", [lorestone.Change(entry_id=potions[0].id, fields={"keys": ["red", "a"]})]
    )
    route = f"/api/campaigns/ashvale/inbox/{read.id}"
    campaign.inbox.edit(read.id, keys=["red", "a", "b"])
    assert server.post(f"{route}/accept", params={"version": read.version}).status_code == 409
    edited = server.patch(
        route, json={"fields": {"keys": ["red", "c"]}, "base": {"keys": ["red", "a"]}}
    ).json()
    server.post(f"{route}/accept", params={"version": edited["version"]})
    assert campaign.entry(potions[0].id).keys == ["red", "b", "c"]
