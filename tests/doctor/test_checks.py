"""Each check, with a way to break what it watches over."""

import re
import shlex

import pytest
import typer

import lorestone
from lorestone.cli import build_app
from lorestone.doctor.checks import CHECKS
from lorestone.lore import writes
from lorestone.store import chats
from lorestone.tools.definition import ToolContext
from tests.doctor.breakages import BREAKS, World
from tests.support.played import Played
from tests.vault.notes import edit


@pytest.fixture
def world(codex, campaign, request):
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])
    return World(codex, campaign, request)


def unknown_words(words):
    """The subcommands and flags among them that the command line doesn't have."""
    command = typer.main.get_command(build_app())
    while words and hasattr(command, "commands") and not words[0].startswith("--"):
        if words[0] not in command.commands:
            return words[:1]
        command, words = command.commands[words[0]], words[1:]
    flags = {flag for option in command.params for flag in option.opts}
    return [word for word in words if word.startswith("--") and word not in flags]


def test_every_check_has_a_way_to_break_it():
    assert sorted(BREAKS) == sorted(check.name for check in CHECKS)


def test_a_sound_codex_passes_every_check(world):
    checkup = world.codex.doctor()
    assert (checkup.symptoms, checkup.skipped, len(checkup.passed)) == ([], {}, len(CHECKS))


@pytest.mark.parametrize("check", BREAKS)
def test_what_is_broken_is_caught_and_a_fix_can_be_undone(world, check):
    do_harm, subject, cause, fix = BREAKS[check]
    do_harm(world)
    [symptom] = world.found(check)
    assert (symptom.subject, symptom.fixable, symptom.fixed) == (subject, bool(fix), False)
    assert cause in symptom.cause
    assert symptom.cure
    for command in re.findall(r"`lorestone ([^`]+)`", symptom.cure):
        assert unknown_words(shlex.split(command)) == []
    if not fix:
        return
    before = world.lore()
    checkup = world.codex.doctor(fix=True, only=[check])
    assert ([each.fixed for each in checkup.symptoms], checkup.undoable) == ([True], fix == "undoable")
    assert world.found(check) == []
    if fix == "undoable":
        assert world.codex.undo_fixes().undone == [f"{check}: {subject}"]
        assert (world.found(check), world.lore()) == ([symptom], before)


@pytest.mark.both_databases
def test_play_swipes_forks_and_portable_files_leave_nothing_to_find(world, tmp_path):
    chat = Played(world.campaign, "We pay.", "Marrow sinks.")
    context = ToolContext(chat.runtime, chat.view, chat.runtime.settings(), "writer", chat.view.turn_id)
    marrow = world.campaign.entry("Old Marrow")
    changes = [
        lorestone.Change(entry_id=marrow.id, fields={"content": "Drowned."}),
        lorestone.Change(fields={"title": "The wake", "content": "Held at dusk."}),
    ]
    writes.apply(chat.runtime, chat.view, changes, context.origin("test"))
    edit(world.campaign, "Old Marrow", summary="The ferryman.")
    chat.swipe("Marrow swims.")
    world.campaign.fork("twin").export_file(tmp_path / "twin.json", format="campaign")
    world.codex.campaign("copy", create=True).import_file(tmp_path / "twin.json")
    assert world.codex.doctor().symptoms == []


@pytest.mark.both_databases
def test_one_run_mends_what_kept_later_checks_from_looking(world):
    for check in ("stale-rule", "tree-cycle", "entry-astray", "invalid-setting"):
        BREAKS[check][0](world)
    blind = world.codex.doctor(only=["stale-rule"])
    assert (blind.healthy, blind.skipped) == (False, {"stale-rule": "Something stored can't be read."})
    checkup = world.codex.doctor(fix=True)
    assert (checkup.healthy, checkup.skipped, world.codex.doctor().symptoms) == (True, {}, [])
    assert world.campaign.entry("The toll").rules.requires == ["Marrow the Elder"]


def test_undoing_leaves_what_was_edited_since(world):
    BREAKS["never-fires"][0](world)
    world.campaign.record("The bell", "Rings at dusk.")
    world.codex.doctor(fix=True)
    edit(world.campaign, "The toll", keys=["fare"])
    undone = world.codex.undo_fixes()
    assert (undone.undone, undone.kept) == (["never-fires: The bell"], ["never-fires: The toll"])
    assert [world.campaign.entry(title).keys for title in ("The bell", "The toll")] == [[], ["fare"]]
    with pytest.raises(lorestone.NotFoundError, match="no fix left"):
        world.codex.undo_fixes()


def test_a_locked_entry_is_reported_and_not_changed(world):
    world.campaign.configure({"recall.mode": "keywords"})
    world.campaign.record("The toll", "Two coins.", locked=True)
    assert [(each.subject, each.fixed) for each in world.codex.doctor(fix=True).symptoms] == [
        ("The toll", False)
    ]


def test_a_shared_book_is_reported_once_and_offline_calls_nothing(world):
    world.book("Harbour", "bell")
    edit(world.campaign, "bell", keys=["/(/"])
    world.codex.campaign("second", create=True).attach("Harbour")
    world.model.connect(world.codex)
    checkup = world.codex.doctor(offline=True)
    assert [each.subject for each in checkup.symptoms if each.check == "bad-regex"] == ["bell"]
    assert (world.model.asked, "connection-fails" in checkup.skipped) == ([], True)


def test_the_command_names_the_cause_fails_on_an_error_and_mends_it(world, cli):
    BREAKS["invalid-setting"][0](world)
    sick = cli("doctor")
    assert (sick.returncode, "recall.limit" in sick.stdout, "can mend 1" in sick.stdout) == (1, True, True)
    assert cli("doctor", "--fix").returncode == 0
    assert cli("doctor", "--undo").stdout == "Undone: invalid-setting: recall.limit\n"


def test_rest_checks_fixes_and_undoes(world, server):
    BREAKS["orphan-node"][0](world)
    [symptom] = server.post("/api/doctor").json()["symptoms"]
    assert (symptom["check"], symptom["fixable"]) == ("orphan-node", True)
    assert server.post("/api/doctor", json={"fix": True}).json()["symptoms"][0]["fixed"]
    assert server.post("/api/doctor/undo").json()["undone"] == ["orphan-node: Inns"]
    unknown = server.post("/api/doctor", json={"only": ["orphan-nodes"]})
    assert (unknown.status_code, "Did you mean orphan-node?" in unknown.text) == (400, True)


def test_undoing_in_one_campaign_leaves_anothers_fixes(world, server):
    other = world.codex.campaign("other", create=True)
    for campaign in (world.campaign, other):
        campaign.configure({"recall.mode": "keywords"})
        campaign.record("The bell", "Rings at dusk.")

    def keys():
        return [campaign.entry("The bell").keys for campaign in (world.campaign, other)]

    world.codex.doctor("ashvale", fix=True)
    assert not world.codex.doctor("other").undoable
    assert server.post("/api/doctor/undo?campaign=other").status_code == 404
    world.codex.doctor("other", fix=True)
    world.codex.undo_fixes("ashvale")
    assert keys() == [[], ["The bell"]]
    world.codex.undo_fixes()
    world.codex.doctor(fix=True)
    world.codex.undo_fixes("other")
    assert keys() == [["The bell"], []]


def test_mending_a_chat_that_lost_messages_brings_its_memories_back(world):
    chat = Played(world.campaign, "We pay.", "Marrow sinks.")
    context = ToolContext(chat.runtime, chat.view, chat.runtime.settings(), "writer", chat.view.turn_id)
    wake = lorestone.Change(fields={"title": "The wake", "content": "Held at dusk."})
    writes.apply(chat.runtime, chat.view, [wake], context.origin("test"))
    chat.go_on("We weep.", "It rains.", "We leave.", "It clears.")
    world.sql("DELETE FROM turns WHERE id IN (?, ?)", chat.turns[2].id, chat.turns[3].id)
    assert [each.title for each in world.campaign.entries()] == ["Old Marrow"]
    assert [each.check for each in world.codex.doctor("ashvale", fix=True).symptoms] == ["broken-chat"]
    assert world.campaign.entry("The wake").content == "Held at dusk."
    with chat.runtime.database.read() as connection:
        path = [(turn.position, turn.content) for turn in chats.leading_to(connection, chat.turns[-1].id)]
    assert path == list(enumerate(["We pay.", "Marrow sinks.", "We leave.", "It clears."]))


def test_brackets_in_a_manual_are_no_broken_link(codex, campaign, tmp_path):
    (path := tmp_path / "manual.html").write_text("<h1>Lists</h1><p>Take x[[name]] from the list.</p>")
    campaign.import_file(path)
    campaign.record(
        "Rules", 'See [[1]], roll [[1d6+2]], take x[["key"]] or `x[[name]]`, and ask [[Tib]] or [[李]].'
    )
    found = codex.doctor("ashvale", only=["broken-link"]).symptoms
    assert [(each.subject, "Tib" in each.cause, "李" in each.cause) for each in found] == [
        ("Rules", True, True)
    ]
    assert not any(word in found[0].cause for word in ("1", "key", "name"))


def test_as_of_a_chapter_a_fix_leaves_what_is_later_and_a_later_entry_is_no_broken_link(codex, campaign):
    campaign.record("The grave", "He lies here.", since="Chapter 7")
    tib = campaign.record("Tib", "He digs [[The grave]].")
    campaign.configure({"recall.mode": "keywords"})
    campaign.as_of(7).memory.call("revise_lore", {"entry": "Tib", "keys": ["heir"]})
    found = codex.doctor("ashvale", offline=True, fix=True, as_of="5").symptoms
    assert "broken-link" not in [each.check for each in found]
    assert [campaign.as_of(n).entry(tib.id).keys for n in (5, 7)] == [["Tib"], ["Tib", "heir"]]
