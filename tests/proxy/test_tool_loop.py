"""The writer's tools in the proxy. The writer is scripted: this proves plumbing, and no model's judgement."""

import json

import pytest

from tests.support.playing import API, by_official_client, call, calling, results_in, tools_in
from tests.support.provider import DROP, HOLD, Raw, as_json, event, openai_chunk

LOOK = call("recall_lore", queries=["Saint Vesk"])
DICE = {"name": "roll", "description": "Roll dice."}


@pytest.fixture(autouse=True)
def abbey(campaign):
    return campaign.record("Saint Vesk", "An abbey whose monks keep bees.", keys=["Vesk"])


def offer_dice(chat):
    schema = {"type": "object"}
    tool = DICE | {"input_schema": schema} if chat.anthropic else {"type": "function", "function": DICE}
    chat.extra = {"tools": [tool]}


def test_the_client_sees_one_reply_with_its_usage_summed(any_chat, provider):
    any_chat.history.append("Where do the bees live?")
    provider.script.extend([calling(LOOK, call("list_lore")), calling(text="At the abbey.")])
    reply = by_official_client(any_chat)
    if any_chat.anthropic:
        assert [block.text for block in reply.content] == ["At the abbey."]
        assert (reply.stop_reason, reply.usage.input_tokens, reply.usage.output_tokens) == ("end_turn", 20, 4)
    else:
        [choice] = reply.choices
        assert (choice.message.content, choice.message.tool_calls) == ("At the abbey.", None)
        assert (choice.finish_reason, reply.usage.prompt_tokens, reply.usage.completion_tokens) == (
            "stop",
            20,
            4,
        )
    assert len(results_in(provider.last.body)) == 2
    assert [use["tool"] for use in any_chat.trace()["tools"]] == ["recall_lore", "list_lore"]


def test_tools_change_nothing_else_in_the_request(any_chat, provider, campaign):
    any_chat.extra = {"temperature": 0.7, "top_k": 3}
    any_chat.say("We reach Vesk.")
    with_tools = provider.last.body
    campaign.configure({"tools.enabled": False})
    any_chat.swipe()
    assert len(with_tools.pop("tools")) == 13
    assert with_tools == provider.last.body


def test_reasoning_and_signatures_go_back_and_are_never_story(any_chat, provider):
    reply = any_chat.say("Bees?", calling(LOOK, thought="I should look."), calling(text="At the abbey."))
    assert reply == "At the abbey."
    returned = next(each for each in reversed(provider.last.body["messages"]) if each["role"] == "assistant")
    if any_chat.anthropic:
        assert returned["content"][0] == {
            "type": "thinking",
            "thinking": "I should look.",
            "signature": "signed",
        }
        assert returned["content"][1]["input"] == {"queries": ["Saint Vesk"]}
    else:
        assert returned["reasoning_content"] == "I should look."
        assert returned["tool_calls"][0]["extra_content"] == {"google": {"thought_signature": "signed"}}
        assert json.loads(returned["tool_calls"][0]["function"]["arguments"]) == {"queries": ["Saint Vesk"]}


def test_words_before_a_call_stand_and_a_later_thought_is_dropped(any_chat, provider):
    rounds = calling(LOOK, text="She nods."), calling(text="<think>Go on.</think>\nBees hum.")
    assert any_chat.say("Bees?", *rounds) == "She nods.\n\nBees hum."
    assert "Don't repeat it" in results_in(provider.last.body)[0]


def test_a_prefill_stays_last_until_it_has_been_written_on_from(any_chat, provider):
    any_chat.history += ["Bees?", "Odile:"]
    any_chat.ask(calling(LOOK), calling(call("list_lore"), text=" Well"), calling(text="They hum."))
    second, third = (each.body["messages"] for each in provider.received[1:])
    assert second[-1] == {"role": "assistant", "content": "Odile:"}
    assert "Odile:" in json.dumps(third[-2]) and "Well" in json.dumps(third[-2])
    assert third[-1]["role"] in ("tool", "user")


def test_the_clients_own_call_passes_through_beside_ours(any_chat, provider, campaign):
    offer_dice(any_chat)
    any_chat.history.append("I roll for it.")
    note = call("record_lore", title="The wager", content="Ren bet the boat.")
    provider.script.extend([calling(LOOK), calling(note, call("roll", sides=6), thought="Hm.")])
    reply = by_official_client(any_chat)
    if any_chat.anthropic:
        [theirs] = [block for block in reply.content if block.type == "tool_use"]
        assert (theirs.name, theirs.input, reply.stop_reason) == ("roll", {"sides": 6}, "tool_use")
        used = {"type": "tool_use", "id": theirs.id, "name": "roll", "input": theirs.input}
        result = {"type": "tool_result", "tool_use_id": theirs.id, "content": "4"}
        more = [{"role": "assistant", "content": [used]}, {"role": "user", "content": [result]}]
    else:
        [theirs] = reply.choices[0].message.tool_calls
        assert (theirs.function.name, theirs.function.arguments) == ("roll", '{"sides": 6}')
        used = {"id": theirs.id, "type": "function", "function": {"name": "roll", "arguments": "{}"}}
        more = [
            {"role": "assistant", "tool_calls": [used]},
            {"role": "tool", "tool_call_id": theirs.id, "content": "4"},
        ]

    any_chat.extra["messages"] = any_chat.body()["messages"] + more
    any_chat.history.append(any_chat.ask("A four."))
    assert [result[:8] for result in results_in(provider.last.body)] == ["<story_d", "Recorded", "4"]
    assert "signed" in provider.last.content.decode()
    assert len(provider.received) == 3

    any_chat.extra = {}
    assert "Ren bet the boat." in any_chat.next_prompt("About the wager.")


def test_a_client_keeps_a_tool_of_the_same_name(chat, provider):
    chat.extra = {"tools": [{"type": "function", "function": {"name": "notebook"}}]}
    chat.say("Note it.", calling(call("notebook", page=1)))
    assert tools_in(provider.last.body).count("notebook") == 1
    assert chat.response.json()["choices"][0]["message"]["tool_calls"][0]["function"]["name"] == "notebook"


@pytest.mark.parametrize(
    "extra", [{"n": 2}, {"tool_choice": "none"}, {"response_format": {"type": "json_object"}}]
)
def test_a_request_that_leaves_no_room_for_tools_gets_none(chat, provider, extra):
    chat.extra = extra
    chat.say("We reach Vesk.")
    assert "tools" not in provider.last.body
    assert "keep bees" in provider.last.text


def test_after_the_round_limit_the_writer_has_to_answer(any_chat, provider, campaign):
    campaign.configure({"tools.rounds": 2})
    assert any_chat.say("Bees?", calling(LOOK), calling(LOOK), calling(LOOK), "Enough.") == "Enough."
    choices = [each.body.get("tool_choice") for each in provider.received]
    assert choices == [None, None, {"type": "none"} if any_chat.anthropic else "none", None]
    assert "tools" not in provider.last.body
    assert len(any_chat.trace()["tools"]) == 2


def test_mandatory_tools_force_the_first_round_only(any_chat, provider, campaign):
    campaign.configure({"tools.mandatory": True})
    any_chat.say("Bees?", calling(LOOK), "They hum.")
    forced = {"type": "any"} if any_chat.anthropic else "required"
    assert [each.body.get("tool_choice") for each in provider.received] == [forced, None]


def test_a_model_that_thinks_is_not_forced(chat, provider, campaign):
    campaign.configure({"tools.mandatory": True})
    chat.anthropic, chat.extra = True, {"thinking": {"type": "enabled", "budget_tokens": 1024}}
    chat.say("Bees?")
    assert len(provider.received) == 1 and "tool_choice" not in provider.last.body


def test_a_provider_that_refuses_only_the_forcing_keeps_the_tools(chat, provider, campaign):
    campaign.configure({"tools.mandatory": True})
    chat.say("Bees?", as_json({"error": {"message": "Unsupported tool_choice"}}, 400), "They hum.")
    assert tools_in(provider.last.body) and "tool_choice" not in provider.last.body
    assert not [each for each in chat.trace()["warnings"] if "tools" in each]


@pytest.mark.parametrize(
    "refusal",
    [
        as_json({"error": {"message": "gemma does not support tools"}}, 400),
        as_json({"error": {"message": "No endpoints found that support tool use."}}, 404),
        as_json({"error": {"message": "tools param requires --jinja flag"}}, 500),
        as_json({"detail": "Extra inputs are not permitted"}, 422),
    ],
)
def test_a_model_that_cant_call_tools_gets_plain_lore_and_one_warning(any_chat, provider, refusal):
    assert any_chat.say("We reach Vesk.", refusal, "Bees hum.") == "Bees hum."
    assert "keep bees" in provider.last.text
    assert "can't call tools" in any_chat.response.headers["x-lorestone-warning"]
    any_chat.say("We stay at Vesk.")
    assert [bool(tools_in(each.body)) for each in provider.received] == [True, False, False]
    assert "can't call tools" not in any_chat.response.headers.get("x-lorestone-warning", "")


def test_an_error_that_is_not_about_tools_is_relayed_and_costs_no_tools(chat, provider):
    chat.history.append("Bees?")
    provider.objection = lambda request: "temperature" in request.body and "Bad temperature"
    refused = chat.server.post(chat.path, json=chat.body() | {"temperature": 9})
    assert refused.json()["error"]["message"] == "Bad temperature"
    chat.ask()
    assert tools_in(provider.last.body)


def test_a_refused_later_round_still_ends_in_a_reply(any_chat):
    refusal = as_json({"error": {"message": "Bad signature"}}, 400)
    assert any_chat.say("Bees?", calling(LOOK), refusal, "They hum.") == "They hum."


def test_a_prompt_too_long_for_its_tools_gives_up_lore_and_then_them(chat, provider):
    provider.objection = lambda request: "tools" in request.body and "maximum context length"
    assert chat.say("We reach Vesk.", "Bees.") == "Bees."
    assert [bool(tools_in(each.body)) for each in provider.received] == [True, True, False]


def test_tools_that_a_known_context_has_no_room_for_are_not_offered(chat, provider, campaign):
    campaign.configure({"proxy.context": 600})
    chat.say("We reach Vesk.")
    assert ("tools" in provider.last.body, "<" in provider.last.text) == (False, True)
    assert "no room for the tools" in str(chat.trace()["warnings"])


@pytest.mark.parametrize("failure", [as_json({"error": {"message": "Slow down"}}, 429), Raw([DROP])])
def test_a_later_round_that_fails_is_an_error_and_leaves_no_mark(any_chat, provider, campaign, failure):
    any_chat.history.append("Remember the boat.")
    provider.script.extend([calling(call("record_lore", title="The boat", content="It leaks.")), failure])
    any_chat.response = any_chat.server.post(any_chat.path, json=any_chat.body())
    assert "error" in (any_chat.events()[-1] if any_chat.stream else any_chat.response.json())
    assert any_chat.trace()["tools"][0]["written"]
    assert [entry.title for entry in campaign.entries()] == ["Saint Vesk"]


def test_a_call_that_is_cut_off_changes_nothing_and_is_told_so(chat, provider, campaign):
    campaign.record("The abbey", "It has a bell.")
    chat.stream = True
    chat.say("Tidy up.", calling(("merge_lore", '{"entries": ["Saint Vesk", "The ab')), "Done.")
    assert "complete JSON" in results_in(provider.last.body)[0]
    assert provider.last.body["messages"][-2]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert len(campaign.entries()) == 2


def test_an_invented_tool_is_answered_with_the_real_ones(any_chat, provider):
    any_chat.say("Bees?", calling(call("google", q="bees")), "They hum.")
    assert results_in(provider.last.body)[0].startswith(
        "Error: There is no tool google. There are: recall_lore"
    )


def test_whole_calls_that_share_an_index_stay_apart(chat, provider):
    chat.stream = True
    calls = [
        {"index": 0, "function": {"name": name, "arguments": "{}"}} for name in ("list_lore", "browse_lore")
    ]
    chunks = [openai_chunk({"tool_calls": [each]}) for each in calls]
    chat.say("Bees?", Raw([*chunks, openai_chunk({}, "stop")]), "They hum.")
    assert [use["tool"] for use in chat.trace()["tools"]] == ["list_lore", "browse_lore"]


def test_an_error_inside_a_stream_reaches_the_client(chat):
    chat.stream = True
    chat.say("Bees?", calling(LOOK), Raw([event({"error": {"message": "Overloaded"}})]))
    assert chat.events()[-1] == {"error": {"message": "Overloaded"}}


def test_a_long_round_is_kept_alive_and_a_client_that_leaves_hangs_up(chat, provider, campaign):
    campaign.configure({"tools.keep_alive": 0.02})
    chat.stream = True
    chat.history.append("Bees?")
    provider.script.extend([calling(LOOK), Raw([HOLD])])
    with chat.server.stream("POST", chat.path, json=chat.body()) as response:
        assert any(line == ": keep-alive" and provider.holding.is_set() for line in response.iter_lines())
    assert provider.hung_up.wait(30)


def test_searches_and_flags_are_capped_for_each_reply(chat, provider, campaign):
    campaign.configure({"tools.searches": 2, "tools.flags": 1})
    flags = [call("flag_lore", title=title, reason="Unknown.") for title in ("The king", "A comet")]
    chat.say("Hm.", calling(call("recall_lore", queries=["bees", "monks", "abbey"]), LOOK, *flags), "So.")
    first, second, _, refused = results_in(provider.last.body)
    assert first.endswith("Not searched, for want of searches: abbey")
    assert "used up" in second and "used up" in refused
    chat.say("Again.", calling(LOOK), "So.")
    assert "Error" not in results_in(provider.last.body)[0]


def test_a_search_leaves_out_what_is_already_in_the_prompt(chat, provider):
    chat.say("We reach Vesk.", calling(LOOK), "So.")
    assert results_in(provider.last.body) == ["Already before you: Saint Vesk."]


def test_the_wire_shows_each_round_and_no_key(chat, provider):
    chat.server.headers["Authorization"] = "Bearer sk-very-secret"
    chat.say("Bees?", calling(LOOK), "Your key is sk-very-secret.")
    wire = chat.server.get(f"{API}/wire")
    assert [each["request"] for each in wire.json()][::-1] == [
        each.content.decode() for each in provider.received
    ]
    assert "Your key is (removed)." in wire.json()[0]["response"]
    assert "sk-very-secret" not in wire.text


def test_the_writer_cannot_overwrite_an_entry_that_it_was_sent_in_part(chat, campaign):
    content = "\n".join(
        f"In the year {year} the harvest was poor, and the reeve wrote it down." for year in range(90)
    )
    campaign.configure({"tools.enabled": True})
    annals = campaign.record("Annals", content, keys=["Annals"])
    chat.say(
        "I open the Annals.",
        calling(call("revise_lore", entry="Annals", content="All poor.", mode="whole")),
        "Dusty.",
    )
    assert "You haven't read Annals" in results_in(chat.provider.last.body)[0]
    assert campaign.entry(annals.id).content == content
