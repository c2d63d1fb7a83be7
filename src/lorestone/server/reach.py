"""How far a limited token reaches. What isn't listed here is closed to it."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from starlette.responses import RedirectResponse, Response

from lorestone.core.access import Grant
from lorestone.core.book import CampaignRecord
from lorestone.core.errors import ForbiddenError
from lorestone.core.settings import definition
from lorestone.runtime import Runtime

EXTENSION = "/api/extension/"

_OF_A_CAMPAIGN = re.compile(r"/(?:api/campaigns|app/c|c)/([^/]+)(.*)", re.DOTALL)
# These hold nothing of any campaign, or sort by the token themselves.
_FOR_ALL = re.compile(
    r"GET /(?:static/.*|openapi\.json|api/campaigns|app/(?:live|entry-schema))|POST /app/differences"
)
# These start from a campaign, and reach other campaigns' books, the server's disk or a connection's key.
_OUTWARD = re.compile(
    r"(?:PATCH|DELETE) /?|\w+ /(?:fork|vaults|suggested-books|sample/clear)/?|PUT /books/[^/]*/?"
    r"|\w+ /via/.*"
)


def campaigns_of(runtime: Runtime, grant: Grant) -> list[CampaignRecord]:
    return [each for each in runtime.campaigns() if grant.covers(each.id)]


def campaign_for(runtime: Runtime, grant: Grant, name: str | None) -> CampaignRecord:
    """With no name, its first. Another campaign is answered for just as one that doesn't exist."""
    if not grant.campaigns:
        return runtime.campaign(name)
    own = campaigns_of(runtime, grant)
    for campaign in own:
        if name is None or campaign.name.casefold() == name.strip().casefold():
            return campaign
    raise ForbiddenError(f"This token is for: {', '.join(each.name for each in own) or 'no campaign'}.")


def campaign_asked(runtime: Runtime, grant: Grant, name: str, character: str) -> CampaignRecord:
    """With no name, the character's if the token reaches it, else the token's first."""
    if not name and grant.covers((own := runtime.campaign_of(character)).id):
        return own
    return campaign_for(runtime, grant, name or None)


def check_settings(grant: Grant, keys: Iterable[str]) -> None:
    for key in keys if grant.campaigns else ():
        if definition(key).codex_only:
            raise ForbiddenError(f"{key} is the whole codex's, and this token is limited to its campaigns.")


def beyond_reach(runtime: Runtime, grant: Grant, method: str, path: str) -> Response | None:
    """Raises where the token doesn't reach. The home page is answered with a way to its own campaign."""
    if path.startswith(EXTENSION):
        return None
    if grant.role == "extension":
        raise ForbiddenError("An extension's token is good for the extension's routes alone.")
    if path == "/":
        return RedirectResponse(f"/c/{quote(campaign_for(runtime, grant, None).name, safe='')}/codex")
    if within := _OF_A_CAMPAIGN.fullmatch(path):
        campaign_for(runtime, grant, within[1])
        if not _OUTWARD.fullmatch(f"{method} {within[2]}"):
            return None
    elif _FOR_ALL.fullmatch(f"{method} {path}"):
        return None
    raise ForbiddenError("That concerns the whole codex, and this token is limited to its campaigns.")
