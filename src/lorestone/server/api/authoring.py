"""The scribe, suggestions, keys, summaries and review.

Work is answered at once with its job. `GET /api/jobs/{id}` then has its progress, and at last its `result`.
"""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field, SecretStr

from lorestone.authoring import agent, jobs, story_lines
from lorestone.core.authoring import Remark
from lorestone.core.entry import Entry, Frozen
from lorestone.core.job import Job
from lorestone.formats.source import Source
from lorestone.server.api.files import TAKES_A_FILE, TheFile
from lorestone.server.dependencies import TheCampaignAsOf, TheRecord, TheRuntime, TheViewAsOf

router = APIRouter(prefix="/campaigns/{campaign}", tags=["authoring"])

FileName = Annotated[str, Query(min_length=1, max_length=255, description="The file's name.")]


class OfChat(Frozen):
    chat_id: str | None = Field(None, description="Default: the latest chat.")


class RecapOrder(OfChat):
    focus: str = Field("", description="What to give most room to.")


class OfBook(Frozen):
    book: str | None = Field(None, description="A book's name or id. Default: all the campaign's.")


class OfEntries(OfBook):
    entry: str | None = Field(None, description="Only this entry, by title or id.")


class KeysOrder(OfEntries):
    model: bool = Field(False, description="Also ask a model for synonyms: one call an entry.")


class StorySoFar(Frozen):
    text: str


class PanelMessage(Frozen):
    role: Literal["user", "assistant"]
    content: str


class PanelEndpoint(Frozen):
    """An OpenAI-compatible one. It serves this request, and is kept nowhere."""

    url: str
    model: str
    key: SecretStr = SecretStr("")


class PanelChat(Frozen):
    messages: list[PanelMessage] = Field(min_length=1, description="The talk so far, ending with the user.")
    connection: str | None = Field(None, description="A saved connection. Default: the librarian's.")
    endpoint: PanelEndpoint | None = Field(None, description="In place of any connection.")


@router.post("/scribe", status_code=202)
def write_recap(runtime: TheRuntime, view: TheViewAsOf, order: RecapOrder | None = None) -> Job:
    """Recap all of a chat that has no recap yet; with a focus, its latest messages in any case."""
    order = order or RecapOrder()
    about = jobs.about_chat(story_lines.view_of(runtime, view.campaign_id, order.chat_id))
    return jobs.start(runtime, "scribe", jobs.about_world(view) | about | {"focus": order.focus.strip()})


@router.get("/scribe/recaps")
def list_recaps(campaign: TheCampaignAsOf, chat_id: str | None = None) -> list[Entry]:
    """Of one chat, or of all, in the story's order."""
    return campaign.authoring.recaps(chat_id)


@router.get("/scribe/story")
def get_story_so_far(campaign: TheCampaignAsOf, chat_id: str | None = None) -> StorySoFar:
    """What the writer is told of a chat's past. Default: the latest chat."""
    return StorySoFar(text=campaign.authoring.story_so_far(chat_id))


@router.post("/scribe/chat")
def chat_with_scribe(runtime: TheRuntime, record: TheRecord, chat: PanelChat, as_of: str = "") -> Remark:
    """A model with the codex's tools answers. `used` names the entries that it read, `written` its writes."""
    given = chat.endpoint
    endpoint = agent.endpoint_at(given.url, given.model, given.key.get_secret_value()) if given else None
    messages = [Remark(role=each.role, content=each.content) for each in chat.messages]
    return agent.answer_in_panel(runtime, record.id, messages, chat.connection, endpoint, as_of)


@router.post("/suggestions", status_code=202)
def suggest_entries(runtime: TheRuntime, view: TheViewAsOf, order: OfChat | None = None) -> Job:
    """Propose entries for what the latest messages have and the lore lacks. It needs no model."""
    chat = story_lines.view_of(runtime, view.campaign_id, order.chat_id if order else None)
    return jobs.start(runtime, "suggestions", jobs.about_world(view) | jobs.about_chat(chat))


@router.post("/ingest", status_code=202, openapi_extra=TAKES_A_FILE)
def ingest_file(runtime: TheRuntime, view: TheViewAsOf, data: TheFile, name: FileName = "upload") -> Job:
    """Propose entries and recaps from a chat log, or chapter by chapter from a manuscript."""
    about = jobs.about_file(runtime, view.campaign_id, Source(name, data))
    return jobs.start(runtime, "ingest", jobs.about_world(view) | about)


@router.post("/keys", status_code=202)
def optimise_keys(runtime: TheRuntime, view: TheViewAsOf, order: KeysOrder | None = None) -> Job:
    """Propose better keys. It needs no model."""
    return jobs.start(runtime, "keys", jobs.about_world(view) | (order or KeysOrder()).model_dump())


@router.post("/summaries", status_code=202)
def summarise_entries(runtime: TheRuntime, view: TheViewAsOf, order: OfEntries | None = None) -> Job:
    """Propose a summary for each entry that lacks one."""
    return jobs.start(runtime, "summaries", jobs.about_world(view) | (order or OfEntries()).model_dump())


@router.post("/review", status_code=202)
def review_lore(runtime: TheRuntime, view: TheViewAsOf, order: OfBook | None = None) -> Job:
    """Look for duplicates and gaps; with a model, for contradictions and outdated entries too."""
    return jobs.start(runtime, "review", jobs.about_world(view) | (order or OfBook()).model_dump())


@router.post("/check", status_code=202, openapi_extra=TAKES_A_FILE)
def check_file(
    runtime: TheRuntime, record: TheRecord, data: TheFile, name: FileName = "upload", as_of: str = ""
) -> Job:
    """Quote the passages of a chapter or a chat log that contradict the lore, or an earlier chapter."""
    return jobs.start(
        runtime, "check", jobs.about_file(runtime, record.id, Source(name, data)) | {"as_of": as_of}
    )
