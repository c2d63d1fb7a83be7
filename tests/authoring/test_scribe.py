from dataclasses import replace
from datetime import date

import pytest

import lorestone
from lorestone.authoring import triggers
from lorestone.core.tokens import estimate_tokens
from lorestone.memory import recaps
from tests.authoring.scripted import days, recap
from tests.support.played import Played
from tests.support.story import titles
from tests.vault.notes import TIDE, edit, put


@pytest.fixture(autouse=True)
def scribe(codex, campaign, model):
    model.connect(codex)
    model.respond = recap


def spans(campaign, level="scene"):
    marks = [each.recap for each in campaign.authoring.recaps()]
    return [(mark.first, mark.last) for mark in marks if mark.level == level]


def reply(chat, *texts):
    chat.go_on(*texts)
    triggers.after_reply(chat.runtime, chat.view)
    while chat.runtime.jobs.run_next():
        pass


def test_a_recap_is_due_every_twenty_messages_and_builds_on_the_last(campaign, model):
    campaign.configure({"scribe.enabled": True})
    chat = Played(campaign, *days(0, 2))
    for start in range(2, 44, 2):
        reply(chat, *days(start, start + 2))
    first = campaign.authoring.recaps(chat.id)[0]
    assert (spans(campaign), len(model.asked)) == ([(0, 19), (20, 39)], 2)
    assert f"The recap before this one:\n{first.content}" in model.asked[1].question
    assert (first.tags, first.recap.characters) == (["lorebook-session"], ["Ren"])
    assert first.title in titles(campaign.search("day 19"))


def test_a_reply_only_queues_the_work(campaign, model):
    campaign.configure({"scribe.enabled": True, "suggestions.enabled": True})
    chat = Played(campaign, *days(0, 20))
    triggers.after_reply(chat.runtime, chat.view)
    assert (model.asked, sorted(job.kind for job in chat.runtime.jobs.recent())) == (
        [],
        ["scribe", "suggestions"],
    )


def test_a_focus_a_window_and_a_prompt_are_the_users(campaign, model):
    campaign.configure({"scribe.window": 4, "scribe.prompt": "Write as a ship's log."})
    chat = Played(campaign, *days(0, 8))
    campaign.authoring.scribe()
    assert campaign.authoring.scribe().done == "Nothing has happened since the last recap."
    assert (
        triggers.on_command(chat.runtime, chat.view, "scribe", "the toll") == "The scribe is writing a recap."
    )
    chat.runtime.jobs.run_next()
    assert spans(campaign) == [(0, 3), (4, 7), (4, 7)]
    assert model.asked[-1].question.endswith("Give most room to this: the toll")
    assert model.asked[-1].system.startswith("Write as a ship's log.")
    assert "the language that the story is written in" in model.asked[-1].system


def test_commands_and_asides_are_not_recapped(campaign, model):
    Played(
        campaign,
        "We cross the river. (OOC: my cat is ill)",
        "The ferry creaks.",
        "!why",
        "[Lorestone] Nothing.",
    )
    campaign.authoring.scribe()
    assert (
        model.asked[0].question == "The part to recap:\nRen: We cross the river.\n\nOdile: The ferry creaks."
    )


@pytest.mark.parametrize(
    "answer", ["I can't help with that.", {"recap": "A quite different tale in English."}]
)
def test_a_refusal_or_a_recap_in_another_language_is_not_saved(campaign, model, answer):
    Played(campaign, "Мы платим паромщику.", "Паромщик молча берёт монеты.")
    model.script.append(answer)
    with pytest.raises(lorestone.UnavailableError, match="no usable recap"):
        campaign.authoring.scribe()
    assert campaign.entries() == []
    assert campaign.authoring.scribe().written == ["Мы платим паромщику."]


def test_a_recap_in_bare_prose_is_taken(campaign, model):
    Played(campaign, *days(0, 2))
    model.script.append("The ferry crossed the river twice.")
    assert campaign.authoring.scribe().written == ["The ferry crossed the river twice."]


def test_a_swipe_takes_back_the_recap_that_told_of_it(campaign):
    chat = Played(campaign, "We cross the river.", "Marrow drowns in the river.")
    campaign.authoring.scribe()
    left = chat.swipe("Marrow swims across the river.")
    assert campaign.authoring.story_so_far() == ""
    campaign.authoring.scribe()
    assert campaign.authoring.story_so_far() == "We cross the river. Marrow swims across the river."
    chat.go_to(left)
    assert campaign.authoring.story_so_far() == "We cross the river. Marrow drowns in the river."


def test_each_chat_has_its_own_history(campaign):
    for chat in [Played(campaign, *days(start, start + 2)) for start in (0, 10)]:
        campaign.authoring.scribe(chat_id=chat.id)
    assert [each.content for each in campaign.authoring.recaps(chat.id)] == [" ".join(days(10, 12))]


def test_five_thousand_messages_fit_the_budget_from_first_to_last(campaign, model):
    Played(campaign, *days(0, 5000))
    campaign.authoring.scribe()
    story = campaign.authoring.story_so_far()
    assert [len(spans(campaign, level)) for level in ("scene", "arc")] == [125, 25]
    assert (spans(campaign, "story"), len(model.asked)) == ([(0, 4999)], 155)
    assert estimate_tokens(story) <= 800
    assert (story.startswith("On day 0 "), story.endswith(days(4999, 5000)[0])) == (True, True)


@pytest.mark.parametrize(
    "hiding", [{"visibility": "secret"}, {"content": "[SECRET — Odile is unaware] Marrow is king."}]
)
def test_what_was_made_from_a_hidden_recap_is_hidden_too(campaign, hiding):
    campaign.configure({"scribe.window": 2, "scribe.arc_scenes": 2})
    Played(campaign, "Marrow is the drowned king.", *days(1, 4))
    campaign.authoring.scribe()
    first, second, *wholes = campaign.authoring.recaps()
    assert ["drowned king" in each.content for each in wholes] == [True, True]
    edit(campaign, first.id, **hiding)
    assert "drowned king" not in campaign.authoring.story_so_far()
    assert [each.id for each in campaign.entries()] == [first.id, second.id]


def test_blocking_a_recap_hides_its_arc_and_puts_nothing_in_the_bin(campaign):
    campaign.configure({"scribe.window": 2, "scribe.arc_scenes": 2})
    chat = Played(campaign, "Marrow is the drowned king.", *days(1, 4))
    campaign.authoring.scribe()
    before = campaign.authoring.recaps()
    blocking = replace(chat.view, blocked=frozenset([before[0].id]))
    triggers.after_reply(chat.runtime, blocking)
    assert recaps.telling(chat.runtime, blocking).arcs == []
    assert campaign.authoring.recaps() == before


def test_the_latest_recap_informs_recall_only_when_asked_to(campaign):
    chat = Played(campaign, *days(0, 2))
    campaign.authoring.scribe()
    off = chat.runtime.settings(chat.campaign_id)
    on = off.overlaid({"scribe.informs_recall": True})
    assert [recaps.latest(chat.runtime, chat.view, each) for each in (off, on)] == ["", " ".join(days(0, 2))]


@pytest.mark.parametrize("scope", ["playthrough", "campaign"])
def test_recaps_become_notes_in_the_vaults_folder(codex, campaign, tmp_path, scope):
    root = put(tmp_path / "Harbour", {"Tide.md": TIDE})
    campaign.add_vault(root, writable=True)
    campaign.configure({"scribe.folder": "Log/Sessions", "memory.scope": scope})
    chat = Played(campaign, *days(0, 2))
    campaign.authoring.scribe()
    if scope == "playthrough":
        assert not (root / "Log").exists()
        campaign.playthrough(chat.view.chat_id).memory.make_canon()
    [note] = (root / "Log" / "Sessions").iterdir()
    text = note.read_text()
    assert note.name.startswith(f"{date.today()} On day 0")
    assert [part in text for part in ("lorebook-session", f"date: {date.today()}", "- Ren")] == [True] * 3
    note.write_text(text + "It rained.\n")
    codex.vault().sync()
    assert (spans(campaign), campaign.authoring.story_so_far().endswith("It rained.")) == ([(0, 1)], True)


def test_a_recap_that_no_one_asked_for_reaches_the_vault_once_the_story_has_moved_on(
    codex, campaign, tmp_path
):
    campaign.add_vault(root := put(tmp_path / "Harbour", {"Tide.md": TIDE}), writable=True)
    campaign.configure(
        {"scribe.enabled": True, "scribe.every": 2, "scribe.window": 2, "scribe.arc_scenes": 2}
    )
    campaign.configure({"memory.scope": "campaign"})
    chat, notes = Played(campaign, "We board.", "The ferry leaves."), []
    for start in (0, 2):
        reply(chat, *days(start, start + 2))
        notes.append(len(list(root.glob("Sessions/*"))))
    assert (notes, len(spans(campaign)), codex.vault().conflicts()) == ([1, 4], 3, [])
    assert spans(campaign, "story") == [(0, 3)]


def test_a_recap_waits_in_the_inbox_where_writes_need_a_yes(campaign):
    campaign.configure({"memory.approve": ["summarize"]})
    Played(campaign, *days(0, 2))
    [held] = campaign.authoring.scribe().findings
    assert (spans(campaign), campaign.authoring.scribe().findings) == ([], [])
    campaign.inbox.accept(held.item_id)
    assert spans(campaign) == [(0, 1)]


def test_the_command_writes_and_prints_recaps(campaign, cli):
    Played(campaign, *days(0, 2))
    assert cli("scribe", "the crossing").stdout.endswith("Wrote 1 recap.\n")
    assert cli("scribe", "--history").stdout.endswith(f", Ren)\n{' '.join(days(0, 2))}\n")
