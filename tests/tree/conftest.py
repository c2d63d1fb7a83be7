import pytest

from tests.support.models import model  # noqa: F401
from tests.support.server import provider, server  # noqa: F401
from tests.tree.harbour import write_book


@pytest.fixture
def book(campaign, tmp_path):
    """The file of a book with no metadata, imported."""
    path = write_book(tmp_path / "harbour.json")
    campaign.import_file(path)
    return path


@pytest.fixture
def tree(campaign, book):
    return campaign.tree("harbour")
