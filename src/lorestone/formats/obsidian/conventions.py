"""DeepLore's conventions: which tags mean what, and how front matter spells each field of an entry."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, get_args

from lorestone.core.entry import Position
from lorestone.core.settings.books import VaultSettings
from lorestone.core.settings.recall import Operator, Tolerance
from lorestone.formats import values
from lorestone.formats.obsidian.front_matter import BrokenFrontMatterError, FrontMatter
from lorestone.formats.obsidian.inline import link_targets, unlinked
from lorestone.formats.source import as_object, members
from lorestone.formats.values import COUNT, FLAG, TEXT, Codec, choice, number, tidy_number

DEFINITIONS = "DeepLore/field-definitions.yaml"
# The front matter's map of the fields that DeepLore has no name for.
OWN = "lorestone"

_GATES = {"era": "era", "location": "place", "scene_type": "type", "character_present": "present"}
_PLACEHOLDER = "Imported from SillyTavern World Info"


def names(value: Any) -> list[str]:
    """A list, or text with commas. A link stands for the note that it names."""
    if isinstance(value, dict):
        raise ValueError("a list")
    items = value if isinstance(value, list) else link_targets(value) or value.split(",")
    return [name for item in items if (name := next(iter(link_targets(item)), item).strip())]


def _keys(value: Any) -> list[str]:
    # DeepLore's keys are never patterns, so one that looks like a pattern is made to match itself.
    escape = str.maketrans({sign: "\\" + sign for sign in "\\/.^$*+?()[]{}|"})
    return [f"/{key.translate(escape)}/i" if values.is_pattern(key) else key for key in names(value)]


def _chance(value: Any) -> float:
    chance = values.percent(value) if "%" in value else round(number(value) * 100, 10)
    if not 0 <= chance <= 100:
        raise ValueError("a number from 0 to 1")
    return chance


_NAMES = Codec(names, list)
_POSITIONS = {"before": "before_card", "after": "after_card", "in_chat": "at_depth"}


class NoteStyle(NamedTuple):
    name: str
    codec: Codec
    # In a note without the lorebook tag, a `role` or a `depth` is the author's own field.
    needs_tag: bool = False


SPELLINGS = {
    "kind": NoteStyle("type", TEXT),
    "aliases": NoteStyle("aliases", _NAMES),
    "keys": NoteStyle("keys", Codec(_keys, list)),
    "summary": NoteStyle(
        "summary", Codec(lambda value: "" if value == _PLACEHOLDER else unlinked(values.text(value)))
    ),
    "since": NoteStyle("from_chapter", TEXT),
    "until": NoteStyle("until_chapter", TEXT),
    "enabled": NoteStyle("enabled", FLAG),
    # Lower survives a budget there, and higher here. Both default to 100.
    "rules.priority": NoteStyle(
        "priority", Codec(lambda value: 200 - number(value), lambda ours: tidy_number(200.0 - ours))
    ),
    "rules.secondary_keys": NoteStyle("refine_keys", Codec(_keys, list)),
    "rules.requires": NoteStyle("requires", _NAMES, needs_tag=True),
    "rules.excludes": NoteStyle("excludes", _NAMES, needs_tag=True),
    "rules.cascade": NoteStyle("cascade_links", _NAMES),
    "rules.scan_depth": NoteStyle("scanDepth", COUNT),
    "rules.prevent_recursion": NoteStyle("excludeRecursion", FLAG),
    "rules.only_when_named": NoteStyle("only_when_named", FLAG),
    "rules.always_whole": NoteStyle("always_whole", FLAG),
    "rules.warmup": NoteStyle("warmup", COUNT, needs_tag=True),
    # Replies there, and messages here.
    "rules.cooldown": NoteStyle(
        "cooldown",
        Codec(lambda value: values.count(2 * number(value)), lambda ours: tidy_number(ours / 2)),
        needs_tag=True,
    ),
    "rules.probability": NoteStyle(
        "probability", Codec(_chance, lambda ours: tidy_number(ours / 100)), needs_tag=True
    ),
    "placement.position": NoteStyle(
        "position", choice(_POSITIONS | {name: name for name in get_args(Position)}), needs_tag=True
    ),
    "placement.depth": NoteStyle("depth", COUNT, needs_tag=True),
    "placement.role": NoteStyle(
        "role", choice({role: role for role in ("system", "user", "assistant")}), needs_tag=True
    ),
    "placement.outlet": NoteStyle("outlet", TEXT, needs_tag=True),
}


@dataclass(frozen=True, slots=True)
class Conventions:
    tags: VaultSettings = field(default_factory=VaultSettings)
    # A field of the front matter, and the field of the scene that it is gated on.
    gates: Mapping[str, str] = field(default_factory=lambda: _GATES)
    # The settings `gating.operators` and `gating.tolerances`, as far as the vault defines them.
    gating: dict[str, dict[str, str]] = field(default_factory=dict)

    def markers(self) -> dict[str, tuple[str, Any]]:
        """Each tag that sets a field, in the order in which they override each other."""
        return {
            self.tags.always_tag: ("rules.constant", True),
            self.tags.seed_tag: ("rules.seed", True),
            self.tags.bootstrap_tag: ("rules.bootstrap", True),
            self.tags.guide_tag: ("visibility", "guide"),
            self.tags.never_tag: ("visibility", "draft"),
        }

    def own_tags(self) -> set[str]:
        return {tag.casefold() for tag in (self.tags.tag, *self.markers())}


def read_conventions(tags: VaultSettings, definitions: str = "") -> Conventions:
    """With the text of a vault's field definitions. Raises `BrokenFrontMatterError`."""
    listed = FrontMatter(text=definitions.lstrip("\ufeff") + "\n").typed("fields")
    if definitions.strip() and not isinstance(listed, list):
        raise BrokenFrontMatterError("has no list named fields")
    gates = dict(_GATES)
    gating: dict[str, dict[str, str]] = {}
    for definition in map(as_object, members(listed)):
        name, rule = values.text_or_blank(definition.get("name")).lower(), as_object(definition.get("gating"))
        if not name or not values.is_on(rule.get("enabled", True)):
            gates.pop(name, None)
            continue
        gate = gates.setdefault(name, name)
        for part, known in (("operator", Operator), ("tolerance", Tolerance)):
            if rule.get(part) in get_args(known):
                gating.setdefault(f"gating.{part}s", {})[gate] = rule[part]
    return Conventions(tags, gates, gating)
