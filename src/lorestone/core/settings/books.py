"""Settings of books, their trees, and vaults."""

from typing import Any, Literal

from pydantic import Field, field_validator

from lorestone.core.settings.group import CODEX_ONLY, Group
from lorestone.core.settings.models import FeatureSettings

Granularity = Literal["auto", "broad", "balanced", "fine"]


class BookSettings(Group):
    suggest: str = "*recall*"
    """Books whose names fit this pattern are suggested to campaigns that lack them."""


def _tag(default: str) -> Any:
    return Field(default, pattern=r"^[^\s#,]+$", json_schema_extra=CODEX_ONLY)


class VaultSettings(Group):
    tag: str = _tag("lorebook")
    """The tag that makes a note an entry."""
    always_tag: str = _tag("lorebook-always")
    """The tag of a constant."""
    never_tag: str = _tag("lorebook-never")
    """The tag of a draft, which no model sees."""
    seed_tag: str = _tag("lorebook-seed")
    """The tag of a note that is the controller's background while a chat is new."""
    bootstrap_tag: str = _tag("lorebook-bootstrap")
    """The tag of a note that always goes in while a chat is new."""
    guide_tag: str = _tag("lorebook-guide")
    """The tag of a guide, which the writer never sees."""
    conflicts: Literal["all", "first", "last", "merge"] = Field("all", json_schema_extra=CODEX_ONLY)
    """For notes of one title in several vaults: keep `all`, the `first` or the `last`, or `merge` them."""
    interval: float = Field(30, ge=0, json_schema_extra=CODEX_ONLY)
    """Seconds between syncs of a vault that is read through the REST plugin. 0 is on demand only."""

    @field_validator(
        "tag", "always_tag", "never_tag", "seed_tag", "bootstrap_tag", "guide_tag", mode="before"
    )
    @classmethod
    def _bare(cls, tag: object) -> object:
        return tag.strip().removeprefix("#") if isinstance(tag, str) else tag


class TreeSettings(FeatureSettings):
    granularity: Granularity = "auto"
    """Entries in a category: about 24 (`broad`), 12 (`balanced`) or 6 (`fine`). `auto` suits the book."""
    detail: Literal["names", "lite", "full"] = "lite"
    """What a model reads of each entry: its names, those and its opening, or all of its text."""
    chunk_size: int = Field(12_000, ge=500)
    """The most characters of entries in one call."""
    duplicates: Literal["none", "lexical", "model"] = "lexical"
    """How a model's categories that mean the same are merged: not at all, by their words, or by asking it."""
    concurrency: int = Field(3, ge=1, le=32)
    """How many calls a build makes at once."""
