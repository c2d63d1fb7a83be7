import pytest

API = "/api/campaigns/ashvale"


def test_an_entry_is_recorded_revised_binned_and_restored(server):
    new = {"title": "Old Marrow", "content": "Keeps the ferry.", "rules": {"sticky": 2}}
    entry = f"{API}/entries/{server.post(f'{API}/entries', json=new).json()['id']}"
    revised = server.patch(entry, json={"version": 1, "content": "Drowned.", "rules": {"delay": 1}}).json()
    assert (revised["title"], revised["rules"]["sticky"], revised["rules"]["delay"]) == ("Old Marrow", 2, 1)
    assert server.patch(entry, json={"version": 1, "content": "Stale."}).status_code == 409
    server.delete(entry)
    assert [server.get(f"{API}/entries?deleted={bin_}").json()["total"] for bin_ in (False, True)] == [0, 1]
    assert server.post(f"{entry}/restore").json()["content"] == "Drowned."
    assert server.post(f"{entry}/restore", json={"to_version": 1}).json()["content"] == "Keeps the ferry."
    assert [revision["version"] for revision in server.get(f"{entry}/history").json()] == [1, 2, 3, 4, 5]


def test_recall_and_search_find_the_entry(server, campaign):
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])
    found = server.post(f"{API}/recall", json={"messages": [{"role": "user", "content": "Marrow?"}]}).json()
    assert found["text"].endswith("\n<Old Marrow>\nKeeps the ferry.\n</Old Marrow>")
    assert server.get(f"{API}/search", params={"query": "ferry"}).json()[0]["entry"]["title"] == "Old Marrow"


def test_a_campaign_inherits_the_codexs_settings_until_it_sets_its_own(server):
    server.patch("/api/settings", json={"recall.limit": 4})
    assert server.post("/api/campaigns", json={"name": "salt marsh"}).json()["name"] == "salt marsh"
    server.patch(f"{API}/settings", json={"recall.limit": 7})
    names = [campaign["name"] for campaign in server.get("/api/campaigns").json()]
    assert [server.get(f"/api/campaigns/{name}/settings").json()["recall.limit"] for name in names] == [7, 4]


def test_a_past_request_says_why_an_entry_stayed_out(server, campaign):
    campaign.record("The Plot", "Marrow lit it.", keys=["Marrow"], visibility="secret")
    server.post("/v1/chat/completions", json={"messages": [{"role": "user", "content": "Marrow?"}]})
    (record,) = server.get(f"{API}/traces").json()
    verdict = server.get(f"{API}/traces/{record['id']}/why", params={"entry": "The Plot"}).json()
    assert (verdict["chosen"], verdict["reasons"]) == (False, ["it is a secret"])


def test_jobs_and_books_are_listed(server):
    assert {job["kind"] for job in server.get("/api/jobs").json()} == {"vectors"}
    (book,) = server.get(f"{API}/books").json()
    assert (book["name"], "source" in book) == ("ashvale memories", False)


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("GET", "/api/campaigns/nowhere/entries", None, 404, "no campaign named nowhere"),
        ("POST", f"{API}/entries", {"title": "A", "colour": "red"}, 422, "body.colour"),
        ("PATCH", f"{API}/entries/x", {"content": "No version."}, 422, "body.version"),
        ("PATCH", "/api/settings", {"recall.limt": 1}, 400, "Did you mean recall.limit?"),
        ("POST", f"{API}/recall", {"messages": [{"content": "No role."}]}, 400, "Message 1 needs a role"),
        ("POST", "/api/jobs/x/cancel", None, 404, "no job"),
    ],
)
def test_a_failure_names_its_cause(server, method, path, body, status, cause):
    response = server.request(method, path, json=body)
    assert response.status_code == status
    assert cause in response.json()["error"]["message"]


def test_the_schema_describes_the_routes(server):
    operations = server.get("/openapi.json").json()["paths"]["/api/campaigns/{campaign}/entries/{entry_id}"]
    assert [each["operationId"] for each in operations.values()] == [
        "get_entry",
        "revise_entry",
        "delete_entry",
    ]


def test_the_page_shows_lore_as_text(server, campaign):
    campaign.record("<script>alert(1)</script>", "<img src=x onerror=alert(1)>", keys=['"><b>'])
    page = server.get("/").text
    assert "&lt;script&gt;alert(1)" in page
    assert [tag for tag in ("<script>", "<img", "<b>") if tag in page] == []
    assert f"{server.base_url}/c/ashvale/v1" in page
