"""What a model is asked, and what it says."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from lorestone.core.connection import Prompt, Usage

if TYPE_CHECKING:
    from pydantic_ai import ModelMessage, ModelResponse, ToolDefinition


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
