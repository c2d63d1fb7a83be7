"""A provider's answer, or one of Lorestone's own, on its way to the client."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from dataclasses import dataclass

from lorestone.model.errors import UnavailableError
from lorestone.proxy.dialects import Dialect
from lorestone.proxy.replies import StreamCheck, is_json
from lorestone.proxy.upstream import Headers

_KEEP_ALIVE = b": keep-alive\n\n"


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
