"""What recall looks at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import Field

from lorestone.model.entry import CardText, Frozen, Role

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

    @property
    def length(self) -> int:
        return self.cut + len(self.messages)
