"""What the Codex and the Map are given."""

from lorestone.lore.sample import ensure_sample
from tests.support.playing import call, calling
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


def test_a_setting_takes_only_a_connection_that_exists_and_a_bad_name_is_explained(server):
    refused = server.patch("/api/campaigns/ashvale/settings", json={"keeper.connection": "cheap"})
    assert refused.status_code == 400 and "keeper.connection can't be cheap" in refused.text
    slashed = server.put("/api/connections/openai%2Fgpt-4o", json={"borrow": True})
    assert "can't be a connection's name" in slashed.text
    server.put("/api/connections/cheap", json={"borrow": True})
    assert server.patch("/api/campaigns/ashvale/settings", json={"keeper.connection": "Cheap"}).is_success


def test_a_providers_address_is_saved_without_its_route(server):
    saved = server.patch("/api/settings", json={"proxy.upstream": "https://example.com/v1/chat/completions"})
    assert saved.json()["proxy.upstream"] == "https://example.com/v1"


def test_a_new_campaign_needs_a_free_name_and_a_book_may_share_its_own(server, codex, campaign, tmp_path):
    assert "named ashvale already" in server.post("/api/campaigns?new=true", json={"name": "Ashvale"}).text
    assert server.post("/api/campaigns?new=true", json={"name": "vesk"}).json()["name"] == "vesk"
    (file := tmp_path / "harbour.csv").write_text("title,content\nGull,Steals chips.\n")
    for each in (campaign, codex.campaign("vesk")):
        each.import_file(file)
    ours, _ = [book["id"] for book in server.get("/api/books").json() if book["name"] == "harbour"]
    saved = server.patch(f"/api/books/{ours}", json={"name": "harbour", "description": "Birds."})
    assert saved.json()["description"] == "Birds."
    assert "another book's" in server.patch(f"/api/books/{ours}", json={"name": "vesk memories"}).text


def test_the_feed_knows_a_swiped_write_and_an_entry_that_came_later(server, campaign, provider):
    campaign.configure({"tools.enabled": True})
    provider.script += [calling(call("record_lore", title="A debt", content="Ren owes Pim.")), "Noted."]

    def say(kind):
        messages = [{"role": "user", "content": "I borrow a crown."}]
        body = {"model": "writer", "messages": messages, "lorestone": {"chat": "one", "type": kind}}
        server.post("/c/ashvale/v1/chat/completions", json=body).raise_for_status()
        server.get("/api/campaigns/ashvale/chats")
        return server.get("/app/c/ashvale/feed").json()

    [first] = say("normal")
    assert first["swiped"] is False
    campaign.record("Gull", "Steals chips.")
    for title in ("Gull", "A debt"):
        why = server.get(
            f"/api/campaigns/ashvale/traces/{first['record']['id']}/why", params={"entry": title}
        )
        assert why.json()["reasons"] == ["it didn't exist yet"]
    assert [each["swiped"] for each in say("swipe")] == [False, True]
    turn = first["reply"]["id"]
    assert server.post("/app/c/ashvale/chat-titles", json=[turn]).json() == {turn: first["chat"]}
