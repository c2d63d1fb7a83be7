import json

import pytest

import lorestone
from lorestone import keyfile
from lorestone.inbox import queue
from tests.authoring.scripted import tool_results
from tests.support.models import DIALECTS, FAILURES, calls
from tests.support.played import Played
from tests.vault.notes import edit

GUILD = {"title": "The Salt Guild", "content": "They own the pans.", "keys": ["Guild"]}
PANEL = "/api/campaigns/ashvale/scribe/chat"


@pytest.fixture(autouse=True)
def lore(codex, campaign, model):
    model.connect(codex)
    campaign.record(
        "Old Marrow", "Keeps the ferry. " + "He rows. " * 99 + "The end.", links=["Gull Quay"], kind="person"
    )
    campaign.record("Gull Quay", "Where the boats tie up.", tags=["harbour"])


@pytest.fixture
def ask(campaign, model):
    def say(*script, talk=None):
        model.script.extend([*script, "Done."])
        return campaign.librarian.say((talk or campaign.librarian.begin()).id, "Help me.")

    return say


@pytest.mark.parametrize(
    ("call", "has", "lacks"),
    [
        (calls("search_lore", query="boats"), "Gull Quay", "Marrow"),
        (calls("read_entry", title="old marrow"), "links: Gull Quay", "The end."),
        (calls("read_entry", title="Old Marrow", full=True), "The end.", "Error"),
        (calls("read_entry", title="Unready"), "There is no entry titled Unready", "Half"),
        (calls("find_similar", title="Pier", content="Where the boats tie up."), "[100% alike]", "Error"),
        (calls("follow_links", title="Old Marrow"), "Gull Quay", "Keeps"),
        (calls("follow_links", title="Gull Quay", direction="back"), "Old Marrow", "boats"),
        (calls("list_lore", kind="person"), "Old Marrow", "Gull Quay"),
        (calls("list_lore", tag="harbour"), "Gull Quay", "Old Marrow"),
        (calls("read_chat", messages=1), "Odile: It rains.", "burned"),
        (
            calls("compare_with_chat", title="Gull Quay"),
            "up.\n\n## The story\nRen: Gull Quay burned.",
            "rains",
        ),
        (calls("read_guides"), "Use short words.", "boats"),
        (calls("forget_lore", title="Gull Quay"), "Unknown tool name: 'forget_lore'", "boats"),
    ],
    ids=lambda value: getattr(value, "tool", ""),
)
def test_its_tools(campaign, model, ask, call, has, lacks):
    campaign.record("Style", "Use short words.", visibility="guide")
    campaign.record("Unready", "Half a thought.", visibility="draft")
    Played(campaign, "Gull Quay burned.", "It rains.")
    ask(call)
    [result] = tool_results(model)
    assert (has in result, lacks in result) == (True, False)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_gap_becomes_an_entry_by_way_of_a_draft_on_its_own_connection(codex, campaign, model, ask, dialect):
    model.connect(codex, dialect, "clever")
    campaign.configure({"librarian.connection": "clever"})
    chat = Played(campaign, "Who owns the pans?")
    queue.note_gap(chat.runtime, chat.view, "salt guild", "Who owns the pans?")
    talk = campaign.librarian.begin(item_id=campaign.inbox.items()[0].id)
    talk = ask(calls("write_draft", **GUILD), talk=talk)
    assert ({each.dialect for each in model.asked}, talk.draft.fields) == ({dialect}, GUILD)
    assert "Who owns the pans?" in model.asked[0].system
    assert "The draft is updated." in json.dumps(model.asked[1].body)
    assert len(campaign.entries()) == 2
    campaign.librarian.edit(talk.id, content="They own the pans, and the road.")
    saved = campaign.librarian.save(talk.id)
    assert (saved.content, saved.keys, campaign.inbox.items()) == (
        "They own the pans, and the road.",
        ["Guild"],
        [],
    )
    assert campaign.librarian.save(talk.id) == saved


def test_conversations_are_kept_and_go_on(codex, model, ask):
    talk = ask(calls("flag_update", title="Gull Quay", reason="It burned."))
    with lorestone.open(codex.location) as again:
        campaign = again.campaign()
        assert campaign.librarian.conversations() == [talk]
        assert [(each.kind, each.reason) for each in campaign.inbox.items()] == [("update", "It burned.")]
        campaign.librarian.say(talk.id[:6], "And then?")
        campaign.librarian.delete(talk.id)
        assert campaign.librarian.conversations() == []
    assert [each["content"] for each in model.asked[-1].body["messages"][1:]] == [
        "Help me.",
        "Done.",
        "And then?",
    ]


def test_a_revision_needs_a_full_reading_and_never_overwrites_a_later_edit(campaign, model, ask):
    rewrite = calls("write_draft", revises="Gull Quay", content="Burned.")
    talk = ask(rewrite, calls("read_entry", title="Gull Quay", full=True), rewrite)
    assert [use.failed for use in talk.messages[-1].tools] == [True, False, False]
    edit(campaign, "Gull Quay", content="Rebuilt.")
    with pytest.raises(lorestone.ConflictError):
        campaign.librarian.save(talk.id)
    campaign.librarian.edit(talk.id, rebase=True)
    saved = campaign.librarian.save(talk.id)
    assert (saved.content, saved.tags, saved.version) == ("Burned.", ["harbour"], 3)


def test_what_is_typed_while_it_thinks_stands(campaign, model):
    talk = campaign.librarian.begin()
    model.script.append(calls("write_draft", **GUILD))
    model.respond = lambda _asked: campaign.librarian.edit(talk.id, title="Salters") and "Done."
    assert campaign.librarian.say(talk.id, "Draft it.").draft.fields == GUILD | {"title": "Salters"}


def test_it_says_which_secrets_it_has_seen(campaign, ask):
    campaign.record("The drowned king", "Marrow is the king.", visibility="secret")
    assert ask(calls("search_lore", query="king")).secrets_read == ["The drowned king"]


def test_a_model_that_only_calls_tools_is_stopped_and_its_draft_is_kept(campaign, model):
    campaign.configure({"librarian.rounds": 2})
    model.respond = lambda _asked: calls("write_draft", **GUILD)
    talk = campaign.librarian.say(campaign.librarian.begin().id, "Draft it.")
    assert [each.body.get("tool_choice") for each in model.asked] == [None, None, "none"]
    assert (talk.draft.fields, "gave no answer" in talk.messages[-1].problem) == (GUILD, True)


def test_the_command_drafts_and_saves(campaign, model, cli):
    model.script.extend([calls("write_draft", **GUILD), "Here it is."])
    assert "Librarian (write_draft): Here it is." in cli("librarian", "ask", "Draft the guild.").stdout
    [talk] = campaign.librarian.conversations()
    assert cli("librarian", "save", talk.id[:8]).stdout == "Saved The Salt Guild, version 1.\n"


def test_rest_talks_edits_and_saves(model, server):
    base = "/api/campaigns/ashvale/librarian"
    talk = f"{base}/{server.post(base, json={'entry': 'Gull Quay'}).json()['id']}"
    model.script.extend([FAILURES["500"], "It looks well."])
    assert server.post(f"{talk}/messages", json={"message": "Well?"}).status_code == 502
    said = server.post(f"{talk}/messages", json={"message": "Well?"}).json()["messages"]
    assert [each["content"] for each in said] == ["Well?", "It looks well."]
    assert server.patch(f"{talk}/draft", json={"fields": {"content": 3}}).status_code == 400
    server.patch(f"{talk}/draft", json={"fields": {"content": "Burned."}})
    assert server.post(f"{talk}/save").json()["content"] == "Burned."


@pytest.mark.database("sqlite")
def test_the_panel_names_what_it_used_and_wrote_and_keeps_no_key(codex, model, server):
    model.script.extend(
        [calls("recall_lore", queries=["Gull Quay"]), calls("record_lore", **GUILD), "Noted."]
    )
    endpoint = {"url": f"{model.url}/chat/completions", "model": "passing", "key": "sk-passing-by"}
    answer = server.post(
        PANEL, json={"messages": [{"role": "user", "content": "Note it."}], "endpoint": endpoint}
    )
    remark = answer.json()
    named = [[each["title"] for each in remark[name]] for name in ("used", "written")]
    assert (remark["content"], named) == ("Noted.", [["Gull Quay"], ["The Salt Guild"]])
    assert {(each.model, each.key) for each in model.asked} == {("passing", "sk-passing-by")}
    kept = [path.read_bytes() for path in (*codex.path.parent.glob("test.codex*"), keyfile.key_path())]
    assert not any(b"sk-passing-by" in each for each in (*kept, answer.content))


def test_the_panel_tells_of_its_writes_when_the_model_then_fails(model, server):
    model.script.extend([calls("record_lore", **GUILD), FAILURES["500"]])
    said = [("assistant", "Hello."), ("user", "Hi."), ("assistant", "Yes?"), ("user", "Note it.")]
    messages = [{"role": role, "content": content} for role, content in said]
    remark = server.post(PANEL, json={"messages": messages, "connection": "scripted"}).json()
    assert (remark["written"][0]["title"], "answered 500" in remark["problem"]) == ("The Salt Guild", True)


@pytest.mark.parametrize("by", ["the model", "the person"])
def test_a_second_draft_under_another_title_is_another_entry(campaign, ask, by):
    talk = ask(calls("write_draft", **GUILD))
    campaign.librarian.save(talk.id)
    if by == "the model":
        ask(calls("write_draft", content="It is long."), calls("write_draft", title="The eel"), talk=talk)
    else:
        campaign.librarian.edit(talk.id, title="The eel", content="It is long.", keys=[])
    campaign.librarian.save(talk.id)
    assert [(each.title, each.content, each.keys) for each in campaign.entries()[2:]] == [
        tuple(GUILD.values()),
        ("The eel", "It is long.", []),
    ]


def test_an_entry_that_the_person_chose_is_retitled_and_keeps_what_it_gained_meanwhile(campaign, ask):
    talk = ask(calls("write_draft", title="Gull Wharf"), talk=campaign.librarian.begin(entry="Gull Quay"))
    quay = edit(campaign, "Gull Quay", content="It burned.", keys=["quay"])
    campaign.librarian.edit(talk.id, rebase=True)
    saved = campaign.librarian.save(talk.id)
    assert (saved.id, saved.title, saved.content, saved.keys) == (
        quay.id,
        "Gull Wharf",
        "It burned.",
        ["quay"],
    )


def test_a_deleted_conversation_comes_back_with_its_draft(campaign, ask):
    talk = ask(calls("write_draft", **GUILD))
    campaign.librarian.delete(talk.id)
    assert (campaign.librarian.conversations(), len(campaign.librarian.conversations(deleted=True))) == (
        [],
        1,
    )
    assert campaign.librarian.restore(talk.id[:8]).draft.fields == GUILD
