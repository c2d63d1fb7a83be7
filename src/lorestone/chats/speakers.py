"""Who is speaking, where a client says so only inside its text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lorestone.chats.pieces import Piece
from lorestone.chats.scaffolding import MAIN_PROMPT, NEXT_SPEAKER
from lorestone.model.chat import Hints
from lorestone.model.once import cached_property

_LABEL = re.compile(r"([^\W\d_][\w .'’&-]{0,39}): ")
_SHORTEST_OPENING = 16


@dataclass(frozen=True)
class Cast:
    character: str = ""
    user: str = ""
    members: tuple[str, ...] = ()

    def label_of(self, text: str) -> str:
        """The name that a text starts with, as in `Ren: `."""
        return text.partition(": ")[0] if text.startswith(self.labels) else ""

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(f"{name}: " for name in (self.character, self.user, *self.members) if ": " not in name)


def find_cast(head: Sequence[Piece], body: Sequence[Piece], members: str, hints: Hints) -> Cast:
    """From the hints, else the stock prompts, else the names on the messages."""
    main = next(filter(None, (MAIN_PROMPT.match(piece.text) for piece in head)), None)
    nudge = next(filter(None, (NEXT_SPEAKER.search(piece.text[-4000:]) for piece in body[-4:])), None)
    named = {piece.role: spoken_name(piece) for piece in body[-8:] if piece.name}
    speaker = nudge or main
    return Cast(
        character=hints.character or (speaker["character"] if speaker else named.get("assistant", "")),
        user=hints.user or (main["user"] if main else named.get("user", "")),
        members=tuple(members.split(", ")) if members else (),
    )


def card_opening(name: str, description: str) -> str:
    """The first words of a card as a client sends them, up to any macro that only the client can expand."""
    words = description.replace("{{char}}", name).partition("{{")[0].strip().partition("\n")[0].strip()
    return words[:80] if len(words) >= _SHORTEST_OPENING else ""


def whose_card(head: Sequence[Piece], descriptions: Mapping[str, str]) -> str:
    """The one known character whose card is in the prompt, for presets that name nobody."""
    openings = {name: card_opening(name, description) for name, description in descriptions.items()}
    found = [name for name, words in openings.items() if words and any(words in each.text for each in head)]
    return found[0] if len(found) == 1 else ""


def spoken_name(piece: Piece) -> str:
    # The `name` field takes no spaces.
    return piece.name.replace("_", " ")


def guess_cast(transcript: Piece, cast: Cast) -> Cast:
    """Where names are missing: the character speaks first, and the user is the other voice."""
    labels = (_LABEL.match(paragraph.text) for paragraph in transcript.paragraphs())
    voices = list(dict.fromkeys(label[1] for label in labels if label))
    character = cast.character or next((voice for voice in voices if voice != cast.user), "")
    others = (voice for voice in voices if voice != character and voice not in cast.members)
    return Cast(character, cast.user or next(others, ""), cast.members)


def split_by_speaker(piece: Piece, cast: Cast) -> list[Piece]:
    """The messages that a client has merged into one, each of which starts with its speaker's name."""
    labelled = [
        (paragraph.spot.offset - piece.spot.offset, label)
        for paragraph in piece.paragraphs()
        if (label := cast.label_of(paragraph.text))
    ]
    starts = [start for start, _ in labelled]
    parts = [piece.part(0, starts[0] if starts else None)]
    for (start, label), stop in zip(labelled, [*starts[1:], None], strict=False):
        parts.append(piece.part(start, stop)._replace(role="user" if label == cast.user else "assistant"))
    return [part._replace(text=part.text.rstrip()) for part in parts if part.text.strip()]
