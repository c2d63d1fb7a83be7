"""What a model draws from a chapter holds from it. The model is scripted, so this proves no more."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import lorestone
from tests.support.models import calls, model  # noqa: F401
from tests.support.novel import CHAPTERS, MARROW, NOVEL, with_the_novel

pytestmark = pytest.mark.usefixtures("novel")


@pytest.fixture
def novel(campaign, tmp_path):
    with_the_novel(campaign, tmp_path)


@pytest.fixture
def odile(campaign):
    return campaign.record("Odile", "She counts sacks.\nShe is merry.", keys=["Odile"])


def call(campaign, tool, **arguments):
    use = campaign.memory.call(tool, arguments)
    assert not use.failed, use.result
    return use


def widow(campaign, odile):
    changes = {"passage": "is merry", "content": "mourns", "title": "The widow", "keys": ["widow"]}
    return call(campaign.as_of(7), "revise_lore", entry=odile.id, **changes)


def at(campaign, entry, chapter):
    seen = campaign.as_of(chapter).entry(entry.id)
    return seen.title, seen.content, seen.keys


def test_an_earlier_chapter_sees_what_a_model_has_replaced(campaign, odile):
    widow(campaign, odile)
    assert campaign.as_of(6).entry(odile.id).aliases == []
    assert at(campaign, odile, 6) == ("Odile", odile.content, ["Odile"])
    later = ("The widow", "She counts sacks.\nShe mourns.", ["Odile", "widow"])
    assert at(campaign, odile, 7) == at(campaign, odile, None) == later
    assert campaign.entry(odile.id).aliases == ["Odile"]


def test_an_edit_as_of_an_earlier_chapter_leaves_what_is_later(campaign, odile):
    widow(campaign, odile)
    edit = {"title": "Young Odile", "content": "She counts sacks.\nShe is shy.", "keys": ["Dilly"]}
    campaign.as_of(5).revise(odile.id, version=2, **edit)
    assert at(campaign, odile, 2) == at(campaign, odile, 5) == tuple(edit.values())
    title, content, keys = at(campaign, odile, 7)
    assert (title, "She mourns." in content, keys) == ("The widow", True, ["Dilly", "widow"])


def test_a_typed_title_has_no_date_and_a_line_that_is_touched_up_keeps_its_own(campaign, odile):
    widow(campaign, odile)
    campaign.revise(odile.id, version=2, title="Dame Odile", content="She counts sacks.\nShe mourns him.")
    assert at(campaign, odile, 5) == ("Dame Odile", odile.content, ["Odile"])


def test_writes_are_undone_in_any_order(campaign, odile):
    first = widow(campaign, odile)
    call(campaign.as_of(8), "revise_lore", entry="The widow", passage="sacks", content="days")
    campaign.memory.undo(first.written)
    assert at(campaign, odile, 7) == ("Odile", odile.content, ["Odile"])
    assert at(campaign, odile, 8)[1] == odile.content.replace("sacks", "days")


def test_a_model_that_sees_the_whole_story_writes_as_of_the_entrys_last_chapter(campaign):
    call(campaign, "revise_lore", entry="Old Marrow", keys=["the drowned man"])
    assert [campaign.as_of(n).entry("Old Marrow").keys for n in (6, 7)] == [
        ["Marrow"],
        ["Marrow", "the drowned man"],
    ]


def test_a_model_bins_no_later_section(campaign):
    assert campaign.as_of(5).memory.call("forget_lore", {"entry": "Old Marrow"}).failed
    assert not campaign.entry("Old Marrow").deleted


def test_a_tracker_keeps_one_date_a_chapter(campaign):
    purse = campaign.memory.add_tracker("Purse", [{"name": "coins", "type": "number", "value": 1}])
    for chapter in (3, 3, 7, 7, 7):
        call(campaign.as_of(chapter), "track_lore", tracker="Purse", field="coins", value=1, action="add")
    assert [campaign.as_of(n).entry(purse.id).values["coins"] for n in (2, 5, 7)] == [1, 3, 6]
    assert len(campaign.entry(purse.id).extras["drawn"]) == 2


def test_dates_outlast_a_note_that_is_read_again(codex, campaign, tmp_path):
    (vault := tmp_path / "vault").mkdir()
    (note := vault / "Tib.md").write_text("A ragged boy.\n")
    campaign.add_vault(vault, whole=True, writable=True)
    call(campaign.as_of(7), "revise_lore", entry="Tib", content="He is the heir.", keys=["heir"])
    codex.vault("vault").sync()
    assert "He is the heir." in note.read_text()
    note.write_text(note.read_text().replace("ragged", "thin"))
    codex.vault("vault").sync()
    then = campaign.as_of(5).entry("Tib")
    assert (then.content, "heir" in repr(then)) == ("A thin boy.", False)


def test_with_no_model_a_name_is_dated_by_its_first_use(campaign, tmp_path):
    text = NOVEL.replace("Day 2 dawns", "They greet Maud and call Maud in. Day 2 dawns")
    text = text.replace("Day 7 dawns", "All hail Maud Redhand. They crown Maud Redhand. Day 7 dawns")
    (path := tmp_path / "ashvale.md").write_text(text)
    campaign.authoring.ingest(path)
    campaign.inbox.accept_all(each.id for each in campaign.inbox.items())
    maud = campaign.entry("Maud Redhand")
    assert at(campaign, maud, 5) == ("Maud", "They greet Maud and call Maud in.", ["Maud"])


@pytest.mark.parametrize("by", ["the view", "the setting"])
def test_the_librarian_drafts_from_a_chapter_and_the_later_section_stays(codex, campaign, model, by):  # noqa: F811
    model.connect(codex)
    campaign.configure({"recall.as_of": 5 if by == "the setting" else None})
    librarian = campaign.as_of(5 if by == "the view" else None).librarian
    talk = librarian.begin(entry="Old Marrow")
    drafted = {"content": "He keeps the ferry, and a goose.", "summary": "A ferryman."}
    model.script += [calls("search_lore", query="Marrow"), calls("write_draft", **drafted), "Done."]
    librarian.say(talk.id, "Add the goose.")
    assert (talk.as_of, "drown" in repr(model.asked).lower()) == (CHAPTERS[4], False)
    with pytest.raises(lorestone.LorestoneError, match="can't see" if by == "the setting" else "no entry"):
        librarian.begin(entry="Drowned Man's Grave")
    campaign.configure({"recall.as_of": None})
    campaign.librarian.save(talk.id)
    seen = [campaign.as_of(n).entry("Old Marrow") for n in (4, 5, None)]
    assert [(each.content, each.summary) for each in seen] == [
        ("He keeps the ferry.", ""),
        tuple(drafted.values()),
        (MARROW.replace("ferry.", "ferry, and a goose."), "A drowned ferryman."),
    ]
    assert seen[2].links == ["Drowned Man's Grave"]


def test_a_held_write_is_edited_accepted_and_taken_back_as_of_its_chapter(campaign):
    campaign.configure({"memory.approve": ["revise"]})
    call(campaign.as_of(5), "revise_lore", entry="Old Marrow", content="He has a goose.")
    [item] = campaign.as_of(5).inbox.items()
    assert ("drown" in repr(item).lower(), campaign.as_of(4).inbox.items()) == (False, [])
    marrow = campaign.entry("Old Marrow")
    campaign.revise(marrow.id, version=1, content=f"{MARROW} Alas.")
    campaign.inbox.edit(item.id, rebase=True, content="He keeps the ferry.\nHe has two geese.")
    campaign.inbox.accept(item.id)
    assert campaign.entry(marrow.id).content == f"{MARROW} Alas.".replace(
        "ferry.", "ferry.\nHe has two geese."
    )
    assert campaign.as_of(4).entry(marrow.id).content == "He keeps the ferry."
    campaign.inbox.reopen(item.id)
    assert campaign.entry(marrow.id).content == f"{MARROW} Alas."


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(2, 6), st.booleans()), min_size=1, max_size=5))
def test_in_any_order_no_line_is_told_early_and_none_that_is_later_is_lost(campaign, edits):
    entry = campaign.record("Tib", "Line 0 of 1.\n\n## Later [from Chapter 7]\nLine 0 of 7.")

    def lines(chapter):
        text = campaign.as_of(chapter).entry(entry.id).content
        return [line for line in text.split("\n") if line.startswith("Line")]

    for number, (chapter, replaces) in enumerate(edits, 1):
        seen, line = lines(chapter), f"Line {number} of {chapter}."
        unseen = set(lines(None)) - set(seen)
        passage = seen[-1] if replaces else ""
        call(campaign.as_of(chapter), "revise_lore", entry=entry.id, passage=passage, content=line)
        assert lines(chapter) == [*seen[: -1 if replaces else None], line]
        assert unseen <= set(lines(None))
    assert all(int(line[-2]) <= chapter for chapter in range(1, 7) for line in lines(chapter))


def test_a_paragraph_that_is_added_before_a_later_section_stays_one(campaign):
    then, marrow = campaign.as_of(5), campaign.entry("Old Marrow")
    content = "He keeps the ferry.\n\nHe has a goose."
    assert then.revise(marrow.id, version=1, content=content).content == content
