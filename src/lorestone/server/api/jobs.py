"""Background work."""

from fastapi import APIRouter

from lorestone.core.job import Job
from lorestone.server.dependencies import TheRuntime

router = APIRouter(prefix="/jobs", tags=["jobs"])


@router.get("")
def list_jobs(runtime: TheRuntime) -> list[Job]:
    """The latest first."""
    return runtime.jobs.recent()


@router.get("/{job_id}")
def get_job(runtime: TheRuntime, job_id: str) -> Job:
    return runtime.jobs.get(job_id)


@router.post("/{job_id}/cancel")
def cancel_job(runtime: TheRuntime, job_id: str) -> Job:
    return runtime.jobs.cancel(job_id)
