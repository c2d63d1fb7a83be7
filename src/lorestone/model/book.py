"""Books, the nodes of their trees, and the campaigns that they serve."""

from typing import Any, Literal

from pydantic import Field

from lorestone.model.entry import Frozen

Permission = Literal["read-write", "read-only", "write-only"]


class Book(Frozen):
    """Entries and their tree. One book may serve many campaigns."""

    id: str
    name: str
    description: str = ""
    enabled: bool = True
    permission: Permission = "read-write"
    # Campaigns that are made later get it too.
    everywhere: bool = False
    # Which files it was imported from.
    source: dict[str, Any] = Field(default_factory=dict, repr=False)


class Node(Frozen):
    """A category of a book's tree."""

    id: str
    book_id: str
    parent_id: str | None = None
    label: str
    summary: str = ""
    position: int = 0
    # The ids of the entries that each text was made from. `tree.sight` hides it along with any of them.
    label_sources: list[str] = Field(default_factory=list, exclude=True, repr=False)
    summary_sources: list[str] = Field(default_factory=list, exclude=True, repr=False)


class CampaignRecord(Frozen):
    id: str
    name: str
    # Where new memories go.
    own_book_id: str
    sample: bool = False
