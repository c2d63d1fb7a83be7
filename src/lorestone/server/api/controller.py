"""Watching the controller: what it would be asked, and what it is doing."""

import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse

from lorestone.chats.messages import story_in
from lorestone.core.connection import Prompt
from lorestone.server import streams
from lorestone.server.api.recall import Question
from lorestone.server.dependencies import TheRecord, TheRuntime
from lorestone.turns import dry_run

router = APIRouter(prefix="/campaigns/{campaign}/controller", tags=["controller"])


@router.post("/preview")
def preview_prompt(runtime: TheRuntime, record: TheRecord, question: Question) -> Prompt:
    """The first prompt that the controller would be sent for these messages. Nothing is sent."""
    story = story_in(
        question.messages, character=question.character, user=question.user, generation=question.generation
    )
    return dry_run.preview(runtime, record.id, story, dry_run.overlay(question.mode, question.limit))


@router.get("/events", **streams.STREAM)
async def stream_events(
    request: Request, runtime: TheRuntime, record: TheRecord, recalls: Annotated[int, Query(ge=0)] = 0
) -> StreamingResponse:
    """Server-sent events, as they happen. The stream ends after this many `recalls`, and with 0 never."""

    async def events() -> AsyncIterator[str]:
        finished, due = 0, 0.0
        with streams.controller_events(runtime) as waiting:
            while not (recalls and finished >= recalls) and not streams.is_stopping(request):
                if time.monotonic() >= due:
                    due = time.monotonic() + streams.QUIET_SECONDS
                    yield streams.STILL_HERE
                if (event := await streams.next_within_a_tick(waiting)) and event.campaign_id == record.id:
                    finished += event.kind == "injected"
                    yield f"data: {event.model_dump_json(exclude={'campaign_id'})}\n\n"

    return streams.event_stream(events())
