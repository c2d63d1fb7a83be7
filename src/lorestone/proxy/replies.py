"""An answer on its way to the client, the provider's or Lorestone's own, and reading it as it passes."""

import asyncio
import json
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from typing import Any

from pydantic_core import from_json

from lorestone.core.errors import UnavailableError
from lorestone.llm.overflow import Overflow, overflow_in
from lorestone.proxy.dialects import Body, Dialect, StreamEvent
from lorestone.proxy.upstream import Headers

_OF_TOOLS = re.compile(r"tool|function", re.IGNORECASE)
_STREAMED_ERROR = re.compile(rb"event: ?error|error:")
_USAGE_ALONE = re.compile(rb'^data: ?\{.*"choices": ?\[\].*(?:\r?\n){0,2}', re.MULTILINE)
# A client or a proxy on the way may give up on an answer that doesn't begin.
_HELD_SECONDS = 20

_KEEP_ALIVE = b": keep-alive\n\n"


def complaint_in(status: int, start: bytes) -> str:
    """What the start of an answer says is wrong, if anything. Some providers say so inside a 200."""
    if status >= 400:
        return start.decode(errors="replace") or str(status)
    if b"error" not in start:
        return ""
    for line in [start] if start.lstrip().startswith(b"{") and is_json(start) else start.splitlines():
        with suppress(ValueError):
            if _STREAMED_ERROR.match(line) or _is_error(decoded(line.removeprefix(b"data:"))):
                return start[start.index(line) :].decode(errors="replace")
    return ""


def _is_error(event: object) -> bool:
    return isinstance(event, dict) and bool(event.get("error"))


def overflow_of(status: int, start: bytes) -> Overflow | None:
    """Where the answer refuses the prompt for its length."""
    return overflow_in(complaint_in(status, start)) if status in (200, 400, 413, 422, 500) else None


def is_too_long(status: int, start: bytes) -> bool:
    return overflow_of(status, start) is not None


def refuses_tools(status: int, start: bytes) -> bool:
    """Whether a request with tools may have been refused for them. Only asking without can tell."""
    failed = status in (200, 404, 500, 501)
    return status in (400, 422) or (failed and _OF_TOOLS.search(complaint_in(status, start)) is not None)


def without_usage(chunk: bytes) -> bytes:
    """Less the event that only Lorestone asked for. It has no choices, which some clients can't read."""
    return _USAGE_ALONE.sub(b"", chunk) if b'"usage"' in chunk else chunk


async def first_event(chunks: AsyncIterator[bytes]) -> bytes:
    """With the comments ahead of it. OpenRouter sends those at once, and only then any refusal."""
    start, deadline = b"", time.monotonic() + _HELD_SECONDS
    async for chunk in chunks:
        start += chunk
        lines = chunk.splitlines()
        if time.monotonic() > deadline or any(
            each and not each.startswith((b":", b"event:")) for each in lines
        ):
            break
    return start


class StreamCheck:
    """Lets a stream through in whole lines, up to one that no client could read."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._unfinished = b""
        self._is_stream = self._has_ended = False
        self.fault = ""

    def feed(self, chunk: bytes) -> bytes:
        lines = (self._unfinished + chunk).splitlines(keepends=True)
        self._unfinished = lines.pop() if lines and lines[-1][-1] not in b"\r\n" else b""
        for number, line in enumerate(lines):
            self._has_ended |= line.startswith((b"event", b"error", b"{")) and bool(complaint_in(200, line))
            if line.startswith(prefix := self._dialect.prefix):
                self._is_stream = True
                try:
                    self._has_ended |= _streamed(self._dialect, line[len(prefix) :].strip()).ends
                except ValueError:
                    self.fault = "sent a chunk that is not JSON"
                    return b"".join(lines[:number])
        return b"".join(lines)

    def end(self) -> bytes:
        """What was still held back."""
        last = self.feed(b"\n")[:-1] if self._unfinished else b""
        if self._is_stream and not (self.fault or self._has_ended):
            self.fault = "ended its stream before the end of the reply"
        return last


def decoded(content: bytes) -> Any:
    """Raises `ValueError` for what is not JSON."""
    with suppress(ValueError):
        return from_json(content, cache_strings="keys")
    # Slower, but it takes the half of an emoji that JavaScript can leave in a string.
    try:
        return json.loads(content)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def is_json(content: bytes) -> bool:
    try:
        decoded(content)
    except ValueError:
        return False
    return True


def _streamed(dialect: Dialect, data: bytes) -> StreamEvent:
    return StreamEvent(ends=bool(data)) if data in (b"", b"[DONE]") else _event(dialect.read_event, data)


def _event(read: Callable[[Body], StreamEvent], data: bytes) -> StreamEvent:
    """JSON of any other shape adds nothing."""
    body = decoded(data)
    try:
        return StreamEvent(ends=True) if _is_error(body) else read(body)
    except (TypeError, AttributeError, LookupError):
        return StreamEvent()


class DataLines:
    """The data of a stream's events, from chunks that may be cut anywhere."""

    def __init__(self, prefix: bytes = b"data:") -> None:
        self._prefix, self._unfinished = prefix, b""

    def feed(self, chunk: bytes) -> list[bytes]:
        *lines, self._unfinished = (self._unfinished + chunk).replace(b"\r", b"\n").split(b"\n")
        return [line[len(self._prefix) :].strip() for line in lines if line.startswith(self._prefix)]


class ReplyReader:
    """Gathers the reply's text, and the provider's count of the prompt."""

    def __init__(self, dialect: Dialect) -> None:
        self.ended = False
        self.prompt_tokens = 0
        self.dialect = dialect
        self._parts: list[str] = []
        self._lines = DataLines(dialect.prefix)

    @property
    def text(self) -> str:
        return "".join(self._parts)

    def feed_stream(self, chunk: bytes) -> None:
        for data in self._lines.feed(chunk):
            with suppress(ValueError):
                self._add(_streamed(self.dialect, data))

    def feed_answer(self, answer: bytes) -> None:
        with suppress(ValueError):
            self._add(_event(self.dialect.read_answer, answer))
        self.ended = True

    def _add(self, event: StreamEvent) -> None:
        self._parts.append(event.text)
        self.ended |= event.ends
        self.prompt_tokens = event.prompt_tokens or self.prompt_tokens


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    headers: Headers
    # The whole body, or the start of a stream and the rest of it.
    start: bytes
    rest: AsyncIterator[bytes] | None = None

    async def chunks(self) -> AsyncGenerator[bytes]:
        yield self.start
        if self.rest is not None:
            async for chunk in self.rest:
                yield chunk


def own_answer(dialect: Dialect, text: str, model: str, *, streamed: bool) -> Answer:
    if tools := dialect.tools:
        said = tools.saying(text, model, streamed)
        content = tools.frame(said, True) if streamed else json.dumps(said[0]).encode()
    elif (own := dialect.text) and streamed:
        content = (
            framed(dialect, own.event(text, False)) + framed(dialect, own.event("", True)) + own.farewell
        )
    else:
        content = json.dumps(own and own.answer(text)).encode()
    kind = b"text/event-stream" if streamed and dialect.prefix else b"application/json"
    return Answer(200, [(b"content-type", kind)], content)


def opening_with(dialect: Dialect, answer: Answer, line: str) -> Answer:
    """A text completion with a line of Lorestone's own ahead of the model's words."""
    assert dialect.text is not None
    if answer.rest is not None:
        return replace(answer, start=framed(dialect, dialect.text.event(f"{line}\n", False)) + answer.start)
    with suppress(ValueError, TypeError):
        text = _event(dialect.read_answer, answer.start).text
        whole = decoded(answer.start) | dialect.text.answer(f"{line}\n{text}")
        return replace(answer, start=json.dumps(whole).encode())
    return answer


def framed(dialect: Dialect, event: Body, name: bytes = b"message") -> bytes:
    data = json.dumps(event).encode()
    return b"event: %s\ndata: %s\n\n" % (name, data) if dialect.prefix else data + b"\n"


async def checked_stream(dialect: Dialect, chunks: AsyncIterator[bytes]) -> AsyncGenerator[bytes]:
    check = StreamCheck(dialect)
    async for chunk in chunks:
        if passed := check.feed(chunk):
            yield passed
        if check.fault:
            break
    else:
        if passed := check.end():
            yield passed
    if check.fault:
        raise UnavailableError(f"The provider {check.fault}. Try again.")


def checked_body(body: bytes) -> bytes:
    """Some providers stream whether or not they were asked to."""
    if not (is_json(body) or body.lstrip().startswith((b"data:", b"event:"))):
        raise UnavailableError("The provider's answer is not JSON. Check that the upstream is its base URL.")
    return body


async def kept_alive(chunks: AsyncGenerator[bytes], seconds: float) -> AsyncGenerator[bytes]:
    """With a comment in each silence. Every chunk must end an event."""
    async with aclosing(chunks):
        while True:
            coming = asyncio.ensure_future(anext(chunks, None))
            try:
                while not (await asyncio.wait([coming], timeout=seconds))[0]:
                    yield _KEEP_ALIVE
            finally:
                if coming.cancel():
                    with suppress(asyncio.CancelledError):
                        await coming
            if (chunk := coming.result()) is None:
                return
            if chunk:
                yield chunk
