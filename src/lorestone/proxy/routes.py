"""The proxy's addresses: `[/c/CAMPAIGN][/via/CONNECTION]`, and then the provider's own path."""

import re
from typing import NamedTuple

from lorestone.core.errors import NotFoundError
from lorestone.proxy.dialects import Body, Dialect, anthropic, completion, openai

# Clients add /v1 themselves, to an address that people paste with its own.
_ADDRESS = re.compile(
    r"(?:/c/(?P<campaign>[^/]+))?(?:/via/(?P<connection>[^/]+))?(?P<v1>(?:/v1)*)(?:/+(?P<path>.*))?",
    re.DOTALL,
)
_DIALECTS = {
    **{
        each.path.lstrip("/"): each
        for each in (
            *(openai.DIALECT, anthropic.DIALECT, completion.OPENAI),
            *(completion.KOBOLDCPP, completion.KOBOLDCPP_STREAM, completion.LLAMA_CPP, completion.OLLAMA),
        )
    },
    "api/latest/generate": completion.KOBOLDCPP,
}
# What clients ask a server beside its replies, which goes on untouched. None of it changes the server.
_GETS = (
    *("models", "model", "model/list", "internal/model/info", "/props", "/api/tags", "/api/version"),
    *("/api/v1/model", "/api/v1/info/version", "/api/v1/config/max_length"),
    *("/api/v1/config/max_context_length", "/api/extra/version", "/api/extra/true_max_context_length"),
    *("/api/extra/perf", "/api/extra/generate/check"),
)
_POSTS = (
    *("internal/encode", "token/encode", "/tokenize"),
    *("/api/extra/tokencount", "/api/extra/abort", "/api/extra/generate/check"),
)
_PLAIN = {
    (method, path.lstrip("/")): path for method, paths in (("GET", _GETS), ("POST", _POSTS)) for path in paths
}
_NAMES = {
    "responses": "OpenAI's Responses API",
    "embeddings": "embeddings",
    "images/generations": "image generation",
    "audio/speech": "speech",
    "audio/transcriptions": "transcription",
    "api/chat": "Ollama's own chat API",
    "messages/count_tokens": "Anthropic's token count",
}
_KNOWN = {*_DIALECTS, *_NAMES, *(path for _, path in _PLAIN)}


class Route(NamedTuple):
    campaign: str | None
    connection: str | None
    path: str

    def dialect(self, method: str) -> Dialect | None:
        """Of a request for a reply. Posted to the address itself, it is a chat's until its body is read."""
        return (_DIALECTS.get(self.path) if self.path else openai.DIALECT) if method == "POST" else None

    def dialect_by_body(self, dialect: Dialect, body: Body, header_names: list[bytes]) -> Dialect:
        if self.path:
            return dialect
        if b"anthropic-version" in header_names:
            return anthropic.DIALECT
        return completion.OPENAI if "prompt" in body and "messages" not in body else dialect

    def plain_path(self, method: str) -> str:
        """As a dialect's. Raises for a route that is not relayed."""
        if path := _PLAIN.get((method, self.path)):
            return path
        if not self.path or self.path in _DIALECTS:
            raise NotFoundError("This address is for a chat client, which posts to it. Paste it there.")
        name = f" ({_NAMES[self.path]})" if self.path in _NAMES else ""
        raise NotFoundError(
            f"Lorestone doesn't relay {method} /{self.path:.100}{name}. It relays /v1/chat/completions, "
            "/v1/messages, /v1/completions, and the generate routes of KoboldCpp, llama.cpp and Ollama. "
            "Choose one of those in your client, or give it the provider's own address for this."
        )


def route_of(path: str) -> Route | None:
    """`None` for a path that is not the proxy's."""
    if (found := _ADDRESS.fullmatch(path.rstrip("/"))) is None:
        return None
    rest = found["path"] or ""
    foreign = ("api/",) if found["campaign"] else ("api/v1/", "api/extra/")
    is_ours = found["v1"] or found["connection"] or rest.startswith(foreign) or rest in _KNOWN
    return Route(found["campaign"], found["connection"], rest) if is_ours else None
