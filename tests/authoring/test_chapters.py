"""The model is scripted, so these prove what it is asked and what becomes of its answers, and no more."""

import pytest

import lorestone
from tests.support.novel import CHAPTERS, EVENTS, NOVEL, with_the_novel

GREY, BROWN = "His eyes are grey as the river.", "His eyes are brown and merry."


def reading(asked):
    """It retells the story's last paragraph, and adds that to its draft of Marrow."""
    event = next(each for each in reversed(EVENTS) if each in asked.text.rpartition("Day ")[2])
    if '"entries"' not in asked.system:
        return {"title": event[:20], "recap": event}
    draft = {"title": "Old Marrow", "keys": ["Marrow"], "summary": event, "content": f"{EVENTS[0]} {event}"}
    return {"entries": [draft] * ("Marrow" in event)}


def accept_all(campaign):
    for item in campaign.inbox.items():
        campaign.inbox.accept(item.id)


def test_ingest_dates_all_that_it_draws_by_its_chapter(codex, campaign, model, tmp_path):
    model.connect(codex)
    model.respond = reading
    (path := tmp_path / "ashvale.md").write_text(NOVEL)
    report = campaign.authoring.ingest(path)
    recaps = [each.reason for each in report.findings if each.kind == "recap"]
    assert recaps == [f"A recap of {name} of ashvale.md." for name in CHAPTERS]
    accept_all(campaign)
    assert campaign.chapters() == CHAPTERS
    then = campaign.as_of("Chapter 5")
    assert (len(then.entries()), "drown" in repr(then.entries()).lower()) == (6, False)
    assert then.entry("Old Marrow").content.endswith(f"{EVENTS[2]}\n\n{EVENTS[4]}")
    assert campaign.as_of(7).entry("Old Marrow").content.endswith(EVENTS[6])


def test_with_no_model_the_names_are_dated_too(campaign, tmp_path):
    (path := tmp_path / "ashvale.md").write_text(NOVEL)
    campaign.authoring.ingest(path)
    accept_all(campaign)
    assert (campaign.entry("Odile").since, campaign.as_of(3).entry("Odile").content) == (
        CHAPTERS[1],
        EVENTS[1],
    )


def test_a_sequel_is_not_dated_by_the_chapters_of_the_first_book(campaign, tmp_path):
    with_the_novel(campaign, tmp_path)
    text = "Far to the south lives Queen Maud, who is no friend of anyone."
    (path := tmp_path / "Flood.md").write_text("".join(f"# Chapter {n}\n\n{text} {n}\n\n" for n in (1, 2, 3)))
    with pytest.raises(lorestone.InvalidError, match="Import it first"):
        campaign.authoring.ingest(path)
    campaign.import_file(path)
    campaign.authoring.ingest(path)
    accept_all(campaign)
    assert campaign.entry("Queen Maud").since == "Flood, Chapter 1"


@pytest.mark.parametrize("given", ["the manuscript", "the chapter"])
def test_check_holds_a_chapter_against_the_lore_and_the_chapters_before_it(
    codex, campaign, model, tmp_path, given
):
    path = with_the_novel(campaign, tmp_path)
    if given == "the chapter":
        (path := tmp_path / "draft.txt").write_text(f"The day dawns.\n\n{EVENTS[4]}")
    model.connect(codex)
    clash = {"entry": "e2", "story_quote": BROWN, "entry_quote": GREY}
    model.script += [{"findings": []}, {"findings": [clash]}]
    [finding] = campaign.authoring.check(path, as_of="Chapter 5").findings
    assert [(quote.source, quote.text) for quote in finding.quotes] == [
        ("Chapter 5: The Fair, paragraph 2", BROWN),
        ("Chapter 1: The Ferry, paragraph 2", GREY),
    ]
    lore, earlier = (each.text for each in model.asked)
    assert "He keeps the ferry." in lore
    assert ("drown" in (lore + earlier).lower(), EVENTS[5] in earlier) == (False, False)


def test_the_inbox_as_of_a_chapter_keeps_back_what_a_later_one_proposes(campaign, server, tmp_path):
    with_the_novel(campaign, tmp_path)
    campaign.authoring.ingest(tmp_path / "ashvale.md")
    found = [server.get("/api/campaigns/ashvale/inbox", params={"as_of": each}).json() for each in (5, 8)]
    assert [[item["title"] for item in page["items"]] for page in found] == [[], ["Odile"]]
