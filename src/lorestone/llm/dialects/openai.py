"""OpenAI's chat completions, as OpenRouter, Ollama, llama.cpp, KoboldCpp and LM Studio speak them too."""

from lorestone.llm.dialects import Body, Dialect, Reply, Request, count, present, text_of
from lorestone.model.connection import Usage


def bearer(key: str) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def write(request: Request) -> Body:
    prompt, tool = request.prompt, request.tool
    return present(
        {
            "model": request.model,
            "messages": [
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": prompt.question},
            ],
            "temperature": request.temperature,
            "max_completion_tokens" if request.renamed_cap else "max_tokens": request.max_tokens,
            "tools": tool and [{"type": "function", "function": tool._asdict()}],
            "stream": False,
        }
    )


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
        called_tool=bool(choice["message"].get("tool_calls")),
        usage=Usage(
            input_tokens=count(body, "usage", "prompt_tokens"),
            cached_tokens=count(body, "usage", "prompt_tokens_details", "cached_tokens"),
            output_tokens=count(body, "usage", "completion_tokens"),
        ),
    )


DIALECT = Dialect("", lambda _model: "chat/completions", bearer, _write_with_mark, _read)
