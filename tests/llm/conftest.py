from tests.support.models import model  # noqa: F401
