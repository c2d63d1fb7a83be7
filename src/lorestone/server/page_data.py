"""What the pages' scripts ask for beyond REST. These routes are no part of the API, and may change."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import Field

from lorestone.codex import (
    catalogue,
    chats,
    layers,
    linking,
    looking_back,
    pulse,
    questions,
    scenes,
    shelving,
)
from lorestone.codex.catalogue import Found, Narrowing, Order
from lorestone.model.entry import Frozen, Lore
from lorestone.model.errors import StorageError
from lorestone.model.trace import Trace
from lorestone.server import differences, streams
from lorestone.server.api.recall import Recalled
from lorestone.server.cards import Card, Press
from lorestone.server.dependencies import TheCampaign, TheRecord, TheRuntime

router = APIRouter(prefix="/app")

_TITLES_OFFERED = 12


class Shelf(Frozen):
    cards: list[Card]
    # Of all that the search and the filters leave, and of the campaign.
    matching: int
    total: int
    facets: dict[str, list[tuple[str, int]]]
    warnings: list[str]


class Texts(Frozen):
    texts: list[str]


class Trial(Frozen):
    # A past request, or else typed messages.
    trace_id: str | None = None
    messages: list[dict[str, Any]] = Field(default_factory=list)
    character: str = ""
    # Settings to lay over the campaign's, for each side.
    sides: list[dict[str, Any]] = Field(min_length=1, max_length=2)


@router.get("/live")
async def live(request: Request, runtime: TheRuntime) -> StreamingResponse:
    """One stream for the whole codex, so that a browser's tabs can share it."""

    async def events() -> AsyncIterator[str]:
        last, due = None, 0.0
        yield "retry: 1000\n\n"
        with streams.controller_events(runtime) as waiting:
            while not streams.is_stopping(request):
                with suppress(StorageError):
                    now = await asyncio.to_thread(pulse.take, runtime)
                    # Jobs are the whole codex's.
                    now = now.model_copy(update={"jobs": []}) if request.state.grant.campaigns else now
                    if now != last or time.monotonic() >= due:
                        last, due = now, time.monotonic() + streams.QUIET_SECONDS
                        yield f"event: pulse\ndata: {now.model_dump_json()}\n\n"
                event = await streams.next_within_a_tick(waiting)
                if event and request.state.grant.covers(event.campaign_id):
                    yield f"event: controller\ndata: {event.model_dump_json()}\n\n"

    return streams.event_stream(events())


@router.get("/entry-schema")
def entry_schema() -> dict[str, Any]:
    return {"schema": Lore.model_json_schema(), "blank": Lore().model_dump()}


@router.post("/differences")
def compared(pairs: list[tuple[str, str]]) -> list[list[differences.Run]]:
    return [differences.between(*pair) for pair in pairs]


@router.get("/book-campaigns")
def book_campaigns(runtime: TheRuntime) -> dict[str, list[str]]:
    return shelving.served(runtime)


@router.get("/c/{campaign}/cards")
def cards(
    runtime: TheRuntime,
    record: TheRecord,
    narrowing: Annotated[Narrowing, Depends()],
    query: str = "",
    order: Order = "newest",
    deleted: bool = False,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=0, le=1000)] = 36,
) -> Shelf:
    press, trace = Press(runtime, record), Trace(mode="auto")
    among = list(filter(narrowing.admits, catalogue.binned(runtime, record.id) if deleted else press.entries))
    if not query.strip():
        found = catalogue.ordered(among, order)
    elif deleted:
        found = catalogue.ordered(catalogue.named(among, query), "book")
    else:
        found = catalogue.searched(runtime, record.id, among, query, trace)
    return Shelf(
        cards=press.cards(found[offset : offset + limit]),
        matching=len(found),
        total=len(press.entries),
        facets=catalogue.facets(press.entries),
        warnings=trace.warnings,
    )


@router.get("/c/{campaign}/cards/{entry_id}")
def card(runtime: TheRuntime, record: TheRecord, campaign: TheCampaign, entry_id: str) -> Card:
    return Press(runtime, record).cards([Found(campaign.entry(entry_id))], whole=True)[0]


@router.get("/c/{campaign}/questions")
def suggested_questions(runtime: TheRuntime, record: TheRecord) -> list[str]:
    return questions.suggested(catalogue.standing(runtime, record.id))


@router.get("/c/{campaign}/titles")
def titles(runtime: TheRuntime, record: TheRecord, typed: str = "") -> list[dict[str, str]]:
    found = catalogue.named(catalogue.standing(runtime, record.id), typed)
    return [{"id": entry.id, "title": entry.label} for entry in found[:_TITLES_OFFERED]]


@router.post("/c/{campaign}/markdown")
def rendered(runtime: TheRuntime, record: TheRecord, given: Texts) -> list[str]:
    return list(map(Press(runtime, record).html, given.texts))


@router.get("/c/{campaign}/map")
def map_around(
    runtime: TheRuntime,
    record: TheRecord,
    entry: str | None = None,
    depth: Annotated[int, Query(ge=1, le=2)] = 1,
) -> linking.Map:
    return linking.graph_of(runtime, record.id).around(entry, depth)


@router.get("/c/{campaign}/feed")
def feed(
    runtime: TheRuntime,
    record: TheRecord,
    chat_id: str | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 20,
) -> list[looking_back.Account]:
    return looking_back.accounts(runtime, record.id, chat_id=chat_id, limit=limit)


@router.post("/c/{campaign}/playground")
def playground(runtime: TheRuntime, record: TheRecord, trial: Trial) -> list[Recalled]:
    scene, turn_id = scenes.read_scene(trial.messages, character=trial.character), None
    if trial.trace_id:
        scene, turn_id = looking_back.scene_of(runtime, chats.trace(runtime, record.id, trial.trace_id))
    results = looking_back.compare(runtime, record.id, scene, trial.sides, turn_id)
    return [Recalled.model_validate(result, from_attributes=True) for result in results]


@router.get("/c/{campaign}/settings")
def settings(runtime: TheRuntime, record: TheRecord) -> list[layers.Layered]:
    return layers.layered(runtime, record.id)
