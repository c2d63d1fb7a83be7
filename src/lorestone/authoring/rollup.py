"""Scenes become arcs, and arcs one story so far, so that a chat of any length fits a fixed budget."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from lorestone.authoring import scribe, story_lines
from lorestone.authoring.passes import Pass
from lorestone.authoring.scribe import RecapAnswer
from lorestone.core.change import Change, revision_of
from lorestone.core.entry import Entry, Recap
from lorestone.core.tokens import opening
from lorestone.memory import recaps
from lorestone.memory.recaps import SOURCES, mark_of, sources_of

# A word is about a token and a half, and the story may take 45% of the budget.
_WORDS_A_TOKEN = 0.28
_FEWEST_WORDS = 120

# The name of a prompt, the recaps to tell as one, and in how many words.
Condense = Callable[[str, Sequence[str], int], RecapAnswer | None]


def roll_up(work: Pass, condense: Condense | None = None) -> None:
    """The scribe's model condenses, unless another way is given."""
    condense = condense or partial(_by_the_scribe, work)
    recaps.withdraw(work.runtime, work.view)
    size = work.settings.scribe.arc_scenes
    scenes = recaps.telling(work.runtime, work.view).loose("scene")
    for start in range(0, len(scenes) - size + 1, size):
        work.progress("Rolling up arcs", start // size, len(scenes) // size)
        _write_arc(work, condense, scenes[start : start + size])
    told = recaps.telling(work.runtime, work.view)
    arcs, story = told.loose("arc"), next(reversed(told.stories), None)
    if story and arcs and not _open_to_models(work, [story]):
        work.warnings.append(f"{story.label} is locked, so the latest arcs are not in it.")
        return
    for start in range(0, len(arcs), size):
        work.progress("Telling the story so far", start, len(arcs))
        if (story := _write_story(work, condense, story, arcs[start : start + size])) is None:
            return


def _write_arc(work: Pass, condense: Condense, scenes: Sequence[Entry]) -> None:
    if told := _condensed(work, condense, "scribe_arc", scenes):
        threads = {scene.thread for scene in scenes}
        name = (threads.pop() if len(threads) == 1 else "") or told.title
        extras = {SOURCES: [scene.id for scene in scenes]}
        arc = scribe.new_recap(work, told, _mark(work, "arc", scenes), thread=name, extras=extras)
        joining = [
            Change(entry_id=scene.id, fields={"thread": name})
            for scene in _open_to_models(work, scenes)
            if not scene.thread
        ]
        scribe.save(work, [arc, *joining], _last_turn(work, scenes))


def _write_story(work: Pass, condense: Condense, story: Entry | None, arcs: Sequence[Entry]) -> Entry | None:
    parts = [story, *arcs] if story else arcs
    if (told := _condensed(work, condense, "scribe_story", parts)) is None:
        return None
    extras = {SOURCES: [*(sources_of(story) if story else ()), *(arc.id for arc in arcs)]}
    change = scribe.new_recap(work, told, _mark(work, "story", parts), extras=extras)
    # One that came from another chat stays that chat's.
    if story and mark_of(story).chat_id == work.view.chat_id:
        fields = {name: change.fields[name] for name in ("content", "recap", "extras")}
        change = revision_of(story, fields | {"title": story.title})
    return scribe.save(work, [change], _last_turn(work, parts))


def _by_the_scribe(work: Pass, prompt: str, parts: Sequence[str], words: int) -> RecapAnswer | None:
    room = work.asker("scribe").at_most(work.settings.scribe.chunk_tokens)
    text = "\n\n".join(opening(each, room // len(parts)) for each in parts)
    read = partial(scribe.read_told, source=text)
    return work.asker("scribe").ask(prompt, text, "recap", read, fields={"words": words}, overridable=False)


def _condensed(work: Pass, condense: Condense, prompt: str, parts: Sequence[Entry]) -> RecapAnswer | None:
    settings = work.settings.scribe
    texts = [part.content for part in parts]
    told = condense(prompt, texts, max(int(settings.budget * _WORDS_A_TOKEN), _FEWEST_WORDS))
    characters = dict.fromkeys(name for part in parts for name in mark_of(part).characters)
    return told._replace(characters=list(characters)) if told else None


def _mark(work: Pass, level: str, parts: Sequence[Entry]) -> dict[str, Any]:
    places = [place for own in _own(work, parts) for place in (own.first, own.last) if place is not None]
    ends = {"first": min(places, default=None), "last": max(places, default=None)}
    return {"level": level, "chat_id": work.view.chat_id} | ends


def _last_turn(work: Pass, parts: Sequence[Entry]) -> str | None:
    """The turn after which all these parts are known, so that swiping a later one takes nothing back."""
    path = story_lines.path_of(work.runtime, work.view)
    ends = [own.last for own in _own(work, parts)]
    end = max((each for each in ends if each is not None), default=0) if None not in ends else None
    return next(
        (line.turn_id for line in path if end is not None and line.position >= end), work.view.turn_id
    )


def _own(work: Pass, parts: Sequence[Entry]) -> list[Recap]:
    """The marks of those that are numbered by this chat's messages."""
    inherited = recaps.telling(work.runtime, work.view).inherited
    return [mark_of(part) for part in parts if part.id not in inherited]


def _open_to_models(work: Pass, some: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in work.changeable(some) if not entry.rules.constant]
