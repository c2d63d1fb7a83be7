"""Settings of what a process keeps in memory."""

from pydantic import Field

from lorestone.model.settings.group import CODEX_ONLY, Group


class CacheSettings(Group):
    megabytes: int = Field(1024, ge=0, json_schema_extra=CODEX_ONLY)
    """About how much a process keeps of campaigns' indexes. Over it, the longest idle are dropped, and
    made again when next used; the one in use always stays. 0 sets no cap."""
