"""Taking a port, and serving on it."""

import errno
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from urllib.parse import quote

import httpx
import uvicorn
from fastapi import FastAPI
from starlette.types import ASGIApp

from lorestone import access_tokens
from lorestone.core.errors import InvalidError, UnavailableError
from lorestone.runtime import Runtime
from lorestone.server.guard import Access, is_loopback

RELEASE_HEADER = "X-Lorestone-Release"
_SHORTEST_TOKEN = 16


def take_port(host: str, port: int) -> socket.socket:
    try:
        family, kind, protocol, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError):
        raise InvalidError(f"{host} is not an address. Give --host one of this machine's.") from None
    # The protocol is named because asyncio turns Nagle's delay off only for sockets that say they are TCP.
    listener = socket.socket(family, kind, protocol)
    try:
        if os.name != "nt":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen()
    except OSError as error:
        listener.close()
        if error.errno == errno.EADDRINUSE:
            cause = _why_in_use(host, port)
        else:
            cause = (
                f"Lorestone can't listen on {host}, port {port}: {error.strerror}. Check --host and --port."
            )
        raise UnavailableError(cause) from None
    return listener


def is_running(host: str, port: int) -> bool:
    """Whether this release of Lorestone answers there."""
    return _release_at(host, port) == version("lorestone")


def _release_at(host: str, port: int) -> str | None:
    with suppress(httpx.HTTPError, httpx.InvalidURL):
        health = httpx.get(f"{address_at(host, port)}/healthz", timeout=2, trust_env=False)
        return str(health.headers.get(RELEASE_HEADER, ""))
    return None


def _why_in_use(host: str, port: int) -> str:
    if release := _release_at(host, port):
        return f"Port {port} is in use: Lorestone {release} is running. Close its window, or use --port."
    return (
        f"Port {port} is in use by another program, or an older Lorestone. Close that, "
        f"or start Lorestone with --port {port + 1}."
    )


def address_at(host: str, port: int) -> str:
    """From this machine."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def open_in_browser(address: str) -> threading.Thread:
    """Aside, since a browser may not return until it is closed."""
    # With no screen, a text browser would take over the terminal.
    has_a_screen = sys.platform != "linux" or any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    )
    opening = threading.Thread(target=lambda: has_a_screen and webbrowser.open(address), daemon=True)
    opening.start()
    return opening


def access_for(listener: socket.socket, origins: Sequence[str] = ()) -> Access:
    """Off loopback every caller needs a token, and so it does wherever the environment sets one."""
    token = os.environ.get("LORESTONE_TOKEN", "").strip()
    if token and len(token) < _SHORTEST_TOKEN:
        raise InvalidError(f"LORESTONE_TOKEN could be guessed. Give it {_SHORTEST_TOKEN} characters or more.")
    locked = bool(token) or not is_loopback(listener.getsockname()[0])
    return Access(locked, token, tuple(map(access_tokens.origin_of, origins)), listener.getsockname()[1])


def first_token(runtime: Runtime, access: Access) -> str:
    """A new token for the owner, if the server would otherwise let no owner in."""
    has_owner = any(each.role == "owner" and not each.campaigns for each in access_tokens.grants(runtime))
    return (
        ""
        if has_owner or access.token or not access.locked
        else access_tokens.issue(runtime, "server", "owner")
    )


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}"


def chat_address(address: str, campaign: str) -> str:
    return f"{address}/c/{quote(campaign, safe='')}/v1"


def build_server(app: FastAPI) -> uvicorn.Server:
    # An endless stream watches it, to end when the server is told to stop.
    server = app.state.server = uvicorn.Server(config_for(app))
    return server


def config_for(app: ASGIApp) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        log_config=None,
        # An address can hold the token, or a provider's key.
        access_log=False,
        # Left alone, it takes httptools where that is installed, which reads headers of any length.
        http="h11",
        ws="none",
        timeout_graceful_shutdown=3,
    )
