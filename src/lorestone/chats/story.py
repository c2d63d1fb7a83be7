"""The story in a request, and who speaks in it: not the system prompt, the card, the examples or notes.

A request comes as `Piece`s, which no dialect owns. What a client puts around the story is known by its
wording, or by its `Habits`.
"""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from propcache.api import cached_property

from lorestone.core.chat import INSTRUCTION, NOTE, Generation, Hints, Message, may_be_narration
from lorestone.core.entry import Role

BREAK = "\n\n"
# The place of a system prompt that is a field of the request and not a message.
SYSTEM_FIELD = -1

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

_STOCK = re.compile(r"\[(?:Start a new |Write (?:the|your) next reply|Continue (?:your last|the following) )")
_REMEMBERED = 2000
_INJECTED = "(any system line at depth {})"

_LABEL = re.compile(r"([^\W\d_][\w .'’&-]{0,39}): ")
_SHORTEST_OPENING = 16

# How many of the latest runs of one role are watched for text that moves.
_WATCHED = 16


class Spot(NamedTuple):
    """A place in a request. Content that is a plain string counts as block 0."""

    message: int
    block: int = 0
    offset: int = 0


class Piece(NamedTuple):
    """A stretch of text. A call of a tool or its result has the role `tool`."""

    spot: Spot
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    name: str = ""

    @property
    def end(self) -> Spot:
        message, block, offset = self.spot
        return Spot(message, block, offset + len(self.text))

    def spot_at(self, offset: int) -> Spot:
        return Spot(self.spot.message, self.spot.block, self.spot.offset + offset)

    def part(self, start: int, stop: int | None = None) -> "Piece":
        return Piece(self.spot_at(start), self.role, self.text[start:stop], self.name)

    def paragraphs(self) -> Iterator["Piece"]:
        if BREAK not in self.text:
            yield self
            return
        offset = 0
        for text in self.text.split(BREAK):
            if text.strip():
                yield Piece(self.spot_at(offset), self.role, text, self.name)
            offset += len(text) + len(BREAK)


def is_stock(text: str) -> bool:
    return _STOCK.match(text) is not None


def is_bracketed(text: str) -> bool:
    return text.startswith("[") and text.find("]") == len(text.rstrip()) - 1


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
        # By the messages that they followed: `system` lines, and how far from the end each was first seen.
        self._lines: dict[int, dict[str, int]] = {}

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
        memories: list[dict[Any, Any]] = [self.moving, self._seen, self._lines]
        for memory in memories:
            for oldest in list(islice(memory, max(len(memory) - _REMEMBERED, 0))):
                del memory[oldest]

    def narration(
        self, messages: Sequence[Message], lines: Mapping[int, Sequence[str]]
    ) -> set[tuple[int, str]]:
        """Which `system` lines are a narrator's. They are given by the number of the message that follows.

        A narrator's line stays where it was said. Once one has come and gone at some depth, the client is
        known to inject there, and a line at that depth has to stay before it is believed.
        """
        found = set()
        for number in sorted({*range(max(len(messages) - _WATCHED, 1), len(messages)), *lines}):
            place, depth = hash(tuple(messages[max(number - 2, 0) : number])), len(messages) - number
            before, here = self._lines.pop(place, {}), lines.get(number, ())
            self.moving |= {
                _INJECTED.format(at): None for text, at in before.items() if at and text not in here
            }
            for text in here:
                has_stayed = before.get(text, depth) < depth
                # One that has stayed was the user's, and tells nothing of the client when it goes.
                self._lines.setdefault(place, {})[text] = 0 if has_stayed else depth
                if has_stayed or not (is_bracketed(text) or _INJECTED.format(depth) in self.moving):
                    found.add((number, text))
        return found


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


@dataclass(slots=True)
class Story:
    messages: list[Message] = field(default_factory=list)
    # The pieces of the request that each message is made of.
    sources: list[Sequence[Piece]] = field(default_factory=list)
    # The rest of the request: what comes before the story, and what lies among and after it.
    head: list[Piece] = field(default_factory=list)
    asides: list[Piece] = field(default_factory=list)
    # Taken as story, though a client's own lore would look the same.
    doubtful: list[str] = field(default_factory=list)
    cast: Cast = field(default_factory=Cast)
    # Whether the client merges roles, so that a message of our own would be refused.
    glued: bool = False
    generation: Generation = "normal"
    # The request ends in the assistant's words: a prefill, or a reply to carry on.
    open_ended: bool = False
    # The request brings a tool's result for a reply that is under way.
    tool_round: bool = False
    # How many of the latest messages will be in the prompt, where not all.
    window: int | None = None
    # It is the whole chat, so what is missing at its start was hidden, and not cut off.
    is_whole: bool = False
    # The client expands the lore's macros itself, with its own variables.
    keeps_macros: bool = False

    @property
    def prompt(self) -> str:
        return "\n".join([*(piece.text for piece in self.head + self.asides), *self.doubtful])


def head_of(prompt: str) -> list[Piece]:
    """For a client that says itself what it sends besides the story."""
    return [Piece(Spot(0), "system", prompt)] if prompt else []


def read_story(pieces: Sequence[Piece], hints: Hints, habits: Habits, *, streamed: bool = True) -> Story:
    head, body, members, marked = _split_head(pieces)
    story = Story(head=head, cast=find_cast(head, body, members, hints))
    story.glued = marked and _is_glued(head, body)
    transcript = len(pieces) == 1 and bool(body) and (marked or bool(hints.character and hints.user))
    if transcript:
        story.cast = guess_cast(body[0], story.cast)
        body = split_by_speaker(body[0], story.cast)
    elif story.glued and members:
        body = [part for piece in body for part in _split_replies(piece, story.cast)]

    story.asides = [piece for piece in body if piece.role in ("system", "tool")]
    spoken = groupby((piece for piece in body if piece.role != "system"), attrgetter("role"))
    runs = [list(run) for role, run in spoken if role != "tool"]
    _watch(runs[-_WATCHED:], habits)
    closing = _closing_run(runs)
    labels = story.cast.labels
    for number, run in enumerate(runs):
        _, role, text, name = run[0]
        plain = number < closing and len(run) == 1 and not (name or transcript or text.startswith(labels))
        if plain and (role == "assistant" or (role == "user" and not _may_hold_asides(text, habits))):
            # Nearly all of a long history.
            story.messages.append(Message(role, text.strip()))
            story.sources.append(run)
            continue
        for part in [run] if role == "user" else [[piece] for piece in run]:
            _take(story, part, habits, mixed=role == "user" or transcript, last=number >= closing)
    _add_narration(story, habits)
    story.doubtful = [
        piece.text
        for run in runs[-_WATCHED:]
        for piece in run
        if len(run) > 1 or (story.glued and piece.role == "user" and BREAK in piece.text)
    ]

    end = story.sources[-1][-1].end if story.sources else Spot(-1)
    tail = [piece for piece in story.asides if piece.spot >= end]
    story.tool_round = any(piece.role == "tool" for piece in tail)
    story.open_ended = _ends_in_reply(story) and not tail
    # A client that marks where its chats start has sent no chat, but a question of its own.
    bare = habits.marks_the_start and not marked and len(story.messages) == 1 and not streamed
    # SillyTavern sends such a question with the stale hints of its open chat, which the index gives away.
    bare &= bool(hints.index) or not (hints.type or hints.chat)
    habits.marks_the_start |= marked
    story.generation = "quiet" if bare else hints.type or _infer_generation(story, tail, streamed)
    return story


def _split_head(pieces: Sequence[Piece]) -> tuple[list[Piece], list[Piece], str, bool]:
    """What comes before the story, the rest, a group's members, and whether a marker told them apart."""
    for number, piece in enumerate(pieces):
        found = START.search(piece.text) if piece.role != "assistant" else None
        if found and piece.text[found.start() - 1 : found.start()] in ("", "\n"):
            after = piece.text[found.end() :]
            rest = [piece.part(len(piece.text) - len(after.lstrip()))] if after.strip() else []
            head = [*pieces[:number], piece.part(0, found.end())]
            return head, [*rest, *pieces[number + 1 :]], found["members"] or "", True
    start = next((number for number, piece in enumerate(pieces) if piece.role != "system"), len(pieces))
    opening = [piece for piece in pieces if piece.spot.message == 0]
    # With no system prompt, a card goes as a row of blocks ahead of the greeting.
    if start == 0 and 2 < len(opening) < len(pieces) and pieces[len(opening)].role == "assistant":
        start = len(opening)
    return list(pieces[:start]), list(pieces[start:]), "", False


def _is_glued(head: Sequence[Piece], body: Sequence[Piece]) -> bool:
    marker = head[-1]
    merged = marker.role != "system" or marker.spot.message < 0 or not marker.text.startswith("[Start")
    return merged and not any(piece.role == "system" and piece.spot.message > 0 for piece in body)


def _split_replies(piece: Piece, cast: Cast) -> list[Piece]:
    return split_by_speaker(piece, cast) if piece.role == "assistant" else [piece]


def _closing_run(runs: Sequence[Sequence[Piece]]) -> int:
    """Where the jailbreak is: at the end, but for a prefill, or a reply to carry on and its instruction."""
    number = len(runs) - 1
    if number > 0 and CONTINUE.match(runs[number][0].text):
        number -= 1
    return number - 1 if number > 0 and runs[number][0].role == "assistant" else number


def _watch(runs: Sequence[Sequence[Piece]], habits: Habits) -> None:
    replies = ["", *(run[-1].text for run in runs)]
    habits.observe(
        [
            (reply, [paragraph for piece in run for paragraph in piece.paragraphs()])
            for reply, run in zip(replies, runs, strict=False)
            if run[0].role == "user"
        ]
    )


def _take(story: Story, run: Sequence[Piece], habits: Habits, *, mixed: bool, last: bool) -> None:
    """Add one message, less what the client has mixed into it."""
    kept = run
    if mixed and ((last and story.glued) or len(run) > 1 or _may_hold_asides(run[0].text, habits)):
        paragraphs = [paragraph for piece in run for paragraph in piece.paragraphs()]
        own = _own_words(paragraphs, habits, glued=story.glued, last=last)
        if len(own) < len(paragraphs):
            story.asides += [paragraph for paragraph in paragraphs if paragraph not in own]
            kept = own
    if not kept:
        return
    first = kept[0]
    text = first.text if len(kept) == 1 else BREAK.join([piece.text for piece in kept])
    if label := story.cast.label_of(text):
        text = text[len(label) + 2 :]
    role: Role = "user" if first.role == "user" else "assistant"
    story.messages.append(Message(role, text.strip(), label or (first.name and spoken_name(first))))
    story.sources.append(kept)


def _add_narration(story: Story, habits: Habits) -> None:
    """Not what follows the last message, or stands just ahead of a prefill: that is where a jailbreak is."""
    lines: dict[int, list[Piece]] = {}
    end = len(story.messages) - (_ends_in_reply(story) and not story.cast.members)
    for piece in story.asides:
        if piece.role == "system" and not piece.name.startswith("example_"):
            number = bisect(story.sources, piece.spot, key=lambda source: source[0].spot)
            if 0 < number < end and may_be_narration(piece.text):
                lines.setdefault(number, []).append(piece)
    told = habits.narration(story.messages, {n: [each.text for each in some] for n, some in lines.items()})
    for number, pieces in reversed(lines.items()):
        pieces = [piece for piece in pieces if (number, piece.text) in told]
        story.messages[number:number] = [Message("system", piece.text.strip()) for piece in pieces]
        story.sources[number:number] = [[piece] for piece in pieces]


def _may_hold_asides(text: str, habits: Habits) -> bool:
    """A quick look, which spares most of a long history the close one."""
    return "[" in text or (bool(habits.moving) and not habits.moving.keys().isdisjoint(text.split(BREAK)))


def _own_words(paragraphs: Sequence[Piece], habits: Habits, *, glued: bool, last: bool) -> list[Piece]:
    own = [each for each in paragraphs if not (is_stock(each.text) or each.text in habits.moving)]
    if not glued:
        return own
    if last:
        # The jailbreak closes the request. Until it has been seen to move, only its wording gives it away.
        closing = paragraphs[-1].text in habits.moving
        starts = (each.spot for each in paragraphs if not closing and INSTRUCTION.search(each.text))
        if (start := next(starts, None)) is not None:
            own = [each for each in own if each.spot < start]
    plain = [each for each in own if not is_bracketed(each.text)]
    return plain or [each for each in own if not NOTE.match(each.text)]


def _ends_in_reply(story: Story) -> bool:
    return bool(story.messages) and story.messages[-1].role == "assistant"


def _infer_generation(story: Story, tail: Sequence[Piece], streamed: bool) -> Generation:
    closing = "\n".join(piece.text for piece in tail)
    if IMPERSONATE.search(closing):
        return "impersonate"
    if CONTINUE.search(closing):
        return "continue"
    unprompted = _ends_in_reply(story) and not story.tool_round
    if unprompted and tail and not streamed and not NEXT_SPEAKER.search(closing):
        return "quiet"
    return "normal"
