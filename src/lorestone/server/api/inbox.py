"""The inbox."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from lorestone.core.entry import Frozen
from lorestone.core.inbox import InboxItem, InboxReport, ItemKind, ItemState
from lorestone.inbox import decisions
from lorestone.server.dependencies import (
    Limit,
    Offset,
    TheCampaign,
    TheCampaignAsOf,
    TheRecord,
    TheRuntime,
    TheViewAsOf,
)

router = APIRouter(prefix="/campaigns/{campaign}/inbox", tags=["inbox"])


class InboxPage(Frozen):
    items: list[InboxItem]
    total: int
    # How many more were made with more in sight than `as_of`.
    kept_back: int = 0


class ItemEdit(Frozen):
    fields: dict[str, Any] = Field(default_factory=dict, description="Of the entry that it would write.")
    change: int = Field(0, description="Which of its changes, where it has several.")
    rebase: bool = Field(False, description="End a conflict: base it on the entries as they now are.")
    base: dict[str, Any] | None = Field(None, description="Those fields as they were read, to merge against.")


class ItemIds(Frozen):
    ids: list[str]


class ItemsRead(ItemIds):
    versions: dict[str, str] = Field(default_factory=dict, description="By id. One that has changed fails.")


@router.get("")
def list_inbox(
    whole: TheCampaign,
    view: TheViewAsOf,
    state: ItemState = "open",
    kind: ItemKind | None = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> InboxPage:
    """The most urgent first."""
    every = whole.inbox.items(state=state, kind=kind)
    due = [each for each in every if view.has_reached(each.as_of)]
    return InboxPage(items=due[offset : offset + limit], total=len(due), kept_back=len(every) - len(due))


@router.post("/accept")
def accept_items(campaign: TheCampaign, chosen: ItemsRead) -> InboxReport:
    """One that fails stays open, and holds up no other."""
    return campaign.inbox.accept_all(chosen.ids, versions=chosen.versions)


@router.post("/reject")
def reject_items(campaign: TheCampaign, chosen: ItemIds) -> InboxReport:
    return campaign.inbox.reject_all(chosen.ids)


@router.post("/reopen")
def reopen_items(campaign: TheCampaign, chosen: ItemIds) -> list[InboxItem]:
    """Takes back rejections, and acceptances with what they wrote: all of them or none."""
    return campaign.inbox.reopen_all(chosen.ids)


@router.get("/{item_id}")
def get_item(campaign: TheCampaignAsOf, item_id: str) -> InboxItem:
    return campaign.inbox.item(item_id)


@router.patch("/{item_id}")
def edit_item(runtime: TheRuntime, record: TheRecord, item_id: str, edit: ItemEdit) -> InboxItem:
    """Changes what accepting it would write. A flag gets its first change this way."""
    return decisions.edit(runtime, record.id, item_id, **dict(edit))


@router.post("/{item_id}/accept")
def accept_item(campaign: TheCampaign, item_id: str, version: str | None = None) -> InboxItem:
    """Answers 409 if one of its entries has changed, or the item since `version`."""
    return campaign.inbox.accept(item_id, version=version)


@router.post("/{item_id}/reject")
def reject_item(campaign: TheCampaign, item_id: str) -> InboxItem:
    """The same idea doesn't come back."""
    return campaign.inbox.reject(item_id)


@router.post("/{item_id}/reopen")
def reopen_item(campaign: TheCampaign, item_id: str) -> InboxItem:
    """Takes back a rejection, or an acceptance with what it wrote."""
    return campaign.inbox.reopen(item_id)
