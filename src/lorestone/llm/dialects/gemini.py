"""Gemini's generateContent."""

from urllib.parse import quote

from lorestone.core.connection import Usage
from lorestone.llm.dialects import Body, Call, Dialect, Reply, Request, count, present


def _path(model: str) -> str:
    return f"models/{quote(model.removeprefix('models/'), safe='')}:generateContent"


def _headers(key: str) -> dict[str, str]:
    return {"x-goog-api-key": key} if key else {}


def _write(request: Request) -> Body:
    prompt, talk = request.prompt, request.talk
    contents: list[Body] = [
        {"role": "user" if role == "user" else "model", "parts": [{"text": text}]}
        for role, text in request.said
    ]
    for message, results in talk.rounds:
        contents += [message, {"role": "user", "parts": [_result(*each) for each in results]}]
    # It refuses an object with no properties.
    declared = [
        present(
            tool._asdict() | {"parameters": tool.parameters if tool.parameters.get("properties") else None}
        )
        for tool in talk.tools
    ]
    sampling = {"temperature": request.temperature, "maxOutputTokens": request.max_tokens}
    return present(
        {
            "systemInstruction": {"parts": [{"text": prompt.system}]},
            "contents": contents,
            "generationConfig": present(sampling),
            "tools": [{"functionDeclarations": declared}] if declared else None,
            "toolConfig": {"functionCallingConfig": {"mode": "NONE"}} if talk.must_answer else None,
        }
    )


def _result(call: Call, text: str) -> Body:
    return {
        "functionResponse": present({"id": call.id or None, "name": call.name, "response": {"output": text}})
    }


def _read(body: Body) -> Reply:
    # A prompt that its filter blocks gets no candidate, and an answer that it blocks has no content.
    candidate = {} if "blockReason" in body.get("promptFeedback", {}) else body["candidates"][0]
    parts = candidate.get("content", {}).get("parts", [])
    calls = [part["functionCall"] for part in parts if "functionCall" in part]
    counts = body.get("usageMetadata")
    return Reply(
        "".join(part.get("text", "") for part in parts if not part.get("thought")),
        cut_off=candidate.get("finishReason") == "MAX_TOKENS",
        calls=[Call(each.get("id", ""), str(each["name"]), each.get("args")) for each in calls],
        message={"role": "model", "parts": parts},
        usage=Usage(
            input_tokens=count(counts, "promptTokenCount"),
            cached_tokens=count(counts, "cachedContentTokenCount"),
            output_tokens=count(counts, "candidatesTokenCount") + count(counts, "thoughtsTokenCount"),
        ),
    )


DIALECT = Dialect("https://generativelanguage.googleapis.com/v1beta", _path, _headers, _write, _read)
