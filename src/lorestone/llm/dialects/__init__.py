"""One module for each provider API, with its `DIALECT`. None does any I/O."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple

from lorestone.model.connection import Prompt, Provider, Usage

Body = dict[str, Any]


class Tool(NamedTuple):
    name: str
    description: str
    # A JSON schema.
    parameters: Body


@dataclass(frozen=True, slots=True)
class Request:
    prompt: Prompt
    model: str
    # None leaves it to the provider.
    temperature: float | None
    max_tokens: int
    tool: Tool | None = None
    # OpenAI's reasoning models refuse `max_tokens`, and many other servers know no other name for it.
    renamed_cap: bool = False


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    # It reached the token cap.
    cut_off: bool = False
    called_tool: bool = False
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True, slots=True)
class Dialect:
    # Empty where many servers speak it.
    default_url: str
    # Below the base URL, for a model.
    path: Callable[[str], str]
    # For a key, which may be empty.
    headers: Callable[[str], dict[str, str]]
    write: Callable[[Request], Body]
    # May raise what indexing into JSON of the wrong shape raises.
    read: Callable[[Body], Reply]


def dialect_of(provider: Provider) -> Dialect:
    dialect: Dialect = import_module(f"{__name__}.{provider}").DIALECT
    return dialect


def present(fields: Mapping[str, Any]) -> Body:
    return {name: value for name, value in fields.items() if value is not None}


def text_of(content: Any) -> str:
    """Content is a string, or blocks of which some are text."""
    if isinstance(content, str):
        return content
    return "".join(block["text"] for block in content or [] if block["type"] == "text")


def count(counts: Any, *path: str) -> int:
    """A count that is missing or no number is 0: the answer is no worse for it."""
    for step in path:
        counts = counts.get(step) if isinstance(counts, dict) else None
    return int(counts) if isinstance(counts, int | float) and 0 <= counts < 1e12 else 0
