"""Work on trees as jobs of the codex's runner."""

from functools import partial
from typing import Any

from lorestone.connections import asking
from lorestone.core.book import TreeReport
from lorestone.core.change import FeedEvent
from lorestone.core.errors import ConflictError
from lorestone.core.job import OPEN_STATES, Job, Progress
from lorestone.runtime import Runtime
from lorestone.store import jobs
from lorestone.tree import model_builder, summaries, upkeep
from lorestone.tree.model_calls import TreeModel

_MODEL, _UPKEEP = "tree", "tree-upkeep"


def register(runtime: Runtime) -> None:
    """From now on this process takes such jobs, those that an earlier one left too."""
    runtime.jobs.register(_MODEL, partial(_run, runtime), lane=_MODEL)
    runtime.jobs.register(
        _UPKEEP, lambda given, _: upkeep.tend_campaign(runtime, given["campaign"], given["books"])
    )


def follow_import(runtime: Runtime, written: FeedEvent) -> None:
    """Jobs run in order, so this comes after the vectors that were asked for before it."""
    if runtime.jobs.running and not written.is_awaited and runtime.settings().embedder.model != "none":
        register(runtime)
        runtime.jobs.submit(_UPKEEP, {"campaign": written.campaign_id, "books": written.book_ids})
    else:
        upkeep.tend_campaign(runtime, written.campaign_id, written.book_ids)


def start(runtime: Runtime, payload: dict[str, Any]) -> Job:
    """The payload has `campaign` and `book`; and to summarise, `nodes` or `entry`."""
    asking.asker_for(runtime, "tree", payload["campaign"]).check()
    register(runtime)
    for job in runtime.jobs.recent():
        if job.kind == _MODEL and job.state in OPEN_STATES and job.payload["book"] == payload["book"]:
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
    elsewhere = asking.asker_for(runtime, "tree", payload["campaign"]).check()
    return TreeReport.model_validate(
        runtime.jobs.finish(start(runtime, payload), progress, elsewhere=elsewhere).result
    )


def _is_abandoned(runtime: Runtime, job: Job) -> bool:
    """Its process was killed, and no runner here will take it up."""
    return not runtime.jobs.running and runtime.read(jobs.next_free, [_MODEL]) == job


def _run(runtime: Runtime, payload: dict[str, Any], progress: Progress) -> dict[str, Any]:
    campaign_id, book_id = payload["campaign"], payload["book"]
    model = TreeModel(runtime, campaign_id, book_id, progress)
    if "entry" in payload:
        report = summaries.of_entry(runtime, campaign_id, book_id, payload["entry"], model)
    elif "nodes" in payload:
        report = summaries.of_nodes(runtime, campaign_id, book_id, payload["nodes"], model)
    else:
        report = model_builder.build(model)
    # The list of jobs says what came of it.
    progress(" ".join((report.done, *report.warnings)), 1, 1)
    return report.model_dump(mode="json")
