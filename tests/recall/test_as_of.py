"""Marrow drowns in chapter 7. As of chapter 5, that comes by no road."""

import json

import pytest

import lorestone
from tests.support.novel import CHAPTERS, MARROW, NOVEL, with_the_novel

ASKED = [{"role": "user", "content": "What happens to Marrow in the night, below the weir?"}]


@pytest.fixture
def novel(campaign, tmp_path):
    return with_the_novel(campaign, tmp_path)


def tells(found):
    return "drown" in repr(found).lower()


def _exported(campaign, folder):
    campaign.export_file(folder / "out.json")
    return (folder / "out.json").read_text()


ROADS = {
    "auto": lambda campaign, _: campaign.recall(ASKED),
    "keywords": lambda campaign, _: campaign.recall(ASKED, mode="keywords"),
    "the controller's manifest": lambda campaign, _: campaign.preview(ASKED, "ai-only"),
    "search": lambda campaign, _: campaign.search("Marrow weir"),
    "entries": lambda campaign, _: campaign.entries(),
    "one entry": lambda campaign, _: campaign.entry("Old Marrow"),
    "its history": lambda campaign, _: campaign.history(campaign.entry("Old Marrow").id),
    "the tree": lambda campaign, _: campaign.tree("Ashvale").outline(),
    "recall_lore": lambda campaign, _: (
        campaign.memory.call("recall_lore", {"queries": ["Old Marrow"]}).result
    ),
    "list_lore": lambda campaign, _: campaign.memory.call("list_lore", {}).result,
    "an export": _exported,
}


@pytest.mark.parametrize("road", ROADS)
def test_a_later_death_comes_by_no_road(campaign, novel, tmp_path, road):
    seen = [ROADS[road](campaign.as_of(chapter), tmp_path) for chapter in ("Chapter 5", "Chapter 8", None, 5)]
    assert list(map(tells, seen)) == [False, True, True, False]


def test_nor_does_it_come_by_meaning(campaign, embedder, novel):
    hits = campaign.search("who dies in the water?", as_of="Chapter 5")
    assert (tells(hits), tells(campaign.search("who dies in the water?", as_of="The Drowning")[0])) == (
        False,
        True,
    )


def test_the_setting_holds_writers_and_players_and_not_the_owner(campaign, novel):
    campaign.configure({"recall.as_of": 5})

    def listed(viewer, seen=campaign):
        return seen.memory.call("recall_lore", {"queries": ["Old Marrow"]}, viewer=viewer).result

    result = campaign.recall(ASKED)
    assert "He keeps the ferry." in result.text
    assert not tells([result, listed("writer"), listed("player"), listed("player", campaign.as_of(8))])
    assert tells(listed("owner")) and tells(campaign.recall(ASKED, as_of=7).text)
    assert campaign.why("Drowned Man's Grave", result).reasons == [
        "it holds from Chapter 8, and this is as of 5"
    ]


def test_what_held_until_a_chapter_is_gone_after_it(campaign, novel):
    campaign.record("The toll", "A penny.", keys=["toll"], until="Chapter 3")
    assert [bool(campaign.search("toll", as_of=number)) for number in (3, 4)] == [True, False]


@pytest.mark.parametrize("approve", [[], ["revise"]])
def test_a_model_that_rewrites_what_it_sees_leaves_the_later_section(campaign, novel, approve):
    campaign.configure({"memory.approve": approve})
    marrow = campaign.entry("Old Marrow")
    arguments = {
        "entry": marrow.id,
        "content": "He keeps the ferry, and a goose.",
        "version": 1,
        "mode": "whole",
    }
    assert not campaign.as_of(5).memory.call("revise_lore", arguments).failed
    for item in campaign.inbox.items():
        campaign.inbox.accept(item.id)
    assert campaign.entry(marrow.id).content == MARROW.replace("ferry.", "ferry, and a goose.")


@pytest.mark.parametrize("name", ["Chapter 55", "The Drowing", "Book 2"])
def test_a_slip_is_refused_and_tells_nothing(campaign, novel, name):
    for use in (
        lambda: campaign.search("Marrow", as_of=name),
        lambda: campaign.configure({"recall.as_of": name}),
    ):
        with pytest.raises(lorestone.NotFoundError, match=f"no chapter named {name}"):
            use()
    assert tells(campaign.search("Marrow", as_of="Chapter 9"))


def test_a_campaign_with_no_dates_says_so(campaign):
    campaign.record("Old Marrow", "He drowns.")
    with pytest.raises(lorestone.NotFoundError, match="Nothing in this campaign is dated"):
        campaign.recall(ASKED, as_of="Chapter 5")


def test_a_table_needs_no_manuscript(campaign, tmp_path):
    (path := tmp_path / "lore.md").write_text(
        "# Marrow\nHe rows.\n## Death [from Book 3]\nHe drowns.\n### Grave\nDrowned."
    )
    campaign.import_file(path)
    assert campaign.chapters() == ["Book 3"]
    assert [each.title for each in campaign.as_of("Book 2").entries()] == ["Marrow"]


def test_a_new_draft_keeps_the_order_and_dates_follow_a_title(campaign, novel):
    campaign.record("The weir", "It took Marrow, who drowned.", since="Chapter 7: The Drowning")
    draft = NOVEL.replace("Chapter 8", "Chapter 9").replace(
        "## Chapter 7", "## Chapter 7: Calm\n\nAll is well.\n\n## Chapter 8"
    )
    novel.write_text(draft)
    campaign.import_file(novel)
    assert campaign.chapters()[6:] == ["Chapter 7: Calm", "Chapter 8: The Drowning", "Chapter 9: Earth"]
    assert ["The weir" in {each.title for each in campaign.as_of(n).entries()} for n in (7, 8)] == [
        False,
        True,
    ]


def test_chapters_outlast_a_fork_and_a_portable_file_and_go_with_an_undo(codex, campaign, novel, tmp_path):
    campaign.export_file(tmp_path / "all.json", format="campaign")
    with lorestone.open(tmp_path / "other.codex") as other:
        other.configure({"embedder.model": "none"})
        (copy := other.campaign("copy", create=True)).import_file(tmp_path / "all.json")
        assert copy.chapters() == campaign.fork("fork").chapters() == CHAPTERS
    campaign.undo_import()
    assert campaign.chapters() == ["Chapter 7", "Chapter 8"]


def test_another_program_is_not_sent_a_date_unawares(campaign, novel, tmp_path):
    warnings = campaign.export_file(tmp_path / "out.json").warnings
    assert any("can't date" in each for each in warnings)


def test_the_commands_take_a_chapter(novel, cli):
    assert json.loads(cli("chapters", "--json").stdout) == CHAPTERS
    for command in (("search", "Marrow weir"), ("recall", "Marrow, at the weir", "--prompt")):
        assert [tells(cli(*command, "--as-of", chapter).stdout) for chapter in (5, 7)] == [False, True]
