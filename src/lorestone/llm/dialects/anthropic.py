"""Anthropic's messages."""

from lorestone.core.connection import Usage
from lorestone.llm.dialects import Body, Call, Dialect, Reply, Request, count, present, text_of


def _headers(key: str) -> dict[str, str]:
    return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})


def _write(request: Request) -> Body:
    prompt, talk = request.prompt, request.talk
    messages: list[Body] = [{"role": role, "content": text} for role, text in request.said]
    for message, results in talk.rounds:
        blocks = [{"type": "tool_result", "tool_use_id": call.id, "content": text} for call, text in results]
        messages += [message, {"role": "user", "content": blocks}]
    tools = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
        for tool in talk.tools
    ]
    return present(
        {
            "model": request.model,
            "system": [{"type": "text", "text": prompt.system, "cache_control": {"type": "ephemeral"}}],
            "messages": messages,
            "temperature": request.temperature and min(request.temperature, 1),
            "max_tokens": request.max_tokens,
            "tools": tools or None,
            "tool_choice": {"type": "none"} if talk.must_answer else None,
        }
    )


def _read(body: Body) -> Reply:
    cached = count(body, "usage", "cache_read_input_tokens")
    fresh = count(body, "usage", "input_tokens") + count(body, "usage", "cache_creation_input_tokens")
    blocks = body["content"] if isinstance(body["content"], list) else []
    return Reply(
        text_of(body["content"]),
        cut_off=body.get("stop_reason") == "max_tokens",
        calls=[
            Call(each["id"], str(each["name"]), each.get("input"))
            for each in blocks
            if each["type"] == "tool_use"
        ],
        # It may send an empty block of text, and refuses to be sent one.
        message={"role": "assistant", "content": [each for each in blocks if each.get("text") != ""]},
        usage=Usage(
            input_tokens=fresh + cached,
            cached_tokens=cached,
            output_tokens=count(body, "usage", "output_tokens"),
        ),
    )


DIALECT = Dialect("https://api.anthropic.com/v1", lambda _model: "messages", _headers, _write, _read)
