"""What recall and search give back."""

from dataclasses import dataclass, field

from lorestone.core.chat import Timers
from lorestone.core.entry import Entry, Position, Role
from lorestone.core.trace import Passage, Trace


@dataclass(frozen=True, slots=True)
class Hit:
    """An entry that was found, how relevant it is from 0 to 1, and why."""

    entry: Entry
    relevance: float
    reasons: list[str]
    # What is sent or shown of it: all, or some passages.
    text: str = ""
    # Of a search's hit: the one passage that matched best, unless that is its opening.
    passage: str = ""
    in_part: bool = False
    # Where that stands in its document: `p. 12`, or else its chapter.
    place: str = ""


@dataclass(frozen=True, slots=True)
class Block:
    """The text for one place in the prompt. `depth` and `role` count at `at_depth`, `outlet` at `outlet`."""

    position: Position
    text: str
    depth: int = 0
    role: Role = "system"
    outlet: str = ""


@dataclass(frozen=True, slots=True)
class Recall:
    """The lore for the next reply: constants, then the rest, best first."""

    hits: list[Hit]
    blocks: list[Block]
    tokens: int
    trace: Trace
    timers: Timers = field(default_factory=Timers, repr=False)

    @property
    def past(self) -> list[Passage]:
        """What is sent of the messages that have left the prompt, in the story's order."""
        return self.trace.past

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks)
