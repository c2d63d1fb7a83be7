"""Takes jobs from the codex and runs them, one at a time, on a thread of its own."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from lorestone.model.errors import LorestoneError
from lorestone.model.job import Job, JobState
from lorestone.model.progress import Progress
from lorestone.store import jobs
from lorestone.store.database import Database
from lorestone.store.tables import new_id

# A handler must be safe to run again from the start. It is stopped inside a call of its `Progress`.
Handler = Callable[[dict[str, Any], Progress], None]

_log = logging.getLogger(__name__)


class _StopJobError(Exception):
    """The job was cancelled, or the runner is closing."""


class JobRunner:
    def __init__(self, database: Database, *, lease_seconds: float = 15, poll_seconds: float = 1) -> None:
        self._database = database
        self._lease = lease_seconds
        self._poll = poll_seconds
        self._name = new_id()
        self._handlers: dict[str, Handler] = {}
        self._wake = threading.Event()
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None

    def register(self, kind: str, handler: Handler) -> None:
        self._handlers[kind] = handler

    def submit(self, kind: str, payload: dict[str, Any]) -> Job:
        with self._database.write() as connection:
            job = jobs.submit(connection, kind, payload)
        self._wake.set()
        return job

    def recent(self) -> list[Job]:
        with self._database.read() as connection:
            return jobs.recent(connection)

    def cancel(self, job_id: str) -> Job:
        with self._database.write() as connection:
            return jobs.cancel(connection, job_id)

    @property
    def running(self) -> bool:
        return self._thread is not None

    def start(self) -> None:
        if self._thread is None:
            self._closing.clear()
            self._thread = threading.Thread(target=self._work, name="lorestone-jobs", daemon=True)
            self._thread.start()

    def close(self) -> None:
        """The job in hand goes back to the queue."""
        if self._thread is not None:
            self._closing.set()
            self._wake.set()
            self._thread.join(self._lease)
            self._thread = None

    def run_next(self) -> bool:
        """Run one job on this thread. False when none is waiting."""
        with self._database.read() as connection:
            job = jobs.next_free(connection, self._handlers)
        if job is None:
            return False
        with self._database.write() as connection:
            claimed = jobs.claim(connection, job.id, self._name, self._lease)
        if claimed:
            with self._holding(job):
                state, error = self._run(job)
            with self._database.write() as connection:
                jobs.release(connection, job.id, self._name, state, error)
        return True

    def _work(self) -> None:
        while not self._closing.is_set():
            try:
                worked = self.run_next()
            except LorestoneError as error:
                _log.warning("Background work is waiting: %s", error)
                worked = False
            if not worked:
                self._wake.wait(self._poll)
                self._wake.clear()

    def _run(self, job: Job) -> tuple[JobState, str]:
        def progress(task: str, done: int, total: int) -> None:
            if self._closing.is_set() or not self._renew(job, task=task, done=done, total=total):
                raise _StopJobError

        try:
            self._handlers[job.kind](job.payload, progress)
        except _StopJobError:
            return "queued", ""
        except LorestoneError as error:
            _log.warning("%s", error)
            return "failed", str(error)
        except Exception as error:
            _log.exception("The %s job failed.", job.kind)
            return "failed", f"{type(error).__name__}: {error}"
        return "done", ""

    def _renew(self, job: Job, **progress: str | int) -> bool:
        with self._database.write() as connection:
            return jobs.renew(connection, job.id, self._name, self._lease, **progress)

    @contextmanager
    def _holding(self, job: Job) -> Iterator[None]:
        """Keep the lease alive through a long step, such as a download."""
        finished = threading.Event()

        def keep_alive() -> None:
            with suppress(LorestoneError):
                while not finished.wait(self._lease / 3) and self._renew(job):
                    pass

        keeper = threading.Thread(target=keep_alive, daemon=True)
        keeper.start()
        try:
            yield
        finally:
            finished.set()
            keeper.join()
