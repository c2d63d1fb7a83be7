import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lorestone
from lorestone.authoring import triggers
from lorestone.core.inbox import Proposal
from lorestone.inbox import queue
from lorestone.inbox.likeness import same_idea
from lorestone.tools import registry
from tests.support.played import Played
from tests.vault.notes import edit


@pytest.fixture
def propose(campaign):
    def raise_it(kind, title, **fields):
        proposal = Proposal(kind=kind, title=title, **fields)
        return queue.propose(campaign._runtime, campaign._record.id, proposal)

    return raise_it


@pytest.fixture
def update(campaign, propose):
    marrow = campaign.record("Old Marrow", "He keeps the ferry. He is alive.")
    change = lorestone.Change(entry_id=marrow.id, fields={"content": "He keeps the ferry. He is dead."})
    return propose("update", "Old Marrow", entry_id=marrow.id, changes=[change], passage="Marrow sinks.")


def new_entry(title):
    return {"changes": [lorestone.Change(fields={"title": title, "content": "Something."})]}


def test_a_similar_flag_joins_the_earlier_one_and_raises_its_urgency(campaign, propose):
    for title in ("The Salt Guild", "salt guild", "Gate 3", "Gate 4", "Salt Guilds", "the salt guild's"):
        propose("gap", title, urgency="low")
    found = [(each.count, each.urgency) for each in campaign.inbox.items()]
    assert found == [(4, "high"), (1, "low"), (1, "low")]


@given(st.text(max_size=30), st.text(max_size=30))
def test_being_the_same_idea_is_reflexive_and_symmetric(first, second):
    one, other = (Proposal(kind="gap", title=title) for title in (first, second))
    assert same_idea(one, one)
    assert same_idea(one, other) == same_idea(other, one)


def test_an_item_shows_its_diff_and_passage_and_is_written_on_a_yes(campaign, update):
    [diff] = update.diffs
    assert (diff.lines, update.passage) == (
        [" He keeps the ferry.", "-He is alive.", "+He is dead."],
        "Marrow sinks.",
    )
    assert campaign.inbox.accept(update.id[:8]).state == "accepted"
    assert (campaign.entry("Old Marrow").content, campaign.inbox.items()) == (diff.after, [])
    with pytest.raises(lorestone.ConflictError, match="accepted already"):
        campaign.inbox.accept(update.id)


@pytest.mark.both_databases
def test_an_item_whose_entry_has_changed_is_a_conflict_until_it_is_rebased(campaign, update):
    edit(campaign, "Old Marrow", content="He has retired.")
    with pytest.raises(lorestone.ConflictError, match="has changed since"):
        campaign.inbox.accept(update.id)
    assert campaign.inbox.edit(update.id, content="He retired, and died.").conflict
    assert campaign.entry("Old Marrow").content == "He has retired."
    campaign.inbox.edit(update.id, rebase=True)
    campaign.inbox.accept(update.id)
    assert campaign.entry("Old Marrow").content == "He retired, and died."


def test_a_gap_is_filled_by_editing_it_and_a_bad_edit_is_refused(campaign, propose):
    gap = propose("gap", "The Salt Guild")
    with pytest.raises(lorestone.InvalidError, match="colour: no such field"):
        campaign.inbox.edit(gap.id, colour="red")
    campaign.inbox.edit(gap.id, content="They own the pans.", keys=["Guild"])
    campaign.inbox.accept(gap.id)
    assert campaign.entry("The Salt Guild").keys == ["Guild"]


def test_a_rejected_idea_does_not_come_back_unless_it_is_reopened(campaign, propose):
    rejected = campaign.inbox.reject(propose("entry", "The Salt Guild", **new_entry("The Salt Guild")).id)
    assert (propose("entry", "salt guild", **new_entry("salt guild")), campaign.inbox.items()) == (None, [])
    campaign.inbox.reopen(rejected.id)
    assert propose("entry", "salt guild", **new_entry("salt guild")).id == rejected.id


def test_of_several_one_that_fails_holds_up_no_other(campaign, propose):
    items = [propose("entry", title, **new_entry(title)) for title in ("Bell", "Chart", "Eel")]
    campaign.record("chart", "Someone was quicker.")
    report = campaign.inbox.accept_all(each.id for each in items)
    assert ([each.title for each in report.done], list(report.problems)) == (["Bell", "Eel"], [items[1].id])
    assert [each.title for each in campaign.inbox.items()] == ["Chart"]


@pytest.mark.both_databases
def test_a_swipe_takes_its_flags_with_it_and_coming_back_returns_them(campaign, propose):
    chat = Played(campaign, "Who rows?", "Someone from the Guild.")
    gap = propose("gap", "The Guild", turn_id=chat.turns[-1].id)
    left = chat.swipe("No one.")
    assert campaign.inbox.items() == []
    with pytest.raises(lorestone.ConflictError, match="swiped away"):
        campaign.inbox.accept(gap.id)
    chat.go_to(left)
    assert [each.id for each in campaign.inbox.items()] == [gap.id]


@pytest.mark.parametrize(("gaps", "left"), [("pile-up", ["eels", "salt"]), ("each-turn", ["salt"])])
def test_gaps_pile_up_or_clear_with_each_turn(campaign, gaps, left):
    campaign.configure({"inbox.gaps": gaps})
    chat = Played(campaign, "Hello.", "Well met.")
    for query in ("eels", "salt"):
        chat.go_on("Go on.", "It goes on.")
        queue.note_gap(chat.runtime, chat.view, query, turn_id=chat.view.turn_id)
        triggers.after_reply(chat.runtime, chat.view)
    assert sorted(each.title for each in campaign.inbox.items()) == left


def test_the_command_shows_edits_and_accepts(campaign, update, cli):
    shown = cli("inbox", "show", update.id[:8]).stdout
    assert ("  +He is dead." in shown, "  > Marrow sinks." in shown) == (True, True)
    edited = cli("inbox", "edit", update.id, "--set", "keys=Marrow, ferryman", "--json")
    assert json.loads(edited.stdout)["done"][0]["diffs"][1]["after"] == ["Marrow", "ferryman"]
    assert cli("inbox", "accept", "--all").stdout == "Accepted: Old Marrow\n"
    assert campaign.entry("Old Marrow").keys == ["Marrow", "ferryman"]


def test_rest_lists_edits_and_decides(campaign, update, server):
    inbox = "/api/campaigns/ashvale/inbox"
    assert server.get(inbox).json()["total"] == 1
    edit(campaign, "Old Marrow", summary="The ferryman.")
    assert server.post(f"{inbox}/{update.id}/accept").status_code == 409
    assert server.patch(f"{inbox}/{update.id}", json={"rebase": True}).json()["conflict"] == ""
    decided = server.post(f"{inbox}/accept", json={"ids": [update.id, "nothing"]}).json()
    assert (len(decided["done"]), list(decided["problems"])) == (1, ["nothing"])


@pytest.mark.parametrize("meaning", [False, True])
def test_a_models_search_that_finds_nothing_becomes_a_gap(campaign, request, meaning):
    if meaning:
        request.getfixturevalue("embedder")
    campaign.record("Old Marrow", "He keeps the ferry, and fears the tide.")
    campaign.record("Gull Quay", "Where the boats tie up.")
    context = registry.outside_context(campaign._runtime, campaign._record.id, "mcp")
    registry.call(context, "recall_lore", {"queries": ["who keeps the ferry?", "Zarathel dynasty"]})
    assert [(each.kind, each.title) for each in campaign.inbox.items()] == [("gap", "Zarathel dynasty")]
