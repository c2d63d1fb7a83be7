"""The routes that extensions call, where a real client can't show them."""

from tests.support.story import chat as scene

TURNS = "/api/extension/turns"


def test_the_lore_used_links_to_its_note(server, campaign, tmp_path):
    (tmp_path / "vault").mkdir()
    (tmp_path / "vault" / "Vesk.md").write_text("---\ntags: [lorebook]\n---\nAn abbey.\n")
    campaign.add_vault(tmp_path / "vault")
    turn = server.post(TURNS, json={"chat": "one", "messages": scene("We reach Vesk.")}).json()
    for _ in range(2):
        assert server.put(f"{TURNS}/{turn['id']}/reply", json={"text": "Bees."}).status_code == 204
    [used] = server.get(TURNS).json()
    assert list(used["note_links"].values()) == [campaign.note_link("Vesk")]
    assert server.get("/api/campaigns/ashvale/chats").json()[0]["length"] == 2


def test_what_the_client_will_cut_off_is_recalled(server, embedder):
    hidden = "I bury the silver key under the third pear tree."
    messages = scene(
        hidden, *(f"It rains on day {number}, all day long." for number in range(5)), "Where is that key?"
    )
    first = server.post(TURNS, json={"chat": "one", "messages": messages}).json()
    server.put(f"{TURNS}/{first['id']}/reply", json={"text": ""})
    for _ in range(200):
        blocks = server.post(
            TURNS, json={"chat": "one", "messages": messages, "context": 60, "type": "quiet"}
        ).json()["blocks"]
        if blocks:
            break
    assert hidden in blocks[0]["text"]
    assert (
        server.post(TURNS, json={"chat": "one", "messages": messages, "context": 9000}).json()["blocks"] == []
    )


def test_the_off_switch_holds_and_an_unknown_reply_is_named(server, campaign):
    campaign.record("The law", "No magic.", rules={"constant": True})
    campaign.configure({"proxy.enabled": False})
    assert server.post(TURNS, json={"messages": scene("Hm.")}).json()["blocks"] == []
    assert "no longer under way" in server.put(f"{TURNS}/gone/reply", json={"text": "Hm."}).text
