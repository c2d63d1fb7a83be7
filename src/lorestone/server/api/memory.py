"""Trackers, the story's timeline, and what each chat remembers."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from lorestone.chronicle.switch import MemoryStatus, MemoryWish
from lorestone.core.chat import Chat
from lorestone.core.entry import Entry, Frozen, Lore
from lorestone.core.tracker import Value
from lorestone.memory.chat_state import AuthorsNotebook, ChatState
from lorestone.memory.playthroughs import Remembered
from lorestone.memory.recaps import Timeline
from lorestone.memory.trackers import Action, ReadyMade, TrackerStep
from lorestone.server.dependencies import OnceSaved, TheCampaign, TheCampaignAsOf, ThePlaythrough

router = APIRouter(prefix="/campaigns/{campaign}", tags=["memory"], dependencies=[OnceSaved])


class NewTracker(Frozen):
    title: str
    content: str = ""
    fields: list[dict[str, Any]] = Field(default_factory=list, description="Each may hold its first `value`.")


class FieldChange(Frozen):
    field: str
    value: Value
    action: Action = "set"
    base: Value = Field(None, description="The value that was read. A change since is merged, or is a 409.")


class NotebookEdit(AuthorsNotebook):
    base: AuthorsNotebook | None = Field(
        None, description="As it was read. A change since is merged, or 409."
    )


class Link(Frozen):
    after: str | None


class ChosenMemories(Frozen):
    entries: list[str] | None = Field(None, description="Ids or titles. Default: all that differ from canon.")


class TrackerWish(Frozen):
    description: str


@router.get("/memory")
def get_memory(campaign: TheCampaign, chat_id: str | None = None) -> MemoryStatus:
    """Whether it is on, what it costs, and how far behind it is with a chat. Default: the latest."""
    return campaign.memory.status(chat_id)


@router.put("/memory")
def switch_memory(campaign: TheCampaign, wish: MemoryWish) -> MemoryStatus:
    """Sets `memory.enabled`, and starts to catch up."""
    return campaign.memory.switch(wish.enabled, wish.chat_id)


@router.get("/trackers")
def list_trackers(campaign: ThePlaythrough) -> list[Entry]:
    return campaign.memory.trackers()


@router.post("/trackers", status_code=201)
def add_tracker(campaign: TheCampaign, tracker: NewTracker) -> Entry:
    return campaign.memory.add_tracker(tracker.title, tracker.fields, tracker.content)


@router.post("/trackers/design")
def design_tracker(campaign: TheCampaign, wish: TrackerWish) -> Lore:
    """A draft by the keeper's model. Nothing is saved."""
    return campaign.memory.design_tracker(wish.description)


@router.post("/trackers/world-state")
def add_world_state(campaign: TheCampaign) -> Entry:
    """Makes the ready-made tracker, unless the campaign has it."""
    return campaign.memory.add_world_state()


@router.post("/trackers/ready-made/{kind}")
def add_ready_made_tracker(campaign: TheCampaign, kind: ReadyMade) -> Entry:
    """Unless the campaign has it."""
    return campaign.memory.add_ready_made(kind)


@router.patch("/trackers/{entry_id}")
def change_tracker(campaign: ThePlaythrough, entry_id: str, change: FieldChange) -> Entry:
    return campaign.memory.track(entry_id, **change.model_dump(exclude_unset=True))


@router.get("/trackers/{entry_id}/history")
def tracker_history(campaign: ThePlaythrough, entry_id: str) -> list[TrackerStep]:
    """Oldest first, without what was swiped away."""
    return campaign.memory.tracker_history(entry_id)


@router.get("/story")
def get_timeline(campaign: ThePlaythrough) -> Timeline:
    return campaign.memory.timeline()


@router.put("/chats/{chat_id}/after")
def continue_chat(campaign: TheCampaign, chat_id: str, link: Link) -> Chat:
    """Makes it the sequel of another chat, or of none."""
    return campaign.memory.continue_chat(chat_id, link.after)


@router.get("/chats/{chat_id}/remembered")
def list_remembered(campaign: TheCampaignAsOf, chat_id: str) -> list[Remembered]:
    """The entries that differ from canon in its playthrough."""
    return campaign.playthrough(chat_id).memory.remembered()


@router.post("/chats/{chat_id}/canon")
def make_canon(campaign: TheCampaign, chat_id: str, chosen: ChosenMemories) -> list[Entry]:
    """What its playthrough wrote to them then stands in every chat."""
    return campaign.playthrough(chat_id).memory.make_canon(chosen.entries)


@router.get("/chats/{chat_id}/memory")
def get_chat_memory(campaign: TheCampaign, chat_id: str) -> ChatState:
    """Its notebooks, scene, pins and blocks, on its latest path."""
    return campaign.memory.of_chat(chat_id)


@router.put("/chats/{chat_id}/authors-notebook")
def write_authors_notebook(campaign: TheCampaign, chat_id: str, notebook: NotebookEdit) -> ChatState:
    return campaign.memory.write_authors_notebook(chat_id, **notebook.model_dump())
