"""Reaching the provider. Its address may hold a key, so no message shows more of it than the host."""

import secrets
from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, urlsplit, urlunsplit

import httpx

from lorestone.model.errors import InvalidError, UnavailableError

Headers = list[tuple[bytes, bytes]]

_ONE_HOP = {
    b"connection",
    b"content-encoding",
    b"content-length",
    b"keep-alive",
    b"proxy-authenticate",
    b"proxy-authorization",
    b"te",
    b"trailer",
    b"transfer-encoding",
    b"upgrade",
}
# These speak of Lorestone's address, or of the provider's, and mean nothing at the other.
_NOT_SENT = _ONE_HOP | {b"host", b"accept-encoding", b"cookie", b"expect", b"origin", b"referer"}
_NOT_RETURNED = _ONE_HOP | {b"alt-svc", b"date", b"server", b"set-cookie", b"strict-transport-security"}


class _NoCookies(httpx.Cookies):
    def extract_cookies(self, response: httpx.Response) -> None:
        """None is ever sent back, so none is read or kept."""


class _Client(httpx.AsyncClient):
    cookies: Any = _NoCookies()


class Upstream:
    def __init__(self) -> None:
        self._client = _Client(limits=httpx.Limits(max_connections=None, max_keepalive_connections=20))
        self._via = f"1.1 lorestone-{secrets.token_hex(4)}".encode()

    async def close(self) -> None:
        await self._client.aclose()

    async def send(
        self, method: str, base: str, path: str, query: str, headers: Headers, content: bytes, patience: float
    ) -> httpx.Response:
        """The answer's status and headers. The caller reads its body and closes it."""
        if not base:
            raise InvalidError(
                "Lorestone has no provider to relay to. Run `lorestone config proxy.upstream URL`, with a "
                "base URL such as https://openrouter.ai/api/v1, or start it with `--upstream URL`."
            )
        if (b"via", self._via) in headers:
            raise InvalidError("The upstream is Lorestone's own address. Set it to the provider's base URL.")
        ours = [(b"accept-encoding", b"identity"), (b"via", self._via)]
        try:
            url = _address(base, path, query)
            request = httpx.Request(method, url, headers=_without(headers, _NOT_SENT) + ours, content=content)
            request.extensions["timeout"] = httpx.Timeout(patience or None, connect=15).as_dict()
            response = await self._client.send(request, stream=True)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise unreachable(base, error) from None
        if response.has_redirect_location:
            # Following it would take the user's key to an address that the user didn't set.
            await response.aclose()
            elsewhere = host_of(response.headers["location"]) or "another path"
            raise UnavailableError(
                f"The provider at {host_of(base)} redirects to {elsewhere}. "
                "Set the upstream to its final address."
            )
        return response


@lru_cache(maxsize=16)
def _address(base: str, path: str, query: str) -> httpx.URL:
    parts = urlsplit(base)
    joined = "&".join(filter(None, (parts.query, query)))
    return httpx.URL(urlunsplit((parts.scheme, parts.netloc, f"{parts.path.rstrip('/')}/{path}", joined, "")))


def unreachable(base: str, error: Exception) -> UnavailableError:
    # The error's own text may quote a header or the address, and so a key.
    if isinstance(error, httpx.ReadTimeout | httpx.WriteTimeout):
        return UnavailableError(
            f"The provider at {host_of(base)} has gone silent. If its model needs longer, raise "
            "proxy.provider_timeout."
        )
    connecting = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
    what = "can't be reached" if connecting else "broke off"
    return UnavailableError(
        f"The provider at {host_of(base)} {what} ({type(error).__name__}). "
        "Check that it is running, and that the upstream is its base URL."
    )


def host_of(address: str) -> str:
    return urlsplit(address).netloc.rpartition("@")[2]


@lru_cache(maxsize=16)
def secrets_of(base: str, query: str) -> list[str]:
    """The parts of an address that may be keys."""
    parts = urlsplit(base)
    return [parts.password or "", *(value for _, value in parse_qsl(f"{parts.query}&{query}"))]


def returned_headers(response: httpx.Response) -> Headers:
    headers = _without(response.headers.raw, _NOT_RETURNED)
    return [(name, value) for name, value in headers if not name.startswith(b"access-control-")]


def _without(headers: Iterable[tuple[bytes, bytes]], dropped: set[bytes]) -> Headers:
    return [(name.lower(), value) for name, value in headers if name.lower() not in dropped]
