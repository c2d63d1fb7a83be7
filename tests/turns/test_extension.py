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


def test_a_mandatory_call_is_asked_for_once_and_only_of_a_writer_that_can_call(server, campaign):
    campaign.configure({"tools.enabled": True, "tools.mandatory": True})

    def asked(**given):
        turn = server.post(TURNS, json={"chat": "one", "messages": scene("Hm.")} | given).json()
        return ["call at least one lore tool" in block["text"] for block in turn["blocks"]]

    assert [asked(tools=True), asked(tools=True, tool_round=True), asked(tools=False)] == [[True], [], []]


def test_lore_over_a_fifth_of_the_clients_context_earns_a_warning(server, campaign):
    campaign.record("The law", "No magic. " * 100, rules={"constant": True})
    for context, warned in ((8000, False), (1000, True)):
        turn = server.post(TURNS, json={"chat": "one", "messages": scene("Hm."), "context": context}).json()
        server.put(f"{TURNS}/{turn['id']}/reply", json={"text": "Bees."})
        assert ("over a fifth of a context" in server.get(TURNS).text) == warned


def test_an_order_that_fails_as_typed_is_left_to_a_writer_that_has_tools(server, campaign):
    asking = {"chat": "one", "messages": scene("!forget that thing about the ferry")}
    turn = server.post(TURNS, json=asking | {"tools": True}).json()
    assert "forget_lore: that thing about the ferry" in turn["blocks"][-1]["text"]
    assert "forget_lore" in [tool["name"] for tool in turn["tools"]]
    assert server.post(TURNS, json=asking | {"chat": "two"}).json()["blocks"] == []
