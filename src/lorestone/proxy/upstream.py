"""Reaching the provider, and the latest calls to it. Its address may hold a key, so no message has it."""

import re
import secrets
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, urlsplit, urlunsplit

import httpx

from lorestone.core.entry import Frozen
from lorestone.core.errors import InvalidError, UnavailableError
from lorestone.llm.servers import beside, trusted_roots
from lorestone.store.tables import as_datetime, now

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

# Too soon for a provider to have begun work that it would charge for.
_AT_ONCE_SECONDS = 0.2

_MOST, _MOST_BYTES, _LONGEST_ANSWER = 100, 16 << 20, 256 << 10
# Any other header may hold a key.
_HARMLESS = re.compile(rb"content-\w+|accept(?:-\w+)?|user-agent|anthropic-(?:version|beta)|host|connection")
_REMOVED, _SHORTEST_KEY = "(removed)", 8


class _NoCookies(httpx.Cookies):
    def extract_cookies(self, response: httpx.Response) -> None:
        """None is ever sent back, so none is read or kept."""


class _Client(httpx.AsyncClient):
    cookies: Any = _NoCookies()


class Upstream:
    def __init__(self) -> None:
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=20)
        self._client = _Client(verify=trusted_roots(), limits=limits)
        self._via = f"1.1 lorestone-{secrets.token_hex(4)}".encode()

    async def close(self) -> None:
        await self._client.aclose()

    async def send(
        self, method: str, base: str, path: str, query: str, headers: Headers, content: bytes, patience: float
    ) -> httpx.Response:
        """The answer's status and headers. The caller reads its body and closes it."""
        if not base:
            raise InvalidError(
                "Lorestone has no provider to relay to. Choose one on its Connect page, or run "
                "`lorestone config proxy.upstream URL` with a base URL such as https://openrouter.ai/api/v1."
            )
        if (b"via", self._via) in headers:
            raise InvalidError("The upstream is Lorestone's own address. Set it to the provider's base URL.")
        ours = [(b"accept-encoding", b"identity"), (b"via", self._via)]
        try:
            url = _address(base, path, query)
            request = httpx.Request(method, url, headers=_without(headers, _NOT_SENT) + ours, content=content)
            request.extensions["timeout"] = httpx.Timeout(patience or None, connect=15).as_dict()
            response = await self._send(request)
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

    async def _send(self, request: httpx.Request) -> httpx.Response:
        started = time.monotonic()
        try:
            return await self._client.send(request, stream=True)
        except (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
            # llama.cpp closes a connection after a stream, though it has promised to keep it.
            if time.monotonic() - started > _AT_ONCE_SECONDS:
                raise
        return await self._client.send(request, stream=True)


@lru_cache(maxsize=16)
def _address(base: str, path: str, query: str) -> httpx.URL:
    parts = urlsplit(beside(base, path[1:]) if path.startswith("/") else base)
    whole = parts.path if path.startswith("/") else f"{parts.path.rstrip('/')}/{path}"
    joined = "&".join(filter(None, (parts.query, query)))
    return httpx.URL(urlunsplit((parts.scheme, parts.netloc, whole, joined, "")))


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


class WireRecord(Frozen):
    """One request. A reply with rounds of tool calls has several, with the same `trace_id`."""

    created_at: datetime
    trace_id: str | None
    # The provider's host, and the path below its base URL.
    address: str
    headers: dict[str, str]
    request: str
    # 0 until the provider has answered.
    status: int
    response: str


@dataclass(slots=True)
class Tap:
    campaign_id: str
    trace_id: str | None
    address: str
    headers: Headers
    request: bytes
    # Further text that must not show, such as the values of the address's query.
    secrets: list[str]
    moment: float = field(default_factory=now)
    status: int = 0
    response: bytearray = field(default_factory=bytearray)

    def hear(self, chunk: bytes) -> None:
        self.response += chunk[: _LONGEST_ANSWER - len(self.response)]


class Wire:
    def __init__(self) -> None:
        self._taps: deque[Tap] = deque()
        self._bytes = 0

    def add(self, tap: Tap) -> Tap:
        self._taps.append(tap)
        self._bytes += len(tap.request)
        while len(self._taps) > _MOST or (self._bytes > _MOST_BYTES and len(self._taps) > 1):
            self._bytes -= len(self._taps.popleft().request)
        return tap

    def recent(self, campaign_id: str, trace_id: str | None = None, limit: int = 20) -> list[WireRecord]:
        """The latest first."""
        taps = [
            tap
            for tap in list(self._taps)
            if tap.campaign_id == campaign_id and trace_id in (None, tap.trace_id)
        ]
        return [_record(tap) for tap in taps[::-1][:limit]]


def _record(tap: Tap) -> WireRecord:
    headers = {name.decode("latin-1").lower(): value.decode("latin-1") for name, value in tap.headers}
    hidden = [name for name in headers if not _HARMLESS.fullmatch(name.encode("latin-1"))]
    keyed = (headers[name].rpartition(" ")[2] for name in hidden if re.search("key|auth|token|secret", name))
    keys = [each for each in (*keyed, *tap.secrets) if len(each) >= _SHORTEST_KEY]

    def cleaned(content: bytes | bytearray) -> str:
        text = content.decode(errors="replace")
        for key in keys:
            text = text.replace(key, _REMOVED)
        return text

    return WireRecord(
        created_at=as_datetime(tap.moment),
        trace_id=tap.trace_id,
        address=tap.address,
        headers=headers | dict.fromkeys(hidden, _REMOVED),
        request=cleaned(tap.request),
        status=tap.status,
        response=cleaned(tap.response),
    )
