"""A piece of background work."""

from typing import Any, Literal

from lorestone.model.entry import Frozen

JobState = Literal["queued", "running", "done", "failed", "cancelled"]
OPEN_STATES: tuple[JobState, ...] = ("queued", "running")


class Job(Frozen):
    id: str
    kind: str
    payload: dict[str, Any]
    state: JobState = "queued"
    task: str = ""
    done: int = 0
    total: int = 0
    error: str = ""
    # What came of it, where its kind has more to say than that it is done.
    result: dict[str, Any] | None = None
