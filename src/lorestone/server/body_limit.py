"""Refusing a body that is too large, before it is read where its length is declared."""

import re

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lorestone.formats.limits import MAX_BYTES
from lorestone.server.errors import error_response

# Room for a long chat with its pictures.
MOST_OF_JSON = 64 << 20

_TAKES_A_FILE = re.compile(
    r"/api/(?:backup|extension/books|campaigns/[^/]+/(?:import|export/card|ingest|check))"
)


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        left = most = MAX_BYTES if _TAKES_A_FILE.fullmatch(scope["path"]) else MOST_OF_JSON
        cause = f"The request is over {most >> 20} MB, the most that this route takes"

        async def counted() -> Message:
            nonlocal left
            message = await receive()
            if (left := left - len(message.get("body", b""))) < 0:
                raise HTTPException(413, cause)
            return message

        declared = Headers(scope=scope).get("content-length", "")
        if declared.isdecimal() and int(declared) > most:
            await error_response(413, f"{cause}.")(scope, receive, send)
        else:
            await self._app(scope, counted, send)
