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
