"""Settings of building a book's tree."""

from typing import Literal

from pydantic import Field

from lorestone.model.settings.models import FeatureSettings

Granularity = Literal["auto", "broad", "balanced", "fine"]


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
