"""Each pass as a job: it shows progress, can be cancelled, and goes on after a restart."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from lorestone.authoring import continuity, keys, review, rollup, scribe, story_lines, suggestions, summaries
from lorestone.authoring.passes import Pass, is_connected
from lorestone.authoring.story_lines import StoryLine
from lorestone.chats.asides import story_of
from lorestone.connections.asking import asker_for
from lorestone.core.authoring import WorkReport
from lorestone.core.book import pick_book
from lorestone.core.connection import Feature
from lorestone.core.entry import Entry
from lorestone.core.errors import NotFoundError
from lorestone.core.job import Job, Progress
from lorestone.core.text import well_formed
from lorestone.core.view import View
from lorestone.formats import manuscript
from lorestone.formats.source import Source
from lorestone.lore import chapters, editor
from lorestone.runtime import Runtime
from lorestone.store import papers

# `campaign`, and any of `chat`, `turn`, `unasked`, `focus`, `book`, `entry`, `model`, `text`, `name`,
# `as_of`, which is the part of a file to check, and `chapter`, which the world is seen as of.
Payload = dict[str, Any]

_KEPT_SECONDS = 30 * 24 * 3600


class _Kind(NamedTuple):
    run: Callable[[Pass, Payload], None]
    # What it says when it finds nothing.
    nothing: str
    features: tuple[Feature, ...]
    needs_model: bool = False


def _scribe(work: Pass, given: Payload) -> None:
    scribe.recap_chat(work, given.get("focus", ""))
    rollup.roll_up(work)


def _ingest(work: Pass, given: Payload) -> None:
    if "text" in given:
        suggestions.ingest(work, _lines(work, given), given["name"])
    else:
        suggestions.ingest(
            work, story_lines.path_of(work.runtime, work.view, work.settings.suggestions.window)
        )


def _chosen(work: Pass, given: Payload) -> list[Entry]:
    if given.get("entry"):
        return [editor.find(work.runtime, work.view, given["entry"])]
    return work.entries(given.get("book"))


_NO_NEWS = "Nothing new was found."
_KINDS = {
    "scribe": _Kind(_scribe, "Nothing has happened since the last recap.", ("scribe",), needs_model=True),
    "suggestions": _Kind(
        lambda work, _given: suggestions.suggest(work),
        _NO_NEWS,
        ("suggestions",),
    ),
    "ingest": _Kind(_ingest, _NO_NEWS, ("suggestions", "scribe")),
    "keys": _Kind(
        lambda work, given: keys.improve(work, _chosen(work, given), model=given["model"]),
        "No key needs changing.",
        (),
    ),
    "summaries": _Kind(
        lambda work, given: summaries.summarise(work, _chosen(work, given)),
        "No entry is left to summarise.",
        ("summaries",),
        needs_model=True,
    ),
    "review": _Kind(lambda work, given: review.review(work, _chosen(work, given)), _NO_NEWS, ("review",)),
    "check": _Kind(
        lambda work, given: continuity.check(
            work, _lines(work, given), given["name"], given.get("as_of", "")
        ),
        "No passage was found to contradict the lore.",
        ("review",),
        needs_model=True,
    ),
}


def register(runtime: Runtime) -> None:
    """From now on this process takes such jobs, those that an earlier one left too."""
    for kind in _KINDS:
        runtime.jobs.register(kind, partial(_run, runtime, kind), lane=kind)


def start(runtime: Runtime, kind: str, payload: Payload) -> Job:
    """What would fail at once is refused here, where someone can be told."""
    work = _pass(runtime, kind, payload)
    for feature in _features(runtime, kind, payload):
        asker_for(runtime, feature, payload["campaign"]).check()
        if feature in ("scribe", "suggestions"):
            work.target(getattr(work.settings, feature).book)
    if payload.get("entry"):
        _chosen(work, payload)
    elif payload.get("book"):
        pick_book(work.books(), payload["book"])
    register(runtime)
    return runtime.jobs.submit(kind, payload)


def carry_out(runtime: Runtime, kind: str, payload: Payload, wait: bool, progress: Progress) -> WorkReport:
    job = start(runtime, kind, payload)
    if not wait:
        return WorkReport(done=f"It is the job {job.id}, and goes on while a server runs.", job_id=job.id)
    askers = (asker_for(runtime, each, payload["campaign"]) for each in _features(runtime, kind, payload))
    result = runtime.jobs.finish(job, progress, elsewhere=any(each.check() for each in askers)).result or {}
    return WorkReport.model_validate(result | {"job_id": job.id})


def about_world(view: View) -> Payload:
    return {"campaign": view.campaign_id} | ({"chapter": view.chapter} if view.as_of else {})


def about_chat(view: View) -> Payload:
    """The turn is named, so that the result lands where it was asked for, wherever the chat goes next."""
    return {"campaign": view.campaign_id, "chat": view.chat_id, "turn": view.turn_id}


def about_file(runtime: Runtime, campaign_id: str, source: Source) -> Payload:
    """The text is kept in the codex, so that the job outlives the file and the process."""
    messages, chapters, warnings = manuscript.read(source)
    prefix = runtime.settings(campaign_id).commands.prefix
    told = ((story_of(each, prefix) if each.name else each.content, each.name) for each in messages)
    lines = [list(map(well_formed, (*line, chapter))) for line, chapter in zip(told, chapters, strict=True)]
    digest = hashlib.blake2b(json.dumps(lines).encode(), digest_size=16).hexdigest()
    with runtime.database.write() as connection:
        papers.save(connection, campaign_id, "text", digest, {"lines": lines, "warnings": warnings})
    return {"campaign": campaign_id, "text": digest, "name": source.name}


def _features(runtime: Runtime, kind: str, payload: Payload) -> tuple[Feature, ...]:
    """Those whose models it will ask."""
    if payload.get("model"):
        return ("keys",)
    return _KINDS[kind].features if _KINDS[kind].needs_model or is_connected(runtime) else ()


def _lines(work: Pass, given: Payload) -> list[StoryLine]:
    kept = work.runtime.read(papers.get, work.view.campaign_id, "text", given["text"])
    if kept is None:
        raise NotFoundError(f"The text of {given['name']} is no longer kept. Give the file again.")
    work.warnings += kept["warnings"]
    return [
        StoryLine(text, speaker, position, None, *chapter)
        for position, (text, speaker, *chapter) in enumerate(kept["lines"])
        if text
    ]


def _pass(runtime: Runtime, kind: str, given: Payload) -> Pass:
    if "chat" in given:
        view = story_lines.view_of(runtime, given["campaign"], given["chat"], given["turn"])
    else:
        # What ingest drafts is for the writer's eyes, so it reads with them.
        view = View(given["campaign"], None, "writer" if kind == "ingest" else "librarian")
    # A chat tells of the chapter that the campaign has reached, whichever one a page shows.
    as_of = view.as_of or chapters.as_of(runtime, view.campaign_id, given.get("chapter"))
    return Pass(runtime, replace(view, as_of=as_of))


def _run(runtime: Runtime, kind: str, payload: Payload, progress: Progress) -> Payload:
    work = _pass(runtime, kind, payload)
    work.progress, work.unasked = progress, payload.get("unasked", False)
    with runtime.database.write() as connection:
        papers.expire(connection, work.view.campaign_id, "text", _KEPT_SECONDS)
    _KINDS[kind].run(work, payload)
    return work.report(_KINDS[kind].nothing).model_dump(mode="json")
