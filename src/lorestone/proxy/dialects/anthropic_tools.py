"""Tool calls in Anthropic's Messages."""

import json
from collections.abc import Sequence

from lorestone.proxy.dialects import Body, Choice, ToolDialect, blocks_of
from lorestone.proxy.weaving import Prose, Result, Round, ToolCall, add_usage, as_object
from lorestone.store.tables import new_id
from lorestone.tools.definition import Tool


class _Weave:
    def __init__(self) -> None:
        self.prose = Prose()
        self._head: Body = {}
        # This round's blocks and their places in the client's message, by their index in the provider's.
        self._blocks: dict[int, Body] = {}
        self._places: dict[int, int] = {}
        self._said: list[Body] = []
        self._calls: list[Body] = []
        self._ending: Body = {}
        self._usage: Body = {}
        self._round_usage: Body = {}

    def take_event(self, event: Body) -> list[Body]:
        match event.get("type"):
            case "message_start":
                first, self._head = not self._head, self._head or event["message"]
                self._round_usage = dict(event["message"].get("usage") or {})
                return [event] if first else []
            case "content_block_start" | "content_block_delta" | "content_block_stop":
                return self._take_part(event, event["index"])
            case "message_delta":
                self._ending = event.get("delta") or {}
                counted = (event.get("usage") or {}).items()
                self._round_usage |= {name: value for name, value in counted if value is not None}
                return []
        return [] if event.get("type") == "message_stop" else [event]

    def take_answer(self, answer: Body) -> None:
        self._head = self._head or answer
        self._blocks = dict(enumerate(answer["content"]))
        self._round_usage = answer.get("usage") or {}
        self._ending = {name: answer.get(name) for name in ("stop_reason", "stop_sequence")}
        for block in answer["content"]:
            if block["type"] != "text":
                self._said += [block] if block["type"] != "tool_use" else []
            elif not (text := self.prose.add(block["text"])):
                continue
            elif self._said and self._said[-1].keys() == block.keys() == {"type", "text"}:
                # Many clients read only the first text block.
                self._said[-1] = block | {"text": self._said[-1]["text"] + text}
            else:
                self._said.append(block | {"text": text})

    def end_round(self) -> Round:
        blocks, calls = [], []
        for block in self._blocks.values():
            given = block.pop("partial_json", None) or block.get("input")
            if "input" in block:
                block["input"] = as_object(given) or {}
            if block["type"] == "tool_use":
                calls.append(ToolCall(block["id"], block["name"], given))
            # The provider refuses an empty text block, though it sends them.
            blocks += [block] if block["type"] != "text" or block["text"].strip() else []
        self._calls = [block for block in blocks if block["type"] == "tool_use"]
        self._blocks, self._places = {}, {}
        self._usage, self._round_usage = add_usage(self._usage, self._round_usage), {}
        self.prose.next_round()
        return Round({"role": "assistant", "content": blocks}, calls)

    def add_words(self, text: str) -> list[Body]:
        delta = {"type": "text_delta", "text": self.prose.add(text)}
        events = _block_events(len(self._said), {"type": "text", "text": ""}, delta)
        self._said.append({"type": "text", "text": delta["text"]})
        return events

    def last_events(self, theirs: Sequence[ToolCall]) -> list[Body]:
        events = []
        for place, block in enumerate(self._theirs(theirs), len(self._said)):
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            events += _block_events(place, block | {"input": {}}, delta)
        closing = {"type": "message_delta", "delta": self._stop(theirs), "usage": self._usage}
        return [*events, closing, {"type": "message_stop"}]

    def answer(self, theirs: Sequence[ToolCall]) -> Body:
        return (
            self._head
            | self._stop(theirs)
            | {"content": self._said + self._theirs(theirs), "usage": self._usage}
        )

    def _take_part(self, event: Body, index: int) -> list[Body]:
        if "content_block" in event:
            block = self._blocks[index] = dict(event["content_block"])
            if block["type"] != "tool_use":
                self._places[index] = len(self._said)
                self._said.append(block)
            if block["type"] == "text":
                event = event | {"content_block": block | {"text": self.prose.add(block["text"])}}
        elif delta := event.get("delta"):
            _extend(self._blocks[index], delta)
            if delta.get("type") == "text_delta":
                if not (text := self.prose.add(delta["text"])):
                    return []
                event = event | {"delta": delta | {"text": text}}
        return [event | {"index": self._places[index]}] if index in self._places else []

    def _theirs(self, theirs: Sequence[ToolCall]) -> list[Body]:
        return [block for block in self._calls if block["id"] in {call.id for call in theirs}]

    def _stop(self, theirs: Sequence[ToolCall]) -> Body:
        reason = self._ending.get("stop_reason") or "end_turn"
        reason = "tool_use" if theirs else "end_turn" if reason == "tool_use" else reason
        return self._ending | {"stop_reason": reason}


def _extend(block: Body, delta: Body) -> None:
    for name, value in delta.items():
        if name == "citation":
            block["citations"] = [*(block.get("citations") or ()), value]
        elif name != "type":
            block[name] = (block.get(name) or "") + value if isinstance(value, str) else value


def _block_events(index: int, opening: Body, delta: Body) -> list[Body]:
    return [
        {"type": "content_block_start", "index": index, "content_block": opening},
        {"type": "content_block_delta", "index": index, "delta": delta},
        {"type": "content_block_stop", "index": index},
    ]


def _offer(body: Body, tools: Sequence[Tool], choice: Choice | Tool) -> Body:
    ours = [
        {"name": each.name, "description": each.description, "input_schema": each.parameters}
        for each in tools
    ]
    offered = body | {"tools": [*(body.get("tools") or ()), *ours]}
    if choice == "none":
        return offered | {"tool_choice": {"type": "none"}}
    # A model that thinks can't be forced, and nor can one whose reply has been started for it.
    thinks = (body.get("thinking") or {}).get("type") not in (None, "disabled")
    if choice == "auto" or thinks or body["messages"][-1].get("role") == "assistant":
        return offered
    forced = {"type": "tool", "name": choice.name} if isinstance(choice, Tool) else {"type": "any"}
    return offered | {"tool_choice": (body.get("tool_choice") or {}) | forced}


def _results(results: Sequence[Result]) -> list[Body]:
    blocks = [
        {"type": "tool_result", "tool_use_id": each.call_id, "content": each.text, "is_error": each.failed}
        for each in results
    ]
    return [{"role": "user", "content": blocks}] if blocks else []


def _join_results(ours: list[Body], following: list[Body]) -> list[Body]:
    """The results of one message's calls go back in one message."""
    if not (ours and following):
        return [*ours, *following]
    return [following[0] | {"content": blocks_of(ours[0]) + blocks_of(following[0])}, *following[1:]]


def _frame(events: Sequence[Body], _last: bool) -> bytes:
    return "".join(f"event: {each.get('type')}\ndata: {json.dumps(each)}\n\n" for each in events).encode()


def _saying(text: str, model: str, streamed: bool) -> list[Body]:
    usage, ending = (
        {"input_tokens": 0, "output_tokens": 0},
        {"stop_reason": "end_turn", "stop_sequence": None},
    )
    message = {
        "id": f"msg_{new_id()}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "usage": usage,
    }
    if not streamed:
        return [message | ending | {"content": [{"type": "text", "text": text}]}]
    return [
        {"type": "message_start", "message": message | {"content": []}},
        *_block_events(0, {"type": "text", "text": ""}, {"type": "text_delta", "text": text}),
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


TOOLS = ToolDialect(
    has_room=lambda body: (body.get("tool_choice") or {}).get("type") in (None, "auto"),
    names=lambda body: {each.get("name") for each in body.get("tools") or ()},
    offer=_offer,
    weave=_Weave,
    results=_results,
    call_ids=lambda message: [
        block.get("id") for block in blocks_of(message) if block.get("type") == "tool_use"
    ],
    after_prefill=lambda prefill, message: message | {"content": blocks_of(prefill) + blocks_of(message)},
    join_results=_join_results,
    frame=_frame,
    saying=_saying,
)
