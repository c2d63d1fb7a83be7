"""The commands of the chat box. Those that need no model are run here, and answered in a line."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from lorestone.authoring import triggers
from lorestone.chats import asides, history
from lorestone.chats.asides import DELETING, ORDERS, Command
from lorestone.chronicle import switch
from lorestone.core.errors import InvalidError, LorestoneError, NotFoundError
from lorestone.core.trace import ToolUse
from lorestone.lore import editor
from lorestone.memory import chat_state, playthroughs, undo
from lorestone.runtime import Runtime
from lorestone.store import books, marks, nodes, revisions
from lorestone.tools.definition import ToolContext
from lorestone.tools.entry_text import named
from lorestone.turns import dry_run
from lorestone.turns.exchange import Exchange

_USAGE = {
    "search": "search QUESTION",
    "remember": "remember FACT",
    "summarize": "summarize [TITLE]",
    "forget": "forget ENTRY",
    "merge": "merge ENTRY, ENTRY",
    "split": "split ENTRY",
    "scene": "scene [place=… era=… present=A, B | clear]",
    "pin": "pin [ENTRY or BRANCH]",
    "unpin": "unpin ENTRY, BRANCH or all",
    "block": "block [ENTRY or BRANCH]",
    "unblock": "unblock ENTRY, BRANCH or all",
    "why": "why [ENTRY]",
    "undo": "undo",
    "continue": "continue [CHAT or none]",
    "memory": "memory [on | off]",
    "scribe": "scribe [FOCUS]",
    "newlore": "newlore",
    "ingest": "ingest",
}
# To run the others again changes nothing.
_ONCE = ("undo", "continue", "memory", "scribe", "newlore", "ingest")
_SCENE_FIELD = re.compile(r"(?:^|[;,\s])\s*([^\W\d]\w*)\s*[=:]")


def run(runtime: Runtime, exchange: Exchange, commands: Sequence[Command]) -> None:
    """Orders are noted for the writer. A message with neither story nor orders gets its answer."""
    prefix = exchange.settings.commands.prefix
    told = next((turn for turn in exchange.path if asides.words_of(turn.message, prefix)), None)
    # Its effects belong to the story's last turn, so that a command can be tidied out of the chat.
    context = ToolContext(
        runtime, replace(exchange.view, turn_id=told.id if told else None), exchange.settings, "user"
    )
    context.turn_id = context.view.turn_id
    done = chat_state.standing(runtime, exchange.view, "done")
    has_story = told is exchange.path[0]
    again = exchange.place.generation != "normal" or has_story
    needs_the_writer = has_story
    for command in commands:
        use = ToolUse(tool=prefix + command.name, caller="user", arguments={"text": command.argument})
        once = f"{exchange.path[0].parent_id} {command.line}"
        try:
            if command.name in ORDERS:
                _check_order(context, command)
                needs_the_writer = True
                exchange.orders += [] if command.line in done else [command]
                continue
            use.result = (again and done.get(once)) or _ANSWERS[command.name](context, command.argument)
            if command.name in _ONCE:
                chat_state.mark(runtime, context.view, "done", {once: use.result})
        except LorestoneError as error:
            use.result, use.failed = str(error), True
        exchange.uses.append(use)
        if command.name in DELETING and not (again and once in done):
            exchange.notices.append(use.result)
    exchange.view = replace(context.view, turn_id=exchange.view.turn_id)
    if not needs_the_writer:
        exchange.answer = asides.answer(use.result for use in exchange.uses)


def _check_order(context: ToolContext, order: Command) -> None:
    tool = ORDERS[order.name]
    if not getattr(context.settings.tools, tool):
        raise InvalidError(f"That needs the tool {tool}, which is switched off. Turn tools.{tool} on.")
    if not order.argument and order.name != "summarize":
        raise _misused(context, order.name)


def _misused(context: ToolContext, name: str) -> InvalidError:
    return InvalidError(f"Write it so: {context.settings.commands.prefix}{_USAGE[name]}")


def _help(context: ToolContext, _argument: str) -> str:
    return " · ".join(context.settings.commands.prefix + usage for usage in _USAGE.values())


def _scene(context: ToolContext, argument: str) -> str:
    before, *parts = _SCENE_FIELD.split(argument)
    given = {name: text.strip(" ;,") for name, text in zip(parts[::2], parts[1::2], strict=True)}
    if argument.casefold() == "clear":
        given = dict.fromkeys(chat_state.set_by_hand(context.runtime, context.view), "")
    elif before.strip():
        raise _misused(context, "scene")
    chat_state.change(context.runtime, context.view, given, context.turn_id)
    now = chat_state.current(context.runtime, context.view)
    said = "; ".join(f"{name}: {', '.join(values)}" for name, values in now.items())
    return f"The scene. {said}." if said else "Nothing is set for the scene."


def _mark(kind: marks.Kind, verb: str, context: ToolContext, argument: str) -> str:
    if argument:
        target, label = _entry_or_branch(context, argument)
        chat_state.mark(context.runtime, context.view, "block" if kind == "pin" else "pin", {target: None})
        chat_state.mark(context.runtime, context.view, kind, {target: label})
    marked = chat_state.standing(context.runtime, context.view, kind)
    return f"{verb} in this chat: {', '.join(marked.values()) or 'nothing'}."


def _unmark(kind: marks.Kind, verb: str, context: ToolContext, argument: str) -> str:
    if not argument:
        raise _misused(context, f"un{kind}")
    marked = chat_state.standing(context.runtime, context.view, kind)
    chosen = [target for target, label in marked.items() if argument.casefold() in ("all", label.casefold())]
    chat_state.mark(context.runtime, context.view, kind, dict.fromkeys(chosen))
    return _mark(kind, verb, context, "")


def _entry_or_branch(context: ToolContext, name: str) -> tuple[str, str]:
    with suppress(NotFoundError):
        entry = editor.find(context.runtime, replace(context.view, audience="owner"), name)
        if not entry.deleted:
            return entry.id, entry.label
    with context.runtime.database.read() as connection:
        for book in books.of_campaign(connection, context.view.campaign_id):
            for node in nodes.of_book(connection, book.id):
                if node.label.casefold() == name.casefold() and not node.retired:
                    return node.id, node.label
    # Its error suggests only what the writer may see.
    entry = named(context, name)
    return entry.id, entry.label


def _why(context: ToolContext, argument: str) -> str:
    found = history.recent_traces(
        context.runtime, context.view.campaign_id, chat_id=context.view.chat_id, limit=50
    )
    record = next((each for each in found if each.turn_id in (context.view.path or ())), None)
    if record is None:
        return "No reply of this chat has had lore yet."
    if argument:
        return f"{dry_run.why(context.runtime, record, _entry_or_branch(context, argument)[0])}."
    chosen = [f"{each.title} ({each.reasons[0]})" for each in record.trace.verdicts.values() if each.chosen]
    return f"The last reply had: {'; '.join(chosen)}." if chosen else "The last reply had no lore."


def _undo(context: ToolContext, _argument: str) -> str:
    owner = replace(context.view, audience="owner", as_of=None)
    with context.runtime.database.read() as connection:
        written = undo.last_written(connection, owner)
    if not written:
        return "No model has written anything in this chat that is left to undo."
    undone = undo.undo(context.runtime, owner, written)
    return f"Took back what was last written to {', '.join(entry.label for entry in undone)}."


def _continue(context: ToolContext, argument: str) -> str:
    runtime, campaign_id, chat_id = context.runtime, context.view.campaign_id, context.view.chat_id or ""
    if argument.casefold() == "none":
        earlier = None
    elif argument:
        earlier = playthroughs.chat_named(runtime, campaign_id, argument)
    elif (earlier := runtime.read(playthroughs.latest_other, campaign_id, chat_id)) is None:
        raise NotFoundError("This campaign has no other chat for this one to continue.")
    after_id = playthroughs.link(runtime, campaign_id, chat_id, earlier.id if earlier else None).after_id
    inherited = runtime.read(revisions.inherited_from, after_id)
    context.view = replace(context.view, after_id=after_id, inherited=inherited)
    if earlier is None:
        return "This chat continues no other."
    prefix = context.settings.commands.prefix
    return f"This chat now continues “{earlier.title}”. To undo that: {prefix}continue none"


def _memory(context: ToolContext, argument: str) -> str:
    runtime, view, wish = context.runtime, context.view, argument.casefold()
    if wish not in ("", "on", "off"):
        raise _misused(context, "memory")
    # A chat that opens with this command is not stored yet.
    chat_id = view.chat_id if view.turn_id else None
    if not wish:
        return switch.status(runtime, view.campaign_id, chat_id).summary
    return switch.turn(runtime, view.campaign_id, on=wish == "on", chat_id=chat_id).summary


def _job(name: str, context: ToolContext, argument: str) -> str:
    return triggers.on_command(context.runtime, context.view, name, argument)


_ANSWERS: dict[str, Callable[[ToolContext, str], str]] = {
    "scene": _scene,
    "pin": partial(_mark, "pin", "Pinned"),
    "unpin": partial(_unmark, "pin", "Pinned"),
    "block": partial(_mark, "block", "Blocked"),
    "unblock": partial(_unmark, "block", "Blocked"),
    "why": _why,
    "undo": _undo,
    "continue": _continue,
    "memory": _memory,
    "help": _help,
    **{name: partial(_job, name) for name in ("scribe", "newlore", "ingest")},
}
