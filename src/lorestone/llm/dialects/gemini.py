"""Gemini's generateContent."""

from urllib.parse import quote

from lorestone.llm.dialects import Body, Dialect, Reply, Request, count, present
from lorestone.model.connection import Usage


def _path(model: str) -> str:
    return f"models/{quote(model.removeprefix('models/'), safe='')}:generateContent"


def _headers(key: str) -> dict[str, str]:
    return {"x-goog-api-key": key} if key else {}


def _write(request: Request) -> Body:
    prompt, tool = request.prompt, request.tool
    sampling = {"temperature": request.temperature, "maxOutputTokens": request.max_tokens}
    return present(
        {
            "systemInstruction": {"parts": [{"text": prompt.system}]},
            "contents": [{"role": "user", "parts": [{"text": prompt.question}]}],
            "generationConfig": present(sampling),
            "tools": tool and [{"functionDeclarations": [tool._asdict()]}],
        }
    )


def _read(body: Body) -> Reply:
    # A prompt that its filter blocks gets no candidate, and an answer that it blocks has no content.
    candidate = {} if "blockReason" in body.get("promptFeedback", {}) else body["candidates"][0]
    parts = candidate.get("content", {}).get("parts", [])
    counts = body.get("usageMetadata")
    return Reply(
        "".join(part.get("text", "") for part in parts if not part.get("thought")),
        cut_off=candidate.get("finishReason") == "MAX_TOKENS",
        called_tool=any("functionCall" in part for part in parts),
        usage=Usage(
            input_tokens=count(counts, "promptTokenCount"),
            cached_tokens=count(counts, "cachedContentTokenCount"),
            output_tokens=count(counts, "candidatesTokenCount") + count(counts, "thoughtsTokenCount"),
        ),
    )


DIALECT = Dialect("https://generativelanguage.googleapis.com/v1beta", _path, _headers, _write, _read)
