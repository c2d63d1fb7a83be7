"""Keeping a chat within its model's context, and what is given up when a provider refuses."""

import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorestone.chats.story import Habits, read_story
from lorestone.core.chat import Hints
from lorestone.core.tokens import estimate_tokens
from lorestone.proxy.cutting import boundaries, leave_out
from lorestone.proxy.dialects import anthropic, openai
from tests.support.playing import API, Chat, call, calling, tools_in
from tests.support.provider import MODEL, Raw, as_json, event, openai_chunk, prompt_text, refusal
from tests.support.shared import needs_shared
from tests.support.sillytavern import recorded

LAW = "No iron crosses the river."
SECRET = "I hide the brass key under the third flagstone."


def day(number):
    return f"On day {number} I ask Marrow about the weather, the tides and the price of eels. " * 2


@pytest.fixture
def chat(server, provider, campaign):
    campaign.record("The law", LAW, rules={"constant": True})
    campaign.record("Old Marrow", "Keeps the ferry.", keys=["Marrow"])
    return Chat(server, provider)


def long_story(chat, days=30):
    chat.history += [text for number in range(days) for text in (day(number), f"It rains on day {number}.")]


def test_old_messages_leave_in_blocks_and_come_back_when_they_are_asked_for(chat, provider):
    provider.pages["/v1/models"] = {"data": [{"id": MODEL, "context_length": 1024}]}
    provider.strict = True
    for number in range(30):
        chat.say(SECRET if number == 2 else day(number), f"It rains on day {number}.")
    chat.say("Where did I hide the brass key?")

    sent = [each.body["messages"] for each in provider.received]
    assert all(each[0]["content"] == f"Narrate.\n\n<The law>\n{LAW}\n</The law>" for each in sent)
    assert all("Keeps the ferry." in each[-1]["content"] for each in sent[:-1])
    assert all(estimate_tokens(each.text) + 99 <= 1024 for each in provider.received)
    cached = [later[: len(earlier) - 1] == earlier[:-1] for earlier, later in pairwise(sent)]
    assert 2 <= cached.count(False) <= 7
    assert SECRET in sent[-1][-1]["content"]
    left_out = chat.trace()["left_out"]
    assert left_out["messages"] == len(chat.history) - len(sent[-1])
    assert (left_out["first"], left_out["context"]) == ("Odile looks up.", 1024)
    assert len(chat.server.get(f"{API}/chats").json()) == 1
    assert [each.path for each in provider.looked_up].count("/v1/models") == 1


def test_a_client_that_slides_its_own_window_still_gets_a_steady_prompt(chat, provider, campaign):
    campaign.configure({"proxy.context": 1024})
    long_story(chat)
    for number in range(30, 40):
        chat.history = chat.history[-31:]
        chat.say(day(number), f"It rains on day {number}.")
    assert 2 <= len({each.body["messages"][1]["content"] for each in provider.received}) <= 4
    assert provider.looked_up == []


def test_the_constants_keep_their_place_though_they_take_most_of_the_room(chat, provider, campaign):
    campaign.configure({"proxy.context": 1024})
    campaign.record("The creed", creed := "We pay the river what it is owed. " * 60, rules={"constant": True})
    long_story(chat)
    chat.say("What did I ask about the price of eels on day 3?")
    assert creed.strip() in provider.last.body["messages"][0]["content"]


def openrouter_overflow(message):
    said = {"id": "c", "choices": [], "error": {"code": 400, "message": message}}
    return Raw([b": OPENROUTER PROCESSING\n\n", b": OPENROUTER PROCESSING\n\n", event(said)])


@pytest.mark.parametrize(
    ("refuse", "tries"),
    [
        (lambda: openrouter_overflow("This endpoint's maximum context length is 1024 tokens."), 2),
        (lambda: "Invalid request: Your request exceeded model token limit: 1024 (requested: 1500)", 2),
        (lambda: "Prompt exceeds max length", 3),
    ],
    ids=["OpenRouter", "Kimi", "z.ai"],
)
def test_an_overflow_is_met_once(chat, provider, refuse, tries):
    provider.objection = lambda request: estimate_tokens(request.text) > 925 and refuse()
    chat.stream = True
    long_story(chat)
    # A question about the past, so that what is left out comes back and the first cut is too little.
    assert chat.say("What did I ask Marrow about eels?") == chat.say("Marrow!") == "The river runs on."
    assert len(provider.received) == tries + 1
    assert "Keeps the ferry." in provider.last.text


def test_a_count_that_falls_short_has_the_reply_written_again(chat, provider):
    cut = {"choices": [{"message": {"content": "Eh?"}}], "usage": {"prompt_tokens": 1000}}
    long_story(chat, 60)
    assert chat.say("Marrow?", as_json(cut), "He waves.") == "He waves."
    assert estimate_tokens(provider.last.text) < 925
    assert chat.trace()["left_out"]["source"] == "the tokens that the provider reported"


def test_a_local_server_is_asked_for_its_count_and_the_client_never_sees_it(chat, provider):
    provider.pages["/api/extra/true_max_context_length"] = {"value": 1024}
    chat.stream = True
    long_story(chat)
    usage = event({"choices": [], "usage": {"prompt_tokens": 1000}})
    chat.say("Marrow?", Raw([openai_chunk({"content": "Hm."}, "stop"), usage, b"data: [DONE]\n\n"]))
    assert provider.last.body["stream_options"] == {"include_usage": True}
    assert chat.response.content == openai_chunk({"content": "Hm."}, "stop") + b"data: [DONE]\n\n"
    chat.say("Marrow!")
    before, after = (estimate_tokens(each.text) for each in provider.received)
    assert after < 0.9 * before


def test_messages_return_when_the_provider_turns_out_to_count_fewer_tokens(chat, provider, campaign):
    campaign.configure({"proxy.context": 2048})
    chat.history += ["Паром переправляется через реку каждое утро. " * 3, "Дождь."] * 60
    counted = {"choices": [{"message": {"content": "Да."}}], "usage": {"prompt_tokens": 350}}
    chat.say("Где паром?", as_json(counted))
    chat.say("Ждём.")
    before, after = (len(each.body["messages"]) for each in provider.received)
    assert after > 1.5 * before


def test_a_template_that_refuses_a_message_of_ours_gets_the_lore_joined_from_then_on(
    chat, provider, campaign
):
    campaign.configure({"placement.position": "at_depth", "placement.depth": 1})
    provider.strict = True
    chat.say("Marrow?")
    chat.say("Marrow!")
    roles = [[message["role"] for message in each.body["messages"]] for each in provider.received]
    assert [each.count("system") for each in roles] == [2, 1, 1]
    assert "Keeps the ferry." in provider.last.text


def test_lore_that_is_refused_is_left_out_and_after_twice_is_not_tried(chat, provider):
    provider.objection = lambda request: "ferry" in request.text and "Content Exists Risk"
    assert [chat.say("Marrow?") for _ in range(3)] == ["The river runs on."] * 3
    assert ["ferry" in each.text for each in provider.received] == [True, False, True, False, False]
    assert "ten minutes" in chat.response.headers["x-lorestone-warning"]


def test_a_refusal_that_is_the_clients_own_comes_back_and_teaches_nothing(chat, provider):
    provider.objection = lambda request: "top_k" in request.body and "Unknown parameter top_k"
    for _ in range(2):
        answer = chat.server.post(chat.path, json=chat.body() | {"top_k": 1})
        assert (answer.status_code, answer.json()["error"]["message"]) == (400, "Unknown parameter top_k")
    chat.say("Marrow?")
    assert "Keeps the ferry." in provider.last.text


def deepseek(body):
    earlier = [each for each in body["messages"] if each["role"] == "assistant"]
    lacking = any("reasoning_content" not in each for each in earlier)
    return lacking and "The `reasoning_content` in the thinking mode must be passed back to the API."


def gpt(body):
    return body.get("reasoning_effort") != "none" and "Function tools with reasoning_effort are not supported"


@pytest.mark.parametrize("objects", [deepseek, gpt])
def test_what_a_reasoning_model_demands_beside_tools_is_given_and_remembered(
    chat, provider, campaign, objects
):
    campaign.configure({"tools.enabled": True})
    provider.objection = lambda request: tools_in(request.body) and objects(request.body)
    assert chat.say("Marrow?", calling(call("recall_lore", queries=["ferry"])), "He waves.") == "He waves."
    chat.say("Marrow!")
    assert [bool(tools_in(each.body)) for each in provider.received] == [True] * 4


def test_an_effort_that_the_user_chose_stands_and_the_tools_go(chat, provider, campaign):
    campaign.configure({"tools.enabled": True})
    provider.objection = lambda request: tools_in(request.body) and gpt(request.body)
    chat.extra = {"reasoning_effort": "high"}
    chat.say("Marrow?")
    assert (provider.last.body["reasoning_effort"], tools_in(provider.last.body)) == ("high", [])
    assert "with the reasoning effort" in chat.response.headers["x-lorestone-warning"]


def every_cut(dialect, body):
    story = read_story(list(dialect.pieces(body)), Hints(), Habits())
    first, *starts = boundaries(story)
    return story, [(stop, leave_out(body, story, first, stop)) for stop in starts]


def exchange_with_tools(number, calls, says, is_anthropic):
    name, words = f"call{number}", f"Let me look, {number}." * says
    if is_anthropic:
        asked = [{"type": "text", "text": words}] * says + [{"type": "tool_use", "id": name, "input": {}}]
        result = {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": name, "content": "Found."}],
        }
        round_ = [{"role": "assistant", "content": asked}, result]
    else:
        asked = {"role": "assistant", "content": words or None, "tool_calls": [{"id": name}]}
        round_ = [asked, {"role": "tool", "tool_call_id": name, "content": "Found."}]
    return [
        {"role": "user", "content": day(number)},
        *round_ * calls,
        {"role": "assistant", "content": f"R{number}"},
    ]


@given(
    st.lists(st.tuples(st.booleans(), st.booleans()), min_size=3, max_size=6), st.booleans(), st.booleans()
)
def test_no_cut_parts_a_call_from_its_result(exchanges, is_anthropic, greets):
    story = [each for n, how in enumerate(exchanges) for each in exchange_with_tools(n, *how, is_anthropic)]
    story = [{"role": "assistant", "content": "Welcome."}] * greets + story[:-1]
    system = {"role": "system", "content": "Narrate."}
    body = {"system": "Narrate.", "messages": story} if is_anthropic else {"messages": [system, *story]}
    _, cuts = every_cut((anthropic if is_anthropic else openai).DIALECT, body)
    assert cuts
    for _, cut in cuts:
        assert refusal(cut, anthropic=is_anthropic, strict=True) is None
        assert prompt_text(cut).startswith("Narrate.")
        assert day(len(exchanges) - 1) in prompt_text(cut)
        assert f"R{len(exchanges) - 2}" in prompt_text(cut)


@needs_shared
@pytest.mark.parametrize("number", [3, 5, 13, 18, 19, 20, 21, 22, 23, 25, 31, 33, 35, 38, 44])
def test_a_cut_takes_nothing_but_story_from_what_sillytavern_sends(number):
    request = recorded(number)
    is_anthropic, body = request["path"].endswith("messages"), request["body"]
    strict = refusal(body, anthropic=is_anthropic, strict=True) is None
    story, cuts = every_cut((anthropic if is_anthropic else openai).DIALECT, body)
    for stop, cut in cuts:
        gone = {piece for source in story.sources[:stop] for piece in source}
        kept = [*story.head, *story.asides, *(piece for source in story.sources[stop:] for piece in source)]
        assert all(piece.text.strip() in prompt_text(cut) for piece in kept if piece not in gone)
        assert len(json.dumps(cut)) < len(json.dumps(body)) - sum(len(piece.text) for piece in gone) + 2
        assert refusal(cut, anthropic=is_anthropic, strict=strict) is None
