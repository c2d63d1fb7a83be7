from tests.support.server import provider, server  # noqa: F401
