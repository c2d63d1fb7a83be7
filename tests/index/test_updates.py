"""An index that has followed changes one by one answers as a fresh one does."""

import random

import pytest

import lorestone
from tests.support.story import chat

WORDS = [
    "ferry",
    "mill",
    "weir",
    "heron",
    "abbey",
    "Marrow",
    "Odile Vane",
    "salt",
    "bell",
    "Tamsin",
    "北京",
    "eels",
]


def answers(campaign, scenes):
    return [
        {hit.entry.id: round(hit.relevance, 3) for hit in campaign.recall(scene, 0, 0, mode).hits}
        for scene in scenes
        for mode in ("auto", "keywords")
    ]


@pytest.mark.parametrize("seed", range(4))
def test_after_any_edits_recall_equals_that_of_a_reopened_codex(codex, campaign, embedder, seed):
    dice = random.Random(seed)

    def text(count):
        return " ".join(dice.choices(WORDS, k=count))

    scenes = [chat(text(3), text(2), text(2), text(2)) for _ in range(3)]
    for step in range(25):
        fields = {
            "title": f"{text(1)} {step}",
            "content": text(8),
            "keys": dice.sample(WORDS, dice.randint(0, 2)),
        }
        entry = dice.choice([None, None, *campaign.entries()[:3]])
        if entry is None:
            campaign.record(**fields)
        elif dice.random() < 0.3:
            campaign.delete(entry.id)
        else:
            campaign.revise(entry.id, version=entry.version, enabled=dice.random() < 0.9, **fields)
        followed = answers(campaign, scenes)
    with lorestone.open(codex.location) as reopened:
        for ours, fresh in zip(followed, answers(reopened.campaign(), scenes), strict=True):
            assert ours == pytest.approx(fresh, abs=0.003)


def test_in_a_large_book_an_edit_shows_at_once(campaign, embedder, tmp_path):
    rows = "\n".join(f"Entry {number},key{number},Word{number} is here." for number in range(600))
    (tmp_path / "book.csv").write_text(f"title,keys,content\n{rows}")
    campaign.import_file(tmp_path / "book.csv")
    entry = campaign.search("word77")[0].entry
    assert campaign.search("a giraffe at the zoo", limit=1)[:1] != [entry]
    campaign.revise(entry.id, version=1, content="A giraffe lives in the zoo.", keys=["longneck"])
    assert campaign.search("a giraffe at the zoo")[0].entry.id == entry.id
    assert campaign.recall(chat("longneck"), mode="keywords").hits[0].entry.id == entry.id
    assert campaign.recall(chat("key77"), mode="keywords").hits == []
    assert entry.id not in [hit.entry.id for hit in campaign.search("word77", limit=1)]
