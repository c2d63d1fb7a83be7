"""Connections to models, what is asked of them, and what that has cost."""

from typing import Any, Literal

from pydantic import Field, field_validator

from lorestone.core.entry import Frozen
from lorestone.core.text import well_formed

Provider = Literal["openai", "anthropic", "gemini", "cohere"]
Feature = Literal[
    "memory",
    "controller",
    "tree",
    "scribe",
    "suggestions",
    "keys",
    "librarian",
    "keeper",
    "summaries",
    "review",
]


class Connection(Frozen):
    """A named way to reach a model. Its key is kept elsewhere."""

    name: str
    provider: Provider = "openai"
    url: str = ""
    model: str = ""
    # It has no address of its own, and uses the provider, model and key of the chat at the proxy.
    borrow: bool = False


class ConnectionTest(Frozen):
    """What came of trying a connection."""

    name: str
    reachable: bool
    calls_tools: bool = False
    milliseconds: int = 0
    problem: str = ""


class Usage(Frozen):
    """Tokens are the provider's count, or an estimate where it gives none."""

    calls: int = 0
    # Of the calls.
    failures: int = 0
    # Answers that were remembered, and so took no call.
    cache_hits: int = 0
    input_tokens: int = 0
    # Of the input tokens, those that the provider read from its prompt cache.
    cached_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})


class Prompt(Frozen):
    """One question to a model. The parts that change least come first, for the provider's cache."""

    instructions: str
    # What many questions share, such as an outline.
    reference: str = ""
    question: str
    # A JSON schema that the answer is held to, where the provider can do that.
    form: dict[str, Any] | None = Field(None, exclude=True)

    @field_validator("instructions", "reference", "question")
    @classmethod
    def _well_formed(cls, text: str) -> str:
        return well_formed(text)

    @property
    def system(self) -> str:
        return "\n\n".join(filter(None, (self.instructions, self.reference)))

    @property
    def text(self) -> str:
        return f"{self.system}\n\n{self.question}"
