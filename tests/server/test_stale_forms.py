"""A write that says what it read is merged with what came since, or refused."""

from tests.support.played import Played

API = "/api/campaigns/ashvale"


def test_a_trackers_list_keeps_what_was_added_since_and_a_number_is_refused(server, campaign):
    fields = [
        {"name": "items", "type": "list", "value": ["rope", "lamp"]},
        {"name": "coin", "type": "number", "value": 10},
    ]
    route = f"{API}/trackers/{campaign.memory.add_tracker('Pack', fields).id}"
    campaign.memory.track("Pack", "items", "map", "add")
    campaign.memory.track("Pack", "coin", 7)
    server.patch(route, json={"field": "items", "value": ["rope", "lamp", "knife"], "base": ["rope", "lamp"]})
    refused = server.patch(route, json={"field": "coin", "value": 8, "base": 10})
    assert (refused.status_code, "is now “7”" in refused.text) == (409, True)
    assert campaign.entry("Pack").values == {"items": ["rope", "lamp", "map", "knife"], "coin": 7}
    assert server.patch(route, json={"field": "coin", "value": 8}).json()["values"]["coin"] == 8


def test_two_edits_of_a_notebook_both_hold(server, campaign):
    chat = Played(campaign, "Hello.", "Well met.")
    read = campaign.memory.write_authors_notebook(chat.id, "Go slow. Be grim.").authors_notebook.model_dump()
    campaign.memory.write_authors_notebook(chat.id, "Go fast. Be grim.", depth=2)
    edit = read | {"text": "Go slow. Be kind.", "base": read}
    saved = server.put(f"{API}/chats/{chat.id}/authors-notebook", json=edit).json()["authors_notebook"]
    assert (saved["text"], saved["depth"]) == ("Go fast. Be kind.", 2)


def test_a_setting_that_has_changed_since_it_was_read_is_not_overwritten(server, campaign):
    campaign.configure({"recall.limit": 7})
    for read, status, stands in ((None, 409, 7), (7, 200, 9)):
        answer = server.patch(f"{API}/settings", json={"recall.limit": 9, "base": {"recall.limit": read}})
        assert (answer.status_code, campaign.settings()["recall.limit"]) == (status, stands)


def test_a_connection_that_is_taken_or_has_changed_is_not_overwritten(server, codex):
    read = codex.connect("paid", borrow=True, model="one").model_dump()
    codex.connect("paid", borrow=True, model="two")
    for more, status, stands in (({"new": True}, 409, "two"), ({"base": read}, 409, "two"), ({}, 200, "six")):
        answer = server.put("/api/connections/paid", json={"borrow": True, "model": "six"} | more)
        assert (answer.status_code, codex.connections()[0].model) == (status, stands)


def test_an_entry_that_has_changed_since_it_was_read_is_neither_binned_nor_restored(server, campaign):
    route = f"{API}/entries/{(gull := campaign.record('Gull', 'Steals chips.')).id}"
    campaign.revise(gull.id, version=1, content="Steals hats.")
    assert server.delete(route, params={"version": 1}).status_code == 409
    assert server.post(f"{route}/restore", json={"to_version": 1, "version": 1}).status_code == 409
    assert campaign.entry("Gull").version == 2


def test_a_book_that_has_changed_since_it_was_read_is_merged_or_refused(server, codex, campaign):
    def save(**fields):
        return server.patch(f"/api/books/{book.id}", json=fields | {"base": read})

    book = codex.change_book(campaign.books()[0].id, description="Ships.")
    read = {"name": book.name, "description": "Ships."}
    codex.change_book(book.id, name="Theirs", description="Ships. And inns.")
    assert save(name="Ours").status_code == 409
    saved = save(name=book.name, description="Boats.").json()
    assert (saved["name"], saved["description"]) == ("Theirs", "Boats. And inns.")
