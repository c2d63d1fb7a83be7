"""What the pages' scripts ask for beyond REST. These routes are no part of the API, and may change."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import Field

from lorestone.browse import catalogue, feed, graph
from lorestone.browse.catalogue import EntryFilter, ListedEntry, Order
from lorestone.chats.messages import story_in
from lorestone.chats.standing import outside_a_chat
from lorestone.core.chat import Chat
from lorestone.core.entry import Frozen, Lore
from lorestone.core.trace import Trace
from lorestone.lore import books, configuration
from lorestone.memory import playthroughs
from lorestone.server import streams
from lorestone.server.api.recall import Recalled
from lorestone.server.cards import Card, CardMaker, Run, differences
from lorestone.server.dependencies import (
    Limit,
    Offset,
    TheGrant,
    ThePlaythrough,
    TheRecord,
    TheRuntime,
    TheView,
    TheViewAsOf,
)
from lorestone.turns import dry_run

router = APIRouter(prefix="/app")

_TITLES_OFFERED = 12


class CardPage(Frozen):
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
async def live(request: Request, runtime: TheRuntime, grant: TheGrant) -> StreamingResponse:
    """One stream for the whole codex, so that a browser's tabs can share it."""
    return streams.event_stream(streams.live(request, runtime, grant))


@router.get("/entry-schema")
def entry_schema() -> dict[str, Any]:
    return {"schema": Lore.model_json_schema(), "blank": Lore().model_dump()}


@router.post("/differences")
def compared(pairs: list[tuple[str, str]]) -> list[list[Run]]:
    return [differences(*pair) for pair in pairs]


@router.get("/book-campaigns")
def book_campaigns(runtime: TheRuntime) -> dict[str, list[str]]:
    return books.served(runtime)


@router.get("/c/{campaign}/cards")
def cards(
    runtime: TheRuntime,
    record: TheRecord,
    campaign: ThePlaythrough,
    view: TheView,
    narrowing: Annotated[EntryFilter, Depends()],
    query: str = "",
    order: Order = "newest",
    deleted: bool = False,
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=0, le=1000)] = 36,
) -> CardPage:
    maker, trace = CardMaker(runtime, record, view), Trace(mode="auto")
    among = campaign.entries(deleted=True) if deleted else maker.entries
    found = catalogue.browsed(runtime, view, filter(narrowing.admits, among), query, order, trace)
    return CardPage(
        cards=maker.cards(found[offset : offset + limit]),
        matching=len(found),
        total=len(maker.entries),
        facets=catalogue.facets(maker.entries),
        warnings=trace.warnings,
    )


@router.get("/c/{campaign}/cards/{entry_id}")
def card(
    runtime: TheRuntime, record: TheRecord, campaign: ThePlaythrough, view: TheView, entry_id: str
) -> Card:
    return CardMaker(runtime, record, view).cards([ListedEntry(campaign.entry(entry_id))], whole=True)[0]


@router.get("/c/{campaign}/questions")
def suggested_questions(runtime: TheRuntime, view: TheViewAsOf) -> list[str]:
    return catalogue.suggested_questions(catalogue.standing(runtime, view))


@router.get("/c/{campaign}/titles")
def titles(runtime: TheRuntime, view: TheViewAsOf, typed: str = "") -> list[dict[str, str]]:
    found = catalogue.named(catalogue.standing(runtime, view), typed)
    return [{"id": entry.id, "title": entry.label} for entry in found[:_TITLES_OFFERED]]


@router.get("/c/{campaign}/disabled")
def disabled_entries(runtime: TheRuntime, view: TheView) -> list[str]:
    return [entry.id for entry in catalogue.standing(runtime, view) if not entry.enabled]


@router.post("/c/{campaign}/markdown")
def rendered(runtime: TheRuntime, record: TheRecord, view: TheViewAsOf, given: Texts) -> list[str]:
    return list(map(CardMaker(runtime, record, view).html, given.texts))


@router.get("/c/{campaign}/map")
def map_around(
    runtime: TheRuntime,
    view: TheViewAsOf,
    entry: str | None = None,
    depth: Annotated[int, Query(ge=1, le=2)] = 1,
) -> graph.Map:
    return graph.graph_of(runtime, view).around(entry, depth)


@router.get("/c/{campaign}/feed")
def latest_requests(
    runtime: TheRuntime, view: TheViewAsOf, chat_id: str | None = None, limit: Limit = 20
) -> list[feed.RequestSummary]:
    return feed.accounts(runtime, view, chat_id=chat_id, limit=limit)


@router.post("/c/{campaign}/chat-titles")
def chat_titles(runtime: TheRuntime, record: TheRecord, turn_ids: set[str]) -> dict[str, str]:
    return feed.chat_titles(runtime, record.id, turn_ids)


@router.get("/c/{campaign}/offer")
def offer_to_continue(runtime: TheRuntime, record: TheRecord, chat_id: str) -> Chat | None:
    return playthroughs.offer(runtime, record.id, chat_id)


@router.post("/c/{campaign}/playground")
def playground(runtime: TheRuntime, record: TheRecord, view: TheViewAsOf, trial: Trial) -> list[Recalled]:
    sides = [{**side, **dry_run.overlay(as_of=view.as_of)} for side in trial.sides]
    if trial.trace_id:
        results = dry_run.replay(runtime, record.id, feed.one_traced(runtime, view, trial.trace_id).id, sides)
    else:
        standing = outside_a_chat(story_in(trial.messages, character=trial.character))
        results = dry_run.compare(runtime, record.id, standing, sides)
    return [Recalled.model_validate(result, from_attributes=True) for result in results]


@router.get("/c/{campaign}/settings")
def settings(runtime: TheRuntime, record: TheRecord) -> list[configuration.SettingLayers]:
    return configuration.layered(runtime, record.id)
