"""The tools that follow the story as it goes: trackers, scenes, notes and flags."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from lorestone.core.change import Change
from lorestone.core.entry import Recap
from lorestone.core.errors import ForbiddenError, InvalidError, NotFoundError
from lorestone.core.inbox import Proposal
from lorestone.core.tokens import estimate_tokens
from lorestone.core.tracker import shown
from lorestone.inbox import queue
from lorestone.lore import categories
from lorestone.memory import chat_state, recaps, trackers
from lorestone.tools.commit import book_for, commit
from lorestone.tools.definition import ToolContext, tool
from lorestone.tools.entry_text import as_data, named, seen
from lorestone.tools.writing import changeable

_SCENES = "Story"


class DesignedField(BaseModel):
    name: str
    type: Literal["text", "number", "choice", "list"] = "text"
    minimum: float | None = None
    maximum: float | None = None
    choices: list[str] | None = None
    value: Annotated[str | list[str] | float | None, Field(description="Its value now.")] = None


@tool()
def track_lore(
    context: ToolContext,
    tracker: Annotated[str, Field(description="Its title.")],
    field: Annotated[str, Field(description="The one field to change.")] = "",
    value: Annotated[
        str | list[str] | float | None, Field(description="Items of a list have commas between them.")
    ] = None,
    action: Annotated[
        trackers.Action,
        Field(description="add and remove count a number up or down, or change a list's items."),
    ] = "set",
    design: Annotated[
        list[DesignedField] | None, Field(description="Only to make a new tracker: its fields.")
    ] = None,
) -> str:
    """Change one field of a tracker, whenever the story changes what it follows. With `design` it makes a
    new tracker, when the user asks for one. A tracker with no fields is changed by revising its text."""
    if design:
        if any(entry.label.casefold() == tracker.strip().casefold() for entry in seen(context)):
            raise InvalidError(f"{tracker} exists already. Change a field of it, or choose another title.")
        fields, book = (
            trackers.designed(tracker.strip(), "", [each.model_dump() for each in design]),
            book_for(context),
        )
        category = categories.default_category(context.runtime.nodes(book.id), "trackers")
        made = Change(book_id=book.id, fields=fields, category=category)
        return commit(context, "track", tracker, [made], f"Made the tracker {tracker}.")
    found = changeable(context, tracker)
    if value is None:
        raise InvalidError("Give the `field` and its `value`.")
    change = trackers.field_change(found, field, value, action)
    [now] = change.fields.values()
    change = change if action == "set" else change.model_copy(update={"counted": list(change.fields)})
    return commit(
        context, "track", found.label, [change], f"{found.label}: {field} is now {shown(now) or 'empty'}."
    )


@tool()
def summarize_scene(
    context: ToolContext,
    title: Annotated[str, Field(min_length=1)],
    summary: Annotated[
        str, Field(min_length=1, description="What happened and what it changed, in the past tense.")
    ],
    participants: Annotated[list[str] | None, Field(description="Who took part.")] = None,
    significance: Literal["minor", "moderate", "major", "critical"] = "moderate",
    arc: Annotated[
        str, Field(description="The thread of the story that it belongs to. A new name starts one.")
    ] = "",
) -> str:
    """Save a recap of a scene. Use it when a scene that mattered has ended: a fight, a bargain, a find."""
    book, arc = book_for(context), recaps.arc_named(context.runtime, context.view, arc)
    chat_id = context.view.chat_id if context.turn_id else None
    recap = Recap(chat_id=chat_id or "", characters=participants or [], significance=significance)
    fields = {"title": title, "content": summary, "kind": "recap", "recap": recap.model_dump(), "thread": arc}
    fields |= {
        "links": participants or [],
    }
    done = f"Saved the scene {title}" + (f", in the arc {arc}." if arc else ".")
    return commit(
        context, "summarize", title, [Change(book_id=book.id, fields=fields, category=_SCENES)], done
    )


@tool()
def notebook(
    context: ToolContext,
    action: Literal["write", "remove", "clear", "read"] = "write",
    title: Annotated[str, Field(description="A note with this title is replaced.")] = "",
    content: str = "",
) -> str:
    """Keep private notes for this chat, which you are shown on every turn and the story never reads. Use it
    for plans, pacing and threads to come back to. Facts of the world belong in entries."""
    notes = chat_state.standing(context.runtime, context.view, "note")
    title = next((each for each in notes if each.casefold() == title.strip().casefold()), title.strip())
    if action == "read":
        return as_data(chat_state.notebook_text(notes)) if notes else "The notebook is empty."
    if action == "remove" and title not in notes:
        raise NotFoundError(f"There is no note titled {title}. There are: {', '.join(notes) or 'none'}.")
    if action == "write":
        if not (title and content.strip()):
            raise InvalidError("A note needs a `title` and a `content`.")
        if (
            estimate_tokens(chat_state.notebook_text(notes | {title: content}))
            > context.settings.memory.notebook_budget
        ):
            raise InvalidError(
                f"The notebook is full. Shorten this note, or first remove one of: {', '.join(notes)}."
            )
    values = (
        dict.fromkeys(notes) if action == "clear" else {title: content.strip() if action == "write" else None}
    )
    chat_state.mark(context.runtime, context.view, "note", values, context.turn_id)
    return {"write": f"Noted {title}.", "remove": f"Removed {title}.", "clear": "Cleared the notebook."}[
        action
    ]


@tool()
def flag_lore(
    context: ToolContext,
    title: Annotated[
        str, Field(min_length=1, description="The subject, or the title of the outdated entry.")
    ],
    reason: Annotated[str, Field(description="What is missing or wrong.")],
    kind: Annotated[
        Literal["gap", "update"], Field(description="gap: it has no entry. update: its entry is outdated.")
    ] = "gap",
    urgency: Literal["low", "medium", "high"] = "medium",
) -> str:
    """Tell the user that lore is missing or outdated, and change nothing. Use it when you had to guess a
    fact, or an entry that you may not change has become wrong."""
    entry = named(context, title) if kind == "update" else None
    if not context.spend("flags", 1, context.settings.tools.flags):
        raise ForbiddenError("The flags for this reply are used up. Go on with the story.")
    proposal = Proposal(
        kind=kind,
        title=entry.label if entry else title,
        reason=reason,
        urgency=urgency,
        entry_id=entry.id if entry else None,
        passage=context.passage,
        chat_id=context.view.chat_id if context.turn_id else None,
        turn_id=context.turn_id,
        source=context.caller,
        as_of=context.view.chapter,
    )
    queue.propose(context.runtime, context.view.campaign_id, proposal)
    return f"Flagged {title} for the user."
