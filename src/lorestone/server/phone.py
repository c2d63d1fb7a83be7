"""A second listener, on the local network, for a phone. Every caller there needs a token."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from ipaddress import ip_address, ip_network

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from lorestone.core.errors import LorestoneError, UnavailableError
from lorestone.runtime import Runtime
from lorestone.server import listen
from lorestone.server.guard import FROM_THE_NETWORK

# Home routers give out the first most often. Docker and WSL take the last.
_LOCAL_NETWORKS = tuple(map(ip_network, ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")))

_log = logging.getLogger(__name__)


def local_address() -> str:
    """This machine's on its local network, and never one that the internet can reach."""
    import ifaddr

    own = [each.ip for adapter in ifaddr.get_adapters() for each in adapter.ips if isinstance(each.ip, str)]
    for network in _LOCAL_NETWORKS:
        if found := next((each for each in own if ip_address(each) in network), None):
            return found
    raise UnavailableError(
        "This computer is on no local network. Connect it to the same Wi-Fi as your phone."
    )


class _SecondServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Ctrl+C is the first server's to hear."""
        yield


class PhoneListener:
    def __init__(self, runtime: Runtime, app: ASGIApp, port: int) -> None:
        self._runtime, self._app, self._port = runtime, app, port
        self._serving: tuple[uvicorn.Server, asyncio.Task[None]] | None = None
        # Empty while it is closed.
        self.address = ""

    @asynccontextmanager
    async def as_it_was_left(self) -> AsyncIterator[None]:
        try:
            if self._runtime.settings().web.phone:
                self.open()
        except LorestoneError as error:
            _log.warning("A phone can't reach Lorestone. %s", error)
        yield
        if task := self.close():
            await task

    def open(self) -> None:
        """On the server's event loop."""
        if self._serving is None:
            listener, config = listen.take_port(local_address(), self._port), listen.config_for(self._marked)
            config.lifespan, config.interface = "off", "asgi3"
            self.address, server = listen.address_of(listener), _SecondServer(config)
            self._serving = server, asyncio.create_task(server.serve([listener]))

    def close(self) -> asyncio.Task[None] | None:
        """Gives what to wait for. The phone itself may be the one that asks."""
        if self._serving is None:
            return None
        (server, task), self._serving, self.address = self._serving, None, ""
        server.should_exit = True
        return task

    async def _marked(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app({**scope, FROM_THE_NETWORK: True}, receive, send)
