"""What recall looks at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Literal, NamedTuple, get_args

from pydantic import Field

from lorestone.model.entry import CardText, Frozen, Role
from lorestone.model.markup import Speakers

Generation = Literal["normal", "swipe", "regenerate", "continue", "impersonate", "quiet"]


class Message(NamedTuple):
    """One message of the story. The role `system` is a narrator's line."""

    role: Role
    content: str
    name: str = ""


class Spell(Frozen):
    """A sticky spell or a cooldown: it covers chat lengths from `start` to just below `end`."""

    start: int
    end: int
    # An edit of the entry cancels it.
    version: int


class Timers(Frozen):
    """All that one recall hands on to the next on the same path. Keyed by entry id."""

    sticky: dict[str, Spell] = Field(default_factory=dict)
    cooldown: dict[str, Spell] = Field(default_factory=dict)
    # Replies since the entry last went in; replies in a row that it went in; and that it was passed over.
    since: dict[str, int] = Field(default_factory=dict)
    streak: dict[str, int] = Field(default_factory=dict)
    skipped: dict[str, int] = Field(default_factory=dict)
    # The secrets that the story has brought out.
    revealed: list[str] = Field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Scene:
    # The story alone, oldest first.
    messages: Sequence[Message]
    character: str = ""
    user: str = ""
    generation: Generation = "normal"
    # Messages of the chat that came before these and are not known.
    cut: int = 0
    card: Mapping[CardText, str] = field(default_factory=dict)
    # What the client sends besides the story. Lore found in it is not added again.
    prompt: str = ""
    # From the recall for the previous reply on this path. `None` works them out from the messages.
    timers: Timers | None = None
    # The same seed rolls the same dice.
    seed: int | None = None
    # The ids of the entries that the chat has pinned.
    pinned: frozenset[str] = frozenset()

    @property
    def length(self) -> int:
        return self.cut + len(self.messages)


def speakers_of(messages: Sequence[Message], known: Speakers) -> Speakers:
    """Names that aren't known are those on the latest messages."""

    latest = {each.role: each.name for each in filter(attrgetter("name"), messages)}
    return Speakers(known.user or latest.get("user", ""), known.character or latest.get("assistant", ""))


def card_texts(card: Mapping[str, Any]) -> dict[CardText, str]:
    """The texts of a character card that an entry can ask to have scanned."""
    note = card.get("extensions")
    for step in ("depth_prompt", "prompt"):
        note = note.get(step) if isinstance(note, Mapping) else None
    texts: dict[CardText, object] = {name: card.get(name) for name in get_args(CardText)}
    texts["depth_prompt"] = note
    return {name: text for name, text in texts.items() if isinstance(text, str) and text}
