"""A conversation: its messages and turns, the scene that recall looks at, and a client's hints."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import Any, Literal, NamedTuple, Protocol, get_args

from pydantic import Field, ValidationError, field_validator

from lorestone.core.entry import CardText, Frozen, Role
from lorestone.core.errors import describe_invalid
from lorestone.core.text import Speakers, well_formed
from lorestone.core.trace import Trace

Generation = Literal["normal", "swipe", "regenerate", "continue", "impersonate", "quiet"]
EVERYONE = "*"


class Message(NamedTuple):
    """One message of the story. The role `system` is a narrator's line."""

    role: Role
    content: str
    name: str = ""


NOTE = re.compile(r"\[(?:Author|System|Note\b|Summary\b|Instruction)", re.IGNORECASE)
# Talk of the reply itself, which a story has no reason for.
INSTRUCTION = re.compile(
    r"""
      \b(?:stay|remain|keep|break|breaking)\ (?:in\ )?character\b
    | \b(?:your\ next|keep(?:\ your|\ the|\ all)?|limit(?:\ your)?)\ (?:repl(?:y|ies)|responses?)\b
    | \b(?:write|speak|act|reply|respond)\ (?:only\ )?(?:as|for)\ (?:the\ )?user\b
    | \b(?:this|the)\ (?:role-?play|fictional\ chat)\b
    | \b(?:first|second|third)[-\ ]person\b
    | \A(?:summari[sz]e\b|ignore\ previous\ instructions|pause\ your\ role-?play)
    | \A<(?:instructions?|rules|guidelines|system|task|format\w*)>
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SCAFFOLDING = re.compile(
    r"[<#{]|\[(?:Start a new|Example)|\W*(?:author['’]?s note|(?:system )?note:|OOC\b)", re.IGNORECASE
)
_THOUGHT = re.compile(r"<think(?:ing)?>.*?(</think(?:ing)?>|\Z)", re.IGNORECASE | re.DOTALL)
_END_OF_THOUGHT = re.compile(r"</think(?:ing)?>", re.IGNORECASE)


def may_be_narration(text: str) -> bool:
    """Whether a `system` line among the story's is worded as a narrator's could be."""
    return bool(text.strip()) and not (
        _SCAFFOLDING.match(text.lstrip()) or NOTE.search(text) or INSTRUCTION.search(text)
    )


def narrated(messages: Sequence[Message]) -> list[int]:
    """The numbers of those that are story: not the system prompt, a note or the closing instructions."""
    spoken = [number for number, message in enumerate(messages) if message.role != "system"]
    return [
        number
        for number, (role, text, _) in enumerate(messages)
        if role != "system" or (spoken and spoken[0] < number < spoken[-1] and may_be_narration(text))
    ]


def without_thoughts(text: str, role: Role = "assistant") -> str:
    """A model may be cut off while it thinks, and its template may have opened the block for it."""
    if "<" not in text:
        return text
    if role == "assistant":
        left = _END_OF_THOUGHT.split(_THOUGHT.sub("", text))[-1]
    else:
        left = _THOUGHT.sub(lambda found: "" if found[1] else found[0], text)
    return text if left == text else left.strip()


def as_told(messages: Iterable[Message]) -> list[Message]:
    return [
        each._replace(content=without_thoughts(each.content, each.role)) if "<" in each.content else each
        for each in messages
    ]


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


class Line(Protocol):
    """A message or a turn."""

    @property
    def role(self) -> Role: ...
    @property
    def content(self) -> str: ...
    @property
    def name(self) -> str: ...


@dataclass(frozen=True, slots=True)
class Past:
    """The whole story up to the latest message, oldest first."""

    # The same for each request of one chat.
    story: str = ""
    lines: Sequence[Line] = ()
    # How many of them, from the start, the prompt no longer has.
    gone: int = 0
    # What of a line is story.
    told: Callable[[Line], str] = attrgetter("content")
    # The places of those that the speaker may not recall.
    withheld: frozenset[int] = frozenset()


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
    past: Past = field(default_factory=Past)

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


class Chat(Frozen):
    id: str
    campaign_id: str
    title: str
    # The client's own name for it, where it sends one.
    hint: str | None = None
    # The last turn of its latest path.
    head_id: str | None = None
    # Of a branch: the last turn, in the other chat, of those that it copied.
    fork_id: str | None = None
    # Of a sequel: the chat that it continues.
    after_id: str | None = None
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True, slots=True)
class Turn:
    """One message of a chat. Turns with the same parent are swipes, edits or branches."""

    id: str
    parent_id: str | None
    # How many messages come before it.
    position: int
    role: Role
    content: str
    name: str = ""
    # The speakers whose requests left it out, or `EVERYONE`.
    kept_from: tuple[str, ...] = ()
    # In a branch: the turns of other chats that it is a copy of. What they wrote counts as its own.
    copy_of: tuple[str, ...] = ()

    @property
    def message(self) -> Message:
        return Message(self.role, self.content, self.name)

    def is_kept_from(self, speaker: str) -> bool:
        return speaker in self.kept_from or EVERYONE in self.kept_from


class TraceRecord(Frozen):
    """A trace, and the request that it was made for."""

    id: str
    campaign_id: str
    chat_id: str | None = None
    # The reply; none for a request whose answer is no turn.
    turn_id: str | None = None
    generation: Generation = "normal"
    trace: Trace
    created_at: datetime


class Hints(Frozen):
    """The `lorestone` object of a chat request."""

    chat: str = ""
    type: Generation | None = None
    character: str = ""
    user: str = ""
    # Of the story's last message, counted from the start of the whole chat.
    index: int | None = None
    # The id of the story's last reply, where the client has been told it.
    reply: str = ""
    # The `chat` that this one continues.
    after: str = ""

    @field_validator("chat", "character", "user", "reply", "after", mode="before")
    @classmethod
    def _as_text(cls, value: object) -> object:
        return well_formed(str(value)).strip() if isinstance(value, str | int) else value

    @field_validator("index")
    @classmethod
    def _plausible(cls, index: int | None) -> int | None:
        if index is not None and not 0 <= index < 10**9:
            raise ValueError("It must be the number of a message, from 0")
        return index


def read_hints(given: object) -> tuple[Hints, list[str]]:
    """The hints that make sense, and a warning for each that doesn't. A bad hint never costs a reply."""
    if not isinstance(given, dict):
        return Hints(), [] if given is None else ["The hints were ignored: `lorestone` must be an object."]
    good: dict[str, Any] = {}
    warnings = []
    for name, value in given.items():
        # A macro that the client left empty, or didn't expand, says nothing.
        if value is None or value == "" or (isinstance(value, str) and value.startswith("{{")):
            continue
        try:
            Hints.model_validate({name: value})
            good[name] = value
        except ValidationError as error:
            warnings.append(f"A hint was ignored. {describe_invalid(error)}.")
    return Hints.model_validate(good), warnings
