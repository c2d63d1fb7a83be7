"""Anthropic's messages."""

from lorestone.llm.dialects import Body, Dialect, Reply, Request, count, present, text_of
from lorestone.model.connection import Usage


def _headers(key: str) -> dict[str, str]:
    return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})


def _write(request: Request) -> Body:
    prompt, tool = request.prompt, request.tool
    return present(
        {
            "model": request.model,
            "system": [{"type": "text", "text": prompt.system, "cache_control": {"type": "ephemeral"}}],
            "messages": [{"role": "user", "content": prompt.question}],
            "temperature": request.temperature and min(request.temperature, 1),
            "max_tokens": request.max_tokens,
            "tools": tool
            and [{"name": tool.name, "description": tool.description, "input_schema": tool.parameters}],
        }
    )


def _read(body: Body) -> Reply:
    cached = count(body, "usage", "cache_read_input_tokens")
    fresh = count(body, "usage", "input_tokens") + count(body, "usage", "cache_creation_input_tokens")
    return Reply(
        text_of(body["content"]),
        cut_off=body.get("stop_reason") == "max_tokens",
        called_tool=body.get("stop_reason") == "tool_use",
        usage=Usage(
            input_tokens=fresh + cached,
            cached_tokens=cached,
            output_tokens=count(body, "usage", "output_tokens"),
        ),
    )


DIALECT = Dialect("https://api.anthropic.com/v1", lambda _model: "messages", _headers, _write, _read)
