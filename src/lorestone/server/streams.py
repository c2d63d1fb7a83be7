"""What the server's event streams share."""

import asyncio
import json
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from fastapi import Request
from fastapi.encoders import jsonable_encoder
from fastapi.responses import StreamingResponse

from lorestone.browse import feed
from lorestone.core.access import Grant
from lorestone.core.errors import LorestoneError, StorageError
from lorestone.core.job import Progress
from lorestone.core.text import well_formed
from lorestone.recall.controller import live as controller_live
from lorestone.recall.controller.live import LiveEvent
from lorestone.runtime import Runtime
from lorestone.server.errors import status_of

STREAM: dict[str, Any] = {
    "response_class": StreamingResponse,
    "responses": {200: {"content": {"text/event-stream": {}}}},
}
# Proxies close a connection that stays silent.
QUIET_SECONDS = 15
STILL_HERE = ": listening\n\n"
TICK_SECONDS = 0.2
# A listener that reads no more misses what comes after this many.
_MOST_WAITING = 1000


@contextmanager
def controller_events(runtime: Runtime) -> Iterator[asyncio.Queue[LiveEvent]]:
    loop, waiting = asyncio.get_running_loop(), asyncio.Queue[LiveEvent](_MOST_WAITING)

    def put(event: LiveEvent) -> None:
        with suppress(asyncio.QueueFull):
            waiting.put_nowait(event)

    with controller_live.listening(runtime, lambda event: loop.call_soon_threadsafe(put, event)):
        yield waiting


async def next_within_a_tick(waiting: asyncio.Queue[LiveEvent]) -> LiveEvent | None:
    try:
        return await asyncio.wait_for(waiting.get(), TICK_SECONDS)
    except TimeoutError:
        return None


def is_stopping(request: Request) -> bool:
    server = getattr(request.app.state, "server", None)
    return server is not None and server.should_exit


async def live(request: Request, runtime: Runtime, grant: Grant) -> AsyncIterator[str]:
    """The codex's activity whenever it changes, and the controller's events, as far as the token reaches."""
    last, due = None, 0.0
    yield "retry: 1000\n\n"
    with controller_events(runtime) as waiting:
        while not is_stopping(request):
            with suppress(StorageError):
                now = await asyncio.to_thread(feed.activity_of, runtime)
                # Jobs are the whole codex's.
                now = now.model_copy(update={"jobs": []}) if grant.campaigns else now
                if now != last or time.monotonic() >= due:
                    last, due = now, time.monotonic() + QUIET_SECONDS
                    yield f"event: pulse\ndata: {now.model_dump_json()}\n\n"
            event = await next_within_a_tick(waiting)
            if event and grant.covers(event.campaign_id):
                yield f"event: controller\ndata: {event.model_dump_json()}\n\n"


class _HungUpError(Exception):
    """No one waits for the work any longer."""


async def followed(request: Request, work: Callable[[Progress], object]) -> AsyncIterator[str]:
    """Its progress and its outcome. If the caller hangs up, it is stopped at its next step.

    This is for work in one transaction, which can be no job: a job writes its progress to the codex.
    """
    hung_up, step = threading.Event(), dict[str, str | int]()

    def progress(task: str, done: int, total: int) -> None:
        if hung_up.is_set() or is_stopping(request):
            raise _HungUpError
        step.update(task=task, done=done, total=total)

    def outcome() -> tuple[str, object]:
        try:
            return "done", work(progress)
        except _HungUpError:
            return "failed", {"status": 503, "message": "The server is stopping, and nothing was changed."}
        except LorestoneError as error:
            return "failed", {"status": status_of(error), "message": well_formed(str(error))}

    running = asyncio.ensure_future(asyncio.to_thread(outcome))
    try:
        while not (await asyncio.wait([running], timeout=TICK_SECONDS))[0]:
            yield _event("progress", dict(step)) if step else STILL_HERE
        yield _event(*running.result())
    finally:
        hung_up.set()


def _event(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(jsonable_encoder(data))}\n\n"


def event_stream(events: AsyncIterator[str]) -> StreamingResponse:
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(events, media_type="text/event-stream", headers=headers)
