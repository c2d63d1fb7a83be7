"""Providers' quirks, replayed on the scripted server. It proves what is sent, not that they still want it."""

import json
import os
import subprocess
import sys

import pytest

import lorestone
from tests.llm.test_asking import ask, used
from tests.support.models import DIALECTS, KEY, Model, Says, calls
from tests.support.provider import Raw, as_json


class Watched(Model):
    """Keeps every request, and has OpenAI's other route."""

    def answer(self, request):
        self.received.append(request)
        return self.script.popleft() if request.path == "/v1/responses" else super().answer(request)


@pytest.fixture
def model():
    with Watched() as running:
        yield running


def completion(**message):
    return as_json({"choices": [{"message": message}]})


def response(item):
    fields = {"id": "r", "object": "response", "created_at": 1, "model": "m", "status": "completed"}
    return as_json(fields | {"output": [{"id": "i", "status": "completed"} | item]})


def say(campaign, *questions):
    talk = campaign.librarian.begin()
    return [campaign.librarian.say(talk.id, each) for each in questions][-1].messages[-1]


@pytest.mark.parametrize("name", ["o3", "gpt-5", "gpt-5.6"])
def test_a_reasoning_model_of_openai_takes_one_request(codex, model, name):
    codex.connect("openai", url=model.url, model=name)
    assert ask(codex).text == "Yes."
    assert [each.body.keys() for each in model.asked] == [
        {"model", "messages", "max_completion_tokens", "stream"}
    ]


def test_what_an_unknown_model_refuses_is_learnt_once(codex, model):
    model.connect(codex)
    refusals = ("Use 'max_completion_tokens' instead.", "'temperature' does not support 0.2")
    model.script.extend(as_json({"error": {"message": each}}, 400) for each in refusals)
    assert (ask(codex).text, ask(codex, "scribe").text, len(model.asked)) == ("Yes.", "Yes.", 4)
    assert model.asked[3].body == model.asked[2].body


def test_a_model_that_takes_no_tools_on_chat_completions_gets_them_on_responses(codex, campaign, model):
    codex.connect("openai", url=model.url, model="gpt-5.6")
    call = {"type": "function_call", "call_id": "c", "name": "search_lore", "arguments": '{"query": "ferry"}'}
    text = {"type": "output_text", "text": "Nothing.", "annotations": []}
    model.script.extend(
        [response(call), response({"type": "message", "role": "assistant", "content": [text]})]
    )
    said = say(campaign, "Who rows?")
    assert (said.content, [(use.tool, use.failed) for use in said.tools]) == (
        "Nothing.",
        [("search_lore", False)],
    )
    assert [(each.path, each.body["store"]) for each in model.received] == [("/v1/responses", False)] * 2


def test_a_connection_test_leaves_room_to_reason(codex, model):
    model.connect(codex)
    too_small = as_json({"error": {"message": "max_tokens or model output limit was reached"}}, 400)
    model.respond = lambda asked: too_small if asked.body["max_tokens"] < 500 else Says(calls_tool=True)
    result = codex.test_connection()
    assert (result.reachable, result.calls_tools) == (True, True)


def test_deepseek_gets_reasoning_on_every_earlier_answer(codex, campaign, model):
    codex.connect("deepseek", url=model.url, model="deepseek-v4-pro")
    call = {"id": "c", "function": {"name": "search_lore", "arguments": '{"query": "ferry"}'}}
    model.script.extend(["Hello.", completion(reasoning_content="Look first.", tool_calls=[call]), "Nobody."])
    assert say(campaign, "Hi.", "Who rows?").content == "Nobody."
    answers = [each for each in model.asked[-1].body["messages"] if each["role"] == "assistant"]
    assert [each["reasoning_content"] for each in answers] == ["", "Look first."]


@pytest.mark.parametrize(("delay", "requests"), [("0.05s", 2), ("3600s", 1)])
def test_geminis_wait_is_read_from_the_body_and_kept_if_there_is_time(codex, model, delay, requests):
    model.connect(codex, "gemini")
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
    model.script.append(as_json({"error": {"code": 429, "message": "Quota", "details": details}}, 429))
    if requests == 2:
        assert (ask(codex).text, used(codex).failures) == ("Yes.", 0)
    else:
        with pytest.raises(lorestone.UnavailableError, match="answered 429"):
            ask(codex)
    assert len(model.asked) == requests


def test_a_prompt_that_gemini_blocks_gets_an_empty_answer(codex, model):
    model.connect(codex, "gemini")
    model.script.append(as_json({"promptFeedback": {"blockReason": "SAFETY"}}))
    assert ask(codex).text == ""


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_wait_in_a_header_is_kept_three_times(codex, model, dialect):
    model.connect(codex, dialect)
    model.respond = lambda _asked: Raw([b"{}"], 503, {"Retry-After": "0"})
    with pytest.raises(lorestone.UnavailableError, match="answered 503"):
        ask(codex)
    assert len(model.asked) == 4


def test_anthropics_models_at_openrouter_get_a_cache_mark(codex, model):
    codex.connect("router", url=model.url, model="anthropic/claude-sonnet-4.5")
    assert ask(codex).text == "Yes."
    assert model.asked[0].body["messages"][0]["content"][0]["cache_control"]["type"] == "ephemeral"


def test_a_small_servers_calls_are_made_or_corrected(codex, campaign, model):
    model.connect(codex)
    made = [("lore.search_lore", {"query": "ferry"}), ("search_lore", '{"query": "fe'), ("divine", "{}")]
    made += [("search_lore", {"query": "ford"})] * 24
    tool_calls = [{"function": {"name": name, "arguments": given}} for name, given in made]
    model.script.extend([completion(tool_calls=tool_calls), "Nobody."])
    said = say(campaign, "Who rows?")
    assert (said.content, [use.arguments["query"] for use in said.tools]) == (
        "Nobody.",
        ["ferry"] + ["ford"] * 23,
    )
    results = [each["content"] for each in model.asked[-1].body["messages"] if each["role"] == "tool"]
    assert ("JSON" in results[1], "search_lore" in results[2], "only 24" in results[-1]) == (True, True, True)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_last_round_declares_the_tools_and_forbids_them(codex, campaign, model, dialect):
    model.connect(codex, dialect)
    campaign.configure({"librarian.rounds": 1})
    model.script.extend([calls("search_lore", query="ferry"), "Nobody."])
    assert say(campaign, "Who rows?").content == "Nobody."
    body = model.asked[-1].body
    assert body["tools"] and '"none"' in json.dumps(body.get("tool_choice") or body["toolConfig"]).lower()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_nothing_of_the_environment_is_sent_and_no_redirect_is_followed(codex, model, dialect, monkeypatch):
    for name in (
        "OPENAI_API_KEY",
        "OPENAI_ORG_ID",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "GOOGLE_API_KEY",
    ):
        monkeypatch.setenv(name, KEY)
    codex.connect("keyless", provider=dialect, url=model.url, model="m")
    with Watched() as elsewhere:
        model.script.append(Raw([b"{}"], 307, {"Location": f"{elsewhere.url}/chat/completions"}))
        with pytest.raises(lorestone.UnavailableError, match="redirects elsewhere"):
            ask(codex)
    sent = model.last.headers.keys() - {"anthropic-version", "anthropic-beta"}
    assert (sent, elsewhere.received) == ({"host", "content-type", "content-length", "user-agent"}, [])


def test_help_and_a_recall_load_no_sdk(tmp_path):
    program = """
import sys, lorestone, lorestone.cli, lorestone.server.app
lorestone.cli.build_app()
with lorestone.open(sys.argv[1]) as codex:
    codex.campaign("a", create=True).recall([{"role": "user", "content": "Hi."}], mode="keywords")
print(*sys.modules.keys() & {"pydantic_ai", "openai", "anthropic", "google.genai"})
"""
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path / "a.codex"]).strip() == b""


def test_the_librarian_shows_no_banner_and_starts_no_check_for_updates():
    program = "import lorestone.llm.agent, pydantic_ai._display as shown; print(shown.banner_pending())"
    plain = {name: value for name, value in os.environ.items() if name not in ("CI", "PYTEST_VERSION")}
    assert subprocess.check_output([sys.executable, "-c", program], env=plain).strip() == b"False"
