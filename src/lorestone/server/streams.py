"""What the server's event streams share."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from fastapi import Request
from fastapi.responses import StreamingResponse

from lorestone.browse import feed
from lorestone.core.access import Grant
from lorestone.core.errors import StorageError
from lorestone.recall.controller import live as controller_live
from lorestone.recall.controller.live import LiveEvent
from lorestone.runtime import Runtime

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


def event_stream(events: AsyncIterator[str]) -> StreamingResponse:
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(events, media_type="text/event-stream", headers=headers)
