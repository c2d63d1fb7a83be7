"""What a client puts around the story: known by its wording, or by the way it moves from turn to turn."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from lorestone.chats.pieces import Piece

# SillyTavern's stock wording, which RisuAI and others share in part. Presets reword it, so these are hints.
START = re.compile(r"\[Start a new (?:[Cc]hat|group chat\. Group members: (?P<members>[^\]\n]*))\]")
EXAMPLES = "[Example Chat]"
MAIN_PROMPT = re.compile(
    r"Write (?P<character>.{1,80}?)'s next reply "
    r"in a fictional chat between .{1,200} and (?P<user>.{1,80})\.$",
    re.MULTILINE,
)
NEXT_SPEAKER = re.compile(r"\[Write the next reply only as (?P<character>.{1,80})\.\]")
CONTINUE = re.compile(r"\[Continue (?:your last|the following) message")
IMPERSONATE = re.compile(r"\[Write your next reply from the point of view of ")
NOTE = re.compile(r"\[(?:Author|System|Note\b|Summary\b|Instruction)", re.IGNORECASE)

_STOCK = re.compile(r"\[(?:Start a new |Write (?:the|your) next reply|Continue (?:your last|the following) )")
# Talk of the reply itself, which a story has no reason for.
_INSTRUCTION = re.compile(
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
_REMEMBERED = 2000


def is_stock(text: str) -> bool:
    return _STOCK.match(text) is not None


def is_bracketed(text: str) -> bool:
    return text.startswith("[") and text.find("]") == len(text.rstrip()) - 1


def is_instruction(text: str) -> bool:
    return _INSTRUCTION.search(text) is not None


class Habits:
    """What a campaign's clients have been seen to do.

    Notes and jailbreaks keep their distance from the end, so they leave the message that they were glued to
    and turn up in a later one. A person's words stay where they were said.
    """

    def __init__(self, moving: Iterable[str] = ()) -> None:
        self.marks_the_start = False
        self.moving = dict.fromkeys(moving)
        # By paragraph: the reply that it followed, and the paragraphs that it stood with.
        self._seen: dict[str, tuple[str, frozenset[str]]] = {}

    def copy(self) -> "Habits":
        other = Habits(self.moving)
        other.marks_the_start = self.marks_the_start
        return other

    def observe(self, runs: Sequence[tuple[str, Sequence[Piece]]]) -> None:
        """Each run is a reply's text, and the paragraphs in the user's role that follow it."""
        following: dict[str, set[str]] = {}
        for reply, paragraphs in runs:
            following.setdefault(reply, set()).update(paragraph.text for paragraph in paragraphs)
        for reply, paragraphs in runs:
            texts = frozenset(paragraph.text for paragraph in paragraphs)
            for text in texts:
                earlier_reply, company = self._seen.get(text, ("", frozenset()))
                still_there = following.get(earlier_reply, set())
                if text not in still_there and company & still_there:
                    self.moving[text] = None
                if len(texts) > 1:
                    self._seen[text] = (reply, texts)
        for memory in (self.moving, self._seen):
            for oldest in list(islice(memory, max(len(memory) - _REMEMBERED, 0))):
                del memory[oldest]
