"""All that the extensions in chat clients call. A paired site reaches these routes and no others."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Query, Request

from lorestone.codex import catalogue, chats, importing, vaults
from lorestone.codex.runtime import Runtime
from lorestone.model.access import Grant
from lorestone.model.book import CampaignRecord
from lorestone.model.chat import TraceRecord
from lorestone.model.entry import Frozen
from lorestone.model.reports import ImportReport
from lorestone.model.trace import ToolUse, Verdict
from lorestone.server.api.files import TAKES_A_FILE, TheFile
from lorestone.server.dependencies import OnceSaved, TheGrant, TheRuntime
from lorestone.server.reach import campaign_for, campaigns_of
from lorestone.turns.extension import Asking, Briefed, ExtensionTurns

router = APIRouter(prefix="/extension", tags=["extension"])


def _turns(request: Request) -> ExtensionTurns:
    turns: ExtensionTurns = request.app.state.extension_turns
    return turns


TheTurns = Annotated[ExtensionTurns, Depends(_turns)]


class Status(Frozen):
    # The one that a turn would go to, and all that the token is for.
    campaign: str
    campaigns: list[str]


class Written(Frozen):
    text: str


class LoreUsed(Frozen):
    """A trace without what was left out, which may be secret."""

    id: str
    created_at: datetime
    generation: str
    entries: list[Verdict]
    # By entry id, for those that are notes of a vault.
    note_links: dict[str, str]
    tools: list[ToolUse]
    warnings: list[str]


@router.get("/status")
def extension_status(runtime: TheRuntime, grant: TheGrant, campaign: str = "", character: str = "") -> Status:
    names = [each.name for each in campaigns_of(runtime, grant)]
    return Status(campaign=_chosen(runtime, grant, campaign, character).name, campaigns=names)


@router.post("/turns")
def begin_turn(runtime: TheRuntime, grant: TheGrant, turns: TheTurns, asking: Asking) -> Briefed:
    """Runs the user's commands, and gives the lore and the tools for the reply."""
    record = _chosen(runtime, grant, asking.campaign, asking.character)
    return turns.begin(record.id, record.name, asking)


@router.post("/turns/{turn_id}/tools/{name}")
def call_turn_tool(
    grant: TheGrant, turns: TheTurns, turn_id: str, name: str, arguments: Annotated[dict[str, Any], Body()]
) -> ToolUse:
    """What it writes belongs to that reply."""
    return turns.call(grant, turn_id, name, arguments)


@router.put("/turns/{turn_id}/reply", status_code=204)
def finish_turn(grant: TheGrant, turns: TheTurns, turn_id: str, reply: Written) -> None:
    turns.finish(grant, turn_id, reply.text)


@router.get("/turns/{turn_id}", dependencies=[OnceSaved])
def get_lore_used(runtime: TheRuntime, grant: TheGrant, turn_id: str, campaign: str) -> LoreUsed:
    return _used(runtime, chats.trace(runtime, campaign_for(runtime, grant, campaign).id, turn_id))


@router.get("/turns", dependencies=[OnceSaved])
def list_lore_used(
    runtime: TheRuntime,
    grant: TheGrant,
    campaign: str = "",
    character: str = "",
    limit: Annotated[int, Query(ge=1, le=50)] = 5,
) -> list[LoreUsed]:
    """The latest first."""
    record = _chosen(runtime, grant, campaign, character)
    return [_used(runtime, each) for each in chats.recent_traces(runtime, record.id, limit=limit)]


@router.post("/books", openapi_extra=TAKES_A_FILE)
def send_book(runtime: TheRuntime, grant: TheGrant, data: TheFile, campaign: str, book: str) -> ImportReport:
    """Imports a lorebook under that name, or merges it again. A campaign that is missing is made."""
    name = campaign_for(runtime, grant, campaign).name if grant.campaigns else campaign
    return importing.import_upload(runtime, name, f"{book}.json", data, book=book, claim=not grant.campaigns)


def _chosen(runtime: Runtime, grant: Grant, campaign: str, character: str) -> CampaignRecord:
    if not campaign and grant.covers((own := runtime.campaign_of(character)).id):
        return own
    return campaign_for(runtime, grant, campaign or None)


def _used(runtime: Runtime, record: TraceRecord) -> LoreUsed:
    trace = record.trace
    chosen = {entry_id: each for entry_id, each in trace.verdicts.items() if each.chosen}
    entries = catalogue.among(runtime, record.campaign_id, chosen)
    return LoreUsed(
        **record.model_dump(include={"id", "created_at", "generation"}),
        entries=list(chosen.values()),
        note_links=vaults.note_links(runtime, entries),
        tools=trace.tools,
        warnings=trace.warnings,
    )
