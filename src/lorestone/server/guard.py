"""What every request must pass: its host, its origin, its token and its size."""

import asyncio
import ipaddress
import re
import secrets
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import cookie_parser
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lorestone import access_tokens
from lorestone.connections import sites
from lorestone.core.access import Grant
from lorestone.core.errors import LorestoneError
from lorestone.formats.limits import MAX_BYTES, MAX_VALUES
from lorestone.proxy.routes import route_of
from lorestone.runtime import Runtime
from lorestone.server.errors import error_response, status_of
from lorestone.server.reach import EXTENSION, beyond_reach
from lorestone.store.tables import as_datetime

# In the scope of a request that came by the listener for phones.
FROM_THE_NETWORK = "lorestone.from_the_network"

_HEADERS = (b"x-lorestone-token", b"authorization", b"x-api-key")
_COOKIE = "lorestone_token"
# No site can point these at us. Docker Desktop brings the second to the host's loopback.
_LOCAL_NAMES = ("localhost", "host.docker.internal")
_TOKEN_IN_PATH = re.compile(r"\A/t/[^/]+")
_OWNER = Grant(name="owner", role="owner", created_at=as_datetime(0))

# Room for a long chat with its pictures.
MOST_OF_JSON = 64 << 20

_TAKES_A_FILE = re.compile(
    r"/api/(?:backup|extension/books|campaigns/[^/]+/(?:import|export/card|ingest|check))"
)


@dataclass(frozen=True, slots=True)
class Access:
    # Whether every caller needs a token.
    locked: bool = False
    # An owner's token from the environment, beside those of the codex.
    token: str = ""
    # Other sites whose pages may call the proxy, such as a chat client that runs in the browser.
    origins: tuple[str, ...] = ()
    # The one that it listens on. A phone is given the same.
    port: int = 0


def prefix_of(token: str) -> str:
    """A token as the start of a path, for clients that can be given nothing but an address."""
    return f"/t/{quote(token, safe='')}" if token else ""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


class Guard:
    """Routes find the caller's `grant` and `prefix` in the request's state. Players get another app."""

    def __init__(self, app: ASGIApp, runtime: Runtime, access: Access, players: ASGIApp) -> None:
        self._app = app
        self._runtime = runtime
        self._access = access
        self._players = players

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] != "lifespan":
            scope = dict(scope)
            try:
                answer = await self._admit(scope, Headers(scope=scope))
            except LorestoneError as error:
                answer = error_response(status_of(error), str(error))
        await answer(scope, receive, send)

    async def _admit(self, scope: Scope, headers: Headers) -> ASGIApp:
        host, origin = headers.get("host", ""), headers.get("origin")
        name = _host_name(host)
        # A site can point its own name at this machine, but it can't know a token.
        if not (self._is_locked(scope) or is_loopback(name) or name in _LOCAL_NAMES):
            return error_response(
                403,
                f"Lorestone answers to localhost, not {name}. Start it with --host to serve other machines.",
            )
        if origin is None or origin in (f"http://{host}", f"https://{host}"):
            return await self._by_token(scope, headers, "")
        if route_of(_TOKEN_IN_PATH.sub("", scope["path"])) and await self._is_allowed(origin):
            answer = await self._by_token(scope, headers, "")
        elif scope["path"].startswith(EXTENSION) and await self._is_paired(origin):
            answer = await self._by_token(scope, headers, origin)
        else:
            return error_response(
                403,
                f"Pages of {origin} may not call this. To let the site use the proxy, press Allow on "
                "Lorestone's Connect page. `lorestone pair` lets a site's extension in.",
            )
        # A browser's question ahead of a call carries no token, and is answered before it reaches this.
        return CORSMiddleware(
            answer, [origin], ["*"], ["*"], allow_private_network=True, expose_headers=["*"]
        )

    async def _is_allowed(self, origin: str) -> bool:
        return origin in self._access.origins or await asyncio.to_thread(sites.admit, self._runtime, origin)

    def _is_locked(self, scope: Scope) -> bool:
        return self._access.locked or FROM_THE_NETWORK in scope

    async def _is_paired(self, origin: str) -> bool:
        grants = await asyncio.to_thread(access_tokens.grants, self._runtime)
        return bool(origin) and any(each.origin == origin for each in grants)

    async def _by_token(self, scope: Scope, headers: Headers, paired_origin: str) -> ASGIApp:
        if scope["path"] == "/healthz":
            return self._app
        path = scope["path"]
        token = self._take_token(scope)
        # On loopback a stale cookie must not shut the machine's own user out.
        if not token and self._is_locked(scope):
            token = cookie_parser(headers.get("cookie", "")).get(_COOKIE, "")
        grant = await self._grant_of(token) if token or self._is_locked(scope) or paired_origin else _OWNER
        if grant is None or paired_origin not in ("", grant.origin):
            cure = "Put /t/TOKEN at the start of the path, or send it as the header X-Lorestone-Token."
            cure = f"Run `lorestone pair {paired_origin}` for a new one." if paired_origin else cure
            return error_response(401, f"Lorestone needs a token that it knows. {cure}")
        if path != scope["path"] == "/":
            return _signed_in(token)
        scope["state"] = scope.get("state", {}) | {"grant": grant, "prefix": prefix_of(token)}
        if grant.role == "player":
            return self._players
        if grant.campaigns or grant.role == "extension":
            asked = scope["method"], scope["path"]
            return await asyncio.to_thread(beyond_reach, self._runtime, grant, *asked) or self._app
        return self._app

    def _take_token(self, scope: Scope) -> str:
        """Out of the request, so that it never reaches a provider."""
        token, kept = "", []
        for name, value in scope["headers"]:
            given = value.decode("latin-1").removeprefix("Bearer ") if name in _HEADERS else ""
            if given and (
                name == _HEADERS[0] or given.startswith(access_tokens.TOKEN_PREFIX) or self._is_ours(given)
            ):
                token = token or given
            else:
                kept.append((name, value))
        scope["headers"] = kept
        _, first, given, rest = [*scope["path"].split("/", 3), "", ""][:4]
        if first == "t" and given:
            scope["path"] = f"/{rest}"
            scope.pop("raw_path", None)
            return str(given)
        return token

    async def _grant_of(self, token: str) -> Grant | None:
        if self._is_ours(token):
            return _OWNER
        return await asyncio.to_thread(access_tokens.grant_of, self._runtime, token) if token else None

    def _is_ours(self, given: str) -> bool:
        own = self._access.token
        return bool(own) and secrets.compare_digest(given.encode(errors="replace"), own.encode())


def _signed_in(token: str) -> Response:
    response = RedirectResponse("/", 303)
    response.set_cookie(_COOKIE, token, max_age=365 * 24 * 3600, httponly=True, samesite="lax")
    return response


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        left = most = MAX_BYTES if _TAKES_A_FILE.fullmatch(scope["path"]) else MOST_OF_JSON
        cause = f"The request is over {most >> 20} MB, the most that this route takes"
        values = 0

        async def counted() -> Message:
            nonlocal left, values
            message = await receive()
            if (left := left - len(body := message.get("body", b""))) < 0:
                raise HTTPException(413, cause)
            # A file's are counted by its reader.
            if most == MOST_OF_JSON and (values := values + body.count(b",")) > MAX_VALUES:
                raise HTTPException(413, f"The request has over {MAX_VALUES:,} values, the most that is read")
            return message

        declared = Headers(scope=scope).get("content-length", "")
        if declared.isdecimal() and int(declared) > most:
            await error_response(413, f"{cause}.")(scope, receive, send)
        else:
            await self._app(scope, counted, send)
