"""A campaign that starts from its stored words and names answers as one that reads every entry does."""

import hashlib
import random

import pytest
from sqlalchemy import delete, select, update

import lorestone
from lorestone.index import embedding, lexicon
from lorestone.index.arrays import from_bytes, unpack_texts
from lorestone.index.names import NameIndex
from lorestone.index.words import Analyser
from lorestone.lore import campaigns
from lorestone.store import tables
from tests.support.story import chat

WORDS = [
    "ferry",
    "mills",
    "weir",
    "herons",
    "Marrow",
    "Odile Vane",
    "salted",
    "Tamsin",
    "北京城",
    "паром",
    "Müller",
    "#oath",
    "the",
]


@pytest.fixture(autouse=True)
def small_campaigns_count_as_large(monkeypatch):
    for module in (lexicon, embedding):
        monkeypatch.setattr(module, "FEWEST_STORED", 5)


def store(campaign):
    embedding.make_vectors(campaign._runtime, campaign._record.id)


def run(codex, statement):
    with codex._runtime.database.write() as connection:
        result = connection.execute(statement)
        return result.scalar() if result.returns_rows else None


def stored(codex):
    return run(codex, select(tables.lexicons.c.data))


def reopened(codex, scenes):
    with lorestone.open(codex.location) as again:
        campaign = again.campaign("ashvale")
        return [
            {hit.entry.id: (round(hit.relevance, 5), hit.reasons) for hit in campaign.recall(each, 0, 0).hits}
            for each in scenes
        ]


def furnish(campaign, count=20):
    return [
        campaign.record(f"Tower {each}", f"Word{each} is here.", keys=[f"k{each}"]) for each in range(count)
    ]


@pytest.mark.both_databases
@pytest.mark.parametrize("seed", range(3))
def test_however_old_it_is_recall_is_the_same_as_without_it(codex, campaign, seed):
    dice = random.Random(seed)

    def text(count):
        return " ".join(dice.choices(WORDS, k=count))

    def fields():
        keys, rules = dice.sample(WORDS, dice.randint(0, 2)), {"case_sensitive": dice.random() < 0.2}
        return {"title": text(2), "content": text(8), "keys": keys, "tags": [text(1)], "rules": rules}

    def edit(times):
        for _ in range(times):
            entry, (name, value) = dice.choice(campaign.entries()), dice.choice(list(fields().items()))
            match dice.randrange(4):
                case 0:
                    campaign.record(**fields())
                case 1:
                    campaign.delete(entry.id)
                case _:
                    campaign.revise(entry.id, version=entry.version, **{name: value})

    scenes = [chat(text(2), f"Tamsyn {text(2)}", text(2)) for _ in range(4)]
    for _ in range(20):
        campaign.record(**fields())
    # So that the index that it is made from has holes, and words of a chat.
    campaign.recall(scenes[0])
    edit(5)
    store(campaign)
    edit(10)
    assert stored(codex)
    with_it = reopened(codex, scenes)
    run(codex, delete(tables.lexicons))
    assert all(with_it)
    assert with_it == reopened(codex, scenes)


def test_only_the_entries_that_have_changed_are_read_again(codex, campaign, monkeypatch):
    entries = furnish(campaign)
    store(campaign)
    campaign.revise(entries[3].id, version=1, content="A giraffe.")
    read, original = [], NameIndex._read
    monkeypatch.setattr(
        NameIndex, "_read", lambda self, entry: read.append(entry.title) or original(self, entry)
    )
    assert list(reopened(codex, [chat("giraffes")])[0]) == [entries[3].id]
    assert read == ["Tower 3"]


def test_it_is_stored_again_once_a_tenth_has_changed_and_holds_no_word_of_a_chat(codex, campaign):
    entries = furnish(campaign)
    store(campaign)
    first = stored(codex)
    campaign.recall(chat("A confession."))
    for count, entry in enumerate(entries[:3], 1):
        campaign.revise(entry.id, version=1, content="A giraffe.")
        store(campaign)
        assert (stored(codex) == first) == (count < 3)
    words = {"word0", "word3", "giraff", Analyser("english").stem("confession")}
    assert words & set(unpack_texts(from_bytes(stored(codex))["vocabulary"])) == {"word3", "giraff"}


@pytest.mark.parametrize("damage", [lambda data: data[:500], lambda data: data.replace(b"word7", b"wxrd7")])
def test_a_damaged_one_is_passed_over(codex, campaign, caplog, damage):
    entries = furnish(campaign)
    store(campaign)
    run(codex, update(tables.lexicons).values(data=damage(stored(codex))))
    assert list(reopened(codex, [chat("word7")])[0]) == [entries[7].id]
    assert "The stored word index is damaged" in caplog.text


def test_it_goes_with_its_campaign(codex, campaign):
    furnish(campaign)
    store(campaign)
    campaigns.delete(codex._runtime, campaign._record)
    assert stored(codex) is None


def test_a_change_in_how_words_or_names_come_out_raises_the_makers_number(codex, campaign):
    for number, word in enumerate(WORDS):
        campaign.record(f"{word} {WORDS[number - 1]}", " ".join(WORDS[:number]), keys=[word], tags=["Tagged"])
    store(campaign)
    arrays = {name: each.tolist() for name, each in sorted(from_bytes(stored(codex)).items())}
    del arrays["fingerprints"]
    assert (lexicon.MAKER.partition(",")[0], hashlib.sha256(repr(arrays).encode()).hexdigest()[:8]) == (
        "2",
        "3a95efbe",
    )


@pytest.mark.parametrize("deleted", [40, 50])
def test_it_serves_an_index_whose_last_entries_went_before_it_was_loaded(codex, campaign, caplog, deleted):
    entries = furnish(campaign, 50)
    store(campaign)
    with lorestone.open(codex.location) as again:
        same = again.campaign("ashvale")
        same.recall(chat("k7"), mode="keywords")
        for entry in entries[-deleted:]:
            same.delete(entry.id)
        left = [entries[7].id] if deleted < 50 else []
        assert [hit.entry.id for hit in same.recall(chat("word7")).hits] == left
        added = [same.record(f"Mill {each}", f"Grain{each} is ground.") for each in range(5)]
        store(same)
    assert list(reopened(codex, [chat("grain3")])[0]) == [added[3].id]
    assert "damaged" not in caplog.text
