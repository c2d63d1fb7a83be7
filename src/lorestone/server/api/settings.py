"""Settings, of the codex and of a campaign. A change is all or nothing; `null` inherits again.

A change may hold `base`, the own values that it read. One that has changed since is merged, or is a 409.
"""

from typing import Any

from fastapi import APIRouter

from lorestone.lore import configuration
from lorestone.server.dependencies import TheCampaign, TheGrant, TheRecord, TheRuntime
from lorestone.server.reach import check_settings

router = APIRouter(tags=["settings"])


@router.get("/settings")
def get_settings(runtime: TheRuntime) -> dict[str, Any]:
    return runtime.settings().flat()


@router.patch("/settings")
def change_settings(runtime: TheRuntime, values: dict[str, Any]) -> dict[str, Any]:
    configuration.configure(runtime, configuration.with_changes_since(runtime, values))
    return runtime.settings().flat()


@router.get("/campaigns/{campaign}/settings")
def get_campaign_settings(campaign: TheCampaign) -> dict[str, Any]:
    return campaign.settings()


@router.patch("/campaigns/{campaign}/settings")
def change_campaign_settings(
    runtime: TheRuntime, record: TheRecord, campaign: TheCampaign, grant: TheGrant, values: dict[str, Any]
) -> dict[str, Any]:
    values = configuration.with_changes_since(runtime, values, record.id)
    check_settings(grant, values)
    campaign.configure(values)
    return campaign.settings()
