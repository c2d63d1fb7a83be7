"""A campaign as one JSON document, which another codex can merge."""

from typing import Annotated, Any, Self

from pydantic import AwareDatetime, Field, model_validator

from lorestone.core.book import Permission
from lorestone.core.entry import Frozen, Lore
from lorestone.core.settings.memory import Scope

FORMAT = "lorestone-campaign"
VERSION = 1

Id = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]


class PortableEntry(Lore):
    id: Id
    created_at: AwareDatetime
    updated_at: AwareDatetime
    # When its earlier versions were made, by which two copies find the last that they share.
    earlier: list[AwareDatetime] = Field(default_factory=list)


class PortableNode(Frozen):
    id: Id
    parent_id: Id | None = None
    label: str
    summary: str = ""
    position: int = Field(0, ge=0, lt=2**31)


class PortableBook(Frozen):
    id: Id
    name: str
    description: str = ""
    enabled: bool = True
    permission: Permission = "read-write"
    only_when_named: bool = False
    # The campaign's own book.
    own: bool = False
    # The format that it was first imported from, and what that file held beside its entries.
    dialect: str = ""
    top: dict[str, Any] = Field(default_factory=dict)
    # Of a manuscript, in order.
    chapters: list[str] = Field(default_factory=list)
    # Each after its parent.
    nodes: list[PortableNode] = Field(default_factory=list)
    entries: list[PortableEntry] = Field(default_factory=list)

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        above: set[str | None] = {None}
        for node in self.nodes:
            if node.parent_id not in above:
                raise ValueError(f"The node {node.label} doesn't come after its parent")
            above.add(node.id)
        return self


class EmbedderMark(Frozen):
    name: str
    dimensions: int = Field(gt=0)


class Manifest(Frozen):
    format: str
    version: int
    campaign: str
    campaign_id: Id
    exported_at: AwareDatetime
    counts: dict[str, int]
    embedder: EmbedderMark | None = None


class PortableCampaign(Frozen):
    manifest: Manifest
    settings: dict[str, Any] = Field(default_factory=dict)
    # Its `memory.scope`. A file that doesn't say is from when every chat shared its memories.
    scope: Scope = "campaign"
    characters: dict[str, dict[str, Any]] = Field(default_factory=dict)
    books: list[PortableBook]
    # By the digest of an entry's text: base64 of little-endian 16-bit floats, a row for each piece of it.
    vectors: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_no_id_twice(self) -> Self:
        ids = [book.id for book in self.books]
        ids += [node.id for book in self.books for node in book.nodes]
        ids += [entry.id for book in self.books for entry in book.entries]
        if len(set(ids)) < len(ids):
            raise ValueError("Two things have one id")
        return self


def travels(setting: str) -> bool:
    """Only settings of how lore is chosen and placed: none that names an address, a folder or a model."""
    groups = ("recall", "keywords", "scene", "gating", "placement")
    return setting.partition(".")[0] in groups or setting == "search.rerank"
