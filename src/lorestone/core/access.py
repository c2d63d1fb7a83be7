"""What a token allows."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from lorestone.core.entry import Frozen

TokenRole = Literal["owner", "player", "extension"]


class Grant(Frozen):
    name: str
    role: TokenRole
    # The ids of the campaigns that it is for. With none it is for all, and for the codex itself.
    campaigns: list[str] = Field(default_factory=list)
    # For an extension: the site whose pages may call with it.
    origin: str = ""
    created_at: datetime

    def covers(self, campaign_id: str) -> bool:
        return not self.campaigns or campaign_id in self.campaigns
