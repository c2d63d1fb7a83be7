import pytest

from tests.support.noting import NotingProvider
from tests.support.playing import Chat
from tests.support.server import server  # noqa: F401


@pytest.fixture
def provider():
    with NotingProvider() as running:
        yield running


@pytest.fixture
def chat(server, provider, campaign):  # noqa: F811
    return Chat(server, provider, chat="first")
