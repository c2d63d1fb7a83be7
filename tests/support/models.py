"""A scripted model on loopback, in every dialect. It proves the plumbing, and nothing of a model's quality.

def test_it(codex, model):                      # from tests.support.models import model
    model.connect(codex)                        # or model.connect(codex, "gemini")
    model.script.append('{"entries": ["e1"]}')  # or model.respond = lambda asked: ...
"""

import json
import re
import threading
from dataclasses import dataclass, field

import pytest

from tests.support.provider import DROP, HOLD, Provider, Raw, as_json, refusal, text_of

DIALECTS = ("openai", "anthropic", "gemini", "cohere")
MODEL, KEY = "scripted-model", "sk-scripted-0123456789"
INPUT_TOKENS, OUTPUT_TOKENS = 100, 10
_JSON = {"Content-Type": "application/json"}
FAILURES = {
    "timeout": Raw([b" ", HOLD], headers=_JSON),
    "429": as_json({"error": {"message": "Slow down"}}, 429),
    "500": as_json({"error": {"message": "Something broke"}}, 500),
    "garbage": Raw([b"<html>\xff Bad gateway"], headers={"Content-Type": "text/html"}),
    "dropped": Raw([b'{"id": ', DROP], headers=_JSON),
}
_ROUTES = {
    r"/v1/chat/completions": ("openai", "authorization"),
    r"/v1/messages": ("anthropic", "x-api-key"),
    r"/v1/models/[^/]+:generateContent": ("gemini", "x-goog-api-key"),
    r"/v1/chat": ("cohere", "authorization"),
}


@dataclass
class Asked:
    dialect: str
    key: str
    model: str
    system: str
    question: str
    body: dict

    @property
    def text(self):
        return f"{self.system}\n\n{self.question}"


@dataclass
class Says:
    """An answer with more to it than its text."""

    text: str = ""
    cut_off: bool = False
    calls_tool: bool = False
    tool: str = "look_up"
    arguments: dict = field(default_factory=dict)


def calls(tool, **arguments):
    return Says(calls_tool=True, tool=tool, arguments=arguments)


def _openai(says):
    function = {"name": says.tool, "arguments": json.dumps(says.arguments)}
    message = {"role": "assistant", "content": says.text or None} | (
        {"tool_calls": [{"id": "c", "type": "function", "function": function}]} if says.calls_tool else {}
    )
    finish = "length" if says.cut_off else "tool_calls" if says.calls_tool else "stop"
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    return {"choices": [{"index": 0, "message": message, "finish_reason": finish}], "usage": usage}


def _anthropic(says):
    call = {"type": "tool_use", "id": "c", "name": says.tool, "input": says.arguments}
    thinking = {"type": "thinking", "thinking": "Hmm.", "signature": "s"}
    return {
        "content": [thinking, call if says.calls_tool else {"type": "text", "text": says.text}],
        "stop_reason": "max_tokens" if says.cut_off else "tool_use" if says.calls_tool else "end_turn",
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def _gemini(says):
    part = (
        {"functionCall": {"name": says.tool, "args": says.arguments}}
        if says.calls_tool
        else {"text": says.text}
    )
    content = {"role": "model", "parts": [{"text": "Hmm.", "thought": True}, part]}
    return {
        "candidates": [{"content": content, "finishReason": "MAX_TOKENS" if says.cut_off else "STOP"}],
        "usageMetadata": {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS},
    }


def _cohere(says):
    content = [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": says.text}]
    return {
        "message": _openai(says)["choices"][0]["message"] | {"content": content},
        "finish_reason": "MAX_TOKENS" if says.cut_off else "TOOL_CALL" if says.calls_tool else "COMPLETE",
        "usage": {"tokens": {"input_tokens": float(INPUT_TOKENS), "output_tokens": float(OUTPUT_TOKENS)}},
    }


_WRITERS = {"openai": _openai, "anthropic": _anthropic, "gemini": _gemini, "cohere": _cohere}


def _read(dialect, key, request):
    body = request.body
    if dialect == "gemini":
        system, question = (
            each["parts"][0].get("text", "") for each in (body["systemInstruction"], body["contents"][-1])
        )
        return Asked(dialect, key, re.split("[/:]", request.path)[-2], system, question, body)
    messages = body["messages"]
    system = body.get("system") or next((m["content"] for m in messages if m["role"] == "system"), "")
    return Asked(dialect, key, body["model"], text_of(system), text_of(messages[-1]["content"]), body)


def _fault(asked, request):
    if asked.dialect == "anthropic":
        if "anthropic-version" not in request.headers or "max_tokens" not in asked.body:
            return "anthropic-version and max_tokens are required"
        if asked.body.get("temperature", 0) > 1:
            return "Sampling is out of range"
    if asked.dialect == "gemini":
        unknown = asked.body.keys() - {
            "systemInstruction",
            "contents",
            "generationConfig",
            "tools",
            "toolConfig",
        }
        return f"Unknown name {min(unknown)}" if unknown else None
    return refusal(asked.body, anthropic=asked.dialect == "anthropic", strict=True)


class Model(Provider):
    """Answers from `script` and then by `respond`: a text, a `Says`, JSON as a dict or list, or a `Raw`."""

    def __init__(self):
        super().__init__()
        self.asked = []
        self.respond = lambda _asked: "Yes."
        self._lock = threading.Lock()

    def connect(self, codex, dialect="openai", name="scripted"):
        codex.connect(name, provider=dialect, url=self.url, model=MODEL, key=KEY)

    def answer(self, request):
        path = request.path.partition("?")[0]
        route = next((route for pattern, route in _ROUTES.items() if re.fullmatch(pattern, path)), None)
        if route is None:
            return as_json({"error": {"message": "No such route"}}, 404)
        dialect, header = route
        asked = _read(dialect, request.headers.get(header, "").removeprefix("Bearer "), request)
        if fault := _fault(asked, request):
            return as_json({"error": {"message": fault}}, 400)
        with self._lock:
            self.asked.append(asked)
            reply = self.script.popleft() if self.script else None
        reply = self.respond(asked) if reply is None else reply
        if isinstance(reply, Raw):
            return reply
        reply = json.dumps(reply) if isinstance(reply, dict | list) else reply
        return as_json(_WRITERS[dialect](Says(reply) if isinstance(reply, str) else reply))


@pytest.fixture
def model():
    with Model() as running:
        yield running
