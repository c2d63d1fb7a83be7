"""Watching the controller: what it would be asked, and what it is doing."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from lorestone.codex import feed, recalling, scenes
from lorestone.model.connection import Prompt
from lorestone.model.trace import Event
from lorestone.server.api.recall import Question
from lorestone.server.dependencies import TheRecord, TheRuntime

router = APIRouter(prefix="/campaigns/{campaign}/controller", tags=["controller"])

_QUIET_SECONDS = 15
# A listener that reads no more misses what comes after this many.
_MOST_WAITING = 1000


class LiveEvent(Event):
    # The same for all the events of one recall.
    recall_id: str


@router.post("/preview")
def preview_prompt(runtime: TheRuntime, record: TheRecord, question: Question) -> Prompt:
    """The first prompt that the controller would be sent for these messages. Nothing is sent."""
    scene = scenes.read_scene(
        question.messages, character=question.character, user=question.user, generation=question.generation
    )
    return recalling.preview(runtime, record.id, scene, mode=question.mode, limit=question.limit)


@router.get(
    "/events", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}}
)
async def stream_events(
    runtime: TheRuntime, record: TheRecord, recalls: Annotated[int, Query(ge=0)] = 0
) -> StreamingResponse:
    """Server-sent events, as they happen. The stream ends after this many `recalls`, and with 0 never."""
    loop, waiting = asyncio.get_running_loop(), asyncio.Queue[LiveEvent](_MOST_WAITING)

    def put(event: LiveEvent) -> None:
        with suppress(asyncio.QueueFull):
            waiting.put_nowait(event)

    def listener(recall_id: str, event: Event) -> None:
        loop.call_soon_threadsafe(put, LiveEvent(recall_id=recall_id, **event.model_dump()))

    async def events() -> AsyncIterator[str]:
        finished = 0
        with feed.listening(runtime, record.id, listener):
            yield ": listening\n\n"
            while not recalls or finished < recalls:
                try:
                    event = await asyncio.wait_for(waiting.get(), _QUIET_SECONDS)
                except TimeoutError:
                    # Proxies close a connection that stays silent.
                    yield ": listening\n\n"
                else:
                    finished += event.kind == "injected"
                    yield f"data: {event.model_dump_json()}\n\n"

    return StreamingResponse(events(), media_type="text/event-stream", headers={"Cache-Control": "no-store"})
