"""A provider's answer, or one of Lorestone's own, on its way to the client."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from dataclasses import dataclass

from lorestone.proxy.dialects import Dialect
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
