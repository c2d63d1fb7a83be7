"""The proxy's routes. Plain ASGI, to pass each chunk on at once and to notice a client that leaves."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import BaseRoute, Match
from starlette.types import Receive, Scope, Send

from lorestone.core.errors import LorestoneError
from lorestone.proxy.dialects import openai
from lorestone.proxy.relay import ClientRequest, Relay
from lorestone.proxy.replies import Answer
from lorestone.proxy.routes import route_of
from lorestone.server.errors import status_of


@dataclass(frozen=True, slots=True)
class ProxyRoutes(BaseRoute):
    relay: Relay

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        route = route_of(scope["path"]) if scope["type"] == "http" else None
        return (Match.FULL, {"proxy_route": route}) if route else (Match.NONE, {})

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            content = await Request(scope, receive).body()
        except ClientDisconnect:
            return
        query = scope["query_string"].decode("latin-1")
        call = ClientRequest(scope["proxy_route"], scope["method"], scope["headers"], query, content)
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
        relay, dialect = self.relay, call.route.dialect(call.method)
        try:
            async with (
                relay.chat(dialect, call)
                if dialect
                else relay.plain(call.route.plain_path(call.method), call)
            ) as answer:
                await _pass_on(answer, send)
        except LorestoneError as error:
            body = (dialect or openai.DIALECT).error(str(error))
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
