"""What of a chat its memory has yet to read, and what reading it will cost."""

from dataclasses import replace

from lorestone.authoring import scribe, story_lines
from lorestone.authoring.story_lines import StoryLine
from lorestone.core.entry import Frozen
from lorestone.core.tokens import estimate_tokens
from lorestone.core.view import View
from lorestone.memory import recaps
from lorestone.runtime import Runtime
from lorestone.store import chats

NARRATOR = "Narrator"
# The instructions, the known facts and the answer of one call; and all of a call that condenses recaps.
_TOKENS_A_CALL, _TOKENS_A_ROLLUP = 750, 1100


class Backlog(Frozen):
    """An estimate of catching up with one chat."""

    chat_id: str
    title: str
    messages: int
    calls: int
    tokens: int

    def __str__(self) -> str:
        return (
            f"Catching up with {self.messages:,} messages of “{self.title}” takes about {self.calls:,} "
            f"call{'s' * (self.calls != 1)} and {self.tokens:,} tokens, once."
        )


def unread(runtime: Runtime, view: View, most: int | None = None) -> list[StoryLine]:
    """Among the latest `most` messages. The newest reply is left, since it may yet be swiped away."""
    turns = runtime.read(chats.leading_to, view.turn_id, most)
    turns = turns[:-1] if turns and turns[-1].role == "assistant" else turns
    named = (replace(each, name=each.name or ("User" if each.role == "user" else NARRATOR)) for each in turns)
    return scribe.untold(
        runtime, view, story_lines.lines_of(named, runtime.settings(view.campaign_id).commands.prefix)
    )


def stretches(runtime: Runtime, view: View, tokens: int) -> list[list[StoryLine]]:
    """Each of at most so many tokens. None until a call is due."""
    settings, lines = runtime.settings(view.campaign_id), unread(runtime, view)
    if len(lines) < settings.memory.every:
        return []
    longest = max(settings.scribe.window, 2 * settings.memory.every)
    return list(story_lines.chunks(lines, tokens, longest))


def estimate(runtime: Runtime, view: View) -> Backlog | None:
    """`None` where the next call leaves nothing behind."""
    settings = runtime.settings(view.campaign_id).scribe
    runs, size = stretches(runtime, view, settings.chunk_tokens), settings.arc_scenes
    if len(runs) < 2:
        return None
    rollups = 2 * ((len(recaps.telling(runtime, view).loose("scene")) + len(runs)) // size)
    story = sum(estimate_tokens(story_lines.transcript(run)) for run in runs)
    chat = runtime.read(chats.get, view.campaign_id, view.chat_id or "")
    return Backlog(
        chat_id=chat.id,
        title=chat.title,
        messages=len({line.position for run in runs for line in run}),
        calls=len(runs) + rollups,
        tokens=round(story + len(runs) * _TOKENS_A_CALL + rollups * _TOKENS_A_ROLLUP, -3),
    )


def latest_reply(runtime: Runtime, view: View) -> str | None:
    head = runtime.read(chats.get, view.campaign_id, view.chat_id or "").head_id
    return next(
        (each.id for each in runtime.read(chats.leading_to, head, 2)[::-1] if each.role == "assistant"), None
    )
