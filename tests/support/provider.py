"""A scripted provider on loopback. It proves the plumbing, and says nothing of any model's quality.

It refuses what real ones refuse: a misplaced system message, two messages of one role, a tool's result away
from its call, an empty text block, a fifth cache mark, an unknown `lorestone` field, and too long a prompt.
"""

import json
import select
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain, pairwise

MODEL = "scripted-writer"


@dataclass
class Received:
    path: str
    headers: dict
    content: bytes

    @property
    def body(self):
        return json.loads(self.content)

    @property
    def text(self):
        return prompt_text(self.body)


@dataclass
class Raw:
    """An answer given as it is, in chunks. At `HOLD` it waits to be released; at `DROP` it breaks off."""

    chunks: list
    status: int = 200
    headers: dict | None = None


HOLD, DROP = object(), object()


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(content):
    return "\n".join(block["text"] for block in blocks_of(content) if block["type"] == "text")


def prompt_text(body):
    if "prompt" in body:
        return body["prompt"]
    contents = [body.get("system"), *(message.get("content") for message in body["messages"])]
    return "\n".join(text_of(content) for content in contents if content)


def refusal(body, *, anthropic, strict=False):
    """Why a real provider would refuse this, if it would. `strict` is a Gemma or Mistral chat template."""
    messages = body["messages"]
    roles = [message["role"] for message in messages]
    contents = [body.get("system"), *(message.get("content") for message in messages)]
    blocks = [block for content in contents for block in blocks_of(content)]
    faults = {
        "Unrecognized request argument supplied: lorestone": "lorestone" in body,
        "A maximum of 4 blocks with cache_control may be provided": (
            sum("cache_control" in each for each in [body, *blocks]) > 4
        ),
        'Unexpected role "system"': anthropic and "system" in roles,
        "text content blocks must be non-empty": anthropic and any(b.get("text") == "" for b in blocks),
        "System message must be at the beginning": strict and "system" in roles[1:],
        "Conversation roles must alternate": strict and any(a == b != "tool" for a, b in pairwise(roles)),
        "Each tool call must have one result": _unanswered(messages),
        "tool_choice may not force a tool while thinking": anthropic
        and "thinking" in body
        and body.get("tool_choice", {}).get("type") in ("any", "tool"),
        "A tool call must be followed at once by its result": any(
            _parts_a_call(before, after) for before, after in pairwise(messages)
        ),
    }
    return next((fault for fault, found in faults.items() if found), None)


def _unanswered(messages):
    blocks = [block for message in messages for block in blocks_of(message.get("content"))]
    calls = [call["id"] for message in messages for call in message.get("tool_calls") or ()]
    calls += [block["id"] for block in blocks if block["type"] == "tool_use"]
    results = [each.get("tool_call_id") or each.get("tool_use_id") for each in (*messages, *blocks)]
    return sorted(calls) != sorted(filter(None, results))


def _parts_a_call(before, after):
    if any(block["type"] == "tool_use" for block in blocks_of(before.get("content"))):
        return blocks_of(after["content"])[0]["type"] != "tool_result"
    return bool(before.get("tool_calls")) and after["role"] != "tool"


def event(data, name=None):
    return (f"event: {name}\n" if name else "").encode() + f"data: {json.dumps(data)}\n\n".encode()


def openai_chunk(delta, finish=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return event(
        {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": MODEL, "choices": [choice]}
    )


def _words(text):
    return [word if number == 0 else f" {word}" for number, word in enumerate(text.split(" "))]


def _openai(text, stream):
    if stream:
        chunks = [openai_chunk({"role": "assistant", "content": word}) for word in _words(text)]
        return Raw([*chunks, openai_chunk({}, "stop"), b"data: [DONE]\n\n"])
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return as_json(
        {"id": "c", "object": "chat.completion", "created": 1, "model": MODEL, "choices": [choice]}
    )


def _anthropic(text, stream):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": MODEL,
        "content": [],
        "usage": usage,
    }
    if not stream:
        return as_json(message | {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"})
    events = [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *(
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": word}}
            for word in _words(text)
        ),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]
    return Raw([event(each, each["type"]) for each in events])


def _completion(path, text, stream):
    """From the routes that take one prompt."""
    parts = [(word, False) for word in _words(text)] + [("", True)] if stream else [(text, True)]
    said = [_COMPLETIONS[path](part, "stop" if ends else None) for part, ends in parts]
    if not stream:
        return as_json(said[0])
    if path == "/api/generate":
        return Raw([json.dumps(each).encode() + b"\n" for each in said])
    return Raw([event(each, "message" if "extra" in path else None) for each in said])


_COMPLETIONS = {
    "/v1/completions": lambda text, end: {"choices": [{"index": 0, "text": text, "finish_reason": end}]},
    "/api/v1/generate": lambda text, end: {"results": [{"text": text, "finish_reason": end}]},
    "/api/extra/generate/stream": lambda text, end: {"token": text, "finish_reason": end},
    "/completion": lambda text, end: {"content": text, "stop": bool(end)},
    "/api/generate": lambda text, end: {"response": text, "done": bool(end)},
}


def as_json(value, status=200):
    return Raw([json.dumps(value).encode()], status, {"Content-Type": "application/json"})


class _Server(ThreadingHTTPServer):
    # With the default of 5, some of many calls at once are reset.
    request_queue_size = 64


class Provider:
    """Answers from `script` (texts, `Raw` answers, or functions that give them), then with a stock line."""

    def __init__(self):
        self.script = deque()
        self.received = []
        # What a GET is answered with, by path, and the GETs so far.
        self.pages = {"/v1/models": {"object": "list", "data": [{"id": MODEL, "object": "model"}]}}
        self.looked_up = []
        self.strict = False
        # The longest prompt that it takes, in characters.
        self.context = None
        # Gives what it refuses a request with, if anything: a message, or a `Raw` answer.
        self.objection = lambda _request: None
        self.release = threading.Event()
        self.holding = threading.Event()
        self.hung_up = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_exception):
        self.release.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def last(self):
        return self.received[-1]

    def look_up(self, request):
        self.looked_up.append(request)
        page = self.pages.get(request.path.partition("?")[0])
        return as_json({"error": {"message": "No such route"}}, 404) if page is None else as_json(page)

    def answer(self, request):
        self.received.append(request)
        path = request.path.partition("?")[0]
        if path in _COMPLETIONS and "prompt" in request.body:
            reply = self.script.popleft() if self.script else "The river runs on."
            return _completion(
                path, reply, request.body.get("stream", "stream" in path or path == "/api/generate")
            )
        if path not in ("/v1/messages", "/v1/chat/completions"):
            return as_json({"error": {"message": "No such route"}}, 404)
        body, anthropic = request.body, path == "/v1/messages"
        fault = refusal(body, anthropic=anthropic, strict=self.strict)
        if self.context and len(request.text) > self.context:
            fault = "prompt is too long" if anthropic else "This model's maximum context length is exceeded."
        if fault := fault or self.objection(request):
            return (
                fault
                if isinstance(fault, Raw)
                else as_json({"error": {"type": "invalid_request_error", "message": fault}}, 400)
            )
        reply = self.script.popleft() if self.script else "The river runs on."
        reply = reply(body, anthropic) if callable(reply) else reply
        if isinstance(reply, Raw):
            return reply
        return (_anthropic if anthropic else _openai)(reply, body.get("stream"))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        headers = {name.lower(): value for name, value in self.headers.items()}
        provider = self.server.provider
        respond = provider.look_up if self.command == "GET" else provider.answer
        answer = respond(Received(self.path, headers, content))
        self.send_response(answer.status)
        for name, value in (answer.headers or {"Content-Type": "text/event-stream"}).items():
            self.send_header(name, value)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        try:
            for chunk in chain(answer.chunks, [b""]):
                if chunk is DROP or (chunk is HOLD and not self._released()):
                    raise ConnectionAbortedError
                if chunk is not HOLD:
                    self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        except ConnectionError:
            self.close_connection = True

    def do_GET(self):
        self.do_POST()

    def _released(self):
        provider = self.server.provider
        provider.holding.set()
        while not provider.release.is_set():
            if select.select([self.connection], [], [], 0.01)[0]:
                provider.hung_up.set()
                return False
        return True

    def log_message(self, *_arguments):
        pass
