"""Campaigns and their books."""

from fastapi import APIRouter

from lorestone.model.book import Book, CampaignRecord
from lorestone.model.entry import Frozen
from lorestone.server.dependencies import TheCampaign, TheRecord, TheRuntime

router = APIRouter(prefix="/campaigns", tags=["campaigns"])


class NewCampaign(Frozen):
    name: str


@router.get("")
def list_campaigns(runtime: TheRuntime) -> list[CampaignRecord]:
    """Oldest first."""
    return runtime.campaigns()


@router.post("")
def create_campaign(runtime: TheRuntime, new: NewCampaign) -> CampaignRecord:
    """Gives the campaign of that name if there is one already."""
    return runtime.campaign(new.name, create=True)


@router.get("/{campaign}")
def get_campaign(record: TheRecord) -> CampaignRecord:
    return record


@router.get("/{campaign}/books", response_model_exclude={"__all__": {"source"}})
def list_books(campaign: TheCampaign) -> list[Book]:
    return campaign.books()
