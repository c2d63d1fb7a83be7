"""Work on trees as jobs of the codex's runner."""

import time
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from lorestone.codex import asking
from lorestone.codex.runtime import Runtime
from lorestone.codex.trees import modelling, summarising, upkeep
from lorestone.codex.trees.consulting import Consultation
from lorestone.model.book import TreeReport
from lorestone.model.errors import ConflictError, LorestoneError, UnavailableError
from lorestone.model.job import Job
from lorestone.model.progress import Progress
from lorestone.store import jobs

_MODEL, _UPKEEP = "tree", "tree-upkeep"
_OPEN = ("queued", "running")
_POLL_SECONDS = 0.1


@dataclass(slots=True)
class _Caller:
    """Someone in this process who waits for a book's job."""

    progress: Progress
    outcome: TreeReport | LorestoneError | None = None


_CALLERS: WeakKeyDictionary[Runtime, dict[str, _Caller]] = WeakKeyDictionary()


def register(runtime: Runtime) -> None:
    """From now on this process takes such jobs, those that an earlier one left too."""
    runtime.jobs.register(_MODEL, lambda payload, progress: _run(runtime, payload, progress), lane=_MODEL)
    runtime.jobs.register(
        _UPKEEP, lambda given, _: upkeep.tend_campaign(runtime, given["campaign"], given["books"])
    )


def request_upkeep(runtime: Runtime, campaign_id: str, book_ids: list[str]) -> None:
    """Jobs run in order, so this comes after the vectors that were asked for before it."""
    if runtime.jobs.running and runtime.settings().embedder.model != "none":
        register(runtime)
        runtime.jobs.submit(_UPKEEP, {"campaign": campaign_id, "books": book_ids})
    else:
        upkeep.tend_campaign(runtime, campaign_id, book_ids)


def start(runtime: Runtime, payload: dict[str, Any]) -> Job:
    """The payload has `campaign` and `book`; and to summarise, `nodes` or `entry`."""
    asking.asker_for(runtime, "tree", payload["campaign"]).endpoint()
    register(runtime)
    for job in runtime.jobs.recent():
        if job.kind == _MODEL and job.state in _OPEN and job.payload["book"] == payload["book"]:
            if job.payload == payload:
                return job
            if not _is_abandoned(runtime, job):
                raise ConflictError(
                    f"A model is at work on this tree. Wait for it, or cancel the job {job.id}."
                )
            runtime.jobs.cancel(job.id)
    return runtime.jobs.submit(_MODEL, payload)


def finish(runtime: Runtime, payload: dict[str, Any], progress: Progress) -> TreeReport:
    """Start a job and wait for it. An interruption cancels it."""
    callers, caller = _CALLERS.setdefault(runtime, {}), _Caller(progress)
    callers[payload["book"]] = caller
    job = None
    try:
        job = start(runtime, payload)
        while job.state in _OPEN:
            if runtime.jobs.running or not runtime.jobs.run_next():
                time.sleep(_POLL_SECONDS)
            with runtime.database.read() as connection:
                job = jobs.get(connection, job.id)
            if job.state == "running":
                progress(job.task or "Waiting for the job", job.done, job.total)
    finally:
        callers.pop(payload["book"], None)
        if job and job.state in _OPEN:
            runtime.jobs.cancel(job.id)
    if isinstance(caller.outcome, LorestoneError):
        raise caller.outcome
    if caller.outcome is None and job.state != "done":
        raise UnavailableError(job.error or "It was cancelled. Ask again, and it goes on from where it was.")
    return caller.outcome or TreeReport(done=job.task)


def _is_abandoned(runtime: Runtime, job: Job) -> bool:
    """Its process was killed, and no runner here will take it up."""
    with runtime.database.read() as connection:
        return not runtime.jobs.running and jobs.next_free(connection, [_MODEL]) == job


def _run(runtime: Runtime, payload: dict[str, Any], progress: Progress) -> None:
    campaign_id, book_id = payload["campaign"], payload["book"]
    caller = _CALLERS.get(runtime, {}).get(book_id)

    def tell(task: str, done: int, total: int) -> None:
        if caller and not runtime.jobs.running:
            caller.progress(task, done, total)
        progress(task, done, total)

    model = Consultation(runtime, campaign_id, book_id, tell)
    try:
        if "entry" in payload:
            report = summarising.of_entry(runtime, campaign_id, book_id, payload["entry"], model)
        elif "nodes" in payload:
            report = summarising.of_nodes(runtime, campaign_id, book_id, payload["nodes"], model)
        else:
            report = modelling.build(model)
    except LorestoneError as error:
        if caller:
            caller.outcome = error
        raise
    if caller:
        caller.outcome = report
    # The finished job says what came of it.
    progress(" ".join((report.done, *report.warnings)), 1, 1)
