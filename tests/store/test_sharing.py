"""Several Lorestones on one codex. Each `Runtime` has its own connections and caches, as a process has."""

import queue
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import lorestone
from lorestone.core.trace import Event
from lorestone.facade import opening
from lorestone.recall.controller import live
from lorestone.store import entries
from tests.support.story import recalled


@pytest.fixture
def other(codex, campaign):
    with lorestone.open(codex.location) as opened:
        yield opened


@pytest.mark.both_databases
def test_a_reader_misses_no_write_of_writers_that_overlap(campaign, other):
    theirs, holding, release = other.campaign(), threading.Event(), threading.Event()

    def write_slowly():
        with other._runtime.database.write() as connection:
            lore = lorestone.Lore(title="Slow", content="Begun first.", keys=["bell"])
            entries.add(connection, theirs._record.own_book_id, [lore], entries.Origin())
            holding.set()
            release.wait(20)

    with ThreadPoolExecutor(2) as pool:
        slow = pool.submit(write_slowly)
        holding.wait(20)
        quick = pool.submit(campaign.record, "Quick", "Begun second.", keys=["bell"])
        with pytest.raises(TimeoutError):
            quick.result(0.2)
        assert recalled(campaign, "The bell.") == []
        release.set()
        slow.result(), quick.result()
    assert sorted(recalled(campaign, "The bell.")) == ["Quick", "Slow"]


@pytest.mark.both_databases
def test_a_read_is_one_snapshot(campaign, other):
    books = [campaign._record.own_book_id]
    with campaign._runtime.database.read() as connection:
        assert list(entries.settled(connection, books)) == []
        other.campaign().record("Oath", "We swore.")
        assert list(entries.settled(connection, books)) == []


@pytest.mark.both_databases
def test_a_restore_by_one_leaves_no_ghost_in_anothers_index(codex, campaign, other, tmp_path):
    campaign.record("Oath", "We swore.", keys=["bell"])
    backup = codex.backup(tmp_path / "backup.codex")
    campaign.record("Lie", "We lied.", keys=["bell"])
    assert len(recalled(other.campaign(), "The bell.")) == 2
    opening.restore(codex._runtime, backup)
    assert recalled(other.campaign(), "The bell.") == ["Oath"]


@pytest.mark.both_databases
def test_runners_that_race_run_each_job_once(codex, other):
    ran, runners = [], [codex._runtime.jobs, other._runtime.jobs]
    for runner in runners:
        runner.register("note", lambda payload, progress: ran.append(payload["number"]))
    for number in range(30):
        runners[0].submit("note", {"number": number})

    def drain(runner):
        while runner.run_next():
            pass

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(drain, runners * 2))
    assert Counter(ran) == Counter(range(30))


@pytest.mark.database("postgresql")
def test_live_events_reach_every_process_once_whole_and_in_order(codex, other):
    ours, theirs = queue.Queue(), queue.Queue()
    sent = [
        Event(
            kind="manifest", text="Ω\0" * 3000, entry_ids=[f"{n:016}" for n in range(2000)], milliseconds=1
        ),
        Event(kind="injected", text="Done.", milliseconds=2),
    ]
    with live.listening(codex._runtime, ours.put), live.listening(other._runtime, theirs.put):
        # Listening begins in the background.
        for _ in range(200):
            live.publish(codex._runtime, "campaign", "probe", sent[1])
            threading.Event().wait(0.05)
            if not theirs.empty():
                break
        for event in sent:
            live.publish(codex._runtime, "campaign", "recall", event)
        assert heard(theirs, 2) == sent
        live.publish(other._runtime, "campaign", "recall", sent[0])
        assert heard(ours, 3) == [*sent, sent[0]]


def heard(waiting, count):
    events = []
    while len(events) < count:
        if (live := waiting.get(timeout=10)).recall_id == "recall":
            events.append(Event(**live.model_dump(exclude={"campaign_id", "recall_id"})))
    return events
