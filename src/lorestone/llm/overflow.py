"""How providers say that a prompt is too long. They agree on no code for it, so it is told by its wording."""

import re
from typing import NamedTuple

from lorestone.core.errors import UnavailableError

_TOO_LONG = re.compile(
    r"context[ _-](?:length|size|window|limit)|maximum context|(?:prompt|input) (?:is )?too long"
    r"|too many (?:input )?tokens|exceeds the maximum number of tokens|maximum (?:model|prompt) length"
    r"|reduce the length of the (?:messages|prompt)|tokens \+ `?max_new_tokens|exceeded model token limit"
    r"|prompt exceeds max length|range of input length|maximum allowed input length",
    re.IGNORECASE,
)
_NUMBER = r"(\d{1,3}(?:,\d{3}){1,2}|\d{3,8})\b"


def _wordings(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(each.replace("#", _NUMBER), re.IGNORECASE) for each in patterns]


_SIZES = _wordings(
    # llama.cpp, and LM Studio on top of it
    r"n_ctx\W+#",
    # Anthropic
    r"> #",
    # OpenAI, OpenRouter, vLLM, DeepSeek, Together, xAI, LM Studio
    r"(?:context|prompt|model|input) (?:length|size|window)(?: is| of)?(?: only)? \(?#",
    # Mistral
    r"# maximum context length",
    # Kimi, Gemini, Qwen, and Hugging Face's server
    r"(?:token limit: |tokens allowed \(?|should be \[1, |must be <= )#",
)
# Only those that count the prompt without the reply.
_COUNTS = _wordings(
    r"n_prompt_tokens\W+#",
    r"too long: # tokens",
    r"(?:resulted in|contains|input token count \(|input \() ?#",
    r"# (?:in (?:the|your) (?:messages|prompt)|of text input|input tokens)",
)


class Overflow(NamedTuple):
    """In the model's own tokens. What the provider didn't say is 0."""

    context: int = 0
    prompt: int = 0


class TooLongError(UnavailableError):
    def __init__(self, message: str, overflow: Overflow) -> None:
        super().__init__(message)
        self.overflow = overflow


def overflow_in(complaint: str) -> Overflow | None:
    if not _TOO_LONG.search(complaint):
        return None
    complaint = complaint.replace("\\u003e", ">").replace("\\u003c", "<")
    return Overflow(_first(_SIZES, complaint), _first(_COUNTS, complaint))


def _first(wordings: list[re.Pattern[str]], complaint: str) -> int:
    found = next(filter(None, (each.search(complaint) for each in wordings)), None)
    return int(found[1].replace(",", "")) if found else 0
