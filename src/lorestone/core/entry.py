"""An entry: one piece of lore, its rules and its placement, with the marks that TunnelVision leaves on it."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

Role = Literal["system", "user", "assistant"]
Logic = Literal["and_any", "not_all", "not_any", "and_all", "never"]
Visibility = Literal["public", "secret", "guide", "draft"]
Author = Literal["person", "import", "model"]
CardText = Literal["persona", "description", "personality", "depth_prompt", "scenario", "creator_notes"]
Position = Literal[
    "system",
    "last_user",
    "before_card",
    "after_card",
    "before_note",
    "after_note",
    "at_depth",
    "before_examples",
    "after_examples",
    "outlet",
]

# The kind of an entry that is part of a manuscript.
CHAPTER = "chapter"
# In `extras`: where an entry stands in its document, as its `chapter` and its `pages`.
DOCUMENT = "document"
# The kind of an entry that holds what memory has noted of one subject.
FACTS = "memory"

_UNAWARE = re.compile(r"\[SECRET\s*[—–:-]+\s*(.+?)\s+(?:is|are) unaware[^\]]*\]", re.IGNORECASE)
_CONDITION = re.compile(
    r"\[(!?)(emotion|mood|timeOfDay|location|weather|activity|relationship|freeform):([^\]]+)\]",
    re.IGNORECASE,
)
_SCENE_FIELDS = {"location": "place", "timeofday": "time"}


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Rules(Frozen):
    """When an entry goes in. `None` inherits the campaign's setting."""

    constant: bool = False
    # While the chat is new: forced in, and shown to the controller as background.
    bootstrap: bool = False
    seed: bool = False
    # Higher survives a tight budget.
    priority: float = 100

    secondary_keys: list[str] = Field(default_factory=list)
    selective: bool = True
    logic: Logic = "and_any"
    scan_depth: int | None = Field(None, ge=0)
    case_sensitive: bool | None = None
    whole_words: bool | None = None
    also_scan: list[CardText] = Field(default_factory=list)
    # Key occurrences needed in the scanned text.
    warmup: int = Field(0, ge=0)

    # Other entries can't trigger it; it triggers no others; only others can, from this level on.
    exclude_recursion: bool = False
    prevent_recursion: bool = False
    recursion_level: int = Field(0, ge=0)

    probability: float = Field(100, ge=0, le=100)
    groups: list[str] = Field(default_factory=list)
    group_override: bool = False
    group_weight: float = Field(100, ge=0)
    group_scoring: bool | None = None

    # In messages: one exchange is 2.
    sticky: int = Field(0, ge=0)
    cooldown: int = Field(0, ge=0)
    delay: int = Field(0, ge=0)

    ignore_budget: bool = False
    # However long it is, it is never sent in part.
    always_whole: bool = False
    # No likeness and no link brings it in, as for a spoiler.
    only_when_named: bool = False
    # Generation types; none means all.
    triggers: list[str] = Field(default_factory=list)
    characters: list[str] = Field(default_factory=list)
    exclude_characters: bool = False

    # Titles of other entries.
    requires: list[str] = Field(default_factory=list)
    excludes: list[str] = Field(default_factory=list)
    cascade: list[str] = Field(default_factory=list)
    # A field of the scene (`era`, `place`, `type`, `present`, or the user's own) and the values it accepts.
    gates: dict[str, list[str]] = Field(default_factory=dict)


class Placement(Frozen):
    """Where an entry goes in the prompt. `None` inherits the campaign's setting."""

    position: Position | None = None
    depth: int | None = Field(None, ge=0)
    role: Role | None = None
    outlet: str = ""
    # Higher is printed later. `None` follows the priority.
    order: float | None = None
    template: str | None = None


class TrackerField(Frozen):
    """One typed field of a tracker."""

    name: str = Field(min_length=1)
    type: Literal["text", "number", "choice", "list"] = "text"
    # For a number.
    minimum: float | None = None
    maximum: float | None = None
    # For a choice.
    choices: list[str] = Field(default_factory=list)


class Recap(Frozen):
    """What marks an entry as a telling of part of a chat."""

    level: Literal["scene", "arc", "story"] = "scene"
    # Empty for one that was made from a file.
    chat_id: str = ""
    # The positions of the first and the last message that it covers, where those are known.
    first: int | None = None
    last: int | None = None
    characters: list[str] = Field(default_factory=list)
    significance: Literal["minor", "moderate", "major", "critical"] = "moderate"


# Most entries set neither, and a large book can't afford a copy for each.
NO_RULES = Rules()
_NO_PLACEMENT = Placement()


class Lore(Frozen):
    """What someone writes of an entry. A revision holds the fields of this that it changed."""

    title: str = ""
    content: str = ""
    summary: str = ""
    kind: str = ""
    keys: list[str] = Field(default_factory=list)
    aliases: list[str] = Field(default_factory=list)
    tags: list[str] = Field(default_factory=list)
    # Titles of other entries.
    links: list[str] = Field(default_factory=list)
    enabled: bool = True
    visibility: Visibility = "public"
    # The characters who know a secret.
    known_to: list[str] = Field(default_factory=list)
    # Titles of entries. A secret is out once the story has named any of them.
    revealed_by: list[str] = Field(default_factory=list)
    # The first and the last chapter in which it holds. Empty is from the start, and to the end.
    since: str = ""
    until: str = ""
    # The game master's notes, as Markdown. Only the owner sees them, whoever sees the entry.
    gm_notes: str = ""
    # No model may change it.
    locked: bool = False
    # The arc, or thread of the story, that it belongs to.
    thread: str = ""
    recap: Recap | None = None
    # A tracker is always before the writer. It is free text, or has typed fields with their values.
    tracked: bool = False
    fields: list[TrackerField] = Field(default_factory=list)
    values: dict[str, float | str | list[str] | None] = Field(default_factory=dict)
    rules: Rules = Field(default_factory=lambda: NO_RULES)
    placement: Placement = Field(default_factory=lambda: _NO_PLACEMENT)
    node_id: str | None = None
    # The id that its source file gave it.
    source_id: str | None = None
    # What its source file held beyond the fields above, by format, so that an export can give it back.
    extras: dict[str, Any] = Field(default_factory=dict)


class Entry(Lore):
    """One piece of lore, as a view sees it."""

    id: str
    book_id: str
    version: int
    created_at: datetime
    updated_at: datetime
    deleted: bool = False
    # Set where the tree has filed it: the `node_id` that its revisions hold, or empty for none.
    filed_from: str | None = Field(None, exclude=True, repr=False)

    @property
    def label(self) -> str:
        """A name on one line, for entries with no title too."""
        return label_of(self)


def filed_in(entry: Entry, node_id: str | None) -> Entry:
    """The entry where the tree has put it: in a node, in none (empty), or where it was written (`None`)."""
    if node_id is None and entry.filed_from is None:
        return entry
    written = entry.node_id if entry.filed_from is None else entry.filed_from or None
    if node_id is None:
        return entry.model_copy(update={"node_id": written, "filed_from": None})
    return entry.model_copy(update={"node_id": node_id or None, "filed_from": written or ""})


class Revision(Frozen):
    """One version of an entry."""

    entry_id: str
    version: int
    parent: int | None
    author: Author
    # The reply during which it was written.
    turn_id: str | None
    created_at: datetime
    note: str
    changes: dict[str, Any]
    # What its author saw of each text, list and count that it changed. A reply before it may be out of sight.
    bases: dict[str, Any] | None = Field(None, exclude=True, repr=False)


def label_of(lore: Lore) -> str:
    if title := " ".join(lore.title.split()):
        return title
    for name in (*lore.keys, lore.content[:40], lore.source_id or ""):
        if name.strip():
            return " ".join(name.split())
    return "(untitled)"


_NESTED = ("rules", "placement", "values")


def flatten(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Spell nested fields as `rules.sticky`, so that two changes to different rules don't collide."""
    flat: dict[str, Any] = {}
    for name, value in fields.items():
        if name in _NESTED and isinstance(value, BaseModel):
            value = value.model_dump()
        if name in _NESTED and isinstance(value, Mapping):
            flat.update({f"{name}.{inner}": item for inner, item in value.items()})
        else:
            flat[name] = value
    return flat


def nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in flat.items():
        outer, _, inner = name.partition(".")
        if inner:
            fields.setdefault(outer, {})[inner] = value
        else:
            fields[name] = value
    return fields


def fields_of(lore: Lore, *, all_fields: bool = True) -> dict[str, Any]:
    """The flat fields of `Lore`: all of them, or only those that differ from their defaults.

    They are as they were written, so filing an entry changes none.
    """
    flat = flatten(lore.model_dump(include=_LORE_FIELDS))
    if isinstance(lore, Entry) and lore.filed_from is not None:
        flat["node_id"] = lore.filed_from or None
    if all_fields:
        return flat
    return {name: value for name, value in flat.items() if value != _DEFAULTS.get(name)}


def state_of(entry: Entry) -> dict[str, Any]:
    """All that a revision can change."""
    return fields_of(entry) | {"deleted": entry.deleted}


def lore_in(state: Mapping[str, Any]) -> Lore:
    return Lore.model_validate(nest({name: value for name, value in state.items() if name != "deleted"}))


_LORE_FIELDS = set(Lore.model_fields)
_DEFAULTS = fields_of(Lore())


class Condition(NamedTuple):
    """A key like `[!weather:rain]`. It is judged against the scene's state, and not looked for as text."""

    field: str
    value: str
    wanted: bool


def is_tracker(lore: Lore) -> bool:
    return lore.tracked or (lore.title[:1] == "[" and lore.title[:8].lower() == "[tracker")


def is_standing(lore: Lore) -> bool:
    """It goes in on every turn, outside the limit and the budget."""
    return lore.rules.constant or is_tracker(lore)


def is_recap(lore: Lore) -> bool:
    return lore.recap is not None or lore.title[:9].lower() == "[summary]"


def unaware(lore: Lore) -> list[str]:
    """The characters whom its content keeps it from."""
    found = _UNAWARE.match(lore.content) if lore.content[:1] == "[" else None
    return [name for name in re.split(r"\s*(?:,|&|\band\b)\s*", found[1]) if name] if found else []


def condition_of(key: str) -> Condition | None:
    found = _CONDITION.fullmatch(key.strip()) if "[" in key else None
    if found is None:
        return None
    field = found[2].casefold()
    return Condition(_SCENE_FIELDS.get(field, field), found[3].strip().casefold(), not found[1])


def conditions(lore: Lore) -> list[Condition]:
    return [each for key in (*lore.keys, *lore.rules.secondary_keys) if (each := condition_of(key))]
