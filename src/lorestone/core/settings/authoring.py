"""Settings of the inbox, and of the models that help the world to grow."""

from typing import Literal

from pydantic import Field

from lorestone.core.settings.group import Group
from lorestone.core.settings.models import FeatureSettings


class InboxSettings(Group):
    gaps: Literal["pile-up", "each-turn"] = "pile-up"
    """Whether searches that found nothing stay as gaps, or are cleared with each turn."""


class ScribeSettings(FeatureSettings):
    enabled: bool = False
    """Write recaps as a chat goes on: one call for each, and two more for each arc."""
    every: int = Field(20, ge=1, le=1000)
    """How many new messages make a recap due."""
    window: int = Field(40, ge=1)
    """The most messages in one recap. A longer stretch gets several."""
    chunk_tokens: int = Field(6000, ge=200)
    """The most tokens of story in one call, for the scribe and for `ingest`."""
    arc_scenes: int = Field(5, ge=2, le=50)
    """How many scenes' recaps are rolled up into an arc."""
    budget: int = Field(800, ge=0)
    """Tokens for the story so far, which goes before the writer with each reply. 0 sends none."""
    informs_recall: bool = False
    """Let the latest recap inform recall, and be the controller's background."""
    book: str = ""
    """Where recaps go. Empty is the campaign's first writable vault, else its own book."""
    folder: str = "Sessions"
    """Their folder, if that book is a vault."""
    tag: str = Field("lorebook-session", pattern=r"^[^\s#,]+$")
    """The tag of every recap."""


class SuggestionSettings(FeatureSettings):
    enabled: bool = False
    """Suggest entries as a chat goes on: one call each time, or none with no model connected."""
    every: int = Field(10, ge=1, le=1000)
    """How many new messages make suggestions due."""
    window: int = Field(40, ge=1)
    """How many of the latest messages are read on demand, and by `!ingest`."""
    mentions: int = Field(2, ge=1)
    """With no model, how many sentences must have a name for it to be suggested."""
    similarity: float = Field(0.85, gt=0, le=1)
    """A draft this near in meaning to an entry is taken to be that entry, and is left out."""
    book: str = ""
    """Where accepted entries go. Empty is the campaign's first writable vault, else its own book."""
    folder: str = ""
    """Their folder, if that book is a vault."""


class KeySettings(FeatureSettings):
    always: float = Field(0.6, gt=0, le=1)
    """A key that stands in this share of the chats' messages is reported as always firing."""
    fewest_messages: int = Field(20, ge=1)
    """With fewer messages than this, no key is said to fire always or never."""


class LibrarianSettings(FeatureSettings):
    rounds: int = Field(8, ge=1, le=50)
    """The most rounds of tool calls for one answer."""
    history_tokens: int = Field(6000, ge=0)
    """How much of a conversation's past the model is shown. All of it is kept."""


class SummarySettings(FeatureSettings):
    words: int = Field(40, ge=5, le=300)
    """The length that is asked for."""


class ReviewSettings(FeatureSettings):
    neighbours: int = Field(3, ge=1, le=12)
    """How many of its nearest entries each one is compared with."""
    entry_tokens: int = Field(500, ge=50)
    """The most of one entry in a call. Of a longer one, the sentences that bear on the other side."""
    chunk_tokens: int = Field(1000, ge=100)
    """The most of a chapter or a chat in one call."""
