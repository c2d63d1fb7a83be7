from tests.support.models import model  # noqa: F401
from tests.support.server import provider, server  # noqa: F401
