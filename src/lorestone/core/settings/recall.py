"""Settings of what is recalled, and where it goes."""

from typing import Literal

from pydantic import Field, field_validator

from lorestone.core.entry import Position, Role
from lorestone.core.settings.group import CODEX_ONLY, Group
from lorestone.core.settings.server import checked_address

Mode = Literal["auto", "keywords", "two-stage", "ai-only", "collapsed", "traversal"]
Tolerance = Literal["strict", "moderate", "lenient"]
Operator = Literal["match_any", "match_all", "not_any", "eq", "gt", "lt", "exists", "not_exists"]

ENGLISH = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class RecallSettings(Group):
    mode: Mode = "auto"
    """Who chooses: local signals (`auto`), SillyTavern's World Info rules (`keywords`), or a controller."""
    limit: int = Field(10, ge=0)
    """The most entries for one reply, constants aside. 0 is no limit."""
    budget: int = Field(3072, ge=0)
    """The most tokens of lore and past for one reply. 0 is no limit. In `auto`, constants don't use it up."""
    floor: float = Field(0.03, ge=0, le=1)
    """In `auto`, an entry less relevant than this stays out even when there is room."""
    as_of: str = ""
    """The chapter that the story has reached, such as `Chapter 5`. Writers and players get nothing later."""
    new_chat_threshold: int = Field(3, ge=0)
    """Bootstrap entries go in while the chat has at most this many messages."""
    character_boost: bool = False
    """Treat the active character's own entry as named in every scene."""
    occurrence_weighting: bool = False
    """Put an entry whose keys occur more often ahead of others that were named."""
    cooldown: int = Field(0, ge=0)
    """Replies that an entry sits out after it went in. Constants are exempt."""
    skip_recent: bool = False
    """Leave out what went in lately. Only for clients that keep earlier lore in the prompt."""
    skip_recent_depth: int = Field(2, ge=1)
    """How many replies count as lately."""
    decay: bool = False
    """In `auto`, favour entries that keep being passed over, and mark down those that keep going in."""
    stale_after: int = Field(5, ge=1)
    """Replies in a row that an entry is passed over before it is favoured."""
    frequent_after: int = Field(2, ge=1)
    """Replies in a row that an entry goes in before it is marked down."""

    @field_validator("as_of", mode="before")
    @classmethod
    def _named(cls, value: object) -> object:
        return str(value) if type(value) is int else value


class KeywordSettings(Group):
    scan_depth: int = Field(2, ge=0, le=1000)
    """How many of the latest messages are scanned for keys."""
    case_sensitive: bool = False
    """Keys match only in the case they are written in."""
    whole_words: bool = True
    """Keys of one word don't match inside longer words."""
    recursive: bool = True
    """The content of activated entries is scanned too."""
    max_recursion_steps: int = Field(0, ge=0)
    """The most steps of one scan, the first included. 0 is no limit."""
    include_names: bool = True
    """Speakers' names are scanned with their messages."""
    min_activations: int = Field(0, ge=0)
    """Scan further back until this many entries are active."""
    min_activations_depth: int = Field(0, ge=0)
    """How far back that may go, in messages. 0 is the whole chat."""
    group_scoring: bool = False
    """In an inclusion group, only the entries that match the most keys compete."""


class SceneSettings(Group):
    era: list[str] = Field(default_factory=list)
    """When the scene is set."""
    place: list[str] = Field(default_factory=list)
    """Where the scene is set."""
    type: list[str] = Field(default_factory=list)
    """What kind of scene it is, such as `combat`."""
    present: list[str] = Field(default_factory=list)
    """Who is present."""
    fields: dict[str, list[str]] = Field(default_factory=dict)
    """Fields of your own, such as `{"weather": "storm"}`."""

    @field_validator("era", "place", "type", "present", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        if isinstance(value, str):
            return [part.strip() for part in value.split(",") if part.strip()]
        if isinstance(value, int | float):
            return [str(value)]
        return [str(item) for item in value] if isinstance(value, list) else value

    @field_validator("fields", mode="before")
    @classmethod
    def _each_listed(cls, value: object) -> object:
        return {name: cls._listed(item) for name, item in value.items()} if isinstance(value, dict) else value


class GatingSettings(Group):
    tolerance: Tolerance = "moderate"
    """`strict` also blocks an entry gated on a field that the scene lacks; `lenient` lets mismatches pass."""
    tolerances: dict[str, Tolerance] = Field(default_factory=dict)
    """A tolerance for single fields, such as `{"era": "strict"}`."""
    operators: dict[str, Operator] = Field(default_factory=dict)
    """How a field is compared, where not by `match_any`, such as `{"level": "lt"}`."""


class PlacementSettings(Group):
    template: str = "<{{title}}>\n{{content}}\n</{{title}}>"
    """How one entry is written. It must contain `{{content}}`."""
    opening: str = "[Background for the writer, not the user's words. Use it only where it fits.]"
    """The line ahead of lore that stands among the messages."""
    position: Position = "last_user"
    """Where lore goes. Constants that never change go to the system prompt regardless."""
    depth: int = Field(4, ge=0)
    """For `at_depth`: how many messages follow the lore."""
    role: Role = "system"
    """For `at_depth`: the role of the lore's message."""
    authors_positions: bool = False
    """Put each entry where its lorebook says. This can cost the provider's prompt cache."""

    @field_validator("template")
    @classmethod
    def _has_content(cls, template: str) -> str:
        if "{{content}}" not in template:
            raise ValueError("It must contain {{content}}")
        return template


class EmbedderSettings(Group):
    model: str = Field("auto", min_length=1, json_schema_extra=CODEX_ONLY)
    """`auto` for each campaign's language, a hub model, a folder, a name at `embedder.url`, or `none`."""
    url: str = Field("", pattern=r"^(https?://\S+)?$", json_schema_extra=CODEX_ONLY)
    """The base URL of an OpenAI-compatible embeddings endpoint. Its key is the key named `embedder`."""
    timeout: float = Field(3, gt=0, json_schema_extra=CODEX_ONLY)
    """Seconds that a recall waits for the endpoint before it goes on by words."""

    @field_validator("url")
    @classmethod
    def _holds_no_key(cls, url: str) -> str:
        return checked_address(
            url, "give an address with no query and no password, and the key to `lorestone key embedder`"
        )


class SearchSettings(Group):
    rerank: bool = False
    """Have a local cross-encoder reread the best hits of a search. Better, and slower."""
    reranker: str = Field("cross-encoder/ms-marco-MiniLM-L6-v2", min_length=1)
    """The cross-encoder: a hub model or a folder."""
