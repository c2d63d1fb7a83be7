"""Settings of what a process keeps in memory, and of the web app."""

from pydantic import Field

from lorestone.core.settings.group import CODEX_ONLY, Group


class CacheSettings(Group):
    megabytes: int = Field(1024, ge=0, json_schema_extra=CODEX_ONLY)
    """About how much a process keeps of campaigns' indexes. Over it, the longest idle are dropped, and
    made again when next used; the one in use always stays. 0 sets no cap."""


class WebSettings(Group):
    remote_images: bool = Field(False, json_schema_extra=CODEX_ONLY)
    """Show the pictures that entries take from other sites, which then learn that you have looked."""
