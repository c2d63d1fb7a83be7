"""Settings of what models may read and write while a story goes on."""

from typing import Literal

from pydantic import Field

from lorestone.core.entry import Role
from lorestone.core.settings.group import Group
from lorestone.core.settings.models import FeatureSettings

Scope = Literal["playthrough", "chat", "campaign"]
Write = Literal["record", "revise", "forget", "merge", "split", "reorganize", "summarize", "track"]


class ToolSettings(Group):
    enabled: bool = False
    """Whether the proxy gives the writer these tools. MCP offers them regardless."""
    mandatory: bool = False
    """The writer must call a tool before each reply."""
    rounds: int = Field(5, ge=1, le=50)
    """The most rounds of tool calls for one reply. After them the writer has to answer."""
    searches: int = Field(8, ge=1)
    """The most queries of `recall_lore` for one reply."""
    flags: int = Field(5, ge=1)
    """The most calls of `flag_lore` for one reply."""
    results: int = Field(5, ge=1, le=50)
    """The most entries that one query gives."""
    result_budget: int = Field(2000, ge=100)
    """The most tokens that one call gives."""
    browsing: Literal["traversal", "collapsed"] = "traversal"
    """Whether `browse_lore` starts with the top of the tree, or with its whole outline."""
    books: Literal["unified", "per-book"] = "unified"
    """Whether `browse_lore` shows all books as one tree, or asks for a book first."""
    keep_alive: float = Field(10, gt=0)
    """Seconds of silence after which a streaming client is sent a comment, so that it goes on waiting."""
    recall_lore: bool = True
    """Offer the tool that searches the lore."""
    list_lore: bool = True
    """Offer the tool that lists entries."""
    browse_lore: bool = True
    """Offer the tool that walks the tree."""
    record_lore: bool = True
    """Offer the tool that adds an entry."""
    revise_lore: bool = True
    """Offer the tool that changes an entry."""
    forget_lore: bool = True
    """Offer the tool that puts an entry in the bin."""
    merge_lore: bool = True
    """Offer the tool that makes one entry of several."""
    split_lore: bool = True
    """Offer the tool that makes several entries of one."""
    reorganize_lore: bool = True
    """Offer the tool that moves entries to a category or an arc."""
    track_lore: bool = True
    """Offer the tool that makes trackers and sets their fields."""
    summarize_scene: bool = True
    """Offer the tool that writes a scene's recap."""
    notebook: bool = True
    """Offer the tool that keeps the model's private notes for one chat."""
    flag_lore: bool = True
    """Offer the tool that reports a gap or an outdated entry to the inbox."""


class MemorySettings(FeatureSettings):
    enabled: bool = False
    """A model keeps the story so far, lasting facts and the scene: the chat's own, if none is connected."""
    every: int = Field(12, ge=2, le=1000)
    """How many new messages it reads in one call."""
    timeout: float = Field(300, gt=0)
    """Seconds that one call may take. No reply waits for it."""
    scope: Scope = "playthrough"
    """Who sees a model's writes: their playthrough; with `chat`, vaults and exports too; or everyone."""
    approve: list[Write] = Field(default_factory=list)
    """The kinds of write that wait in the inbox for a yes, whichever model makes them."""
    duplicate_threshold: float = Field(0.85, gt=0, le=1)
    """The share of trigrams from which a new entry is reported as a near-duplicate. It is still saved."""
    past_budget: int = Field(1340, ge=0)
    """The most of `recall.budget` that goes to messages which have left the prompt. 0 recalls none."""
    notebook_budget: int = Field(600, ge=50)
    """The most tokens that the model's notebook holds."""
    authors_position: Literal["system", "last_user", "at_depth"] = "last_user"
    """Where the author's notebook goes, unless a chat's own says otherwise."""
    authors_depth: int = Field(4, ge=0)
    """Its depth, at the position `at_depth`."""
    authors_role: Role = "system"
    """Its role, at the position `at_depth`."""

    @property
    def keeps_chats_apart(self) -> bool:
        return self.scope != "campaign"


class KeeperSettings(FeatureSettings):
    enabled: bool = False
    """After each reply, a model reads the exchange and writes down what changed: one call a reply."""
    context_messages: int = Field(6, ge=2)
    """How many of the latest messages it reads."""
    writes: int = Field(6, ge=1)
    """The most writes that it makes for one reply."""


class CommandSettings(Group):
    enabled: bool = True
    """Whether commands such as `!remember` are understood in the chat box."""
    prefix: str = Field("!", pattern=r"^[^\w\s]{1,4}$")
    """What a command starts with: up to four characters that are neither letters nor spaces."""
