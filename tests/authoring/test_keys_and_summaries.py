import pytest

import lorestone
from tests.authoring.scripted import days
from tests.support.played import Played


def advice(campaign, **options):
    return {each.title: each.reason for each in campaign.authoring.optimise_keys(**options).findings}


def test_keys_are_weighed_against_the_book_and_the_chats(campaign):
    campaign.record("Captain Ilse Varrow", "A captain.", keys=["Ilse Varrow", "the", "ferry", "Gull Quay"])
    campaign.record("Gull Quay", "A quay.", keys=["Gull Quay"])
    campaign.record("The far north", "Not reached yet.", keys=["tundra"])
    campaign.record("Mode", "A switch.", keys=["the"], rules={"probability": 50})
    Played(campaign, *days(0, 20), "We hail Varrow.", "Then Varrow waves.")
    assert advice(campaign) == {
        "Captain Ilse Varrow": "Drop “the”: it is an everyday word. "
        "Drop “ferry”: it always fires, in 91% of 22 messages. Drop “Gull Quay”: it collides with Gull Quay. "
        "Add “Varrow”: the chats use it in 2 messages. “Ilse Varrow” never fired in 22 messages.",
        "Gull Quay": "“Gull Quay” collides with Captain Ilse Varrow.",
    }
    campaign.inbox.accept(campaign.inbox.items()[0].id)
    assert campaign.entry("Captain Ilse Varrow").keys == ["Ilse Varrow", "Varrow"]
    assert advice(campaign, entry="The far north") == {
        "The far north": "“tundra” never fired in 22 messages."
    }


def test_inflected_forms_that_the_chats_use_are_proposed(campaign):
    campaign.record("Паромщик", "Держит переправу.", keys=["паромщик"])
    Played(campaign, "Мы платим паромщику.", "Скажи паромщику спасибо.")
    assert advice(campaign) == {"Паромщик": "Add “паромщику”: the chats use it in 2 messages."}


def test_a_model_adds_synonyms_and_rejected_ones_stay_away(codex, campaign, model):
    model.connect(codex)
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])
    campaign.record("Gull Quay", "A quay.", keys=["quay"], locked=True)
    model.script.append({"keys": ["boatman", "marrow", "the", "quay", "/.*/"]})
    assert advice(campaign, model=True) == {"Old Marrow": "Add “boatman”: the model suggests it."}
    campaign.inbox.reject(campaign.inbox.items()[0].id)
    assert (advice(campaign, model=True), len(model.asked)) == ({}, 1)


def test_summaries_are_proposed_once_for_the_entries_that_lack_one(codex, campaign, model):
    model.connect(codex)
    model.respond = lambda _asked: {"summary": "Marrow keeps the ferry."}
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow", "the"])
    campaign.record("Gull Quay", "A quay.", summary="Has one.")
    assert [each.title for each in campaign.authoring.summarise().findings] == ["Old Marrow"]
    assert (campaign.entry("Old Marrow").summary, campaign.authoring.summarise().findings) == ("", [])
    campaign.authoring.optimise_keys()
    assert campaign.inbox.accept_all(each.id for each in campaign.inbox.items()).problems == {}
    entry = campaign.entry("Old Marrow")
    assert (entry.summary, entry.keys, len(model.asked)) == ("Marrow keeps the ferry.", ["Marrow"], 1)


def test_work_that_needs_a_model_is_refused_before_it_becomes_a_job(codex, campaign):
    with pytest.raises(lorestone.NotFoundError, match="lorestone connection add"):
        campaign.authoring.summarise(wait=False)
    assert codex.jobs() == []
