"""Taking a port, and serving on it."""

import errno
import os
import secrets
import socket
from collections.abc import Sequence
from urllib.parse import quote, urlsplit

import uvicorn
from fastapi import FastAPI

from lorestone.model.errors import InvalidError, UnavailableError
from lorestone.model.settings.proxy import is_web_address
from lorestone.server.guard import Access, is_loopback
from lorestone.store import keyfile

_TOKEN_NAME = "server"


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
            cause = f"Port {port} is in use, perhaps by another Lorestone. Stop that, or use --port."
        else:
            cause = (
                f"Lorestone can't listen on {host}, port {port}: {error.strerror}. Check --host and --port."
            )
        raise UnavailableError(cause) from None
    return listener


def access_for(listener: socket.socket, origins: Sequence[str] = ()) -> Access:
    """Off loopback there is always a token, which is made once and kept."""
    for origin in origins:
        if not is_web_address(origin):
            raise InvalidError(f"{origin} is not an origin. Write it as https://example.org.")
    token = None
    if not is_loopback(listener.getsockname()[0]) and not (token := keyfile.get_key(_TOKEN_NAME)):
        keyfile.set_key(_TOKEN_NAME, token := secrets.token_urlsafe(24))
    return Access(
        token, tuple(f"{parts.scheme}://{parts.netloc}".lower() for parts in map(urlsplit, origins))
    )


def address_of(listener: socket.socket, access: Access) -> str:
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}{access.prefix}"


def chat_address(address: str, campaign: str) -> str:
    return f"{address}/c/{quote(campaign, safe='')}/v1"


def build_server(app: FastAPI) -> uvicorn.Server:
    # No access log: an address can hold the token, or a provider's key.
    config = uvicorn.Config(app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=3)
    # An endless stream watches it, to end when the server is told to stop.
    server = app.state.server = uvicorn.Server(config)
    return server
