"""Tool calls in OpenAI's Chat Completions."""

import json
import time
from collections.abc import Sequence
from typing import Any

from lorestone.proxy.dialects import Body, Choice, Mend, ToolDialect
from lorestone.proxy.weaving import Prose, Result, Round, ToolCall, add_usage, as_object
from lorestone.store.tables import new_id
from lorestone.tools.definition import Tool

# A stream repeats these whole, where it cuts other strings into parts.
_WHOLE = ("role", "id", "type", "name", "format", "signature", "thought_signature", "data")


class _Weave:
    def __init__(self) -> None:
        self.prose = Prose()
        self._head: Body = {}
        self._choice: Body = {}
        self._message: Body = {}
        self._said: Body = {}
        self._calls: list[Body] = []
        self._usage: Body = {}
        self._round_usage: object = None

    def take_event(self, event: Body) -> list[Body]:
        first = not self._head
        choice = self._take(event)
        delta = dict(choice.get("delta") or {})
        _merge(self._message, delta)
        delta.pop("tool_calls", None)
        if isinstance(delta.get("content"), str):
            delta["content"] = self.prose.add(delta["content"])
        if not choice or not (first or any(value for name, value in delta.items() if name != "role")):
            return []
        if self._said:
            delta.pop("role", None)
        self._said = {"role": "assistant"}
        passed = {name: value for name, value in event.items() if name != "usage"}
        return [
            passed
            | {"id": self._head.get("id"), "choices": [choice | {"delta": delta, "finish_reason": None}]}
        ]

    def take_answer(self, answer: Body) -> None:
        self._message = dict(self._take(answer).get("message") or {})
        said = {name: value for name, value in self._message.items() if name != "tool_calls"}
        if isinstance(said.get("content"), str):
            said["content"] = self.prose.add(said["content"])
        _merge(self._said, said)

    def end_round(self) -> Round:
        message: Body = {"role": "assistant", "content": None} | self._message
        self._message = {}
        self._usage, self._round_usage = add_usage(self._usage, self._round_usage), None
        self.prose.next_round()
        self._calls = list(map(_completed, message.pop("tool_calls", None) or ()))
        calls = [
            ToolCall(call["id"], str(call["function"].get("name")), call["function"].get("arguments") or "")
            for call in self._calls
        ]
        return Round(message | ({"tool_calls": list(map(_readable, self._calls))} if calls else {}), calls)

    def add_words(self, text: str) -> list[Body]:
        delta = {"content": self.prose.add(text)} | ({} if self._said else {"role": "assistant"})
        _merge(self._said, delta)
        return [self._head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}]

    def last_events(self, theirs: Sequence[ToolCall]) -> list[Body]:
        calls = [call | {"index": number} for number, call in enumerate(self._theirs(theirs))]
        opening = {} if self._said else {"role": "assistant"}
        deltas = (
            [{"index": 0, "delta": opening | {"tool_calls": calls}, "finish_reason": None}] if calls else []
        )
        closing: Body = self._ending(theirs) | {"delta": {}}
        events = [self._head | {"choices": [choice]} for choice in (*deltas, closing)]
        events[-1] |= {"usage": self._usage} if self._usage else {}
        return events

    def answer(self, theirs: Sequence[ToolCall]) -> Body:
        message = {"role": "assistant", "content": None if theirs else ""} | self._said
        message |= {"tool_calls": self._theirs(theirs)} if theirs else {}
        usage = {"usage": self._usage} if self._usage else {}
        return self._head | {"choices": [self._ending(theirs) | {"message": message}]} | usage

    def _take(self, event: Body) -> Body:
        self._round_usage = event.get("usage") or self._round_usage
        choice: Body = next(iter(event.get("choices") or ()), {})
        if choice and not self._head:
            self._head = {name: value for name, value in event.items() if name not in ("choices", "usage")}
        if choice.get("finish_reason"):
            self._choice = choice
        return choice

    def _theirs(self, theirs: Sequence[ToolCall]) -> list[Body]:
        wanted = {(call.id, call.name) for call in theirs}
        return [call for call in self._calls if (call["id"], call["function"].get("name")) in wanted]

    def _ending(self, theirs: Sequence[ToolCall]) -> Body:
        reason = self._choice.get("finish_reason") or "stop"
        reason = "tool_calls" if theirs else "stop" if reason == "tool_calls" else reason
        return self._choice | {"index": 0, "finish_reason": reason}


def _merge(whole: Body, delta: Body) -> None:
    """Every field that a stream carries, known or not."""
    for name, value in delta.items():
        before = whole.get(name)
        if isinstance(value, dict):
            whole[name] = before if isinstance(before, dict) else {}
            _merge(whole[name], value)
        elif isinstance(value, list):
            whole[name] = before if isinstance(before, list) else []
            for item in value:
                _merge_item(whole[name], item)
        elif isinstance(value, str) and isinstance(before, str):
            whole[name] = (before or value) if name in _WHOLE else before + value
        elif value is not None:
            whole[name] = value


def _merge_item(items: list[Any], item: object) -> None:
    if not isinstance(item, dict):
        items.append(item)
        return
    alike = (
        each for each in reversed(items) if isinstance(each, dict) and each.get("index") == item.get("index")
    )
    earlier = next(alike, None)
    # Some providers give every call the same index, or none.
    differs = earlier is None or any(
        item.get(name) and earlier.get(name) and item[name] != earlier[name]
        for name in ("id", "type", "data")
    )
    if earlier is None or differs or (not item.get("id") and _starts_another(earlier, item)):
        items.append(earlier := {})
    _merge(earlier, item)


def _starts_another(earlier: Body, item: Body) -> bool:
    before, more = earlier.get("function") or {}, item.get("function") or {}
    return bool(more.get("name") and more.get("arguments") and before.get("arguments")) and (
        as_object(before["arguments"]) is not None
    )


def _completed(call: Body) -> Body:
    given = {name: value for name, value in call.items() if name != "index" and value}
    return {"id": f"call_{new_id()}", "type": "function", "function": {}} | given


def _readable(call: Body) -> Body:
    """Providers refuse a history whose arguments are no JSON object."""
    given = call["function"].get("arguments")
    found = as_object(given)
    arguments = given if found and isinstance(given, str) else json.dumps(found or {})
    return call | {"function": call["function"] | {"arguments": arguments}}


def _has_room(body: Body) -> bool:
    plain = body.get("n") in (None, 1) and not body.get("functions")
    formatted = isinstance(form := body.get("response_format"), dict) and form.get("type") != "text"
    return plain and not formatted and body.get("tool_choice") in (None, "auto")


def _names(body: Body) -> set[str]:
    return {
        str((each.get(each.get("type", "function")) or {}).get("name")) for each in body.get("tools") or ()
    }


def _offer(body: Body, tools: Sequence[Tool], choice: Choice | Tool) -> Body:
    ours = [
        {
            "type": "function",
            "function": {"name": each.name, "description": each.description, "parameters": each.parameters},
        }
        for each in tools
    ]
    offered = body | {"tools": [*(body.get("tools") or ()), *ours]}
    if isinstance(choice, Tool):
        return offered | {"tool_choice": {"type": "function", "function": {"name": choice.name}}}
    return offered if choice == "auto" else offered | {"tool_choice": choice}


def _results(results: Sequence[Result]) -> list[Body]:
    return [{"role": "tool", "tool_call_id": each.call_id, "content": each.text} for each in results]


def _call_ids(message: Body) -> list[str]:
    return [call.get("id") for call in message.get("tool_calls") or ()]


def _after_prefill(prefill: Body, message: Body) -> Body:
    start, rest = prefill.get("content") or "", message.get("content") or ""
    if isinstance(start, str) and isinstance(rest, str):
        return message | {"content": start + rest}
    parts = (
        [{"type": "text", "text": each}] if isinstance(each, str) else each for each in (start, rest) if each
    )
    return message | {"content": [part for some in parts for part in some]}


def _frame(events: Sequence[Body], last: bool) -> bytes:
    return (
        b"".join(b"data: %s\n\n" % json.dumps(each).encode() for each in events) + b"data: [DONE]\n\n" * last
    )


def _saying(text: str, model: str, streamed: bool) -> list[Body]:
    kind = "chat.completion.chunk" if streamed else "chat.completion"
    head = {"id": f"chatcmpl-{new_id()}", "object": kind, "created": int(time.time()), "model": model}
    message, usage = (
        {"role": "assistant", "content": text},
        ("prompt_tokens", "completion_tokens", "total_tokens"),
    )
    ending = {"index": 0, "finish_reason": "stop"} | ({"delta": {}} if streamed else {"message": message})
    opening = (
        [head | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]}] if streamed else []
    )
    return [*opening, head | {"choices": [ending], "usage": dict.fromkeys(usage, 0)}]


def _with_reasoning_fields(body: Body) -> Body:
    """Clients don't keep the reasoning of earlier replies, and an empty one will do."""
    messages = (
        {"reasoning_content": ""} | each if each.get("role") == "assistant" else each
        for each in body["messages"]
    )
    return body | {"messages": list(messages)}


_MENDS = (
    # DeepSeek, while it thinks.
    Mend(b"reasoning_content", _with_reasoning_fields),
    # OpenAI's reasoning models. An effort that the user chose stands, and it is the tools that go.
    Mend(
        b"reasoning_effort",
        lambda body: {"reasoning_effort": "none"} | body,
        "This model takes tools only with its reasoning off, so it is off. To have reasoning instead, choose "
        "an effort in your client.",
    ),
)

TOOLS = ToolDialect(
    has_room=_has_room,
    names=_names,
    offer=_offer,
    weave=_Weave,
    results=_results,
    call_ids=_call_ids,
    after_prefill=_after_prefill,
    join_results=lambda ours, following: [*ours, *following],
    frame=_frame,
    saying=_saying,
    mends=_MENDS,
)
