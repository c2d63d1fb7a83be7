"""A piece of background work, and how long work reports itself."""

from collections.abc import Callable
from typing import Any, Literal

from lorestone.core.entry import Frozen

JobState = Literal["queued", "running", "done", "failed", "cancelled"]
OPEN_STATES: tuple[JobState, ...] = ("queued", "running")

# What is being done, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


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


def no_progress(task: str, done: int, total: int) -> None:
    """For callers that show none."""
