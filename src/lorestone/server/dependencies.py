"""What a route may ask for. Those of a campaign need `{campaign}` in the route's path."""

from dataclasses import replace
from typing import Annotated

from fastapi import Depends, Query, Request

from lorestone.core.access import Grant
from lorestone.core.book import CampaignRecord
from lorestone.core.view import View
from lorestone.facade.campaign import Campaign
from lorestone.lore import chapters
from lorestone.memory import playthroughs
from lorestone.runtime import Runtime


def _runtime(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


TheRuntime = Annotated[Runtime, Depends(_runtime)]


def _grant(request: Request) -> Grant:
    grant: Grant = request.state.grant
    return grant


TheGrant = Annotated[Grant, Depends(_grant)]


def _record(runtime: TheRuntime, campaign: str) -> CampaignRecord:
    return runtime.campaign(campaign)


TheRecord = Annotated[CampaignRecord, Depends(_record)]


def _as_of(
    runtime: TheRuntime,
    record: TheRecord,
    as_of: Annotated[str, Query(description="A chapter. Nothing later is seen.")] = "",
) -> View:
    return View(record.id, as_of=chapters.as_of(runtime, record.id, as_of))


TheViewAsOf = Annotated[View, Depends(_as_of)]


def _view(
    runtime: TheRuntime,
    record: TheRecord,
    view: TheViewAsOf,
    playthrough: Annotated[str, Query(description="A chat's id, or `canon`. Default: all together.")] = "",
) -> View:
    return (
        replace(playthroughs.view_from(runtime, record.id, playthrough), as_of=view.as_of)
        if playthrough
        else view
    )


TheView = Annotated[View, Depends(_view)]


def _playthrough(runtime: TheRuntime, record: TheRecord, view: TheView) -> Campaign:
    return Campaign(runtime, record, view)


ThePlaythrough = Annotated[Campaign, Depends(_playthrough)]


def _campaign(runtime: TheRuntime, record: TheRecord) -> Campaign:
    return Campaign(runtime, record)


TheCampaign = Annotated[Campaign, Depends(_campaign)]


def _campaign_as_of(runtime: TheRuntime, record: TheRecord, view: TheViewAsOf) -> Campaign:
    return Campaign(runtime, record, view)


TheCampaignAsOf = Annotated[Campaign, Depends(_campaign_as_of)]


def _saved(request: Request) -> None:
    """The proxy saves behind its replies, and a client that has seen a reply expects to find it."""
    request.app.state.relay.turns.wait_until_saved()


OnceSaved = Depends(_saved)

# Of a page of a long list.
Offset = Annotated[int, Query(ge=0)]
Limit = Annotated[int, Query(ge=1, le=1000)]
