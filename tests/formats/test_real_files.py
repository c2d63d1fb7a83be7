import csv
import json

import pytest

from tests.formats.files import SAMPLES, strictly
from tests.support.shared import needs_shared

pytestmark = needs_shared

_MANIFEST = SAMPLES / "MANIFEST.tsv"
_LINES = _MANIFEST.read_text(encoding="utf-8").splitlines() if _MANIFEST.exists() else []
ROWS = [
    row
    for row in csv.DictReader(_LINES, delimiter="\t", quoting=csv.QUOTE_NONE)
    if row["format"] != "obsidian"
]


def samples(wanted=lambda row: True):
    chosen = [row for row in ROWS if wanted(row)] or [None]
    return pytest.mark.parametrize("row", chosen, ids=lambda row: row and row["file"])


@samples()
def test_a_real_file_loads_with_its_count_and_a_second_import_adds_nothing(campaign, row):
    report = campaign.import_file(SAMPLES / row["file"])
    assert (report.format, report.added + report.messages) == (row["format"], int(row["entries"]))
    again = campaign.import_file(SAMPLES / row["file"])
    assert (again.added, again.updated, again.unchanged) == (0, 0, report.added)


@samples(lambda row: row["format"] in ("sillytavern", "chub", "character-book"))
def test_a_real_book_exports_equal_to_its_source(campaign, exported, row):
    campaign.import_file(SAMPLES / row["file"])
    written = exported("character-book-v2" if row["format"] == "character-book" else "sillytavern")
    assert strictly(written) == strictly(json.loads((SAMPLES / row["file"]).read_bytes()))


@pytest.mark.parametrize("format", ["sillytavern", "character-book-v3", "csv"])
@samples(lambda row: 0 < int(row["entries"]) < 100 and "chat" not in row["format"])
def test_a_real_book_survives_every_export(codex, campaign, tmp_path, row, format):
    campaign.import_file(SAMPLES / row["file"])
    campaign.export_file(tmp_path / "out", format=format)
    back = campaign.import_file(tmp_path / "out")
    assert (back.added, back.updated, back.conflicts) == (0, 0, [])

    other = codex.campaign("other", create=True)
    other.import_file(tmp_path / "out")
    assert [_meaning(each) for each in other.entries()] == [_meaning(each) for each in campaign.entries()]


def _meaning(entry):
    return entry.label, entry.content.split(), entry.keys, entry.enabled, entry.kind, entry.rules
