import json
import random
from contextlib import suppress

import pytest

import lorestone
from tests.tree.harbour import SUBJECTS, layout, node_of, walk


def test_a_deleted_node_leaves_its_entries_and_nodes_a_place(tree):
    tree.create("Sea")
    tree.create("Wrecks", parent="Sea")
    tree.create("Deep", parent="sea/wrecks")
    tree.file(["Petrel", "Skua"], "Wrecks")
    tree.delete("Wrecks")
    assert (layout(tree)["Sea"], layout(tree)["Sea/Deep"]) == ({"Petrel", "Skua"}, set())
    assert tree.delete("Sea").done == "Deleted Sea. Its entries are unassigned."
    assert (layout(tree)[""], layout(tree)["Deep"]) == ({"Petrel", "Skua"}, set())


def test_a_refused_edit_says_why_and_changes_nothing(tree):
    tree.create("Sea")
    tree.create("Deep", parent="Sea")
    before = tree.outline()
    for edit, reason in [
        (lambda: tree.move("Sea", "Deep"), "Deep is within Sea"),
        (lambda: tree.delete("Sea", into="Deep"), "Deep is within Sea"),
        (lambda: tree.create("sea"), "has a node Sea already"),
        (lambda: tree.change("Sea", label=" "), "needs a label"),
        (lambda: tree.file("Petrel", "Deap"), "Did you mean Deep"),
        (lambda: tree.file(["Petrel", "Kraken"], "Sea"), "no entry titled Kraken in harbour"),
        (lambda: tree.flag("Sea"), "No flag"),
    ]:
        with pytest.raises(lorestone.LorestoneError, match=reason):
            edit()
    assert tree.outline() == before


def test_undoing_flags_keeps_a_later_edit(campaign, tree):
    tree.flag(node_of(tree, "Petrel").id, constant=True, selective=False)
    assert {entry.title for entry in campaign.entries() if entry.rules.constant} == {*SUBJECTS["ships"][1]}
    tree.describe("Skua", tags=["fast"])
    campaign.revise(campaign.entry("Skua").id, version=3, tags=["slow"])
    assert tree.undo().warnings == ["Skua has been edited since, and keeps that edit."]
    assert tree.undo().done.startswith("Undone: Changed 4 entries under")
    assert not any(entry.rules.constant for entry in campaign.entries())
    assert campaign.entry("Skua").tags == ["slow"]
    with pytest.raises(lorestone.NotFoundError, match="no edit left"):
        tree.undo()


def test_an_entry_is_summarised_by_its_opening(campaign, tree):
    entry = campaign.record("Log", "The first sentence is this one. " + "word " * 99, book="harbour")
    tree.summarise(entry="Log")
    assert campaign.entry(entry.id).summary == "The first sentence is this one."


def test_revising_a_node_id_files_the_entry(campaign, tree):
    petrel, gods = campaign.entry("Petrel"), node_of(tree, "Orrun").id
    moved = campaign.revise(petrel.id, version=1, node_id=gods)
    assert (moved.version, moved.node_id, node_of(tree, "Petrel").id) == (1, gods, gods)
    with pytest.raises(lorestone.NotFoundError, match="no node nowhere"):
        campaign.revise(petrel.id, version=1, node_id="nowhere")


@pytest.mark.parametrize("seed", range(4))
def test_any_edits_keep_each_entry_in_one_place_and_undo_step_by_step(campaign, tree, seed):
    chance, titles = random.Random(seed), sorted(entry.title for entry in campaign.entries())

    def state():
        return tree.outline(), [(each.enabled, each.tags, each.node_id) for each in campaign.entries()]

    def node():
        return chance.choice([each.id for _, each in walk(tree.outline().nodes)] or ["none"])

    edits = [
        lambda step: tree.create(f"New {step}", parent=chance.choice([None, node()])),
        lambda step: tree.change(node(), label=f"Label {step}", summary=f"Summary {step}"),
        lambda step: tree.move(node(), chance.choice([None, node()]), position=chance.randrange(3)),
        lambda step: tree.delete(node(), into=chance.choice([None, node()])),
        lambda step: tree.file(chance.sample(titles, 3), chance.choice([None, node()])),
        lambda step: tree.flag(node(), enabled=chance.random() < 0.5),
        lambda step: tree.describe(chance.choice(titles), tags=[f"tag{step % 2}"]),
        lambda step: tree.build(chance.choice(["meaning", "metadata"])),
        lambda step: tree.summarise(),
    ]
    states = [state()]
    for step in range(25):
        with suppress(lorestone.InvalidError, lorestone.NotFoundError):
            chance.choice(edits)(step)
        assert sorted(title for held in layout(tree).values() for title in held) == titles
        if (now := state()) != states[-1]:
            states.append(now)
    assert len(states) > 10
    undone = [states[-1]]
    with suppress(lorestone.NotFoundError):
        while tree.undo():
            if (now := state()) != undone[-1]:
                undone.append(now)
    assert undone == states[::-1]


def test_the_command_prints_and_edits(cli, tree):
    assert (
        cli("tree", "--book", "harbour", "create", "Wrecks", "--summary", "Sunk.").stdout
        == "Created Wrecks.\n"
    )
    assert cli("tree", "file", "Skua", "--under", "Wrecks").stdout == "Moved Skua to Wrecks.\n"
    assert cli("tree").stdout.endswith("└─ Wrecks (1): Sunk.\n   · Skua\n")
    built = cli("tree", "--build", "meaning", "--json")
    assert "3 nodes, with 12 of 12 entries filed" in built.stderr
    assert [node["size"] for node in json.loads(built.stdout)[0]["nodes"]] == [4, 4, 4]
    refused = cli("tree", "--book", "atlas", "undo")
    assert (refused.returncode, "no book named atlas" in refused.stderr) == (1, True)


def test_rest_edits_and_undoes(server, campaign, tree):
    def call(verb, path, **body):
        answer = server.request(verb, f"/api/campaigns/ashvale/books/harbour/tree{path}", json=body or None)
        assert answer.is_success, answer.text
        return answer.json()

    before = call("GET", "")
    sea = call("POST", "/nodes", label="Sea")["node_id"]
    call("POST", f"/nodes/{before['nodes'][0]['id']}/move", parent=sea)
    call("PATCH", f"/nodes/{sea}", label="Ocean")
    call("POST", "/entries/move", entries=["Skua"], node=sea)
    call("POST", f"/nodes/{sea}/flags", constant=True)
    call("PATCH", "/entries/Skua", aliases=["Pirate"])
    assert layout(tree)["Ocean"] == {"Skua"}
    assert (campaign.entry("Skua").aliases, campaign.entry("Skua").rules.constant) == (["Pirate"], True)
    call("POST", "/summaries", node=sea)
    call("DELETE", f"/nodes/{sea}")
    call("POST", "/build", method="meaning")
    for _ in range(9):
        call("POST", "/undo")
    assert call("GET", "") == before


def test_undoing_an_edit_that_changed_nothing_takes_back_no_earlier_one(tree):
    tree.create("Ships")
    done = tree.flag("Ships", constant=True).done
    assert (done, tree.undo().done) == ("Changed 0 entries under Ships.", f"Undone: {done}")
    assert tree.undo().done == "Undone: Created Ships."


def test_undo_takes_back_a_binning_before_the_change_that_came_before_it(campaign, tree, server):
    route, petrel = "/api/campaigns/ashvale/books/harbour/tree", campaign.entry("Petrel")
    created, before = tree.create("Sea"), layout(tree)
    server.delete(f"{route}/entries/{petrel.id}")
    assert (campaign.entry(petrel.id).deleted, tree.last_change()) == (True, "Put Petrel in the bin.")
    with pytest.raises(lorestone.ConflictError, match="Put Petrel in the bin"):
        tree.undo(created.done)
    tree.undo()
    assert (campaign.entry(petrel.id).deleted, layout(tree)) == (False, before)


def test_a_campaign_does_not_undo_anothers_change_to_a_book_that_they_share(codex, tree):
    (other := codex.campaign("other", create=True)).attach("harbour")
    tree.create("Sea")
    with pytest.raises(lorestone.ConflictError, match="another campaign's"):
        other.tree("harbour").undo()
    assert tree.undo().done == "Undone: Created Sea."


def test_a_nodes_summary_that_has_changed_since_it_was_read_is_merged_or_refused(tree):
    read = {"label": "Sea", "summary": "Wet. Deep."}
    tree.create(**read)
    tree.change("Sea", summary="Salt. Deep.")
    tree.change("Sea", summary="Wet. Cold.", base=read)
    with pytest.raises(lorestone.ConflictError, match=r"is now “Salt\. Cold\.”"):
        tree.change("Sea", summary="Dry. Deep.", base=read)


def test_no_model_summarises_a_locked_entry(codex, campaign, tree, model):
    model.connect(codex)
    model.respond = lambda _asked: {"summary": "Petrel is a ship."}
    petrel = campaign.entry("Petrel")
    locked = campaign.revise(petrel.id, version=petrel.version, locked=True)
    with pytest.raises(lorestone.LorestoneError, match="is locked"):
        tree.summarise(entry="Petrel", model=True)
    campaign.authoring.summarise("Petrel")
    assert (campaign.entry("Petrel").version, campaign.inbox.items()) == (locked.version, [])
