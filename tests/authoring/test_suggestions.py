import pytest

import lorestone
from lorestone.authoring import names, triggers
from tests.authoring.scripted import days, recap
from tests.support.played import Played
from tests.support.provider import as_json
from tests.vault.notes import TIDE, put

STORY = [
    "Suddenly we meet Captain Ilse Varrow at Gull Quay. Marrow waves.",
    "Quietly, Varrow lights her pipe. She looks at Ren and at Marrow.",
    "Suddenly it rains on Gull Quay. We ask the Ferryman about Tobin.",
    "Well, the Ferryman says nothing to Ren.",
]
VARROW = {
    "title": "Ilse Varrow",
    "kind": "Person",
    "keys": ["Varrow", "she", "Marrow"],
    "summary": "A captain.",
    "content": "A captain who lights her pipe at Gull Quay.",
}


@pytest.fixture(autouse=True)
def marrow(campaign):
    return campaign.record(
        "Old Marrow", "He keeps the ferry and says nothing.", aliases=["Ferryman", "Marrow"]
    )


def proposed(report):
    return [each.title for each in report.findings]


def test_with_no_model_recurring_names_that_have_no_entry_are_listed(campaign):
    Played(campaign, *STORY)
    assert proposed(campaign.authoring.suggest()) == ["Captain Ilse Varrow", "Gull Quay"]
    campaign.inbox.reject_all(each.id for each in campaign.inbox.items() if each.title == "Gull Quay")
    assert proposed(campaign.authoring.suggest()) == ["Captain Ilse Varrow"]
    assert [each.count for each in campaign.inbox.items()] == [1]


def test_a_run_says_how_far_back_it_read_and_what_was_waiting_already(campaign):
    Played(campaign, *["It rains."] * 56, *STORY)
    read = "It read the last 40 of the chat's 60 messages. Raise suggestions.window to read further back."
    first, second = campaign.authoring.suggest(), campaign.authoring.suggest()
    assert (first.done, first.warnings) == ("Put 2 items in the inbox.", [read])
    assert second.done == "Nothing new was found."
    assert second.warnings == [read, "The inbox already held 2 items that it found."]


@pytest.mark.parametrize(
    ("texts", "found"),
    [
        (["Вчера пришёл Борис.", "Потом мы видели, как Борис ушёл. Потом стемнело."], ["Борис"]),
        (["Der Hund sah Greta und die Katze.", "Und der Hund lief zu Greta, nicht zu der Katze."], ["Greta"]),
        (["We saw Heian, and old Heian.", "In Heian.", "Of Heian.", "A Heian Curse."], ["Heian"]),
        (["We take the Path.", "On the Path, a path forks from a path."], []),
        (["That's Widow's Reach.", "We sail to Widow's Reach."], ["Widow's Reach"]),
        (["Thanks! Oh, I'm late on Monday.", "Thanks! I'm sure it was Monday."], []),
    ],
)
def test_names_are_told_from_words_with_a_capital(texts, found):
    assert [each.name for each in names.recurring(texts, 2)] == found


def test_a_name_within_a_title_has_its_entry(campaign):
    campaign.record("Places: Gull Quay and the docks", "Wet.")
    Played(campaign, *STORY)
    assert proposed(campaign.authoring.suggest()) == ["Captain Ilse Varrow"]


def test_a_draft_is_checked_against_titles_aliases_wording_and_the_story(codex, campaign, model, marrow):
    model.connect(codex)
    Played(campaign, *STORY)
    others = [
        {"title": "the ferryman", "content": "The Ferryman says nothing."},
        {"title": "Tobin", "content": marrow.content},
        {"title": "Queen Maud", "content": "She lights her pipe at Gull Quay."},
    ]
    model.script.append({"entries": [VARROW, *others]})
    report = campaign.authoring.suggest()
    assert (proposed(report), report.warnings) == (
        ["Ilse Varrow"],
        ["Tobin was left out: it says the same as Old Marrow."],
    )
    assert "Varrow lights her pipe" in campaign.inbox.accept(report.findings[0].item_id).passage
    entry = campaign.entry("Ilse Varrow")
    assert (entry.kind, entry.keys, entry.summary) == ("person", ["Ilse Varrow", "Varrow"], "A captain.")


def test_a_draft_that_means_the_same_as_an_entry_is_left_out(codex, campaign, model, embedder):
    model.connect(codex)
    campaign.record("The smoker", "At Gull Quay there is a captain, and she is always lighting her pipe.")
    Played(campaign, *STORY)
    model.script.append({"entries": [VARROW]})
    assert campaign.authoring.suggest().warnings == [
        "Ilse Varrow was left out: it says the same as The smoker."
    ]


def test_a_secret_is_neither_shown_to_the_model_nor_proposed_again(codex, campaign, model):
    model.connect(codex)
    campaign.record("Varrow the spy", "She spies.", aliases=["Ilse Varrow"], visibility="secret")
    Played(campaign, *STORY)
    model.script.append({"entries": [VARROW]})
    assert (proposed(campaign.authoring.suggest()), "spy" in model.asked[0].text) == ([], False)


def test_suggestions_are_due_every_ten_messages(campaign):
    campaign.configure({"suggestions.enabled": True})
    chat, due = Played(campaign, *STORY), []
    for start in range(4, 22, 2):
        chat.go_on(*days(start, start + 2))
        triggers.after_reply(chat.runtime, chat.view)
        due += [len(chat.turns)] * chat.runtime.jobs.run_next()
    assert (due, len(campaign.inbox.items())) == ([10, 20], 2)


def test_an_accepted_entry_goes_to_the_chosen_folder_of_a_vault(campaign, tmp_path):
    campaign.add_vault(root := put(tmp_path / "Harbour", {"Tide.md": TIDE}), writable=True)
    campaign.configure({"suggestions.folder": "../New"})
    Played(campaign, *STORY)
    campaign.inbox.accept(campaign.authoring.suggest().findings[1].item_id)
    assert "it rains on Gull Quay" in (root / "New" / "Gull Quay.md").read_text()


@pytest.mark.parametrize(("book", "notes"), [("", ["Gull.md"]), ("ashvale memories", [])])
def test_the_librarians_entry_goes_to_a_writable_vault_unless_a_book_is_named(
    campaign, tmp_path, book, notes
):
    campaign.add_vault(root := put(tmp_path / "Harbour", {"Tide.md": TIDE}), writable=True)
    campaign.configure({"suggestions.book": book})
    talk = campaign.librarian.begin()
    campaign.librarian.edit(talk.id, title="Gull", content="Steals chips.")
    campaign.librarian.save(talk.id)
    assert [each.name for each in root.glob("G*.md")] == notes


def drafting(asked):
    return {"entries": [VARROW]} if '"entries"' in asked.system else recap(asked)


def test_ingest_goes_on_from_where_it_failed_and_proposes_nothing_twice(codex, campaign, model, tmp_path):
    model.connect(codex)
    campaign.configure({"scribe.chunk_tokens": 200})
    (path := tmp_path / "book.md").write_text("\n\n".join([*STORY, *days(0, 40)]))
    broken = as_json({"error": {"message": "Out of credit"}}, 402)
    model.respond = lambda asked: broken if len(model.asked) == 4 else drafting(asked)
    with pytest.raises(lorestone.UnavailableError, match="Out of credit"):
        campaign.authoring.ingest(path)
    report = campaign.authoring.ingest(path)
    questions = [each.text for each in model.asked]
    assert len(questions) == len(set(questions)) + 1
    assert sorted(each.kind for each in report.findings) == ["entry", *["recap"] * (len(set(questions)) // 2)]
    assert {each.count for each in campaign.inbox.items()} == {1}
    assert campaign.inbox.accept_all(each.item_id for each in report.findings).problems == {}
    assert (campaign.authoring.ingest(path).findings, len(model.asked)) == ([], len(questions))


def test_the_ingest_command_of_a_chat_reads_its_recent_messages(codex, campaign, model):
    model.connect(codex)
    model.respond = drafting
    campaign.configure({"suggestions.window": 4})
    chat = Played(campaign, *days(0, 10), *STORY)
    triggers.on_command(chat.runtime, chat.view, "ingest", "")
    chat.runtime.jobs.run_next()
    assert sorted(each.kind for each in campaign.inbox.items()) == ["entry", "recap"]
    assert not any("On day" in each.text for each in model.asked)


def test_ingest_lists_what_it_proposed_and_names_a_file_that_it_cannot_read(cli, tmp_path):
    (path := tmp_path / "book.txt").write_text("\n\n".join(STORY))
    done = cli("ingest", path)
    assert ("entry: Gull Quay." in done.stdout, "No model is connected" in done.stderr) == (True, True)
    path.write_bytes(b"%PDF-1.7")
    refused = cli("ingest", path)
    assert (refused.returncode, refused.stderr.startswith("book.txt is a damaged PDF.")) == (1, True)
