"""Conversations with the librarian."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from lorestone.authoring import librarian
from lorestone.core.authoring import Conversation
from lorestone.core.entry import Entry, Frozen
from lorestone.server.dependencies import TheCampaign, TheCampaignAsOf, TheRecord, TheRuntime

router = APIRouter(prefix="/campaigns/{campaign}/librarian", tags=["librarian"])


class NewConversation(Frozen):
    item_id: str | None = Field(None, description="The inbox item that it is about.")
    entry: str | None = Field(None, description="An entry to revise, by title or id.")
    chat_id: str | None = Field(
        None, description="The chat that it reads. Default: the item's, or the latest."
    )


class Saying(Frozen):
    message: str


class DraftEdit(Frozen):
    fields: dict[str, Any] = Field(default_factory=dict, description="Of the entry that it would write.")
    rebase: bool = Field(False, description="End a conflict: base it on its entry as it now is.")
    base: dict[str, Any] | None = Field(None, description="Those fields as they were read, to merge against.")


@router.get("")
def list_conversations(campaign: TheCampaignAsOf, deleted: bool = False) -> list[Conversation]:
    """The latest first."""
    return campaign.librarian.conversations(deleted=deleted)


@router.post("", status_code=201)
def begin_conversation(campaign: TheCampaignAsOf, about: NewConversation | None = None) -> Conversation:
    """No model is asked yet. It stays as of the chapter that it begins in."""
    return campaign.librarian.begin(**(about or NewConversation()).model_dump())


@router.get("/{conversation_id}")
def get_conversation(campaign: TheCampaignAsOf, conversation_id: str) -> Conversation:
    return campaign.librarian.conversation(conversation_id)


@router.delete("/{conversation_id}", status_code=204)
def delete_conversation(campaign: TheCampaign, conversation_id: str) -> None:
    campaign.librarian.delete(conversation_id)


@router.post("/{conversation_id}/restore")
def restore_conversation(campaign: TheCampaign, conversation_id: str) -> Conversation:
    """Brings back one that was deleted."""
    return campaign.librarian.restore(conversation_id)


@router.post("/{conversation_id}/messages")
def ask_librarian(campaign: TheCampaignAsOf, conversation_id: str, saying: Saying) -> Conversation:
    """Answers when the librarian has. Its answer is the last of `messages`."""
    return campaign.librarian.say(conversation_id, saying.message)


@router.patch("/{conversation_id}/draft")
def edit_draft(runtime: TheRuntime, record: TheRecord, conversation_id: str, edit: DraftEdit) -> Conversation:
    return librarian.edit(runtime, record.id, conversation_id, **dict(edit))


@router.post("/{conversation_id}/save")
def save_draft(campaign: TheCampaignAsOf, conversation_id: str, book: str | None = None) -> Entry:
    """Writes the draft and closes its inbox item. Answers 409 if its entry has changed since."""
    return campaign.librarian.save(conversation_id, book=book)
