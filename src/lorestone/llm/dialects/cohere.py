"""Cohere's chat, version 2. Its requests are OpenAI's."""

from lorestone.core.connection import Usage
from lorestone.llm.dialects import Body, Dialect, Reply, Request, count, openai, present, text_of


def _write(request: Request) -> Body:
    return openai.write(request) | ({"tool_choice": "NONE"} if request.talk.must_answer else {})


def _read(body: Body) -> Reply:
    return Reply(
        text_of(body["message"].get("content")),
        cut_off=body.get("finish_reason") == "MAX_TOKENS",
        calls=openai.calls_of(body["message"]),
        message=present(body["message"]),
        usage=Usage(
            input_tokens=count(body, "usage", "tokens", "input_tokens"),
            cached_tokens=count(body, "usage", "cached_tokens"),
            output_tokens=count(body, "usage", "tokens", "output_tokens"),
        ),
    )


DIALECT = Dialect("https://api.cohere.com/v2", lambda _model: "chat", openai.bearer, _write, _read)
