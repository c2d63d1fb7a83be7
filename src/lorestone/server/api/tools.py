"""The tools, for an agent in a page or a program, and the wire that the proxy's requests went over."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request

from lorestone.browse import feed
from lorestone.core.entry import Entry, Frozen
from lorestone.core.trace import ToolUse, Written
from lorestone.proxy.upstream import WireRecord
from lorestone.server.dependencies import OnceSaved, TheCampaign, TheCampaignAsOf, TheRuntime, TheViewAsOf
from lorestone.tools.registry import ToolOffer

router = APIRouter(prefix="/campaigns/{campaign}", tags=["tools"])

_MOST_ON_THE_WIRE = 100
Viewer = Annotated[str, Query(alias="as", description="An audience, or the name of a character.")]


class Writes(Frozen):
    written: list[Written]


@router.get("/tools")
def list_tools(campaign: TheCampaignAsOf, viewer: Viewer = "owner") -> list[ToolOffer]:
    return campaign.memory.tools(viewer=viewer)


@router.post("/tools/{name}")
def call_tool(
    campaign: TheCampaignAsOf,
    name: str,
    arguments: Annotated[dict[str, Any], Body()],
    viewer: Viewer = "owner",
) -> ToolUse:
    """The body is the tool's arguments. A model's mistake is a result with `failed` set."""
    return campaign.memory.call(name, arguments, viewer=viewer)


@router.post("/undo", dependencies=[OnceSaved])
def undo_writes(campaign: TheCampaign, writes: Writes) -> list[Entry]:
    """Takes back what a call wrote, all or none. Answers 409 if one of those fields has changed since."""
    return campaign.memory.undo(writes.written)


@router.get("/wire", dependencies=[OnceSaved])
def list_wire(
    request: Request,
    runtime: TheRuntime,
    view: TheViewAsOf,
    trace_id: str | None = None,
    limit: Annotated[int, Query(ge=1, le=_MOST_ON_THE_WIRE)] = 20,
) -> list[WireRecord]:
    """This process's latest requests to the provider, the latest first, with keys removed."""
    records: list[WireRecord] = request.app.state.relay.wire.recent(view.campaign_id, trace_id, limit)
    if view.as_of is None:
        return records
    due = {each.id for each in feed.traced(runtime, view, limit=_MOST_ON_THE_WIRE)}
    return [each for each in records if each.trace_id in due]
