import json

import pytest

from tests.formats.files import save


@pytest.fixture
def load(campaign, tmp_path):
    """Import this content as a file, and give back the report."""
    return lambda content, name="book.json", **options: campaign.import_file(
        save(tmp_path / name, content), **options
    )


@pytest.fixture
def exported(campaign, tmp_path):
    """Export, and give back the file's JSON."""

    def export(format="sillytavern"):
        campaign.export_file(tmp_path / "out.json", format=format)
        return json.loads((tmp_path / "out.json").read_bytes())

    return export
