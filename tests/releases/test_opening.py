"""What each release wrote, every later one must open whole. `scripts/keep_release.py` adds a release."""

import gzip
import json
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest

import lorestone
from tests.releases import reading
from tests.support.story import chat

RELEASES = sorted(each.parent for each in Path(__file__).parent.glob("*/shown.json"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def shown(release):
    return json.loads((release / "shown.json").read_bytes())


def as_far_as(known, found):
    """Without the fields that later releases have added."""
    if isinstance(known, dict) and isinstance(found, dict):
        return {name: as_far_as(known[name], found[name]) for name in known if name in found}
    if isinstance(known, list) and isinstance(found, list) and len(known) == len(found):
        return list(map(as_far_as, known, found))
    return found


def assert_recalls_the_story(campaign, release):
    """Each release has the scope that was its default."""
    assert campaign.settings()["memory.scope"] == ("campaign" if release.name == "0.1.0" else "playthrough")
    campaign.configure({"memory.scope": "campaign"})
    text = campaign.recall(chat("What of the ferryman?")).text
    assert (reading.STANDING in text, reading.SWIPED in text, "health: 7" in text) == (True, False, True)


def test_this_release_is_kept():
    assert version("lorestone") in [each.name for each in RELEASES]


@pytest.mark.both_databases
def test_its_codex_opens_whole(release, shown, new_location, tmp_path):
    (file := tmp_path / "kept.codex").write_bytes(gzip.decompress((release / "world.codex.gz").read_bytes()))
    lorestone.restore(file, new_location)
    with lorestone.open(new_location) as codex:
        codex.configure({"embedder.model": "none"})
        assert as_far_as(shown, reading.of_codex(codex)) == shown
        assert [each.check for each in codex.doctor(offline=True).symptoms if each.severity == "error"] == []
        assert_recalls_the_story(codex.campaign("ashvale"), release)
        assert codex.campaign("fresh", create=True).settings()["memory.scope"] == "playthrough"


@pytest.mark.both_databases
def test_its_export_is_imported_whole(release, shown, campaign):
    report = campaign.import_file(release / "campaign.json")
    assert report.added == len(shown["campaign"]["entries"])
    assert as_far_as(shown["campaign"], reading.of_campaign(campaign)) == shown["campaign"]
    assert_recalls_the_story(campaign, release)


def test_its_export_leaves_the_scope_of_a_campaign_in_use(release, campaign):
    campaign.record("Wren", "A guide.")
    campaign.import_file(release / "campaign.json", merge=True)
    assert campaign.settings()["memory.scope"] == "playthrough"


@pytest.mark.parametrize("of_the_codex", [True, False])
def test_a_scope_that_was_chosen_is_kept(release, tmp_path, of_the_codex):
    (file := tmp_path / "kept.codex").write_bytes(gzip.decompress((release / "world.codex.gz").read_bytes()))
    with closing(sqlite3.connect(file)) as raw, raw:
        [[campaign_id]] = raw.execute("SELECT id FROM campaigns WHERE name = 'ashvale'")
        chosen = "" if of_the_codex else campaign_id, "memory.scope", '"chat"'
        raw.execute("INSERT INTO settings (scope, key, value) VALUES (?, ?, ?)", chosen)
    with lorestone.open(file) as codex:
        assert codex.campaign("ashvale").settings()["memory.scope"] == "chat"
