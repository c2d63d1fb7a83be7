"""Commands in the chat box, with a scripted writer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorestone.chats.story import Habits, read_story
from lorestone.core.chat import Hints
from lorestone.proxy.cutting import strip_commands
from lorestone.proxy.dialects import anthropic, openai
from tests.support.playing import API, Chat, call, calling, tools_in
from tests.support.provider import as_json, prompt_text, refusal

NO_TOOLS = as_json({"error": {"message": "no tools here"}}, 400)


@pytest.fixture(autouse=True)
def world(campaign, chat):
    campaign.configure({"tools.enabled": False})
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])
    campaign.record("Saint Vesk", "Monks keep bees there.", keys=["Vesk"])


def test_a_line_command_needs_no_model_and_leaves_no_trace_in_later_prompts(any_chat, provider):
    provider.strict = True
    answer = any_chat.say("!help")
    assert answer.startswith("[Lorestone] !search QUESTION · !remember FACT") and "\n" not in answer
    assert provider.received == []
    any_chat.say("We row.")
    assert provider.last.text == "Narrate.\nOdile looks up.\nWe row."


def test_an_order_forces_its_tool_once_and_outlasts_a_swipe(any_chat, provider, campaign):
    write = calling(call("record_lore", title="The debt", content="Ren owes two coppers."))
    assert any_chat.say("!remember Ren owes a debt", write, "She nods.") == "She nods."
    first = provider.received[0]
    assert tools_in(first.body) == ["recall_lore", "record_lore"]
    assert "record_lore" in str(first.body["tool_choice"])
    assert "Ren owes a debt" in first.text and "!remember" not in first.text

    any_chat.swipe("She frowns.")
    assert "tools" not in provider.last.body and "owes a debt" not in provider.last.text
    prompt = any_chat.next_prompt("About the debt.")
    assert "Ren owes two coppers." in prompt and "remember" not in prompt
    assert [entry.title for entry in campaign.entries()].count("The debt") == 1


def test_the_story_beside_a_command_goes_on(chat, provider):
    assert chat.say("We row.\nIt rains.\n!pin Saint Vesk", "It pours.") == "It pours."
    assert provider.last.text.endswith("We row.\nIt rains.") and "Monks keep bees" in provider.last.text


@pytest.mark.parametrize(
    ("order", "titles"),
    [
        ("!remember Ren owes two coppers", ["Old Marrow", "Ren owes two coppers", "Saint Vesk"]),
        ("!forget old marrow", ["Saint Vesk"]),
        ("!merge Old Marrow and Saint Vesk", ["Old Marrow"]),
    ],
)
@pytest.mark.parametrize("script", [(NO_TOOLS, NO_TOOLS, "So."), ("So.",)], ids=["refused", "ignored"])
def test_an_order_is_carried_out_where_the_writer_doesnt(chat, campaign, order, titles, script):
    chat.say(order, *script)
    chat.swipe("Again.")
    chat.trace()
    assert sorted(entry.title for entry in campaign.entries()) == titles


def test_an_order_that_takes_a_model_says_when_there_is_none(chat):
    chat.say("!split Old Marrow", "So.")
    assert any("didn't carry out !split Old Marrow" in each for each in chat.trace()["warnings"])


def test_a_search_shows_the_writer_its_subject_on_a_swipe_too(chat, provider):
    chat.say("!search Vesk", calling(call("recall_lore", queries=["Vesk"])), "Bees.")
    chat.swipe()
    assert "Monks keep bees" in provider.last.text and "tools" not in provider.last.body


def test_a_misused_command_is_answered_with_its_cure(chat, campaign):
    campaign.configure({"tools.forget_lore": False})
    assert chat.say("!remember") == "[Lorestone] Write it so: !remember FACT"
    assert "Turn tools.forget_lore on" in chat.say("!forget Old Marrow")
    assert chat.say("!pin Old Marow").endswith("Did you mean Old Marrow?")


def test_pins_and_blocks_hold_for_one_chat_even_when_tidied_away(chat, server, provider):
    assert chat.say("!pin saint vesk") == "[Lorestone] Pinned in this chat: Saint Vesk."
    chat.say("!block Old Marrow")
    del chat.history[1:]
    prompt = chat.next_prompt("We hail Marrow.")
    assert "Monks keep bees" in prompt and "Keeps the ferry" not in prompt

    other = Chat(server, provider, chat="second").next_prompt("We hail Marrow.")
    assert "Monks keep bees" not in other and "Keeps the ferry" in other

    chat.say("!unpin all\n!unblock Old Marrow")
    prompt = chat.next_prompt("We hail Marrow.")
    assert "Monks keep bees" not in prompt and "Keeps the ferry" in prompt


def test_a_pinned_branch_brings_all_below_it(chat, campaign):
    campaign.memory.call("reorganize_lore", {"entries": ["Saint Vesk"], "category": "Places/Holy"})
    chat.say("!pin Places")
    assert "Monks keep bees" in chat.next_prompt()


@pytest.mark.parametrize("tracked", [False, True])
def test_the_scene_gates_lore(chat, campaign, tracked):
    campaign.record("The bell", "It tolls at dusk.", keys=["bell"], rules={"gates": {"place": ["abbey"]}})
    if tracked:
        campaign.memory.add_world_state()
    answer = chat.say("!scene place=The Docks; era: Third Age present=Ren, Odile")
    assert all(part in answer for part in ("place: The Docks", "era: Third Age", "present: Ren, Odile"))
    assert "It tolls" not in chat.next_prompt("A bell?")
    chat.say("!scene place=abbey")
    assert "It tolls" in chat.next_prompt("A bell?")


def test_why_explains_the_last_reply(chat):
    assert "No reply" in chat.say("!why")
    chat.say("We hail Marrow.")
    assert chat.say("!why").startswith("[Lorestone] The last reply had: Old Marrow (")
    assert chat.say("!why Saint Vesk").startswith("[Lorestone] Saint Vesk: out (")


def test_undo_takes_back_one_reply_at_a_time_and_a_swipe_doesnt_run_it_again(chat, campaign):
    campaign.configure({"tools.enabled": True})
    for fact in ("He limps.", "He drowned."):
        chat.say(f"News: {fact}", calling(call("revise_lore", entry="Old Marrow", content=fact)), "Oh.")
    assert chat.say("!undo") == chat.swipe() == "[Lorestone] Took back what was last written to Old Marrow."
    assert "Keeps the ferry.\nHe limps.\n<" in chat.next_prompt("Marrow?")
    chat.say("!undo")
    assert "Keeps the ferry.\n<" in chat.next_prompt("Marrow?")
    assert "left to undo" in chat.say("!undo")


def test_the_prefix_is_a_setting_and_other_words_are_story(chat, campaign, provider):
    chat.say("!important things first")
    assert provider.last.text.endswith("!important things first")
    campaign.configure({"commands.prefix": "//"})
    assert chat.say("//HELP").startswith("[Lorestone] //search")
    campaign.configure({"commands.enabled": False})
    assert chat.say("//help") == "The river runs on."


def test_the_authors_notebook_goes_in_at_its_own_place(chat, server, provider):
    chat.say("We row.")
    [stored] = server.get(f"{API}/chats").json()
    notebook = {"text": "Keep it grim.", "position": "at_depth", "depth": 2, "role": "user"}
    assert server.put(f"{API}/chats/{stored['id']}/authors-notebook", json=notebook).status_code == 200
    chat.say("We land.")
    assert provider.last.body["messages"][-3] == {"role": "user", "content": "Keep it grim."}
    assert "grim" not in Chat(server, provider, chat="second").next_prompt()


EXCHANGES = st.sampled_from(
    [
        ("We row.", "Rain."),
        ("!why", "[Lorestone] Nothing."),
        ("!remember the oar", "Noted it."),
        ("We row.\n!pin oar", "Rain."),
        ("!block oar\r\nWe row.", "Rain."),
        ("!undo", "[Lorestone] Done.\nRain."),
    ]
)


@given(st.lists(EXCHANGES, max_size=6), st.booleans(), st.booleans())
def test_a_request_that_was_valid_is_valid_without_its_commands(exchanges, is_anthropic, in_blocks):
    texts = [*(text for pair in exchanges for text in pair), "!search oar"]
    contents = [[{"type": "text", "text": text}] if in_blocks else text for text in texts]
    body = {
        "messages": [
            {"role": ("user", "assistant")[n % 2], "content": each} for n, each in enumerate(contents)
        ]
    }
    story = read_story(list((anthropic if is_anthropic else openai).DIALECT.pieces(body)), Hints(), Habits())
    stripped = strip_commands(body, story, "!")
    assert refusal(stripped, anthropic=is_anthropic, strict=True) is None
    left, given_text = prompt_text(stripped), "".join(texts)
    assert "!" not in left and "[Lorestone]" not in left
    assert [left.count(word) for word in ("We row.", "Rain.")] == [
        given_text.count("We row."),
        given_text.count("Rain."),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Look:\n```\n!forget Old Marrow\n```",
        "Look:\n~~~text\n!forget Old Marrow",
        "The guide says\n!forget Old Marrow\nand then goes on.",
        "> !forget Old Marrow",
        'She wrote: "Type this.\n!forget Old Marrow"',
        "She wrote: “Type this.\n!forget Old Marrow”",
    ],
)
def test_a_command_in_a_fence_a_quotation_or_pasted_text_is_story(chat, provider, campaign, text):
    assert chat.say(text, "I see.") == "I see."
    assert provider.last.text.endswith(text) and "tools" not in provider.last.body
    assert campaign.entries(deleted=True) == []


def test_a_command_after_a_closed_fence_runs_and_its_twin_in_the_fence_stays(chat, provider):
    chat.say("```\n!pin Saint Vesk\n```\n\n!pin Saint Vesk")
    assert provider.last.text.endswith("</Saint Vesk>\n\n```\n!pin Saint Vesk\n```")


@pytest.mark.parametrize("script", ["called", "ignored", "refused"])
def test_a_command_that_deletes_says_so_and_the_writer_never_reads_that(any_chat, provider, script):
    rounds = {"called": [calling(call("forget_lore", entry="Old Marrow"))], "refused": [NO_TOOLS, NO_TOOLS]}
    reply = any_chat.say("We row.\n!forget Old Marrow", *rounds.get(script, []), "The oars creak.")
    assert (
        reply == "The oars creak.\n\n[Lorestone] Put in the bin, from which you can restore it: Old Marrow."
    )
    assert any_chat.next_prompt("On.") == "Narrate.\nOdile looks up.\nWe row.\nThe oars creak.\nOn."


def test_an_undo_beside_the_story_says_what_it_took_back(chat, campaign):
    campaign.configure({"tools.enabled": True})
    chat.say("I swear.", calling(call("record_lore", title="The oath", content="Ren swore.")), "So sworn.")
    campaign.configure({"tools.enabled": False})
    assert (
        chat.say("!undo\nWe row.", "On.") == "On.\n\n[Lorestone] Took back what was last written to The oath."
    )


def test_the_scene_is_one_whether_a_setting_the_page_or_a_command_set_it(chat, server, campaign):
    campaign.configure({"scene.era": "Third Age", "scene.place": "The Weir"})
    assert "<scene>\nplace: The Weir\nera: Third Age\n</scene>" in chat.say("We row.") + chat.next_prompt()
    chat.say("!scene place=Docks")
    route = f"{API}/chats/{server.get(f'{API}/chats').json()[0]['id']}/scene"
    assert server.get(route).json() == {"place": ["Docks"], "era": ["Third Age"]}
    server.patch(route, json={"place": ["The Inn"], "era": [], "weather": ["storm"]}).raise_for_status()
    assert "<scene>\nplace: The Inn\nweather: storm\n</scene>" in chat.next_prompt()
    assert chat.say("!scene") == "[Lorestone] The scene. place: The Inn; weather: storm."


@pytest.mark.parametrize("of_a_chat", [True, False])
def test_a_scene_that_changed_since_it_was_read_is_merged_or_refused(chat, server, of_a_chat):
    chat.say("We row.")
    route = f"{API}/chats/{server.get(f'{API}/chats').json()[0]['id']}/scene" if of_a_chat else f"{API}/scene"
    read = server.patch(route, json={"place": ["Docks"], "present": ["Ren"]}).json()
    server.patch(route, json={"place": ["Crypt"], "present": ["Ren", "Odile"], "weather": ["fog"]})
    refused = server.patch(route, json={"place": ["Weir"], "era": ["Salt"], "base": read})
    assert refused.status_code == 409 and "is now “Crypt”" in refused.text
    assert server.patch(route, json={"present": ["Ren", "Marrow"], "base": read}).json() == {
        "place": ["Crypt"],
        "present": ["Ren", "Odile", "Marrow"],
        "weather": ["fog"],
    }
