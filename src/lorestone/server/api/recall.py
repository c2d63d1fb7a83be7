"""Recall, search, and watching the controller. None stores anything."""

import time
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse

from lorestone.chats.messages import story_in
from lorestone.core.chat import Generation
from lorestone.core.connection import Prompt
from lorestone.core.entry import Frozen
from lorestone.core.results import Block, Hit
from lorestone.core.trace import Trace
from lorestone.lore import chapters
from lorestone.server import streams
from lorestone.server.dependencies import TheCampaignAsOf, ThePlaythrough, TheRecord, TheRuntime, TheViewAsOf
from lorestone.turns import dry_run

router = APIRouter(prefix="/campaigns/{campaign}", tags=["recall"])


class Question(Frozen):
    # As in a chat request: each has a `role`, a `content` and perhaps a `name`.
    messages: list[dict[str, Any]]
    limit: int | None = None
    budget: int | None = None
    mode: str | None = None
    character: str | None = None
    user: str | None = None
    generation: Generation = "normal"
    # How many of the latest messages the prompt has. The others can be recalled.
    window: int | None = None
    # A chapter, in place of the setting `recall.as_of`.
    as_of: str | None = None


class Recalled(Frozen):
    hits: list[Hit]
    blocks: list[Block]
    text: str
    tokens: int
    trace: Trace


@router.post("/recall")
def recall(campaign: TheCampaignAsOf, question: Question) -> Recalled:
    """The lore for the reply to these messages."""
    return Recalled.model_validate(campaign.recall(**question.model_dump()), from_attributes=True)


@router.get("/search")
def search(campaign: ThePlaythrough, query: str, limit: Annotated[int, Query(ge=0)] = 10) -> list[Hit]:
    """The entries that answer a question, best first."""
    return campaign.search(query, limit)


@router.get("/chapters")
def list_chapters(runtime: TheRuntime, record: TheRecord) -> list[str]:
    """Those that `as_of` can name, in order."""
    return chapters.names(runtime, record.id)


@router.post("/controller/preview")
def preview_prompt(runtime: TheRuntime, record: TheRecord, view: TheViewAsOf, question: Question) -> Prompt:
    """The first prompt that the controller would be sent for these messages. Nothing is sent."""
    story = story_in(
        question.messages, character=question.character, user=question.user, generation=question.generation
    )
    as_of = chapters.as_of(runtime, record.id, question.as_of) or view.as_of
    return dry_run.preview(
        runtime, record.id, story, dry_run.overlay(question.mode, question.limit, as_of=as_of)
    )


@router.get("/controller/events", **streams.STREAM)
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
