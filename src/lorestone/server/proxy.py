"""The proxy's routes. Plain ASGI, to pass each chunk on at once and to notice a client that leaves."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from lorestone.core.errors import LorestoneError
from lorestone.proxy.dialects import Dialect, anthropic, openai
from lorestone.proxy.relay import ClientRequest, Relay
from lorestone.proxy.replies import Answer
from lorestone.server.errors import status_of


def routes(relay: Relay) -> list[Route]:
    found = []
    # Anthropic's clients add /v1 themselves, to an address that people paste with its own.
    for base in ("/c/{campaign}/v1", "/v1", "/c/{campaign}/v1/v1", "/v1/v1"):
        found.append(Route(f"{base}/models", _Endpoint(relay, None), methods=["GET"]))
        for dialect in (openai.DIALECT, anthropic.DIALECT):
            found.append(Route(f"{base}/{dialect.path}", _Endpoint(relay, dialect), methods=["POST"]))
    return found


@dataclass(frozen=True, slots=True)
class _Endpoint:
    relay: Relay
    # None for the list of models.
    dialect: Dialect | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            content = await Request(scope, receive).body()
        except ClientDisconnect:
            return
        query = scope["query_string"].decode("latin-1")
        call = ClientRequest(scope["path_params"].get("campaign"), scope["headers"], query, content)
        answering = asyncio.create_task(self._answer(call, scope, receive, send))
        # With the body read, all that is left to receive is the client's going.
        leaving = asyncio.ensure_future(receive())
        try:
            await asyncio.wait((answering, leaving), return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            answering.cancel()
            with suppress(asyncio.CancelledError):
                await answering

    async def _answer(self, call: ClientRequest, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            async with (
                self.relay.chat(self.dialect, call) if self.dialect else self.relay.models(call) as answer
            ):
                await _pass_on(answer, send)
        except LorestoneError as error:
            body = (self.dialect or openai.DIALECT).error(str(error))
            await JSONResponse(body, status_of(error))(scope, receive, send)
        else:
            # Last, since the server reports a finished answer as a client that has gone.
            await send({"type": "http.response.body"})


async def _pass_on(answer: Answer, send: Send) -> None:
    length = [(b"content-length", b"%d" % len(answer.start))] if answer.rest is None else []
    await send({"type": "http.response.start", "status": answer.status, "headers": answer.headers + length})
    if answer.rest is None:
        await send({"type": "http.response.body", "body": answer.start, "more_body": True})
        return
    async for chunk in answer.rest:
        await send({"type": "http.response.body", "body": chunk, "more_body": True})
