"""Background work that outlives the process that asked for it."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, delete, insert, or_, select, update

from lorestone.core.errors import NotFoundError
from lorestone.core.job import OPEN_STATES, Job
from lorestone.store.database import records
from lorestone.store.tables import jobs, new_id, now

_KEPT = 100


def submit(connection: Connection, kind: str, payload: dict[str, Any]) -> Job:
    """Queue a job, unless the same one is already waiting, or was left by a runner that died."""
    for job in records(connection, select(jobs).where(_free(), jobs.c.kind == kind), Job):
        if job.payload == payload:
            return job
    newest = select(jobs.c.id).order_by(jobs.c.created_at.desc()).limit(_KEPT)
    connection.execute(delete(jobs).where(jobs.c.state.not_in(OPEN_STATES), jobs.c.id.not_in(newest)))
    job = Job(id=new_id(), kind=kind, payload=payload)
    connection.execute(insert(jobs).values(**job.model_dump(), lease_until=0, created_at=now()))
    return job


def get(connection: Connection, job_id: str) -> Job:
    if found := records(connection, select(jobs).where(jobs.c.id == job_id), Job):
        return found[0]
    raise NotFoundError(f"There is no job with the id {job_id}.")


def recent(connection: Connection) -> list[Job]:
    return records(connection, select(jobs).order_by(jobs.c.created_at.desc()), Job)


def next_free(connection: Connection, kinds: Collection[str]) -> Job | None:
    """The oldest job that is waiting, or whose runner has stopped answering."""
    query = select(jobs).where(_free(), jobs.c.kind.in_(kinds)).order_by(jobs.c.created_at)
    return next(iter(records(connection, query.limit(1), Job)), None)


def claim(connection: Connection, job_id: str, runner: str, seconds: float) -> bool:
    taken = {"state": "running", "runner": runner, "lease_until": now() + seconds}
    return connection.execute(update(jobs).where(jobs.c.id == job_id, _free()).values(taken)).rowcount == 1


def renew(connection: Connection, job_id: str, runner: str, seconds: float, **progress: str | int) -> bool:
    """False when the job was cancelled, or is another runner's now."""
    statement = update(jobs).where(_held(job_id, runner)).values(lease_until=now() + seconds, **progress)
    return connection.execute(statement).rowcount == 1


def release(connection: Connection, job: Job, runner: str) -> None:
    outcome = job.model_dump(include={"state", "error", "result"})
    connection.execute(update(jobs).where(_held(job.id, runner)).values(runner=None, **outcome))


def cancel(connection: Connection, job_id: str) -> Job:
    connection.execute(
        update(jobs).where(jobs.c.id == job_id, jobs.c.state.in_(OPEN_STATES)).values(state="cancelled")
    )
    return get(connection, job_id)


def _free() -> ColumnElement[bool]:
    return or_(jobs.c.state == "queued", and_(jobs.c.state == "running", jobs.c.lease_until < now()))


def _held(job_id: str, runner: str) -> ColumnElement[bool]:
    return and_(jobs.c.id == job_id, jobs.c.runner == runner, jobs.c.state == "running")
