from tests.support.playing import any_chat, chat  # noqa: F401
from tests.support.server import provider, server  # noqa: F401
