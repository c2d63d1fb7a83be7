"""Which messages are a request's past, through the proxy and through the extension's routes."""

import json
from contextlib import ExitStack

import pytest

from tests.support.server import serving

API = "/api/campaigns/ashvale"
KEY, ASK_KEY = "I bury the silver key under the third pear tree.", "Where did I bury the silver key?"
DEBT, ASK_DEBT = "I owe the tanner ninety florins.", "How many florins do I owe the tanner?"
_THINGS = [
    "rain",
    "fog",
    "frost",
    "wind",
    "hail",
    "dusk",
    "dawn",
    "thunder",
    "mist",
    "drizzle",
    "sleet",
    "snow",
]


def said(role, content, name=""):
    return {"role": role, "content": content} | ({"name": name} if name else {})


def filler(start, stop, name=""):
    return [
        each
        for n in range(start, stop)
        for each in (
            said("user", f"We walk on through the {_THINGS[n % 12]}, mile {n}."),
            said("assistant", f"The road bends at milestone {n}, and nobody comes along it.", name),
        )
    ]


def told(words, name=""):
    return [said("user", words), said("assistant", f"Noted, in {len(words)} strokes of a slow quill.", name)]


STORY = [*filler(0, 2), *told(KEY), *filler(2, 12), *told(DEBT), *filler(12, 24)]


class Client:
    """Gives what each request gained. With a `window`, the prompt has only so many of the messages."""

    def __init__(self, server, provider, way):
        self.server, self.provider, self.way = server, provider, way

    def send(self, messages, reply="Very well.", window=None, **hints):
        if self.way == "extension":
            cut = {"messages": messages[-window:], "index": len(messages) - 1} if window else {}
            turn = self.server.post("/api/extension/turns", json={"messages": messages} | cut | hints).json()
            self.server.put(f"/api/extension/turns/{turn['id']}/reply", json={"text": reply})
            return "\n".join(block["text"] for block in turn["blocks"])
        sent = [said("system", "Narrate."), *messages[-(window or 0) :]]
        self.provider.script.append(reply)
        answer = self.server.post("/v1/chat/completions", json={"messages": sent, "lorestone": hints})
        assert answer.status_code == 200
        pairs = zip(self.provider.last.body["messages"], sent, strict=True)
        return "\n".join(new["content"].removesuffix(old["content"]) for new, old in pairs)

    def play(self, story, **hints):
        self.send(story[:-1], story[-1]["content"], **hints)

    def ask(self, story, question, **hints):
        return self.send([*story, said("user", question)], window=7, **hints)

    def warnings(self):
        return self.server.get(f"{API}/traces").json()[0]["trace"]["warnings"]

    def chats(self):
        return {chat["hint"]: chat for chat in self.server.get(f"{API}/chats").json()}


@pytest.fixture(params=["proxy", "extension"])
def client(request, server, provider):
    return Client(server, provider, request.param)


@pytest.fixture
def proxy(server, provider):
    return Client(server, provider, "proxy")


@pytest.fixture
def restart(codex, provider):
    """Another server on the same codex, which has nothing in memory."""

    def start(client):
        client.chats()
        return Client(stack.enter_context(serving(codex.location, provider.url)), provider, client.way)

    with ExitStack() as stack:
        yield start


def test_a_branch_has_the_past_up_to_its_fork_and_keeps_it_when_its_parent_is_erased(client, restart):
    client.play(STORY, chat="one")
    early = STORY[:20]
    assert KEY in client.ask(early, ASK_KEY, chat="two")
    assert DEBT not in client.ask(early, ASK_DEBT, chat="two")
    assert DEBT in client.ask(STORY, ASK_DEBT, chat="one")
    one, two = (client.chats()[name] for name in ("one", "two"))
    turns = client.server.get(f"{API}/chats/{one['id']}").json()["turns"]
    assert two["fork_id"] == turns[19]["id"]
    for route in ("chats", "binned-chats"):
        assert client.server.delete(f"{API}/{route}/{one['id']}").is_success
    assert KEY in restart(client).ask(early, ASK_KEY, chat="two")


def test_a_shared_greeting_is_no_branch(client):
    greeting = [said("assistant", "The ferryman looks up from his rope and asks your business.")]
    client.play([*greeting, *STORY], chat="one")
    assert KEY not in client.send([*greeting, said("user", ASK_KEY)], chat="two")
    client.send([*greeting, STORY[0]], chat="three")
    assert [chat["fork_id"] for chat in client.chats().values()] == [None] * 3


def test_a_sequel_recalls_its_forerunners_and_remembers_them(client, restart):
    client.play([*told(KEY), *filler(0, 6)], chat="one")
    client.play([*filler(30, 36), *told(DEBT)], chat="two", after="one")
    assert DEBT in client.send([said("user", ASK_DEBT)], chat="three", after="two")
    assert KEY in restart(client).send([said("user", ASK_KEY)], chat="three")
    assert KEY not in client.send([said("user", ASK_KEY)], chat="four")


@pytest.mark.parametrize(("after", "warning"), [("nine", "no chat called 'nine'"), ("two", "its own sequel")])
def test_a_forerunner_that_is_unknown_or_a_sequel_is_a_warning(client, after, warning):
    client.play(filler(0, 3), chat="one")
    client.play([*told(KEY), *filler(30, 33)], chat="two", after="one")
    assert KEY not in client.ask(filler(0, 3), ASK_KEY, chat="one", after=after)
    assert warning in " ".join(client.warnings())


@pytest.mark.parametrize("hints", [{}, {"chat": "one"}])
@pytest.mark.parametrize("more", [0, 3, 15])
def test_hidden_messages_are_not_recalled_until_they_are_shown_again(client, hints, more):
    before, hidden, after = [*told(DEBT), *filler(0, 2)], [*told(KEY), *filler(2, 2 + more)], filler(20, 26)
    client.play([*before, *hidden, *after], **hints)
    after += filler(26, 27)
    client.play([*before, *after], **hints)
    assert KEY not in client.ask([*before, *after], ASK_KEY, **hints)
    assert DEBT in client.ask([*before, *after], ASK_DEBT, **hints)
    client.play(story := [*before, *hidden, *after, *filler(27, 28)], **hints)
    assert KEY in client.ask(story, ASK_KEY, **hints)


def test_the_oldest_that_an_extension_leaves_out_are_neither_recalled_nor_mentions(
    server, provider, campaign
):
    campaign.configure({"keywords.scan_depth": 100})
    campaign.record("Orchard", "THE-ORCHARD", keys=["pear tree"])
    client = Client(server, provider, "extension")
    client.play(STORY, chat="one")
    asked = [*STORY, said("user", ASK_KEY)]
    for kind in ("quiet", "normal"):
        assert "pear" not in client.send(asked[8:], chat="one", context=200, type=kind)
    assert KEY in client.send(asked, chat="one", context=200)
    campaign.configure({"recall.mode": "keywords"})
    assert "THE-ORCHARD" in client.send(asked, chat="one")
    assert "THE-ORCHARD" not in client.send(asked[8:], chat="one")


@pytest.mark.parametrize("marrow_spoke_before", [False, True])
def test_what_is_withheld_from_one_speaker_is_recalled_by_the_other(
    client, restart, campaign, marrow_spoke_before
):
    campaign.record("Orchard", "THE-ORCHARD", keys=["pear tree"])
    odile, marrow = ({"chat": "one", "character": name} for name in ("Odile", "Marrow"))
    start, secret = filler(0, 3, "Marrow" if marrow_spoke_before else "Odile"), told(KEY, "Odile")
    rest = filler(3, 4, "Odile")
    client.play([*start, *secret, *rest], **odile)
    for n in range(4, 12):
        client.play([*start, *(rest := rest + filler(n, n + 1, "Marrow"))], **marrow)
    later = restart(client)
    assert KEY not in later.ask([*start, *rest], ASK_KEY, **marrow)
    assert KEY in later.ask([*start, *secret, *rest], ASK_KEY, **odile)
    campaign.configure({"recall.mode": "keywords", "keywords.scan_depth": 100})
    assert "THE-ORCHARD" not in later.ask([*start, *rest], "Well?", **marrow)
    assert "THE-ORCHARD" in later.ask([*start, *secret, *rest], "Well?", **odile)


@pytest.mark.parametrize("counted", [False, True])
def test_a_whisper_that_was_the_last_thing_said_stays_its_hearers(proxy, counted):
    odile, marrow = ({"chat": "one", "character": name} for name in ("Odile", "Marrow"))
    start, secret, rest = filler(0, 3, "Odile"), told(KEY, "Odile"), filler(3, 4, "Marrow")
    proxy.play([*start, *secret], **odile)
    proxy.play([*start, *rest], **marrow, index=8 if counted else None)
    rest += filler(4, 12, "Odile")
    if counted:
        proxy.play([*start, *rest], **marrow)
    else:
        proxy.play([*start, *secret, *rest], **odile)
    assert KEY not in proxy.ask(rest, ASK_KEY, **marrow)
    assert KEY in proxy.ask(rest, ASK_KEY, **odile)


def test_a_fork_keeps_sequels_and_what_is_withheld(proxy, campaign):
    start, rest = filler(0, 3, "Odile"), filler(3, 4, "Odile")
    proxy.play([*start, *told(KEY, "Odile"), *rest], chat="one", character="Odile")
    proxy.play([*start, *rest, *filler(4, 5)], chat="one", character="Marrow")
    proxy.play(filler(30, 31), chat="two", after="one")
    proxy.chats()
    campaign.fork("twin")
    for speaker, knows in (("Odile", True), ("Marrow", False)):
        asking = {
            "campaign": "twin",
            "chat": "two",
            "character": speaker,
            "messages": [said("user", ASK_KEY)],
        }
        assert (KEY in proxy.server.post("/api/extension/turns", json=asking).text) == knows


def test_in_a_group_what_a_speaker_had_and_has_no_longer_is_gone_for_all(client):
    start, rest = filler(0, 3, "Odile"), [*filler(3, 6, "Marrow"), *filler(6, 12, "Odile")]
    client.play([*start, *told(KEY, "Odile"), *rest[:-2]], chat="one", character="Odile")
    client.play([*start, *rest], chat="one", character="Odile")
    assert KEY not in client.ask([*start, *rest], ASK_KEY, chat="one", character="Marrow")


BELL = "A drowned bell tolls beneath the millpond."


def test_a_narrators_line_triggers_lore_and_is_recalled(client, campaign):
    campaign.record("Bell", "THE-BELL", keys=["millpond"])
    story = [*filler(0, 2), said("system", BELL)]
    assert "THE-BELL" in client.send([*story, said("user", "Hm.")], chat="one")
    client.play(story := [*story, *filler(2, 12)], chat="one")
    assert f"Narrator: {BELL}" in client.ask(story, "What tolls beneath the millpond?", chat="one")


@pytest.mark.parametrize(
    "note", [f"[Author's note: {BELL}]", f"Stay in character. {BELL}", f"<lore>{BELL}</lore>", f"[{BELL}]"]
)
def test_what_is_worded_as_a_note_is_no_narration(proxy, campaign, note):
    campaign.record("Bell", "THE-BELL", keys=["millpond"])
    messages = [*filler(0, 2), said("system", note), said("user", "Hm."), said("system", BELL)]
    assert "THE-BELL" not in proxy.send(messages)
    assert campaign.recall(messages, mode="keywords").hits == []
    messages[4] = said("system", BELL)
    assert [hit.entry.title for hit in campaign.recall(messages, mode="keywords").hits] == ["Bell"]


def test_a_line_that_keeps_its_depth_or_is_an_entry_is_not_story(proxy, campaign):
    campaign.configure({"recall.mode": "keywords", "keywords.scan_depth": 100})
    campaign.record("Bell", "THE-BELL", keys=["millpond"])
    campaign.record("Pond", pond := "The millpond is deep, and cold all year.")
    assert "THE-BELL" not in proxy.send([*filler(50, 52), said("system", pond), said("user", "Hm.")])
    gained = []
    for n in range(2, 6):
        *story, last, reply = filler(0, n)
        gained.append(
            proxy.send([*story, said("system", f"{BELL} ({n})"), last], reply["content"], chat="one")
        )
    assert not any("THE-BELL" in each for each in gained[1:])
    assert proxy.chats()["one"]["length"] == 10


def test_a_bracketed_line_that_stays_is_story_and_its_deletion_teaches_nothing(proxy, campaign):
    campaign.record("Bell", "THE-BELL", keys=["millpond"])
    line = said("system", "[Three days later]")
    for stop, lines, length in ((3, [line], 6), (4, [line], 9), (5, [], 10)):
        proxy.play([*filler(0, 2), *lines, *filler(2, stop)], chat="one")
        assert proxy.chats()["one"]["length"] == length
    assert "THE-BELL" in proxy.send([*filler(0, 5), said("system", BELL), said("user", "Hm.")], chat="one")


@pytest.mark.parametrize("mode", ["auto", "keywords"])
@pytest.mark.parametrize(
    "form", ["<think>{}</think>\n{}", "<THINKING>{}</THINKING>{}", "{}</think> {}", "{1} <think>{0}"]
)
@pytest.mark.parametrize("sent_back", [False, True])
def test_thoughts_trigger_nothing_and_are_not_kept(client, campaign, mode, form, sent_back):
    campaign.configure({"recall.mode": mode})
    campaign.record("Orchard", "THE-ORCHARD", keys=["pear tree"])
    story, reply = filler(0, 2), form.format(KEY, "Aye.")
    client.send([*story, said("user", "Well?")], reply, chat="one")
    story += [said("user", "Well?"), said("assistant", reply if sent_back else "Aye."), said("user", "And?")]
    assert "THE-ORCHARD" not in client.send(story, chat="one") + campaign.recall(story).text
    turns = client.server.get(f"{API}/chats/{client.chats()['one']['id']}").json()["turns"]
    assert [turn["content"] for turn in turns[4:]] == ["Well?", "Aye.", "And?", "Very well."]


def imported(campaign, folder, messages):
    (folder / "log.json").write_text(json.dumps(messages))
    return campaign.import_file(folder / "log.json")


@pytest.mark.parametrize("hints", [{}, {"chat": "one"}, {"chat": "one", "index": len(STORY)}])
def test_the_first_request_after_an_import_or_a_restart_has_its_past(
    client, restart, campaign, tmp_path, hints
):
    log = [said("system", "You are a bard."), *STORY[:8], said("system", BELL), *STORY[8:]]
    assert imported(campaign, tmp_path, log).messages == len(STORY) + 1
    assert KEY in client.ask(STORY, ASK_KEY, **hints)
    assert BELL in restart(client).ask(STORY, "What tolls beneath the millpond?", **hints)
    assert len(client.server.get(f"{API}/chats").json()) == 1


def test_a_log_gives_a_chat_that_was_met_midway_its_start(client, campaign, tmp_path):
    client.play(STORY, window=9, chat="one")
    client.chats()
    imported(campaign, tmp_path, STORY)
    assert KEY in client.ask(STORY, ASK_KEY, chat="one")
    assert [chat["length"] for chat in client.chats().values()] == [len(STORY) + 2]


def test_lore_over_a_fifth_of_the_context_names_its_constants_once_for_a_chat(proxy, campaign):
    campaign.configure({"proxy.context": 2000})
    campaign.record("The law", "No magic. " * 200, rules={"constant": True})
    warned = []
    for n, chat in ((1, "one"), (2, "one"), (1, "two")):
        proxy.play(filler(0, n), chat=chat)
        warned.append(" ".join(each for each in proxy.warnings() if "fifth" in each))
    assert [bool(each) for each in warned] == [True, False, True]
    assert "on every turn: The law" in warned[0]
    assert "recall.budget" not in warned[0]


def test_macros_are_expanded_in_lore_and_not_in_the_past(client, campaign):
    campaign.record("Dice", "Rolled {{roll:1d1+3}}.", rules={"constant": True})
    asks = {"expand_macros": True} if client.way == "extension" else {}
    client.play(story := [*told(f"{KEY} Rolled {{{{roll:1d1+3}}}}."), *filler(0, 9)], chat="one")
    gained = client.ask(story, f"{ASK_KEY} What was rolled?", chat="one", **asks)
    assert (gained.count("Rolled 4."), gained.count("Rolled {{roll:1d1+3}}.")) == (1, 1)
    if asks:
        assert "Rolled 4." not in client.ask(story, "Hm.", chat="one")
    else:
        assert client.provider.last.body["messages"][0]["content"] == "Narrate."


def test_a_warning_about_size_names_the_past_where_that_takes_the_room(proxy):
    keys = [each for n in range(6) for each in told(f"{KEY} It opens door {n} of the old tithe barn.")]
    story = [*keys, *filler(0, 24)]
    proxy.play(story, chat="one")
    assert KEY in proxy.ask(story, ASK_KEY, chat="one")
    assert "Lower memory.past_budget" in " ".join(proxy.warnings())
