"""All that the extensions in chat clients call. A paired site reaches these routes and no others."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Query, Request

from lorestone import importer
from lorestone.browse.feed import LoreUsed, lore_used
from lorestone.chats import history
from lorestone.chronicle import switch
from lorestone.chronicle.borrowing import Answer, ClientModel, ClientModels, Question
from lorestone.chronicle.switch import MemoryStatus, MemoryWish
from lorestone.core.entry import Frozen
from lorestone.core.reports import ImportReport
from lorestone.core.trace import ToolUse
from lorestone.server.api.files import TAKES_A_FILE, TheFile
from lorestone.server.dependencies import OnceSaved, TheGrant, TheRuntime
from lorestone.server.reach import campaign_asked, campaign_for, campaigns_of
from lorestone.turns.extension import ExtensionTurns, TurnRequest, TurnResponse

router = APIRouter(prefix="/extension", tags=["extension"])


def _turns(request: Request) -> ExtensionTurns:
    turns: ExtensionTurns = request.app.state.extension_turns
    return turns


TheTurns = Annotated[ExtensionTurns, Depends(_turns)]


class Status(Frozen):
    # The one that a turn would go to, and all that the token is for.
    campaign: str
    campaigns: list[str]


class Reply(Frozen):
    text: str


@router.get("/status")
def extension_status(runtime: TheRuntime, grant: TheGrant, campaign: str = "", character: str = "") -> Status:
    names = [each.name for each in campaigns_of(runtime, grant)]
    return Status(campaign=campaign_asked(runtime, grant, campaign, character).name, campaigns=names)


@router.post("/turns")
def begin_turn(runtime: TheRuntime, grant: TheGrant, turns: TheTurns, asking: TurnRequest) -> TurnResponse:
    """Runs the user's commands, and gives the lore and the tools for the reply."""
    record = campaign_asked(runtime, grant, asking.campaign, asking.character)
    return turns.begin(record.id, record.name, asking)


@router.post("/turns/{turn_id}/tools/{name}")
def call_turn_tool(
    grant: TheGrant, turns: TheTurns, turn_id: str, name: str, arguments: Annotated[dict[str, Any], Body()]
) -> ToolUse:
    """What it writes belongs to that reply."""
    return turns.call(grant, turn_id, name, arguments)


@router.put("/turns/{turn_id}/reply", status_code=204)
def finish_turn(grant: TheGrant, turns: TheTurns, turn_id: str, reply: Reply) -> None:
    turns.finish(grant, turn_id, reply.text)


@router.get("/turns/{turn_id}", dependencies=[OnceSaved])
def get_lore_used(runtime: TheRuntime, grant: TheGrant, turn_id: str, campaign: str) -> LoreUsed:
    return lore_used(runtime, history.trace(runtime, campaign_for(runtime, grant, campaign).id, turn_id))


@router.get("/turns", dependencies=[OnceSaved])
def list_lore_used(
    runtime: TheRuntime,
    grant: TheGrant,
    campaign: str = "",
    character: str = "",
    limit: Annotated[int, Query(ge=1, le=50)] = 5,
) -> list[LoreUsed]:
    """The latest first."""
    record = campaign_asked(runtime, grant, campaign, character)
    return [lore_used(runtime, each) for each in history.recent_traces(runtime, record.id, limit=limit)]


@router.get("/memory", dependencies=[OnceSaved])
def extension_memory(
    runtime: TheRuntime, grant: TheGrant, campaign: str = "", character: str = ""
) -> MemoryStatus:
    return switch.status(runtime, campaign_asked(runtime, grant, campaign, character).id)


@router.put("/memory", dependencies=[OnceSaved])
def switch_memory_in_extension(
    runtime: TheRuntime, grant: TheGrant, wish: MemoryWish, campaign: str = "", character: str = ""
) -> MemoryStatus:
    """Ask for its questions afterwards."""
    campaign_id = campaign_asked(runtime, grant, campaign, character).id
    runtime.state(ClientModels).setdefault(campaign_id, ClientModel())
    return switch.turn(runtime, campaign_id, on=wish.enabled, chat_id=wish.chat_id)


@router.get("/questions")
def next_question(
    runtime: TheRuntime, grant: TheGrant, campaign: str = "", character: str = ""
) -> Question | None:
    """What memory wants of the client's own model. It waits some seconds for one."""
    model = runtime.state(ClientModels).get(campaign_asked(runtime, grant, campaign, character).id)
    return model.next_question() if model else None


@router.put("/questions/{question_id}", status_code=204)
def answer_question(
    runtime: TheRuntime,
    grant: TheGrant,
    question_id: str,
    answer: Answer,
    campaign: str = "",
    character: str = "",
) -> None:
    campaign_id = campaign_asked(runtime, grant, campaign, character).id
    runtime.state(ClientModels).get(campaign_id, ClientModel()).answer(question_id, answer)


@router.post("/books", openapi_extra=TAKES_A_FILE)
def send_book(runtime: TheRuntime, grant: TheGrant, data: TheFile, campaign: str, book: str) -> ImportReport:
    """Imports a lorebook under that name, or merges it again. A campaign that is missing is made."""
    name = campaign_for(runtime, grant, campaign).name if grant.campaigns else campaign
    return importer.import_upload(runtime, name, f"{book}.json", data, book=book, claim=not grant.campaigns)
