"""What a server says of itself: its models, and the context that each is run with."""

import re
import ssl
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit, urlunsplit

import httpx

from lorestone.llm.endpoint import Endpoint

_SECONDS = 3
# OpenRouter and Together; vLLM; Groq; Mistral; Anthropic; Gemini.
_LISTED_AS = (
    "context_length",
    "max_model_len",
    "context_window",
    "max_context_length",
    "max_input_tokens",
    "inputTokenLimit",
)
# Who a model list names as owner, where a local server is reached through a tunnel.
_LOCAL_OWNERS = ("llamacpp", "koboldcpp", "library", "organization_owner")
# An answer may have any shape.
_MISREAD = (LookupError, TypeError, AttributeError, ValueError, RecursionError)


class Told(NamedTuple):
    """0 where the server doesn't say."""

    tokens: int = 0
    # The local server that answered on a route of its own. Empty for a list of models.
    program: str = ""


@dataclass(frozen=True, slots=True)
class Server:
    """Its calls raise `httpx.HTTPError` if it can't be reached. They go to its own host, and no other."""

    endpoint: Endpoint
    # Seconds that it may take to load a model.
    patience: float | None = _SECONDS

    def models(self) -> list[dict[str, Any]]:
        with suppress(*_MISREAD):
            answer = self._ask(self.endpoint.address("models"))
            listed = answer if isinstance(answer, list) else answer.get("data") or answer["models"]
            return [each for each in listed if isinstance(each, dict)]
        return []

    def context(self, program: str = "") -> Told:
        """`program` is the one that answered before, which saves asking for the others."""
        if program and (told := self._by_own_route(program)):
            return told
        listed = self.models()
        is_local = self.endpoint.url.startswith("http:") or any(
            each.get("owned_by") in _LOCAL_OWNERS for each in listed
        )
        # A list gives the most that a model can take, and a local server seldom runs it with that.
        if is_local and (told := next(filter(None, map(self._by_own_route, _OWN_ROUTES)), None)):
            return told
        model = _named(listed, self.endpoint.model) or {}
        return Told(next(filter(None, (_count(model.get(name)) for name in _LISTED_AS)), 0))

    def _by_own_route(self, program: str) -> Told | None:
        with suppress(*_MISREAD):
            return Told(_count(_OWN_ROUTES[program](self)), program)
        return None

    def get(self, path: str, **query: str) -> Any:
        return self._ask(httpx.URL(beside(self.endpoint.url, path)).copy_merge_params(query))

    def post(self, path: str, body: object) -> Any:
        return self._ask(beside(self.endpoint.url, path), body)

    def _ask(self, address: httpx.URL | str, body: object = None) -> Any:
        headers = {"user-agent": "lorestone", **self.endpoint.headers}
        headers |= {"anthropic-version": "2023-06-01"} if self.endpoint.provider == "anthropic" else {}
        # Built apart from the client, it carries no cookie.
        request = httpx.Request("POST" if body else "GET", address, headers=headers, json=body)
        request.extensions["timeout"] = httpx.Timeout(self.patience if body else _SECONDS).as_dict()
        answer = _client().send(request)
        return answer.json() if answer.is_success else None


def beside(base: str, path: str) -> str:
    """A local server's own routes stand beside its `/v1`, not under it."""
    parts = urlsplit(base)
    root = re.sub(r"(?:/api)?(?:/v1)?/*$", "", parts.path)
    return urlunsplit(parts._replace(path=f"{root}/{path}", fragment=""))


def _koboldcpp(server: Server) -> object:
    return server.get("api/extra/true_max_context_length")["value"]


def _llama_cpp(server: Server) -> object:
    # As a router of several models, it answers for the one that is named.
    return server.get("props", model=server.endpoint.model)["default_generation_settings"]["n_ctx"]


def _ollama(server: Server) -> object:
    """It chooses a context as it loads a model, which a request with no prompt makes it do."""
    list(server.get("api/ps")["models"])
    server.post("api/generate", {"model": server.endpoint.model})
    loaded = _named(server.get("api/ps")["models"], server.endpoint.model, or_only=False)
    return loaded and loaded.get("context_length")


def _lm_studio(server: Server) -> object:
    listed = [each for each in server.get("api/v0/models")["data"] if each["state"] == "loaded"]
    loaded = _named(listed, server.endpoint.model, or_only=False)
    return loaded and loaded.get("loaded_context_length")


# KoboldCpp comes first, since it answers some of the others' routes too.
_OWN_ROUTES: dict[str, Callable[[Server], object]] = {
    "KoboldCpp": _koboldcpp,
    "llama.cpp": _llama_cpp,
    "Ollama": _ollama,
    "LM Studio": _lm_studio,
}


def _named(listed: list[dict[str, Any]], model: str, *, or_only: bool = True) -> dict[str, Any] | None:
    """A server of one model may take any name for it."""
    # OpenRouter's variants, such as `:nitro`, aren't all listed.
    names = [model, f"{model}:latest", f"models/{model}", *[model.rpartition(":")[0]] * or_only]
    by_name = {str(each.get("id") or each.get("name")).casefold(): each for each in listed}
    only = listed[0] if or_only and len(listed) == 1 else None
    return next(filter(None, (by_name.get(name.casefold()) for name in names)), only)


def _count(value: object) -> int:
    return value if isinstance(value, int) and value >= 256 else 0


@cache
def trusted_roots() -> ssl.SSLContext:
    """Shared, since reading the certificates takes a tenth of a second."""
    return httpx.create_ssl_context()


@cache
def _client() -> httpx.Client:
    # llama.cpp closes connections that it has promised to keep.
    return httpx.Client(verify=trusted_roots(), limits=httpx.Limits(max_keepalive_connections=0))
