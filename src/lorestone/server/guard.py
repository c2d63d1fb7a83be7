"""Who may call: on loopback, any program but another site's page; elsewhere, the token's holder."""

import ipaddress
import secrets
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from starlette.datastructures import Headers
from starlette.requests import cookie_parser
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from lorestone.server.errors import error_response

_HEADER = "x-lorestone-token"
_COOKIE = "lorestone_token"
# No site can point these at us. Docker Desktop brings the second to the host's loopback.
_LOCAL_NAMES = ("localhost", "host.docker.internal")


@dataclass(frozen=True, slots=True)
class Access:
    token: str | None = None
    # Other sites whose pages may call, such as a chat client that runs in the browser.
    origins: tuple[str, ...] = ()

    @property
    def prefix(self) -> str:
        """The token as the start of a path, for clients that can be given nothing but an address."""
        return f"/t/{quote(self.token, safe='')}" if self.token else ""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = None
        if scope["type"] != "lifespan":
            scope = dict(scope)
            headers = Headers(scope=scope)
            answer = self._check_site(headers) or self._check_token(scope, headers)
        await (answer or self._app)(scope, receive, send)

    def _check_site(self, headers: Headers) -> Response | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        name = _host_name(host)
        # A site can point its own name at this machine, but it can't know the token.
        if not (self._access.token or is_loopback(name) or name in _LOCAL_NAMES):
            return error_response(
                403,
                f"Lorestone answers to localhost, not {name}. Start it with --host to serve other machines.",
            )
        if origin is not None and origin not in (f"http://{host}", f"https://{host}", *self._access.origins):
            return error_response(
                403, f"Pages of {origin} may not call Lorestone. To let them, start it with --allow-origin."
            )
        return None

    def _check_token(self, scope: Scope, headers: Headers) -> Response | None:
        """Takes the token out of the request, so that it never reaches a provider."""
        token = self._access.token
        if token is None or scope["path"] == "/healthz":
            return None
        bearing = [
            (name, value)
            for name, value in scope["headers"]
            if name in (_HEADER.encode(), b"authorization", b"x-api-key")
            and self._is_token(value.decode("latin-1").removeprefix("Bearer "))
        ]
        scope["headers"] = [header for header in scope["headers"] if header not in bearing]
        _, first, given, rest = [*scope["path"].split("/", 3), "", ""][:4]
        if first == "t" and self._is_token(given):
            scope["path"] = f"/{rest}"
            scope.pop("raw_path", None)
            return None if rest else _signed_in(token)
        if bearing or self._is_token(cookie_parser(headers.get("cookie", "")).get(_COOKIE, "")):
            return None
        return error_response(
            401,
            "Lorestone needs its token, which `lorestone serve` prints. Put /t/TOKEN at the start of the "
            "path, or send it as the header X-Lorestone-Token.",
        )

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), (self._access.token or "").encode())


def _signed_in(token: str) -> Response:
    response = RedirectResponse("/", 303)
    response.set_cookie(_COOKIE, token, max_age=365 * 24 * 3600, httponly=True, samesite="lax")
    return response


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
