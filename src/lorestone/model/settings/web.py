"""Settings of the web app."""

from pydantic import Field

from lorestone.model.settings.group import CODEX_ONLY, Group


class WebSettings(Group):
    remote_images: bool = Field(False, json_schema_extra=CODEX_ONLY)
    """Show the pictures that entries take from other sites, which then learn that you have looked."""
