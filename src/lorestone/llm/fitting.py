"""Bringing one of Lorestone's own calls within its model's context. No I/O."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from lorestone.core.tokens import estimate_tokens, opening
from lorestone.llm.endpoint import Request
from lorestone.llm.limits import Sample
from lorestone.llm.pacing import NotCalledError

# What a chat template adds.
_AROUND = 48
_GAP = " […]"
_SHORTEST_PART = 16


def room_in(context: int, cap: int, scale: float) -> int:
    """The estimated tokens that a prompt may take, so that the answer has its share."""
    return int((context - min(cap, context // 3)) / scale) - _AROUND


def sample_of(request: Request) -> Sample:
    talk = request.talk
    said = map(_text_of, _parts(request)) if talk.messages else [request.prompt.question]
    text = "\n".join([request.prompt.system, *said])
    tools = "".join(f"{each.name} {each.description} {each.parameters_json_schema}" for each in talk.tools)
    return Sample(text, estimate_tokens(text + tools) + _AROUND)


def fitted(request: Request, context: int, scale: float) -> Request:
    """Features size what they ask by `room_in`. This trims what is still over, and caps the answer."""
    over = sample_of(request).tokens - _AROUND - room_in(context, request.max_tokens, scale)
    if over > 0:
        request = (_with_shorter_results if request.talk.messages else _with_shorter_question)(request, over)
    taken = round(sample_of(request).tokens * scale)
    if context - taken < min(request.max_tokens, context // 8):
        raise NotCalledError(
            f"The question takes about {taken} tokens, and the model's context is {context}. "
            "Run the model with a larger context, or use another."
        )
    # KoboldCpp keeps the whole cap free, by cutting the front of the prompt.
    return replace(request, max_tokens=min(request.max_tokens, context - taken))


def _with_shorter_question(request: Request, over: int) -> Request:
    paragraphs = request.prompt.question.split("\n\n")
    # An answer to less than half of a question would pass for an answer to all of it.
    if 2 * over > estimate_tokens(request.prompt.question):
        return request
    question = "\n\n".join(map(_shortener(paragraphs, over), paragraphs))
    return replace(request, prompt=request.prompt.model_copy(update={"question": question}))


def _with_shorter_results(request: Request, over: int) -> Request:
    """The model can call a tool again for what it now lacks."""
    shorten = _shortener([_text_of(part) for part in _parts(request) if _is_result(part)], over)

    def shortened(part: Any) -> Any:
        return replace(part, content=shorten(_text_of(part))) if _is_result(part) else part

    earlier: list[Any] = request.talk.messages
    messages = [replace(each, parts=list(map(shortened, each.parts))) for each in earlier]
    return replace(request, talk=replace(request.talk, messages=messages))


def _shortener(texts: Sequence[str], over: int) -> Callable[[str], str]:
    """It cuts the longest to one length, the greatest that saves enough."""
    sizes = list(map(estimate_tokens, texts))
    most, mark = max(sizes, default=0), estimate_tokens(_GAP)
    while most > _SHORTEST_PART and sum(max(size - most, 0) for size in sizes) < over:
        most -= max(most // 50, 1)
    return lambda text: text if estimate_tokens(text) <= most else opening(text, most - mark) + _GAP


def _parts(request: Request) -> Iterator[Any]:
    return (part for message in request.talk.messages for part in message.parts)


def _is_result(part: Any) -> bool:
    return bool(part.part_kind == "tool-return")


def _text_of(part: Any) -> str:
    return str(getattr(part, "content", None) or getattr(part, "args", ""))
