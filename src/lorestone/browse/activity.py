"""Whether anything has happened in a codex, by any process."""

import hashlib

from lorestone.core.entry import Frozen
from lorestone.core.job import Job
from lorestone.runtime import Runtime
from lorestone.store import activity, jobs


class Activity(Frozen):
    # Differs after each change. It means nothing else.
    stamp: str
    # The latest first.
    jobs: list[Job]


_JOBS_TOLD = 12


def take(runtime: Runtime) -> Activity:
    with runtime.database.read() as connection:
        state, recent = activity.state(connection), jobs.recent(connection)[:_JOBS_TOLD]
    told = [job.model_copy(update={"payload": {}}) for job in recent]
    states = [(job.id, job.state) for job in recent]
    return Activity(stamp=hashlib.sha256(repr((state, states)).encode()).hexdigest()[:16], jobs=told)
