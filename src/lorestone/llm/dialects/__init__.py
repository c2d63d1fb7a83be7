"""One module for each provider API, with its `DIALECT`. None does any I/O."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal, NamedTuple

from lorestone.core.connection import Prompt, Provider, Usage

Body = dict[str, Any]


class Tool(NamedTuple):
    name: str
    description: str
    # A JSON schema.
    parameters: Body


class Call(NamedTuple):
    # Empty where the provider gives none.
    id: str
    name: str
    # An object, or its JSON.
    arguments: object


class Round(NamedTuple):
    """A model's calls, and what each gave."""

    # Its message as it came, so that signatures and reasoning go back untouched.
    message: Body
    results: Sequence[tuple[Call, str]]


class Said(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True, slots=True)
class Talk:
    """What makes a question part of a conversation."""

    tools: Sequence[Tool] = ()
    # Before the question, in turns that alternate from the user's. Finished turns need no signatures.
    earlier: Sequence[Said] = ()
    # Since the question.
    rounds: Sequence[Round] = ()
    # The tools stay declared, as providers demand once one was called, and may not be used.
    must_answer: bool = False


@dataclass(frozen=True, slots=True)
class Request:
    prompt: Prompt
    model: str
    # None leaves it to the provider.
    temperature: float | None
    max_tokens: int
    talk: Talk = field(default_factory=Talk)
    # OpenAI's reasoning models refuse `max_tokens`, and many other servers know no other name for it.
    renamed_cap: bool = False

    @property
    def said(self) -> list[Said]:
        return [*self.talk.earlier, Said("user", self.prompt.question)]


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    # It reached the token cap.
    cut_off: bool = False
    calls: Sequence[Call] = ()
    usage: Usage = field(default_factory=Usage)
    # For a `Round`.
    message: Body = field(default_factory=dict)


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
