"""Turning memory on and off, and setting it to work when a call is due."""

from dataclasses import replace

from lorestone.authoring import story_lines
from lorestone.chronicle import backlog, chronicler
from lorestone.chronicle.backlog import Backlog
from lorestone.chronicle.borrowing import ClientModels
from lorestone.connections.asking import asker_for
from lorestone.core.authoring import WorkReport
from lorestone.core.entry import Frozen
from lorestone.core.errors import InvalidError
from lorestone.core.job import OPEN_STATES, Job, Progress
from lorestone.core.text import counted
from lorestone.core.view import View
from lorestone.runtime import Runtime
from lorestone.store import chats


class MemoryStatus(Frozen):
    enabled: bool
    # The connection that it asks. Empty for the chat's own model.
    connection: str
    # What it costs as a story goes on, in a sentence.
    cost: str
    # Of the chat, if it has more unread than one call takes.
    backlog: Backlog | None
    # The chat's latest, without its payload.
    job: Job | None
    # All of this, for a person.
    summary: str


class MemoryWish(Frozen):
    enabled: bool
    # The one to catch up with. Default: the latest.
    chat_id: str | None = None


def status(runtime: Runtime, campaign_id: str, chat_id: str | None = None) -> MemoryStatus:
    """With no chat named, of the latest."""
    asker, view = asker_for(runtime, "memory", campaign_id), _view(runtime, campaign_id, chat_id)
    memory, connection = asker.settings.memory, asker.connection()
    behind, job = (backlog.estimate(runtime, view), _latest_job(runtime, view)) if view else (None, None)
    model = "the chat's own model" if connection.borrow else f"the connection {connection.name}"
    cost = (
        f"It asks {model} once for every {counted(memory.every, 'message')}. Those calls add up to a tenth "
        "to the tokens that you pay for, and its notes in each prompt a tenth or two more."
    )
    if not memory.enabled:
        said = ["Memory is off.", cost, behind]
    elif behind and job and job.state in OPEN_STATES:
        said = ["Memory is on, and has begun.", behind, "Turn it off to stop."]
    elif job and job.state == "failed":
        said = ["Memory is on, and behind.", job.error]
    elif job and job.state == "cancelled":
        said = ["Memory is on, but was stopped for this chat. Turn it on again to go on.", behind]
    else:
        said = ["Memory is on.", cost, behind and f"{behind} That starts with your next message."]
    return MemoryStatus(
        enabled=memory.enabled,
        connection="" if connection.borrow else connection.name,
        cost=cost,
        backlog=behind,
        job=job and job.model_copy(update={"payload": {}}),
        summary=" ".join(str(each) for each in said if each),
    )


def turn(runtime: Runtime, campaign_id: str, *, on: bool, chat_id: str | None = None) -> MemoryStatus:
    """On, it starts to catch up with that chat, or the latest, if a model can be reached yet."""
    runtime.configure({"memory.enabled": on}, campaign_id)
    view = _view(runtime, campaign_id, chat_id)
    if on and view and runtime.jobs.running and _has_a_model(runtime, campaign_id):
        start(runtime, view)
    return status(runtime, campaign_id, chat_id)


def catch_up(runtime: Runtime, campaign_id: str, chat_id: str | None, progress: Progress) -> WorkReport:
    asker = asker_for(runtime, "memory", campaign_id)
    if not asker.settings.memory.enabled:
        raise InvalidError("Memory is off. Turn it on first.")
    chronicler.register(runtime)
    elsewhere, job = asker.check(), start(runtime, story_lines.view_of(runtime, campaign_id, chat_id))
    return WorkReport.model_validate(runtime.jobs.finish(job, progress, elsewhere=elsewhere).result)


def borrows(runtime: Runtime, campaign_id: str) -> bool:
    asker = asker_for(runtime, "memory", campaign_id)
    return asker.settings.memory.enabled and asker.connection().borrow


def start(runtime: Runtime, view: View) -> Job:
    del runtime.state(chronicler.Rests)[view.chat_id]
    return runtime.jobs.submit(chronicler.JOB, {"campaign": view.campaign_id, "chat": view.chat_id})


def after_reply(runtime: Runtime, view: View) -> None:
    """The view's turn is a reply that has been saved. This asks no model."""
    every = runtime.settings(view.campaign_id).memory.every
    view = replace(view, character="", revealed=frozenset(), blocked=frozenset())
    # Twice as many, since commands and asides are not counted.
    if len(backlog.unread(runtime, view, 2 * every + 1)) < every:
        return
    job = _latest_job(runtime, view)
    if job and job.state in (*OPEN_STATES, "cancelled"):
        return
    if (rests := runtime.state(chronicler.Rests))[view.chat_id]:
        rests[view.chat_id] -= 1
    else:
        start(runtime, view)


def _view(runtime: Runtime, campaign_id: str, chat_id: str | None) -> View | None:
    has_a_chat = chat_id or runtime.read(chats.of_campaign, campaign_id)
    return story_lines.view_of(runtime, campaign_id, chat_id) if has_a_chat else None


def _latest_job(runtime: Runtime, view: View) -> Job | None:
    ours = (each for each in runtime.jobs.recent() if each.kind == chronicler.JOB)
    return next((each for each in ours if each.payload["chat"] == view.chat_id), None)


def _has_a_model(runtime: Runtime, campaign_id: str) -> bool:
    return (
        campaign_id in runtime.state(ClientModels)
        or not asker_for(runtime, "memory", campaign_id).awaits_a_chat
    )
