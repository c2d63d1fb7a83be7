import pytest

import lorestone

API = "/api/campaigns"


def names(server, path=API):
    return sorted(each["name"] for each in server.get(path).json())


def test_a_renamed_campaign_keeps_its_lore_under_its_new_address(server, campaign):
    campaign.record("Gull", "Steals chips.")
    assert server.patch(f"{API}/ashvale", json={"name": "Saltgate"}).json()["name"] == "Saltgate"
    assert server.get(f"{API}/Saltgate/entries").json()["total"] == 1
    assert (server.get(f"{API}/ashvale").status_code, names(server, "/api/books")) == (
        404,
        ["Saltgate memories"],
    )


def test_a_deleted_campaign_leaves_shared_books_and_a_backup(server, codex, campaign):
    for name in ("own", "shared"):
        server.post(f"{API}/ashvale/import?name={name}.md&book={name}", content=f"# {name}\n\nText.")
    codex.campaign("other", create=True).attach("shared")
    server.post("/c/ashvale/v1/chat/completions", json={"messages": [{"role": "user", "content": "Hello."}]})
    assert len(server.get(f"{API}/ashvale/chats").json()) == 1
    backup = server.delete(f"{API}/ashvale").json()["backup"]
    assert (names(server), names(server, "/api/books")) == (["other"], ["other memories", "shared"])
    with lorestone.open(backup) as kept:
        assert [each.title for each in kept.campaign("ashvale").entries()] == ["own", "shared"]


def test_the_sample_is_added_once_and_needs_a_backup_only_when_it_was_changed(server):
    assert server.put("/api/sample").json() == server.put("/api/sample").json()
    assert server.delete(f"{API}/harkwell").json() == {"backup": None}
    server.put("/api/sample")
    server.post(f"{API}/harkwell/entries", json={"title": "Mine"})
    assert server.delete(f"{API}/harkwell").json()["backup"].endswith(".codex")


def test_a_restored_backup_is_what_search_finds_and_the_replaced_codex_is_kept(server, campaign):
    gull = campaign.record("Gull", "Steals chips.")
    backup = server.get("/api/backup").content
    campaign.revise(gull.id, version=1, content="Steals hats.")
    assert len(server.get(f"{API}/ashvale/search?query=hats").json()) == 1
    replaced = server.put("/api/backup", content=backup).json()["backup"]
    assert [hit["entry"]["content"] for hit in server.get(f"{API}/ashvale/search?query=Gull").json()] == [
        "Steals chips."
    ]
    with lorestone.open(replaced) as kept:
        assert kept.campaign().entry("Gull").content == "Steals hats."


def test_an_upload_that_is_no_codex_replaces_nothing(server, campaign):
    campaign.record("Gull", "Steals chips.")
    for content in (b"", b"not a codex" * 100):
        refused = server.put("/api/backup", content=content)
        assert (refused.status_code, refused.json()["error"]["message"][:10]) == (400, "The upload")
    assert server.get(f"{API}/ashvale/entries").json()["total"] == 1


def test_a_campaign_that_was_deleted_meanwhile_says_so(server, campaign):
    server.delete("/api/campaigns/ashvale")
    writes = [
        lambda: campaign.record("Old Marrow", "Keeps the ferry."),
        lambda: campaign.memory.add_tracker("Purse", [{"name": "crowns"}]),
    ]
    for write in writes:
        with pytest.raises(lorestone.NotFoundError, match="The campaign has been deleted"):
            write()


@pytest.mark.parametrize("name", ["my-world", "Harkwell"])
def test_clearing_the_sample_leaves_what_the_user_added_or_changed(server, codex, name):
    server.put("/api/sample")
    sample = codex.campaign("harkwell")
    sample.record("Mine", "All mine.")
    sample.revise(sample.entry("Pim").id, version=1, content="My Pim.")
    assert server.get(f"{API}/harkwell/sample").json() == {"untouched": False}
    assert server.post(f"{API}/harkwell/sample/clear", json={"name": name}).json()["name"] == name
    back = server.put("/api/sample").json()["name"]
    assert [entry.content for entry in codex.campaign(name).entries()] == ["All mine.", "My Pim."]
    assert len(codex.campaign(back).entries()) == 44


def test_a_deleted_campaign_is_brought_back_from_the_copy_that_was_kept(server, campaign):
    campaign.record("Gull", "Steals chips.")
    server.delete(f"{API}/ashvale")
    [kept] = server.get("/api/backup/kept").json()
    server.post(f"/api/backup/kept/{kept['name']}/restore").raise_for_status()
    assert server.get(f"{API}/ashvale/entries").json()["entries"][0]["title"] == "Gull"
    assert [each["why"] for each in server.get("/api/backup/kept").json()] == ["replaced", "before-deleting"]
    assert server.post("/api/backup/kept/test.codex/restore").status_code == 404


def test_a_deleted_book_waits_in_the_bin_and_returns_to_its_campaigns(server, codex, campaign, cli):
    server.post(f"{API}/ashvale/import?name=harbour.md&book=harbour", content="# Gull\n\nLoud.")
    (other := codex.campaign("other", create=True)).attach("harbour")
    refused = cli("book", "delete", "harbour", stdin="n\n")
    assert "It serves ashvale, other." in refused.stderr and refused.returncode == 1
    assert server.delete("/api/books/harbour").status_code == 200
    assert (campaign.entries(), other.entries(), names(server, "/api/books?deleted=true")) == (
        [],
        [],
        ["harbour"],
    )
    assert cli("book", "restore", "harbour").returncode == 0
    assert [len(each.search("Gull")) for each in (campaign, other)] == [1, 1]
    assert "keeps its memories" in server.delete("/api/books/ashvale memories").text
    codex.delete_book("harbour")
    assert ([book.name for book in codex.books(deleted=True)], other.entries()) == (["harbour"], [])
    codex.restore_book("harbour")
    assert [entry.title for entry in other.entries()] == ["Gull"]
