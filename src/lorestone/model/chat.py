"""A conversation, its tree of turns, and what a client may say about it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import ValidationError, field_validator

from lorestone.model.entry import Frozen, Role
from lorestone.model.errors import describe_invalid
from lorestone.model.scene import Generation, Message
from lorestone.model.text import well_formed
from lorestone.model.trace import Trace


class Chat(Frozen):
    id: str
    campaign_id: str
    title: str
    # The client's own name for it, where it sends one.
    hint: str | None = None
    # The last turn of its latest path.
    head_id: str | None = None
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

    @property
    def message(self) -> Message:
        return Message(self.role, self.content, self.name)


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

    @field_validator("chat", "character", "user", "reply", mode="before")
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
