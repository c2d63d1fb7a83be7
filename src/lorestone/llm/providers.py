"""Which of pydantic-ai's models speaks for an endpoint, and the one way out that it is given."""

import json
import re
from functools import cache
from importlib import import_module
from typing import Any

import httpx2
from pydantic_ai.models import Model

from lorestone.core.text import well_formed
from lorestone.llm.endpoint import APIS, Endpoint

# The SDKs demand a key, and would otherwise take one from the environment. It is never sent.
_NO_KEY = "unused"
_SDK_HEADERS = ("content-type", "anthropic-version", "anthropic-beta")
_DEEPSEEK = re.compile(r"deepseek-(chat|reasoner|flash|v\d)[^:]*")


class Outlet(httpx2.AsyncBaseTransport):
    """Sends an SDK's body to the endpoint's address with the endpoint's key, and nothing else of the SDK's.

    Left alone, the SDKs add headers from the environment and about the machine, and follow redirects.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        # How the latest request went.
        self.outcome: httpx2.Response | Exception | None = None

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        endpoint, body = self._endpoint, json.loads(await request.aread())
        path = "responses" if "input" in body else APIS[endpoint.provider].path(endpoint.model)
        # It is the default, and Cohere has no word for it.
        if body.get("tool_choice") == "auto":
            del body["tool_choice"]
        elif endpoint.provider == "cohere" and "tool_choice" in body:
            body["tool_choice"] = "NONE"
        if path == "responses":
            # Unlike a chat completion, it is kept at OpenAI by default.
            body["store"] = False
        headers = {name: request.headers[name] for name in _SDK_HEADERS if name in request.headers}
        headers |= {"user-agent": "lorestone", **endpoint.headers}
        try:
            # Built apart from the client, it carries no cookie.
            sent = httpx2.Request("POST", endpoint.address(path), headers=headers, content=json.dumps(body))
            self.outcome = response = await _client().send(sent)
        except Exception as error:
            self.outcome = error
            raise
        answer = response.text
        if response.is_success:
            answer = json.dumps(_completed(path, response.json()), ensure_ascii=False)
        wait = {name: value for name, value in response.headers.items() if name.startswith("retry-after")}
        headers = {"content-type": "application/json", **wait}
        return httpx2.Response(response.status_code, headers=headers, text=well_formed(answer))


def load(endpoint: Endpoint) -> None:
    """Import its SDK, which takes seconds that no model should be blamed for."""
    sdk = {"anthropic": "anthropic", "gemini": "google"}.get(endpoint.provider, "openrouter")
    import_module(f"pydantic_ai.models.{sdk}")


def is_deepseek(endpoint: Endpoint) -> bool:
    return endpoint.provider == "openai" and bool(_DEEPSEEK.fullmatch(endpoint.model))


def model_for(endpoint: Endpoint, outlet: Outlet, *, tools: bool, renamed_cap: bool) -> Model:
    client = httpx2.AsyncClient(transport=outlet, timeout=None, trust_env=False)
    given: dict[str, Any] = {"api_key": _NO_KEY, "base_url": endpoint.url, "http_client": client}
    if endpoint.provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(endpoint.model, provider=AnthropicProvider(**given))
    if endpoint.provider == "gemini":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel(endpoint.model.removeprefix("models/"), provider=GoogleProvider(**given))
    return _openai_model(endpoint, given, tools, renamed_cap)


def _openai_model(endpoint: Endpoint, given: dict[str, Any], tools: bool, renamed_cap: bool) -> Model:
    """Cohere's too, whose requests are OpenAI's. Its own SDK can't be installed beside tokenizers 1."""
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.deepseek import DeepSeekProvider
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    name = endpoint.model
    if name.startswith("anthropic/") or (endpoint.host == "openrouter.ai" and "/" in name):
        return OpenRouterModel(name, provider=OpenRouterProvider(**given))
    if is_deepseek(endpoint):
        return OpenAIChatModel(name, provider=DeepSeekProvider(**given))
    known = OpenAIProvider.model_profile(name) or {}
    if not known.get("openai_supports_reasoning"):
        # Many servers know the cap only as `max_tokens`.
        profile = OpenAIModelProfile(
            openai_chat_supports_max_completion_tokens=renamed_cap, supports_json_schema_output=True
        )
        return OpenAIChatModel(name, provider=OpenAICompatibleProvider("lorestone", profile=profile, **given))
    refuses_tools = known.get("openai_chat_function_tools_require_reasoning_off")
    if tools and refuses_tools and known.get("thinking_enabled_by_default"):
        return OpenAIResponsesModel(name, provider=OpenAIProvider(**given))
    return OpenAIChatModel(name, provider=OpenAIProvider(**given))


@cache
def _client() -> httpx2.AsyncClient:
    # An idle connection that the server has just closed would count as a failure of the model.
    return httpx2.AsyncClient(timeout=None, limits=httpx2.Limits(max_connections=None, keepalive_expiry=2))


def _completed(path: str, body: Any) -> Any:
    """A chat completion with the fields that pydantic-ai demands and small servers leave out."""
    if path == "chat":
        counts = body.get("usage", {}).get("tokens", {})
        finish = "length" if body.get("finish_reason") == "MAX_TOKENS" else "stop"
        body = {
            "choices": [{"message": body["message"], "finish_reason": finish}],
            "usage": {
                "prompt_tokens": int(counts.get("input_tokens", 0)),
                "completion_tokens": int(counts.get("output_tokens", 0)),
                "prompt_tokens_details": {
                    "cached_tokens": int(body.get("usage", {}).get("cached_tokens", 0))
                },
            },
        }
    elif path != "chat/completions":
        return body
    choice = body["choices"][0] | {"index": 0}
    choice["message"]["role"] = "assistant"
    for call in choice["message"].get("tool_calls") or ():
        call["id"] = call.get("id") or ""
        if not isinstance(arguments := call["function"].get("arguments"), str):
            call["function"]["arguments"] = json.dumps(arguments or {})
    counted = {name: count for name, count in (body.get("usage") or {}).items() if count is not None}
    usage = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0} | counted
    return {
        "id": "",
        "object": "chat.completion",
        "model": "",
        "provider": "",
        "choices": [choice],
        "usage": usage,
    }
