"""A story as lines to read: a chat's path or a file's paragraphs, and how far a feature has read a chat."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from lorestone.chats.asides import story_of
from lorestone.core.chat import Turn
from lorestone.core.errors import NotFoundError
from lorestone.core.tokens import estimate_tokens, pieces
from lorestone.core.view import Audience, View
from lorestone.lore import chapters
from lorestone.runtime import Runtime
from lorestone.store import chats, papers

_BOOKMARKS_KEPT = 500


@dataclass(frozen=True, slots=True)
class StoryLine:
    """A message or a paragraph."""

    text: str
    speaker: str = ""
    # Counted from 0.
    position: int = 0
    turn_id: str | None = None
    chapter: str = ""

    def __str__(self) -> str:
        return f"{self.speaker}: {self.text}" if self.speaker else self.text


def transcript(lines: Iterable[StoryLine]) -> str:
    return "\n\n".join(map(str, lines))


def lines_of(turns: Iterable[Turn], prefix: str) -> list[StoryLine]:
    """What is made from them is for every speaker, so they have no turn that is kept from one."""
    known = (each for each in turns if not each.kept_from)
    lines = (StoryLine(story_of(each.message, prefix), each.name, each.position, each.id) for each in known)
    return [line for line in lines if line.text]


def path_of(runtime: Runtime, view: View, most: int | None = None) -> list[StoryLine]:
    turns = runtime.read(chats.leading_to, view.turn_id, most)
    return lines_of(turns, runtime.settings(view.campaign_id).commands.prefix)


def played(runtime: Runtime, campaign_id: str, most: int) -> list[StoryLine]:
    """The latest messages of the campaign's chats, each along its latest path. Oldest first."""
    turns: list[Turn] = []
    with runtime.database.read() as connection:
        for chat in chats.of_campaign(connection, campaign_id):
            if len(turns) < most:
                turns[:0] = chats.leading_to(connection, chat.head_id, most - len(turns))
    return lines_of(turns, runtime.settings(campaign_id).commands.prefix)


def view_of(
    runtime: Runtime,
    campaign_id: str,
    chat_id: str | None = None,
    turn_id: str | None = None,
    audience: Audience = "writer",
) -> View:
    """From a turn, else the end of a chat, else the end of the latest chat. It speaks as no character."""
    with runtime.database.read() as connection:
        found = (
            [chats.get(connection, campaign_id, chat_id)]
            if chat_id
            else chats.of_campaign(connection, campaign_id)
        )
    if not found:
        raise NotFoundError(
            "This campaign has no chat yet. Chats come through `lorestone serve`, or from an imported log."
        )
    alone = runtime.settings(campaign_id).memory.keeps_chats_apart
    return View(
        campaign_id,
        turn_id or found[0].head_id,
        audience,
        chat_id=found[0].id,
        alone=alone,
        as_of=chapters.by_setting(runtime, campaign_id) if audience == "writer" else None,
    )


def chunks(lines: Sequence[StoryLine], tokens: int, most_lines: int = 0) -> Iterator[list[StoryLine]]:
    """All of the lines, in runs that fit. One that is too long by itself is cut between sentences."""
    # Evened out, so that no run is a stub.
    longest = math.ceil(len(lines) / math.ceil(len(lines) / most_lines)) if most_lines and lines else math.inf
    run: list[StoryLine] = []
    used = 0
    for line in lines:
        for piece in pieces(line.text, tokens):
            size = estimate_tokens(piece)
            if run and (used + size > tokens or len(run) >= longest):
                yield run
                run, used = [], 0
            run.append(replace(line, text=piece))
            used += size
    if run:
        yield run


def unread(runtime: Runtime, view: View, feature: str, path: Sequence[StoryLine]) -> list[StoryLine]:
    """What follows the feature's last bookmark on this path. One on a swiped turn counts for nothing."""
    marked = set(runtime.read(papers.get, view.campaign_id, "bookmark", f"{feature} {view.chat_id}") or ())
    return list(takewhile(lambda line: line.turn_id not in marked, reversed(path)))[::-1]


def bookmark(runtime: Runtime, view: View, feature: str, line: StoryLine) -> None:
    key = f"{feature} {view.chat_id}"
    with runtime.database.write() as connection:
        marked = papers.get(connection, view.campaign_id, "bookmark", key) or []
        papers.save(connection, view.campaign_id, "bookmark", key, [*marked[-_BOOKMARKS_KEPT:], line.turn_id])
