"""What a story adds belongs to its playthrough. The writer and the other models are scripted."""

import json

import pytest

import lorestone
from tests.support.playing import API, Chat, call, calling, settled
from tests.support.provider import Provider
from tests.support.story import chat as scene


def remembering(fact):
    return calling(call("revise_lore", entry="Old Marrow", content=fact)), f"So it goes: {fact[::-1]}"


def known(chat):
    return chat.next_prompt("What of Marrow?")


def id_of(chat):
    return next(
        each["id"] for each in chat.server.get(f"{API}/chats").json() if each["hint"] == chat.hints["chat"]
    )


def another(chat, name, history=(), **hints):
    chat.trace()
    other = Chat(chat.server, chat.provider, chat=name, **hints)
    other.history = list(history) or [f"The {name} tale opens."]
    return other


@pytest.fixture(autouse=True)
def marrow(campaign):
    return campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])


@pytest.fixture
def played(chat):
    chat.say("A wave breaks over the bow!", *remembering("He is dead."))
    chat.say("We write it down.", calling(call("notebook", title="Plan", content="A ghost walks.")), "Noted.")
    chat.say("!scene place=Docks")
    chat.trace()
    return chat


def holds(chat):
    prompt = known(chat)
    return [each in prompt for each in ("He is dead.", "A ghost walks.", "Docks")]


@pytest.mark.both_databases
def test_a_branch_has_the_writes_and_marks_up_to_its_fork(played, provider):
    fork = list(played.history)
    played.say("We go on alone.", *remembering("He is buried."))
    branch = another(played, "branch", fork)
    branch.say("What of Marrow, on the other road?")
    assert "He is dead." in provider.last.text and "A ghost walks." in provider.last.text
    played.say("!scene place=Crypt")
    assert holds(branch) == [True] * 3 and "He is buried." not in known(branch)
    twig = another(branch, "twig", branch.history)
    twig.say("And a third road.")
    assert played.server.get(f"{API}/chats/{id_of(played)}/writes").json()["changed"] == ["Old Marrow"]
    assert played.server.get(f"{API}/chats/{id_of(twig)}/writes").json()["changed"] == []
    played.server.delete(f"{API}/chats/{id_of(played)}?keep_writes=false")
    assert holds(twig) == [True] * 3


def test_a_branch_that_undoes_or_swipes_a_copied_reply_leaves_its_parent_alone(played):
    undoing, swiping = (another(played, name, played.history) for name in ("undoing", "swiping"))
    assert "Took back" in undoing.say("!undo")
    swiping.say("On we go.")
    del swiping.history[3:]
    swiping.swipe("He swims ashore.")
    assert ["He is dead." in known(each) for each in (undoing, swiping, played)] == [False, False, True]


@pytest.mark.both_databases
def test_a_new_chat_starts_from_canon_until_it_continues_another(played, provider):
    new = another(played, "second")
    new.say("We set out.")
    assert holds(new) == [False] * 3
    new.say("!continue\nWhat of Marrow?")
    assert "He is dead." in provider.last.text and holds(new) == [True] * 3
    assert "its own sequel" in played.say(f"!continue {id_of(new)}")
    assert "no other" in new.say("!continue none")
    assert holds(new) == [False] * 3
    assert "no chat called nowhere" in new.say("!continue nowhere")
    new.server.put(f"{API}/chats/{id_of(new)}/after", json={"after": "wave breaks"}).raise_for_status()
    new.say("On we go.", *remembering("He haunts us."))
    assert holds(new) == [True] * 3 and "He haunts us." not in known(played)


@pytest.mark.parametrize("keep", [True, False])
def test_a_sequel_has_what_was_kept_of_a_forgotten_chat(played, provider, keep):
    sequel = another(played, "sequel", after="first")
    sequel.say("What of Marrow?")
    assert "He is dead." in provider.last.text and "A ghost walks." in provider.last.text
    del sequel.hints["after"]
    played.server.delete(f"{API}/chats/{id_of(played)}?keep_writes={keep}")
    assert ("He is dead." in known(sequel)) is keep


def test_a_link_that_is_made_during_a_reply_stands(played, campaign):
    new = another(played, "second")
    new.say("We set out.")
    chat_id, reply = id_of(new), calling(text="Slowly.")
    new.say("On.", lambda *asked: (campaign.memory.continue_chat(chat_id, "first"), reply(*asked))[1])
    new.trace()
    assert holds(new) == [True] * 3


def recap(chat, title):
    chat.say(
        f"Tell of {title}.", calling(call("summarize_scene", title=title, summary=f"So went {title}.")), title
    )
    chat.trace()


def test_the_story_so_far_runs_through_branches_and_sequels(chat):
    chat.say("We begin at the ferry.", "The ferry creaks under us.")
    recap(chat, "one")
    branch = another(chat, "branch", chat.history)
    recap(chat, "elsewhere")
    recap(branch, "two")
    sequel = another(branch, "sequel", after="branch")
    recap(sequel, "three")
    told = known(sequel).partition("<story_so_far>")[2].partition("</story_so_far>")[0]
    assert [line for line in told.splitlines() if line] == [f"So went {n}." for n in ("one", "two", "three")]


@pytest.mark.both_databases
def test_canon_is_for_every_chat_and_counts_nothing_twice(played, campaign, codex):
    campaign.memory.add_tracker("Purse", [{"name": "coin", "type": "number", "value": 1}])
    earning = calling(call("track_lore", tracker="Purse", field="coin", value=2, action="add"))
    played.say("We work.", earning, "Paid.")
    played.say("We meet Wren.", calling(call("record_lore", title="Wren", content="A guide.")), "Hello.")
    other = another(played, "second")
    other.say("We work too.", earning, "Paid well.")
    other.say("We look.", *remembering("He limps."))
    other.trace()
    first = campaign.playthrough("first")
    assert [each.entry.title for each in first.memory.remembered()] == ["Old Marrow", "Purse", "Wren"]
    first.memory.make_canon(["Purse"])
    coins = [
        campaign.playthrough(each).entry("Purse").values["coin"] for each in ("canon", "first", "second")
    ]
    assert coins == [3, 3, 5] and "He is dead." not in known(other)
    with pytest.raises(lorestone.InvalidError, match="same in this playthrough"):
        first.memory.make_canon(["Purse"])
    assert [each.title for each in first.memory.make_canon()] == ["Old Marrow", "Wren"]
    assert known(other).count("He is dead.") == 1 and "He limps." in known(other)
    assert campaign.playthrough("canon").entry("Old Marrow").content.count("He is dead.") == 1
    assert [each.check for each in codex.doctor(offline=True).symptoms if each.severity == "error"] == []
    canon = campaign.playthrough("canon")
    assert canon.restore(canon.entry("Old Marrow").id, to_version=1).content == "Keeps the ferry."


@pytest.mark.parametrize("format", ["sillytavern", "campaign"])
def test_an_export_holds_canon_unless_a_playthrough_is_asked_for(played, campaign, tmp_path, format):
    def exported(source):
        report = source.export_file(file := tmp_path / "out.json", format)
        return "He is dead." in json.dumps(json.loads(file.read_bytes())), "canon only" in str(
            report.warnings
        )

    assert exported(campaign) == (False, True)
    assert exported(campaign.playthrough("first")) == (True, False)
    assert "He is dead." in played.server.get(f"{API}/export?format={format}&playthrough=first").text
    campaign.configure({"memory.scope": "chat"})
    assert exported(campaign) == (True, False)


def test_a_vault_gets_a_memory_once_it_is_canon(chat, campaign, codex, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (note := folder / "Wren.md").write_text("A guide.\n")
    campaign.add_vault(folder, writable=True, whole=True)
    chat.say("A fall!", calling(call("revise_lore", entry="Wren", content="She limps.")), "Ouch.")
    chat.say("We go on.")
    chat.trace()
    codex.vault("notes").sync()
    assert note.read_text() == "A guide.\n"
    campaign.playthrough("first").memory.make_canon()
    codex.vault("notes").sync()
    assert note.read_text().count("She limps.") == 1


def test_a_held_write_is_judged_in_its_own_playthrough(played, campaign):
    campaign.configure({"memory.approve": ["revise"]})
    other = another(played, "second")
    other.say("We look.", *remembering("He limps."))
    other.trace()
    [item] = campaign.inbox.items(kind="write")
    assert (item.conflict, "He is dead." in str(item.diffs)) == ("", False)
    campaign.inbox.accept(item.id)
    assert "He limps." in known(other) and "He is dead." not in known(other)
    assert "He limps." not in known(played)


def test_the_commands_link_chats_and_make_canon(played, campaign, cli):
    new = another(played, "second")
    new.say("We set out.")
    cli("continue", id_of(new), "wave breaks")
    assert holds(new) == [True] * 3
    cli("continue", "set out", "none")
    assert holds(new) == [False] * 3
    assert [each["entry"]["title"] for each in json.loads(cli("canon", "first", "--json").stdout)] == [
        "Old Marrow"
    ]
    cli("canon", "first", "Old Marrow")
    assert holds(new) == [True, False, False]


def test_the_keeper_and_the_scribe_never_read_what_is_kept_from_a_speaker(codex, campaign, chat):
    told = ["Odile looks up.", "We row out.", "The oars creak.", "Psst: the key is under the mat."]
    with Provider() as model:
        codex.connect("keeper", provider="openai", url=model.url, model="small")
        chat.history = told[:1]
        chat.hints["character"] = "Odile"
        chat.say(told[1], told[2])
        chat.say(told[3], "She nods.")
        chat.trace()
        campaign.configure({"keeper.enabled": True})
        chat.hints["character"] = "Wren"
        chat.history[3] = ""
        body = chat.body()
        body["messages"] = [each for each in body["messages"] if each["content"]]
        body["messages"].append({"role": "user", "content": "Wren, what now?"})
        model.script.append('{"calls": []}')
        chat.server.post(chat.path, json=body).raise_for_status()
        settled(chat)
        assert "The oars creak." in model.last.text and "under the mat" not in model.last.text
        model.script.append(json.dumps({"title": "Rowing", "recap": "We row out, and the oars creak."}))
        chat.server.post(f"{API}/scribe", json={}).raise_for_status()
        settled(chat)
        assert "part to recap" in model.last.text and "under the mat" not in model.last.text


def test_an_extension_is_told_once_that_a_new_chat_can_continue_the_last(played, campaign, server):
    def notice(name, *texts):
        return server.post("/api/extension/turns", json={"chat": name, "messages": scene(*texts)}).json()[
            "notice"
        ]

    assert "A wave breaks over the bow!”, send !continue." in notice("second", "We set out.")
    assert notice("second", "We set out.", "Rain.", "We go on.") == ""
    campaign.configure({"memory.scope": "campaign"})
    assert notice("third", "We stay in.") == ""


def test_a_scene_that_is_set_on_the_page_stays_in_its_playthrough(played, campaign):
    campaign.memory.add_world_state()
    played.server.patch(f"{API}/chats/{id_of(played)}/scene", json={"place": ["Crypt"]}).raise_for_status()
    assert "Crypt" in known(played) and "Crypt" not in known(another(played, "second"))
