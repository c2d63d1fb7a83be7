"""What sets the passes going while a story is played: each reply, and commands in the chat box."""

import logging
from dataclasses import replace

from lorestone.authoring import jobs, scribe, story_lines, suggestions
from lorestone.core.errors import InvalidError, LorestoneError
from lorestone.core.view import View
from lorestone.inbox import queue
from lorestone.memory import recaps
from lorestone.runtime import Runtime

_COMMANDS = {
    "scribe": ("scribe", "The scribe is writing a recap."),
    "newlore": ("suggestions", "Looking for new lore. What is found goes to the inbox."),
    "ingest": ("ingest", "Reading the recent messages. Entries and recaps go to the inbox."),
}

_log = logging.getLogger(__name__)


def after_reply(runtime: Runtime, view: View) -> None:
    """The view's turn is a reply that has been saved. This asks no model."""
    settings = runtime.settings(view.campaign_id)
    if settings.inbox.gaps == "each-turn":
        queue.clear_gaps(runtime, view)
    # A recap that one character may see and another may not is no source for an arc. A blocked one still is.
    view = replace(view, character="", revealed=frozenset(), blocked=frozenset())
    recaps.withdraw(runtime, view)
    due = []
    # Twice as many, since commands and asides are not counted.
    if settings.scribe.enabled and not settings.memory.enabled:
        path = story_lines.path_of(runtime, view, 2 * settings.scribe.every)
        due += ["scribe"] * (len(scribe.untold(runtime, view, path)) >= settings.scribe.every)
    if settings.suggestions.enabled:
        path = story_lines.path_of(runtime, view, 2 * settings.suggestions.every)
        new = story_lines.unread(runtime, view, suggestions.FEATURE, path)
        due += ["suggestions"] * (len(new) >= settings.suggestions.every)
    for kind in due:
        try:
            jobs.start(runtime, kind, jobs.about_chat(view) | {"unasked": True})
        except LorestoneError as error:
            _log.warning("%s.enabled is on, and nothing can come of it: %s", kind, error)


def on_command(runtime: Runtime, view: View, name: str, argument: str) -> str:
    """Start the command's job, and give the line that answers it."""
    if name not in _COMMANDS:
        raise InvalidError(f"There is no command {name}. These start a job: {', '.join(_COMMANDS)}.")
    if not story_lines.path_of(runtime, view):
        raise InvalidError("This chat has no story to read yet. Play a few messages first.")
    kind, answer = _COMMANDS[name]
    focus = {"focus": argument.strip()} if name == "scribe" and argument.strip() else {}
    jobs.start(runtime, kind, jobs.about_chat(view) | focus)
    return answer
