"""Campaigns."""

from fastapi import APIRouter

from lorestone.model.book import CampaignRecord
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


@router.post("/{campaign}/fork", status_code=201)
def fork_campaign(runtime: TheRuntime, campaign: TheCampaign, new: NewCampaign) -> CampaignRecord:
    """A copy with its books, chats and settings. Vaults, and books that other campaigns use, are shared."""
    return runtime.campaign(campaign.fork(new.name).name)
