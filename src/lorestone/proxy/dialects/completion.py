"""Text completion: OpenAI's, and the own routes of KoboldCpp, llama.cpp and Ollama.

Each takes one `prompt`, which `templates` opens into messages before any of this reads it.
"""

import time
from dataclasses import replace

from lorestone.core.text import well_formed
from lorestone.proxy.dialects import Body, StreamEvent, TextDialect, openai, whole_number
from lorestone.store.tables import new_id


def _read_choice(answer: Body) -> StreamEvent:
    return openai.first_choice(answer, lambda choice: choice.get("text"))


def _completion(text: str, ends: bool = True) -> Body:
    choice = {"index": 0, "text": text, "finish_reason": "stop" if ends else None}
    head = {"id": f"cmpl-{new_id()}", "object": "text_completion", "created": int(time.time())}
    return head | {"model": "lorestone", "choices": [choice]}


def _read(event: Body, text: str, ends: str, counted: str) -> StreamEvent:
    """By the names of its fields."""
    words = well_formed(event.get(text) or "")
    return StreamEvent(words, bool(event.get(ends)), whole_number(event.get(counted)))


OPENAI = replace(
    openai.DIALECT,
    path="completions",
    read_event=_read_choice,
    read_answer=_read_choice,
    tools=None,
    text=TextDialect(_completion, _completion, b"data: [DONE]\n\n"),
)

KOBOLDCPP = replace(
    OPENAI,
    path="/api/v1/generate",
    read_event=lambda event: _read(event, "token", "finish_reason", "prompt_tokens"),
    read_answer=lambda answer: _read(answer["results"][0], "text", "finish_reason", "prompt_tokens"),
    error=lambda message: openai.DIALECT.error(message) | {"detail": {"msg": message, "error": message}},
    text=TextDialect(
        lambda text, ends: {"token": text, "finish_reason": "stop" if ends else None},
        lambda text: {"results": [{"text": text}]},
    ),
    is_streamed=lambda _body: False,
)
KOBOLDCPP_STREAM = replace(KOBOLDCPP, path="/api/extra/generate/stream", is_streamed=lambda _body: True)

LLAMA_CPP = replace(
    OPENAI,
    path="/completion",
    read_event=lambda event: _read(event, "content", "stop", "tokens_evaluated"),
    read_answer=lambda answer: _read(answer, "content", "stop", "tokens_evaluated"),
    text=TextDialect(
        lambda text, ends: {"content": text, "stop": ends}, lambda text: {"content": text, "stop": True}
    ),
)

OLLAMA = replace(
    OPENAI,
    path="/api/generate",
    read_event=lambda event: _read(event, "response", "done", "prompt_eval_count"),
    read_answer=lambda answer: _read(answer, "response", "done", "prompt_eval_count"),
    error=lambda message: {"error": message},
    text=TextDialect(
        lambda text, ends: {"response": text, "done": ends}, lambda text: {"response": text, "done": True}
    ),
    is_streamed=lambda body: body.get("stream") is not False,
    prefix=b"",
)
