"""The real server on a free loopback port, in a thread of the test's own process."""

import threading
import time
from contextlib import closing, contextmanager

import httpx
import pytest

from lorestone.facade.opening import open_runtime
from lorestone.server import listen
from lorestone.server.app import create_app
from lorestone.server.guard import Access
from tests.support.provider import Provider


@contextmanager
def serving(codex_path, upstream=None, access=None):
    """Gives an HTTP client for it."""
    with listen.take_port("127.0.0.1", 0) as listener, closing(open_runtime(codex_path)) as runtime:
        server = listen.build_server(create_app(runtime, access or Access(), upstream))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        address = listen.address_of(listener)
        thread.start()
        try:
            while not server.started:
                assert thread.is_alive(), "The server failed to start."
                time.sleep(0.005)
            with httpx.Client(base_url=address, timeout=60, trust_env=False, verify=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def provider():
    with Provider() as running:
        yield running


@pytest.fixture
def server(codex, campaign, provider):
    with serving(codex.location, provider.url) as client:
        yield client
