"""Scoring memory: a chat is played twice, with it and without, and then asked about its past."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import accumulate, takewhile
from pathlib import Path
from statistics import fmean
from typing import Any

from lorestone.authoring import story_lines
from lorestone.authoring.passes import Pass
from lorestone.chats.standing import setup_of
from lorestone.chats.story import Cast, Story
from lorestone.chronicle import chronicler
from lorestone.chronicle.chronicler import Chronicler, Tally
from lorestone.connections import saved
from lorestone.core.chat import Hints, Message
from lorestone.core.connection import Connection
from lorestone.core.errors import InvalidError, UnavailableError
from lorestone.core.job import Progress
from lorestone.core.tokens import estimate_tokens
from lorestone.evaluation.cases import Question, find_sets, read_lines
from lorestone.evaluation.evidence import WINDOW, share_in
from lorestone.evaluation.trial import scratch_codex
from lorestone.formats.chatlog import read_messages
from lorestone.memory import story_so_far
from lorestone.runtime import Runtime
from lorestone.turns.exchange import Exchange
from lorestone.turns.service import Turns
from lorestone.turns.turn import Client

# The tokens of the chat that the writer is taken to be sent for each reply.
WRITERS_WINDOW = 8000


@dataclass(frozen=True, slots=True)
class Noted:
    """A fact that the model offered."""

    about: str
    text: str
    # The story's words that it rests on, and their message. `None` for one that was left out.
    quote: str
    message: int | None
    # `kept`; `quoted`, where the story's words took its place; or `left out`.
    fate: str


@dataclass(frozen=True, slots=True)
class MemoryReport:
    name: str
    replies: int
    calls: int
    usable: int
    facts: list[Noted]
    # In and out, of memory's calls; what it added to the writer's prompts; and the writer's without it.
    tokens: int
    added_tokens: int
    writers_tokens: int
    questions: int
    # The share of their evidence that reached the prompt.
    found_with: float | None
    found_without: float | None
    story_so_far: str
    warnings: list[str]


@dataclass(slots=True)
class _Play:
    replies: int = 0
    lore_tokens: int = 0
    own_tokens: int = 0
    found: list[float] = field(default_factory=list)


def chats_in(folder: Path) -> dict[Path, list[Question]]:
    chats: dict[Path, list[Question]] = {}
    for line in (line for path in find_sets(folder) for line in read_lines(path)):
        if isinstance(line, Question) and line.world.parent.name == "chats":
            chats.setdefault(line.world, []).append(line)
    if not chats:
        raise InvalidError(
            f"{folder} has no questions about chats, which --memory needs. Or give --chat FILE."
        )
    return chats


def evaluate_memory(
    path: Path,
    questions: Sequence[Question],
    connection: Connection,
    settings: Mapping[str, Any],
    progress: Progress,
) -> MemoryReport:
    messages, tally, warnings = read_messages(path), Tally(), list[str]()

    def remember(payload: dict[str, Any], _progress: Progress) -> None:
        work = Pass(runtime, story_lines.view_of(runtime, payload["campaign"], payload["chat"]), unasked=True)
        try:
            Chronicler(work, tally).catch_up()
        finally:
            warnings.extend(work.warnings)

    with scratch_codex() as runtime:
        runtime.configure(settings)
        saved.add(runtime, **connection.model_dump())
        runtime.jobs.register(chronicler.JOB, remember)
        without = _play(runtime, messages, questions, progress, remembers=False)
        played = _play(runtime, messages, questions, progress, remembers=True)
        view = story_lines.view_of(runtime, runtime.campaign("with memory").id)
        story, used = story_so_far.in_full(runtime, view, runtime.settings()), saved.usage(runtime)["memory"]
    if used.calls and used.calls == used.failures:
        raise UnavailableError(warnings[0].rpartition("reply. ")[2])
    facts = [
        Noted(
            each.about,
            each.text,
            each.source.quote,
            each.source.line.position,
            "quoted" if each.is_quoted else "kept",
        )
        for each in tally.kept
    ]
    return MemoryReport(
        name=path.stem,
        replies=played.replies,
        calls=used.calls,
        usable=tally.usable,
        facts=facts + [Noted(each.about, each.text, each.quote, None, "left out") for each in tally.refused],
        tokens=used.input_tokens + used.output_tokens,
        added_tokens=played.lore_tokens - without.lore_tokens,
        writers_tokens=without.own_tokens,
        questions=len(questions),
        found_with=fmean(played.found) if questions else None,
        found_without=fmean(without.found) if questions else None,
        story_so_far=story,
        warnings=list(dict.fromkeys(warnings)),
    )


def _play(
    runtime: Runtime,
    messages: Sequence[Message],
    questions: Sequence[Question],
    progress: Progress,
    *,
    remembers: bool,
) -> _Play:
    name = "with memory" if remembers else "without memory"
    campaign_id, play = runtime.campaign(name, create=True).id, _Play()
    runtime.configure({"memory.enabled": remembers}, campaign_id)
    user = next((each.name for each in messages if each.role == "user"), "")
    with closing(Turns(runtime)) as turns:

        def take(said: Sequence[Message], speaker: str, window: int) -> Exchange:
            story = Story(list(said), cast=Cast(speaker, user), window=window, is_whole=True)
            return turns.take(setup_of(runtime, campaign_id), story, Hints(chat="played"), Client())

        sizes = [estimate_tokens(each.content) for each in messages]
        for number, reply in enumerate(messages):
            progress(f"Playing {name}", number, len(messages))
            if number and reply.role == "assistant":
                sent = list(
                    takewhile(lambda total: total <= WRITERS_WINDOW, accumulate(sizes[number - 1 :: -1]))
                )
                exchange = take(messages[:number], reply.name, max(len(sent), 1))
                play.replies += 1
                play.lore_tokens += exchange.lore.tokens
                play.own_tokens += max(sent, default=sizes[number - 1]) + sizes[number]
                turns.finish(exchange, reply.content)
                turns.wait_until_saved(60)
                runtime.jobs.run_next()
        for question in questions:
            asked = take([*messages, Message("user", question.wordings["question"], user)], "", WINDOW + 1)
            play.found.append(share_in(asked.lore.text, question.evidence))
    return play
