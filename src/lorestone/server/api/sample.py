"""The sample campaign."""

from fastapi import APIRouter

from lorestone.core.book import CampaignRecord
from lorestone.core.entry import Frozen
from lorestone.lore import lifecycle, sample
from lorestone.server.api.campaigns import NewCampaign
from lorestone.server.dependencies import TheRecord, TheRuntime

router = APIRouter(tags=["campaigns"])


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
    return lifecycle.clear_sample(runtime, record, new.name)
