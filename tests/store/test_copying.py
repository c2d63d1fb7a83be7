import json
import math

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import lorestone
from lorestone.store import papers, sqlite
from tests.support.played import Played

pytestmark = pytest.mark.both_databases


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.text("\0\1\2a\\%'é😀"))
@example("\1\0\1\1\2")
def test_any_text_comes_back_as_it_was(campaign, text):
    owner = campaign._record.id
    with campaign._runtime.database.write() as connection:
        papers.save(connection, owner, "text", text, text)
        assert papers.get(connection, owner, "text", text) == text
        assert papers.every(connection, owner, "text")[text] == text


def test_numbers_that_json_lacks_are_kept(campaign):
    with campaign._runtime.database.write() as connection:
        papers.save(connection, campaign._record.id, "text", "odd", [math.inf, -math.inf, math.nan, "NaN"])
        assert json.dumps(papers.get(connection, campaign._record.id, "text", "odd")) == (
            '[Infinity, -Infinity, NaN, "NaN"]'
        )


def test_a_copy_goes_there_and_back(cli, codex, campaign, postgres, tmp_path):
    campaign.record("Oath", "We\0swore.")
    Played(campaign, "We\0pay.", "Marrow rows.")
    token = codex.add_token("Ren")
    said = cli("copy", codex.location, url := postgres.new_url()).stdout
    assert "campaigns 1, entries 1, revisions 1, chats 1" in said
    assert lorestone.copy(url, tmp_path / "back.codex")["turns"] == 2
    with lorestone.open(tmp_path / "back.codex") as back:
        assert (back.campaign().entries(), back.tokens()) == (campaign.entries(), codex.tokens())
        assert token.encode() not in back.path.read_bytes()


def test_a_copy_replaces_nothing_and_invents_no_source(codex, campaign, postgres, tmp_path):
    campaign.record("Oath", "We swore.")
    lorestone.open(empty := tmp_path / "empty.codex").close()
    for source in (empty, codex.location):
        with pytest.raises(lorestone.InvalidError, match="holds a codex already"):
            lorestone.copy(source, codex.location)
    for missing in (tmp_path / "missing.codex", postgres.new_url()) * 2:
        with pytest.raises(lorestone.NotFoundError, match="There is no codex at"):
            lorestone.copy(missing, empty)
    assert [each.title for each in campaign.entries()] == ["Oath"]


def test_a_copy_that_differs_is_not_kept(codex, campaign, tmp_path, monkeypatch):
    campaign.record("Oath", "We swore.")
    monkeypatch.setattr(sqlite, "as_json", lambda value: json.dumps(value).replace("swore", "lied"))
    with pytest.raises(lorestone.StorageError, match="revisions differs from its source"):
        lorestone.copy(codex.location, tmp_path / "copies" / "copy.codex")
    assert list((tmp_path / "copies").iterdir()) == []
