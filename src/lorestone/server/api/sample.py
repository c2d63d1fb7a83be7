"""The sample campaign. It is deleted like any other."""

from fastapi import APIRouter

from lorestone.codex import sample
from lorestone.model.book import CampaignRecord
from lorestone.server.dependencies import TheRuntime

router = APIRouter(tags=["campaigns"])


@router.put("/sample")
def add_sample(runtime: TheRuntime) -> CampaignRecord:
    """Gives the one that is there, if one is."""
    return sample.bring_back(runtime)
