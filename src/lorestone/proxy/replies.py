"""An answer on its way to the client, the provider's or Lorestone's own, and reading it as it passes."""

import asyncio
import json
import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from lorestone.core.errors import UnavailableError
from lorestone.proxy.dialects import Body, Dialect, StreamEvent
from lorestone.proxy.upstream import Headers

# Providers agree on no code for this, so it is told by its wording.
_TOO_LONG = re.compile(
    rb"context[ _-](?:length|size|window|limit)|maximum context|(?:prompt|input) is too long"
    rb"|too many (?:input )?tokens|exceeds the maximum number of tokens|maximum (?:model|prompt) length"
    rb"|reduce the length of the (?:messages|prompt)|tokens \+ `?max_new_tokens",
    re.IGNORECASE,
)
_OF_TOOLS = re.compile(rb"tool|function", re.IGNORECASE)
_STREAMED_ERROR = re.compile(rb'^(?:event: ?error|error:|(?:data: ?)?\{\s*"error"\s*:)', re.MULTILINE)

_KEEP_ALIVE = b": keep-alive\n\n"


def is_too_long(status: int, start: bytes) -> bool:
    """Whether the start of an answer refuses the prompt for its length. Some say so inside a 200."""
    refused = status in (400, 413, 422, 500) or (status == 200 and _STREAMED_ERROR.search(start) is not None)
    return refused and _TOO_LONG.search(start) is not None


def refuses_tools(status: int, start: bytes) -> bool:
    """Whether a request with tools may have been refused for them. Only asking without can tell."""
    failed = status in (404, 500, 501) or (status == 200 and _STREAMED_ERROR.search(start) is not None)
    return status in (400, 422) or (failed and _OF_TOOLS.search(start) is not None)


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
            self._has_ended |= _STREAMED_ERROR.match(line) is not None
            if line.startswith(b"data:"):
                self._is_stream = True
                try:
                    self._has_ended |= _streamed(self._dialect, line[5:].strip()).ends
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
        return read(body)
    except (TypeError, AttributeError):
        return StreamEvent()


class DataLines:
    """The data of a stream's events, from chunks that may be cut anywhere."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, chunk: bytes) -> list[bytes]:
        *lines, self._unfinished = (self._unfinished + chunk).replace(b"\r", b"\n").split(b"\n")
        return [line[5:].strip() for line in lines if line.startswith(b"data:")]


class ReplyReader:
    """Gathers the reply's text."""

    def __init__(self, dialect: Dialect) -> None:
        self.ended = False
        self.dialect = dialect
        self._parts: list[str] = []
        self._lines = DataLines()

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
    said = dialect.tools.saying(text, model, streamed)
    if streamed:
        return Answer(200, [(b"content-type", b"text/event-stream")], dialect.tools.frame(said, True))
    return Answer(200, [(b"content-type", b"application/json")], json.dumps(said[0]).encode())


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
