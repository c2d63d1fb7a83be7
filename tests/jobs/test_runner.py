import threading

import pytest

import lorestone
from lorestone.jobs import JobRunner
from lorestone.store import jobs

pytestmark = pytest.mark.both_databases


@pytest.fixture
def runner(codex):
    return JobRunner(codex._runtime.database)


def test_a_job_waits_for_any_runner_and_runs_once(codex, runner):
    ran = []
    runner.submit("count", {"to": 3})
    runner.submit("count", {"to": 3})
    later = JobRunner(codex._runtime.database)
    later.register("count", lambda payload, progress: (ran.append(payload), progress("Counting", 3, 3)))
    assert [later.run_next(), later.run_next()] == [True, False]
    assert ran == [{"to": 3}]
    assert [(job.state, job.task, job.done) for job in runner.recent()] == [("done", "Counting", 3)]


@pytest.mark.parametrize(("lease", "taken"), [(-1, True), (60, False)])
def test_a_job_is_taken_over_only_from_a_runner_that_has_died(codex, runner, lease, taken):
    runner.register("work", lambda payload, progress: None)
    job = runner.submit("work", {})
    with codex._runtime.database.write() as connection:
        jobs.claim(connection, job.id, "another runner", lease)
    assert runner.run_next() is taken


def test_a_cancelled_job_stops_at_its_next_step(runner):
    steps = []

    def work(payload, progress):
        for step in range(5):
            progress("Working", step, 5)
            steps.append(step)
            runner.cancel(job.id)

    runner.register("work", work)
    job = runner.submit("work", {})
    runner.run_next()
    assert (steps, runner.recent()[0].state) == ([0], "cancelled")


def test_a_failure_is_kept_with_its_cause(runner):
    def work(payload, progress):
        raise lorestone.UnavailableError("The model is away.")

    runner.register("work", work)
    runner.submit("work", {})
    runner.run_next()
    assert [(job.state, job.error) for job in runner.recent()] == [("failed", "The model is away.")]


def test_closing_puts_the_job_in_hand_back(runner):
    started = threading.Event()

    def work(payload, progress):
        while True:
            started.set()
            progress("Working", 0, 1)

    runner.register("work", work)
    runner.submit("work", {})
    runner.start()
    assert started.wait(30)
    runner.close()
    assert runner.recent()[0].state == "queued"


def test_asking_again_takes_up_the_job_that_a_dead_runner_left(codex, runner):
    left = runner.submit("work", {})
    with codex._runtime.database.write() as connection:
        jobs.claim(connection, left.id, "dead", -1)
    assert runner.submit("work", {}).id == left.id


def test_a_slow_lane_holds_up_no_other(runner):
    release, quick = threading.Event(), threading.Event()
    runner.register("slow", lambda payload, progress: release.wait(60), lane="slow")
    runner.register("quick", lambda payload, progress: quick.set())
    slow = runner.submit("slow", {})
    runner.submit("quick", {})
    runner.start()
    try:
        assert (quick.wait(60), runner.get(slow.id).state) == (True, "running")
    finally:
        release.set()
        runner.close()


def test_a_lease_outlives_a_moment_without_the_database(codex, monkeypatch):
    runner, renew = JobRunner(codex._runtime.database, lease_seconds=0.06), jobs.renew
    failures, renewed = [lorestone.StorageError("It is away.")], threading.Event()

    def renew_after_a_failure(*given):
        if failures:
            raise failures.pop()
        renewed.set()
        return renew(*given)

    monkeypatch.setattr(jobs, "renew", renew_after_a_failure)
    runner.register("wait", lambda payload, progress: {"renewed": renewed.wait(5)})
    assert runner.finish(runner.submit("wait", {})).result == {"renewed": True}
