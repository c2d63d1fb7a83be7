import json

from tests.formats.files import card, contents, harbour, picture, save

ASHVALE = "/api/campaigns/ashvale"


def test_a_file_goes_in_and_comes_out_equal(server):
    report = server.post(f"{ASHVALE}/import?name=harbour.json", content=json.dumps(harbour())).json()
    assert (report["added"], report["book"], report["warnings"]) == (3, "harbour", [])
    download = server.get(f"{ASHVALE}/export")
    assert download.json() == harbour()
    assert download.headers["content-disposition"] == "attachment; filename*=UTF-8''harbour.json"


def test_an_upload_merges_with_the_one_before_and_a_dry_run_changes_nothing(server, campaign):
    server.post(f"{ASHVALE}/import", json=harbour())
    report = server.post(f"{ASHVALE}/import?dry_run=true", json=harbour(tide={"content": "Late."})).json()
    assert (report["added"], report["updated"]) == (0, 1)
    assert campaign.entry("Tide").content == "It comes in twice a day."


def test_a_file_that_is_not_lore_is_the_clients_fault_and_makes_no_campaign(server, codex):
    answer = server.post("/api/campaigns/new/import?name=cat.png", content=picture())
    assert answer.is_client_error
    assert "cat.png has no character card" in answer.text
    assert [each.name for each in codex.campaigns()] == ["ashvale"]


def test_a_card_that_is_sent_comes_back_with_the_book_and_word_of_what_it_lacks(
    server, codex, campaign, tmp_path
):
    campaign.record("誓い", "We swore.", summary="A vow.")
    answer = server.post(f"{ASHVALE}/export/card", content=picture(chara=card(None)))
    assert "summary (誓い)" in json.loads(answer.headers["lorestone-warnings"])[0]
    other = codex.campaign("other", create=True)
    other.import_file(save(tmp_path / "card.png", answer.content))
    assert contents(other) == [("誓い", "We swore.")]
