"""The tools, for an agent in a page or a program, and the wire that the proxy's requests went over."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request

from lorestone.core.entry import Entry, Frozen
from lorestone.core.trace import ToolUse, Written
from lorestone.proxy.upstream import WireRecord
from lorestone.server.dependencies import OnceSaved, TheCampaign, TheCampaignAsOf, TheRecord
from lorestone.tools.registry import ToolOffer

router = APIRouter(prefix="/campaigns/{campaign}", tags=["tools"])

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


@router.get("/wire")
def list_wire(
    request: Request,
    record: TheRecord,
    trace_id: str | None = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
) -> list[WireRecord]:
    """This process's latest requests to the provider, the latest first, with keys removed."""
    records: list[WireRecord] = request.app.state.relay.wire.recent(record.id, trace_id, limit)
    return records
