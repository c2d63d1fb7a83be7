"""Every setting, defined once. Defaults, then the codex, then the campaign, then the request."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import Field, ValidationError
from pydantic.fields import FieldInfo

from lorestone.core.errors import InvalidError, describe_invalid, did_you_mean
from lorestone.core.settings.authoring import (
    InboxSettings,
    KeySettings,
    LibrarianSettings,
    ReviewSettings,
    ScribeSettings,
    SuggestionSettings,
    SummarySettings,
)
from lorestone.core.settings.books import BookSettings, TreeSettings, VaultSettings
from lorestone.core.settings.group import CODEX_ONLY, Group, helps_of
from lorestone.core.settings.memory import CommandSettings, KeeperSettings, MemorySettings, ToolSettings
from lorestone.core.settings.models import ControllerSettings, ModelSettings
from lorestone.core.settings.recall import (
    EmbedderSettings,
    GatingSettings,
    KeywordSettings,
    PlacementSettings,
    RecallSettings,
    SceneSettings,
    SearchSettings,
)
from lorestone.core.settings.server import CacheSettings, ProxySettings, WebSettings

_ADDRESSES = (("upstream",), ("url",))


class Settings(Group):
    recall: RecallSettings = Field(default_factory=RecallSettings)
    keywords: KeywordSettings = Field(default_factory=KeywordSettings)
    scene: SceneSettings = Field(default_factory=SceneSettings)
    gating: GatingSettings = Field(default_factory=GatingSettings)
    placement: PlacementSettings = Field(default_factory=PlacementSettings)
    search: SearchSettings = Field(default_factory=SearchSettings)
    embedder: EmbedderSettings = Field(default_factory=EmbedderSettings)
    books: BookSettings = Field(default_factory=BookSettings)
    vaults: VaultSettings = Field(default_factory=VaultSettings)
    proxy: ProxySettings = Field(default_factory=ProxySettings)
    models: ModelSettings = Field(default_factory=ModelSettings)
    controller: ControllerSettings = Field(default_factory=ControllerSettings)
    tree: TreeSettings = Field(default_factory=TreeSettings)
    tools: ToolSettings = Field(default_factory=ToolSettings)
    memory: MemorySettings = Field(default_factory=MemorySettings)
    keeper: KeeperSettings = Field(default_factory=KeeperSettings)
    commands: CommandSettings = Field(default_factory=CommandSettings)
    inbox: InboxSettings = Field(default_factory=InboxSettings)
    scribe: ScribeSettings = Field(default_factory=ScribeSettings)
    suggestions: SuggestionSettings = Field(default_factory=SuggestionSettings)
    keys: KeySettings = Field(default_factory=KeySettings)
    librarian: LibrarianSettings = Field(default_factory=LibrarianSettings)
    summaries: SummarySettings = Field(default_factory=SummarySettings)
    review: ReviewSettings = Field(default_factory=ReviewSettings)
    web: WebSettings = Field(default_factory=WebSettings)
    cache: CacheSettings = Field(default_factory=CacheSettings)

    def flat(self) -> dict[str, Any]:
        groups = self.model_dump(mode="json")
        return {
            f"{group}.{name}": value for group, values in groups.items() for name, value in values.items()
        }

    def given(self, key: str) -> bool:
        """Whether some layer set this, as opposed to leaving the default."""
        group, _, name = key.partition(".")
        return name in getattr(self, group).model_fields_set

    def overlaid(self, values: Mapping[str, Any]) -> "Settings":
        """These settings with one more layer on top."""
        groups: dict[str, dict[str, Any]] = {}
        for key, value in values.items():
            group, _, name = definition(key).key.partition(".")
            groups.setdefault(group, getattr(self, group).model_dump(exclude_unset=True))[name] = value
        changed = {}
        for group, fields in groups.items():
            try:
                changed[group] = type(getattr(self, group)).model_validate(fields)
            except ValidationError as error:
                raise InvalidError(f"{group}.{describe_invalid(error)}{_instead_of(error)}.") from None
        return self.model_copy(update=changed)


def _instead_of(error: ValidationError) -> str:
    """The refused value, unless it is an address or was meant as one: those may hold a key."""
    first = error.errors()[0]
    given = repr(first["input"])
    secret = first["loc"][:1] in _ADDRESSES or any(mark in given for mark in ("://", "?", "@"))
    return "" if secret else f", not {given}"


@dataclass(frozen=True, slots=True)
class Definition:
    key: str
    field: FieldInfo
    group: type[Group]

    @property
    def help(self) -> str:
        return helps_of(self.group).get(self.key.partition(".")[2], "")

    @property
    def codex_only(self) -> bool:
        return self.field.json_schema_extra == CODEX_ONLY


@cache
def definitions() -> dict[str, Definition]:
    return {
        f"{group}.{name}": Definition(f"{group}.{name}", field, type(values))
        for group, values in Settings()
        for name, field in type(values).model_fields.items()
    }


def definition(key: str) -> Definition:
    if found := definitions().get(key):
        return found
    cure = did_you_mean(str(key), definitions(), "`lorestone config` lists them.")
    raise InvalidError(f"There is no setting {key}. {cure}")
