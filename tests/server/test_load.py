import pytest

from benchmarks.reliability import load


@pytest.mark.both_databases
def test_chats_at_once_get_their_own_campaigns_lore(new_location, monkeypatch):
    monkeypatch.setattr(load, "_ENTRIES", 10)
    figures, sound, _flat = load.run(new_location, chats=20, seconds=2, pace=0.1, embedder="none")
    assert sound, figures
