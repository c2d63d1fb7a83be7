"""Campaigns, and the sample among them."""

from fastapi import APIRouter

from lorestone.core.book import CampaignRecord
from lorestone.core.entry import Frozen
from lorestone.lore import campaigns, sample
from lorestone.server.dependencies import TheCampaign, TheGrant, TheRecord, TheRuntime
from lorestone.server.reach import campaigns_of

router = APIRouter(tags=["campaigns"])


class NewCampaign(Frozen):
    name: str


class Kept(Frozen):
    # A backup from just before, on the server's machine. None for a sample that no one had changed.
    backup: str | None


@router.get("/campaigns")
def list_campaigns(runtime: TheRuntime, grant: TheGrant) -> list[CampaignRecord]:
    """Oldest first."""
    return campaigns_of(runtime, grant)


@router.post("/campaigns")
def create_campaign(runtime: TheRuntime, wanted: NewCampaign, new: bool = False) -> CampaignRecord:
    """Gives the campaign of that name if there is one already, or with `new` refuses."""
    return campaigns.create(runtime, wanted.name) if new else runtime.campaign(wanted.name, create=True)


@router.get("/campaigns/{campaign}")
def get_campaign(record: TheRecord) -> CampaignRecord:
    return record


@router.patch("/campaigns/{campaign}")
def rename_campaign(runtime: TheRuntime, record: TheRecord, new: NewCampaign) -> CampaignRecord:
    """Its name is part of its addresses, which change with it."""
    return campaigns.rename(runtime, record, new.name)


@router.delete("/campaigns/{campaign}")
def delete_campaign(runtime: TheRuntime, record: TheRecord) -> Kept:
    """With its chats, and the books that only it uses. Vaults stay."""
    kept = campaigns.delete(runtime, record)
    return Kept(backup=str(kept) if kept else None)


@router.post("/campaigns/{campaign}/fork", status_code=201)
def fork_campaign(runtime: TheRuntime, campaign: TheCampaign, new: NewCampaign) -> CampaignRecord:
    """A copy with its books, chats and settings. It shares nothing, and follows no vault."""
    return runtime.campaign(campaign.fork(new.name).name)


class SampleState(Frozen):
    # It is the sample, and holds nothing of the user's.
    untouched: bool


@router.put("/sample")
def add_sample(runtime: TheRuntime) -> CampaignRecord:
    """Gives the one that is there, if one is."""
    return sample.bring_back(runtime)


@router.get("/campaigns/{campaign}/sample")
def get_sample_state(runtime: TheRuntime, record: TheRecord) -> SampleState:
    return SampleState(untouched=sample.is_untouched(runtime, record))


@router.post("/campaigns/{campaign}/sample/clear")
def clear_sample(runtime: TheRuntime, record: TheRecord, new: NewCampaign) -> CampaignRecord:
    """The sample's entries go. All that the user added or changed stays, in a campaign of the new name."""
    return campaigns.clear_sample(runtime, record, new.name)
