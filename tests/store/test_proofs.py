"""Small runs of the proofs in `benchmarks/reliability`."""

import pytest

pytest.importorskip("resource", reason="needs fork and limits on files")

from benchmarks.reliability import kills, mishaps, upgrades, writers
from lorestone.store import sqlite
from lorestone.store.postgres import database as on_server


@pytest.mark.both_databases
def test_a_killed_writer_leaves_all_that_it_acknowledged_and_no_half(location):
    counts = kills.run(location, 3)
    assert [[each[name] for name in ("kills", *kills.FAULTS)] for each in counts.values()] == [
        [1, 0, 0, 0]
    ] * 3


@pytest.mark.both_databases
@pytest.mark.parametrize("way", writers.WAYS)
def test_processes_that_write_one_entry_lose_no_update(location, way):
    counts = writers.run(location, way, writers=4, updates=4)
    assert writers.holds(counts), counts


@pytest.mark.parametrize(
    ("database", "name"), [(database, name) for database, names in mishaps.MISHAPS.items() for name in names]
)
def test_a_mishap_is_named_and_does_no_harm(location, database, name, monkeypatch):
    for module in (sqlite, on_server):
        monkeypatch.setattr(module, "BUSY_SECONDS", 0.2)
    mishap, words = mishaps.MISHAPS[database][name]
    outcome = mishap(location)
    assert mishaps.holds(outcome, words), outcome


@pytest.mark.both_databases
@pytest.mark.parametrize("version", upgrades.EARLIER)
def test_a_backup_is_taken_before_a_migration(new_location, version):
    assert [name for name, held in upgrades.run(new_location, version).items() if not held] == []
