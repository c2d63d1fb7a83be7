"""The one background runner. Jobs wait in the codex, so they survive a restart and run once.

They run in order within a lane, and lanes side by side.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from lorestone.core.errors import LorestoneError, UnavailableError
from lorestone.core.job import OPEN_STATES, Job, Progress, no_progress
from lorestone.store import jobs
from lorestone.store.database import Database
from lorestone.store.tables import new_id

# A handler must be safe to run again from the start. It is stopped inside a call of its `Progress`.
Handler = Callable[[dict[str, Any], Progress], dict[str, Any] | None]

_WATCH_SECONDS = 0.1
_POLLS_MISSED = 3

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
        self._lanes: dict[str, str] = {}
        # By lane, the thread that is at work in it.
        self._busy: dict[str, threading.Thread] = {}
        self._wake = threading.Event()
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None

    def register(self, kind: str, handler: Handler, *, lane: str = "") -> None:
        """Work that waits on a model takes a lane of its own, so that it holds up no other."""
        self._handlers[kind] = handler
        self._lanes[kind] = lane

    def submit(self, kind: str, payload: dict[str, Any]) -> Job:
        with self._database.write() as connection:
            job = jobs.submit(connection, kind, payload)
        self._wake.set()
        return job

    def recent(self) -> list[Job]:
        with self._database.read() as connection:
            return jobs.recent(connection)

    def get(self, job_id: str) -> Job:
        with self._database.read() as connection:
            return jobs.get(connection, job_id)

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
        """The jobs in hand go back to the queue."""
        if self._thread is not None:
            self._closing.set()
            self._wake.set()
            deadline = time.monotonic() + self._lease
            self._thread.join(self._lease)
            for worker in self._busy.copy().values():
                worker.join(max(deadline - time.monotonic(), 0))
            self._thread = None
            if not self._busy:
                self._closing.clear()

    def run_next(self) -> bool:
        """Run one job on this thread. False when none is waiting."""
        with self._database.read() as connection:
            job = jobs.next_free(connection, list(self._handlers))
        if job and self._claim(job):
            self._run_aside(job)
        return job is not None

    def finish(self, job: Job, progress: Progress = no_progress, *, elsewhere: bool = False) -> Job:
        """Wait for a job, or run it here if no runner has it. Raises its failure. Ctrl-C cancels it.

        A job that must run `elsewhere` is left to a server, and fails if none is at work.
        """
        heard = time.monotonic()
        try:
            while (job := self.get(job.id)).state in OPEN_STATES:
                if elsewhere and any(each.state == "running" for each in self.recent()):
                    heard = time.monotonic()
                elif elsewhere and time.monotonic() - heard > _POLLS_MISSED * self._poll:
                    raise UnavailableError(
                        "This needs the chat's model, which only a running Lorestone has. Start "
                        "`lorestone serve` and send a message, or add a connection with its own address."
                    )
                if not (self.running or elsewhere) and self._claim(job):
                    self._run(job, progress)
                    continue
                if job.task:
                    progress(job.task, job.done, job.total)
                time.sleep(_WATCH_SECONDS)
        except BaseException:
            with suppress(LorestoneError):
                self.cancel(job.id)
            raise
        if job.state != "done":
            raise UnavailableError(
                job.error or "It was cancelled. Ask again, and it goes on from where it was."
            )
        return job

    def _work(self) -> None:
        told = ""
        while not self._closing.is_set():
            self._wake.clear()
            try:
                worked, told = self._dispatch(), ""
            except LorestoneError as error:
                if str(error) != told:
                    _log.warning("Background work is waiting: %s", error)
                worked, told = False, str(error)
            if not (worked or self._closing.is_set()):
                self._wake.wait(self._poll)

    def _dispatch(self) -> bool:
        kinds = [kind for kind, lane in self._lanes.copy().items() if lane not in self._busy]
        with self._database.read() as connection:
            job = jobs.next_free(connection, kinds)
        if job and self._claim(job):
            worker = threading.Thread(target=self._occupy, args=(job,), name="lorestone-job", daemon=True)
            self._busy[self._lanes[job.kind]] = worker
            worker.start()
        return job is not None

    def _occupy(self, job: Job) -> None:
        lane = self._lanes[job.kind]
        try:
            self._run_aside(job)
        finally:
            self._busy.pop(lane, None)
            self._wake.set()

    def _claim(self, job: Job) -> bool:
        with self._database.write() as connection:
            return jobs.claim(connection, job.id, self._name, self._lease)

    def _run_aside(self, job: Job) -> None:
        """No one waits for it, so a failure goes to the log."""
        try:
            self._run(job, no_progress)
        except LorestoneError as error:
            _log.warning("%s", error)
        except Exception:
            _log.exception("The %s job failed.", job.kind)

    def _run(self, job: Job, watcher: Progress) -> None:
        def progress(task: str, done: int, total: int) -> None:
            if self._closing.is_set() or not self._renew(job, task=task, done=done, total=total):
                raise _StopJobError
            watcher(task, done, total)

        try:
            with self._holding(job):
                result = self._handlers[job.kind](job.payload, progress)
        except _StopJobError:
            self._release(job, state="queued")
        except Exception as error:
            cause = str(error) if isinstance(error, LorestoneError) else f"{type(error).__name__}: {error}"
            self._release(job, state="failed", error=cause)
            raise
        else:
            self._release(job, state="done", result=result if isinstance(result, dict) else None)

    def _release(self, job: Job, **outcome: Any) -> None:
        with self._database.write() as connection:
            jobs.release(connection, job.model_copy(update=outcome), self._name)

    def _renew(self, job: Job, **progress: str | int) -> bool:
        with self._database.write() as connection:
            return jobs.renew(connection, job.id, self._name, self._lease, **progress)

    @contextmanager
    def _holding(self, job: Job) -> Iterator[None]:
        """Keep the lease alive through a long step, such as a download."""
        finished = threading.Event()

        def keep_alive() -> None:
            while not finished.wait(self._lease / 3):
                # A database that is away for a moment must not cost the lease.
                with suppress(LorestoneError):
                    if not self._renew(job):
                        return

        renewer = threading.Thread(target=keep_alive, daemon=True)
        renewer.start()
        try:
            yield
        finally:
            finished.set()
            renewer.join()
