"""A chat client and a scripted writer that calls tools, in either dialect, streamed or not."""

import itertools
import json
import time

import anthropic
import httpx2
import openai
import pytest

from tests.support.provider import MODEL, Raw, as_json, blocks_of, event, openai_chunk

API = "/api/campaigns/ashvale"
_IDS = itertools.count()


def call(tool, **arguments):
    return tool, json.dumps(arguments)


def calling(*calls, text="", thought=""):
    """One round of the writer's, for `Provider.script`. It costs 10 tokens in and 2 out."""
    numbered = [(f"call_{next(_IDS)}", name, arguments) for name, arguments in calls]
    return lambda body, anthropic: (_anthropic if anthropic else _openai)(
        numbered, text, thought, body.get("stream")
    )


def _halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]] if text else []


def _openai(calls, text, thought, stream):
    usage, finish = {"prompt_tokens": 10, "completion_tokens": 2}, "tool_calls" if calls else "stop"
    signed = {"type": "function", "extra_content": {"google": {"thought_signature": "signed"}}}
    if not stream:
        message = {"role": "assistant", "content": text or None} | (
            {"reasoning_content": thought} if thought else {}
        )
        if calls:
            message["tool_calls"] = [
                signed | {"id": id_, "function": {"name": name, "arguments": arguments}}
                for id_, name, arguments in calls
            ]
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return as_json(
            {
                "id": "c",
                "object": "chat.completion",
                "created": 1,
                "model": MODEL,
                "choices": [choice],
                "usage": usage,
            }
        )
    deltas = [{"role": "assistant", "content": ""}]
    deltas += [{"reasoning_content": part} for part in _halves(thought)]
    deltas += [{"content": part} for part in _halves(text)]
    for index, (id_, name, arguments) in enumerate(calls):
        deltas.append({"tool_calls": [signed | {"index": index, "id": id_, "function": {"name": name}}]})
        deltas += [
            {"tool_calls": [{"index": index, "function": {"arguments": part}}]} for part in _halves(arguments)
        ]
    ending = [openai_chunk({}, finish), event({"choices": [], "usage": usage}), b"data: [DONE]\n\n"]
    return Raw([b": a comment\n\n", *map(openai_chunk, deltas), *ending])


def _anthropic(calls, text, thought, stream):
    blocks = [{"type": "thinking", "thinking": thought, "signature": "signed"}] * bool(thought)
    blocks += [{"type": "text", "text": text}] * bool(text)
    blocks += [{"type": "tool_use", "id": id_, "name": name, "input": given} for id_, name, given in calls]
    message = {"id": "m", "type": "message", "role": "assistant", "model": MODEL, "content": []}
    stop = {"stop_reason": "tool_use" if calls else "end_turn"}
    if not stream:
        whole = [each | {"input": json.loads(each["input"])} if "input" in each else each for each in blocks]
        return as_json(message | stop | {"content": whole, "usage": {"input_tokens": 10, "output_tokens": 2}})
    events = [
        {"type": "message_start", "message": message | {"usage": {"input_tokens": 10, "output_tokens": 1}}}
    ]
    kinds = {"thinking": "thinking", "signature": "signature", "text": "text", "input": "input_json"}
    for index, block in enumerate(blocks):
        cut = [name for name in kinds if name in block]
        opening = block | {name: {} if name == "input" else "" for name in cut}
        events.append({"type": "content_block_start", "index": index, "content_block": opening})
        for name in cut:
            for part in [block[name]] if name == "signature" else _halves(block[name]):
                delta = {"type": f"{kinds[name]}_delta", "partial_json" if name == "input" else name: part}
                events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    events += [
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 2}},
        {"type": "message_stop"},
    ]
    return Raw([event(each, each["type"]) for each in events])


def results_in(body):
    """The text of each tool's result in a request."""
    blocks = [block for message in body["messages"] for block in blocks_of(message.get("content"))]
    return [
        each["content"]
        for each in (*body["messages"], *blocks)
        if {"tool_call_id", "tool_use_id"} & set(each)
    ]


def tools_in(body):
    return [each.get("function", each)["name"] for each in body.get("tools", [])]


class Chat:
    """Keeps a history as a chat client does."""

    def __init__(self, server, provider, *, anthropic=False, stream=False, campaign="ashvale", **hints):
        self.server, self.provider = server, provider
        self.anthropic, self.stream, self.hints = anthropic, stream, hints
        self.history = ["Odile looks up."]
        self.campaign = campaign
        self.extra = {}
        self.response = None

    def say(self, text, *rounds):
        self.history.append(text)
        self.history.append(self.ask(*rounds))
        return self.history[-1]

    def swipe(self, *rounds):
        self.history.pop()
        self.history.append(self.ask(*rounds))
        return self.history[-1]

    def next_prompt(self, text="We go on."):
        """What the writer would be sent, by a request that leaves no mark."""
        self.history.append(text)
        self.ask(type="quiet")
        self.history.pop()
        return self.provider.last.text

    def body(self, **hints):
        turns = [
            {"role": ("assistant", "user")[n % 2], "content": text} for n, text in enumerate(self.history)
        ]
        system = {"system": "Narrate."} if self.anthropic else {}
        opening = [] if self.anthropic else [{"role": "system", "content": "Narrate."}]
        body = {"model": MODEL, "max_tokens": 99, "stream": self.stream, "messages": opening + turns}
        return body | system | {"lorestone": self.hints | hints} | self.extra

    @property
    def path(self):
        return f"/c/{self.campaign}/v1/{'messages' if self.anthropic else 'chat/completions'}"

    def ask(self, *rounds, **hints):
        self.provider.script.extend(rounds)
        self.response = self.server.post(self.path, json=self.body(**hints))
        assert self.response.status_code == 200, self.response.text
        assert not self.provider.script, "The writer was asked fewer times than the script expects."
        return self._text()

    def events(self):
        lines = self.response.text.splitlines()
        return [json.loads(line[5:]) for line in lines if line.startswith("data: {")]

    def trace(self):
        return self.server.get(f"{API}/traces").json()[0]["trace"]

    def _text(self):
        if self.stream and self.anthropic:
            return "".join(each.get("delta", {}).get("text", "") for each in self.events())
        if self.stream:
            choices = (choice for each in self.events() for choice in each.get("choices", []))
            return "".join(choice["delta"].get("content") or "" for choice in choices)
        answer = self.response.json()
        if self.anthropic:
            return "".join(block.get("text", "") for block in answer["content"])
        return answer["choices"][0]["message"]["content"] or ""


def by_official_client(chat, **more):
    """The reply as the provider's own library puts it together."""
    body = {
        name: value for name, value in (chat.body() | more).items() if name not in ("stream", "lorestone")
    }
    address, body["extra_body"] = f"{chat.server.base_url}/c/ashvale/v1", {"lorestone": chat.hints}
    http = httpx2.Client(verify=False, trust_env=False, timeout=60)
    options = {"base_url": address, "api_key": "key", "max_retries": 0, "http_client": http}
    if chat.anthropic:
        messages = anthropic.Anthropic(**options).messages
        if not chat.stream:
            return messages.create(**body)
        with messages.stream(**body) as stream:
            return stream.get_final_message()
    completions = openai.OpenAI(**options).chat.completions
    if not chat.stream:
        return completions.create(**body)
    state = openai.lib.streaming.chat.ChatCompletionStreamState()
    for chunk in completions.create(**body, stream=True):
        state.handle_chunk(chunk)
    return state.get_final_completion()


def settled(chat):
    """Once it is saved, and the work that follows a reply has been done."""
    chat.trace()
    while any(job["state"] in ("queued", "running") for job in chat.server.get("/api/jobs").json()):
        time.sleep(0.02)
    return chat


@pytest.fixture
def chat(server, provider, campaign):
    campaign.configure({"tools.enabled": True})
    return Chat(server, provider, chat="first")


@pytest.fixture(params=["openai", "openai-streamed", "anthropic", "anthropic-streamed"])
def any_chat(request, chat):
    chat.anthropic, chat.stream = request.param.startswith("anthropic"), request.param.endswith("streamed")
    return chat
