"""Where a model answers, what it is asked and what it says."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import parse_qsl, quote, urlsplit, urlunsplit

from lorestone.core.connection import Prompt, Provider, Usage

if TYPE_CHECKING:
    from pydantic_ai import ModelMessage, ModelResponse, ToolDefinition

# The headers in which providers take a key.
KEY_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")


class Api(NamedTuple):
    # Empty where many servers speak it.
    default_url: str
    route: str
    key_header: str = "authorization"

    def path(self, model: str) -> str:
        """Below the base URL."""
        return self.route.format(quote(model.removeprefix("models/"), safe=""))

    def headers(self, key: str) -> dict[str, str]:
        scheme = "Bearer " if self.key_header == "authorization" else ""
        return {self.key_header: scheme + key} if key else {}


APIS: dict[Provider, Api] = {
    "openai": Api("", "chat/completions"),
    "anthropic": Api("https://api.anthropic.com/v1", "messages", "x-api-key"),
    "gemini": Api(
        "https://generativelanguage.googleapis.com/v1beta", "models/{}:generateContent", "x-goog-api-key"
    ),
    "cohere": Api("https://api.cohere.com/v2", "chat"),
}


@dataclass(frozen=True, slots=True)
class Endpoint:
    """It holds keys, so it lives in memory only and shows no more than its host."""

    provider: Provider
    url: str = field(repr=False)
    model: str
    headers: Mapping[str, str] = field(repr=False)

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def address(self, path: str) -> str:
        parts = urlsplit(self.url)
        return urlunsplit(parts._replace(path=f"{parts.path.rstrip('/')}/{path}", fragment=""))

    def without_keys(self, text: str) -> str:
        """Some providers quote the key in their errors."""
        parts = urlsplit(self.url)
        keys = [self.headers.get(name, "").rpartition(" ")[2] for name in KEY_HEADERS]
        for key in filter(None, [*keys, parts.password, *(value for _, value in parse_qsl(parts.query))]):
            text = text.replace(key, "…")
        return text


@dataclass(frozen=True, slots=True)
class Talk:
    """What makes a question part of a conversation."""

    tools: "list[ToolDefinition]" = field(default_factory=list)
    # With the question and the instructions. Empty where the prompt is all.
    messages: "list[ModelMessage]" = field(default_factory=list)
    # The tools stay declared, as providers demand once one was called, and may not be used.
    must_answer: bool = False


@dataclass(frozen=True, slots=True)
class Request:
    prompt: Prompt
    temperature: float
    max_tokens: int
    talk: Talk = field(default_factory=Talk)


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    # It reached the token cap.
    cut_off: bool
    usage: Usage
    response: "ModelResponse"
