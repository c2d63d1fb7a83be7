"""What the Codex and the Map are given."""

from lorestone.lore.sample import ensure_sample
from tests.support.server import serving


def titles(server, campaign="ashvale", **query):
    return [
        card["entry"]["title"]
        for card in server.get(f"/app/c/{campaign}/cards", params=query).json()["cards"]
    ]


def test_a_key_in_small_letters_ties_entries_unless_it_is_an_everyday_word_there(server, campaign):
    campaign.record("NPC — Satoru", "He teaches.", keys=["gojo"])
    campaign.record("NPC — Toge", "He says only salmon.", keys=["salmon"])
    campaign.record("The school", "It is where Gojo eats salmon.")
    for number in range(45):
        campaign.record(f"Hermit {number}", "Alone.")
    orphans = [each["title"] for each in server.get("/app/c/ashvale/map").json()["orphans"]]
    assert len(orphans) == 46 and "NPC — Toge" in orphans and "NPC — Satoru" not in orphans


def test_the_bin_is_searched_by_its_entries_words(server, campaign):
    for title, content in (("Marrow", "Keeps the ferry."), ("Vesk", "An abbey.")):
        server.delete(f"/api/campaigns/ashvale/entries/{campaign.record(title, content).id}")
    assert titles(server, deleted=True, query="ferry") == ["Marrow"]


def test_the_sample_answers_plain_questions_with_a_few_cards(codex, embedder):
    ensure_sample(codex._runtime)
    sample = codex.campaign()
    with serving(codex.location) as server:
        for question, title in (
            ("who is in charge of the town?", "Barnaby Stroud"),
            ("how do I get across the gorge?", "The Basket"),
        ):
            found = titles(server, sample.name, query=question)
            assert title in found[:3] and len(found) < 22
