"""The story in a request: not the system prompt, the card, the examples, the notes or the jailbreak."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

from lorestone.chats import scaffolding, speakers
from lorestone.chats.pieces import BREAK, Piece, Spot
from lorestone.chats.scaffolding import Habits
from lorestone.chats.speakers import Cast
from lorestone.model.chat import Hints
from lorestone.model.entry import Role
from lorestone.model.scene import Generation, Message

# How many of the latest runs of one role are watched for text that moves.
_WATCHED = 16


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

    @property
    def prompt(self) -> str:
        return "\n".join([*(piece.text for piece in self.head + self.asides), *self.doubtful])


def read_story(pieces: Sequence[Piece], hints: Hints, habits: Habits, *, streamed: bool = True) -> Story:
    head, body, members, marked = _split_head(pieces)
    story = Story(head=head, cast=speakers.find_cast(head, body, members, hints))
    story.glued = marked and _is_glued(head, body)
    transcript = len(pieces) == 1 and bool(body) and (marked or bool(hints.character and hints.user))
    if transcript:
        story.cast = speakers.guess_cast(body[0], story.cast)
        body = speakers.split_by_speaker(body[0], story.cast)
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
        found = scaffolding.START.search(piece.text) if piece.role != "assistant" else None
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
    return speakers.split_by_speaker(piece, cast) if piece.role == "assistant" else [piece]


def _closing_run(runs: Sequence[Sequence[Piece]]) -> int:
    """Where the jailbreak is: at the end, but for a prefill, or a reply to carry on and its instruction."""
    number = len(runs) - 1
    if number > 0 and scaffolding.CONTINUE.match(runs[number][0].text):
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
    story.messages.append(Message(role, text.strip(), label or (first.name and speakers.spoken_name(first))))
    story.sources.append(kept)


def _may_hold_asides(text: str, habits: Habits) -> bool:
    """A quick look, which spares most of a long history the close one."""
    return "[" in text or (bool(habits.moving) and not habits.moving.keys().isdisjoint(text.split(BREAK)))


def _own_words(paragraphs: Sequence[Piece], habits: Habits, *, glued: bool, last: bool) -> list[Piece]:
    own = [each for each in paragraphs if not (scaffolding.is_stock(each.text) or each.text in habits.moving)]
    if not glued:
        return own
    if last:
        # The jailbreak closes the request. Until it has been seen to move, only its wording gives it away.
        closing = paragraphs[-1].text in habits.moving
        starts = (each.spot for each in paragraphs if not closing and scaffolding.is_instruction(each.text))
        if (start := next(starts, None)) is not None:
            own = [each for each in own if each.spot < start]
    plain = [each for each in own if not scaffolding.is_bracketed(each.text)]
    return plain or [each for each in own if not scaffolding.NOTE.match(each.text)]


def _ends_in_reply(story: Story) -> bool:
    return bool(story.messages) and story.messages[-1].role == "assistant"


def _infer_generation(story: Story, tail: Sequence[Piece], streamed: bool) -> Generation:
    closing = "\n".join(piece.text for piece in tail)
    if scaffolding.IMPERSONATE.search(closing):
        return "impersonate"
    if scaffolding.CONTINUE.search(closing):
        return "continue"
    unprompted = _ends_in_reply(story) and not story.tool_round
    if unprompted and tail and not streamed and not scaffolding.NEXT_SPEAKER.search(closing):
        return "quiet"
    return "normal"
