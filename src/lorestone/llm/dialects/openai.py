"""OpenAI's chat completions, as OpenRouter, Ollama, llama.cpp, KoboldCpp and LM Studio speak them too."""

from lorestone.core.connection import Usage
from lorestone.llm.dialects import Body, Call, Dialect, Reply, Request, count, present, text_of


def bearer(key: str) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def write(request: Request) -> Body:
    talk = request.talk
    messages: list[Body] = [{"role": "system", "content": request.prompt.system}]
    messages += ({"role": role, "content": text} for role, text in request.said)
    for message, results in talk.rounds:
        messages.append(message)
        messages += ({"role": "tool", "tool_call_id": call.id, "content": text} for call, text in results)
    return present(
        {
            "model": request.model,
            "messages": messages,
            "temperature": request.temperature,
            "max_completion_tokens" if request.renamed_cap else "max_tokens": request.max_tokens,
            "tools": [{"type": "function", "function": tool._asdict()} for tool in talk.tools] or None,
            "tool_choice": "none" if talk.must_answer else None,
            "stream": False,
        }
    )


def calls_of(message: Body) -> list[Call]:
    return [
        Call(each.get("id") or "", str(each["function"]["name"]), each["function"].get("arguments"))
        for each in message.get("tool_calls") or []
    ]


def _write_with_mark(request: Request) -> Body:
    body = write(request)
    # OpenRouter's name for Anthropic's models, which cache only up to a mark.
    if request.model.startswith("anthropic/"):
        mark = {"cache_control": {"type": "ephemeral"}}
        body["messages"][0]["content"] = [{"type": "text", "text": request.prompt.system} | mark]
    return body


def _read(body: Body) -> Reply:
    choice = body["choices"][0]
    return Reply(
        text_of(choice["message"].get("content")),
        cut_off=choice.get("finish_reason") == "length",
        calls=calls_of(choice["message"]),
        message=present(choice["message"]) | {"role": "assistant"},
        usage=Usage(
            input_tokens=count(body, "usage", "prompt_tokens"),
            cached_tokens=count(body, "usage", "prompt_tokens_details", "cached_tokens"),
            output_tokens=count(body, "usage", "completion_tokens"),
        ),
    )


DIALECT = Dialect("", lambda _model: "chat/completions", bearer, _write_with_mark, _read)
