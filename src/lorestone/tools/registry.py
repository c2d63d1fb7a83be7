"""Every tool, and those that one context is offered."""

from dataclasses import replace
from typing import Any, get_args

from lorestone.core.entry import Frozen
from lorestone.core.errors import NotFoundError
from lorestone.core.trace import ToolUse
from lorestone.core.tracker import is_empty
from lorestone.core.view import Audience, View
from lorestone.lore import chapters
from lorestone.memory import trackers
from lorestone.runtime import Runtime
from lorestone.tools.definition import Tool, ToolContext
from lorestone.tools.reading import list_lore, recall_lore
from lorestone.tools.story_state import flag_lore, notebook, summarize_scene, track_lore
from lorestone.tools.tree_browser import browse_lore
from lorestone.tools.writing import (
    forget_lore,
    merge_lore,
    record_lore,
    reorganize_lore,
    revise_lore,
    split_lore,
)

TOOLS = (
    recall_lore,
    list_lore,
    browse_lore,
    record_lore,
    revise_lore,
    forget_lore,
    merge_lore,
    split_lore,
    reorganize_lore,
    track_lore,
    summarize_scene,
    notebook,
    flag_lore,
)


class ToolHints(Frozen):
    """As MCP spells them."""

    readOnlyHint: bool  # noqa: N815
    destructiveHint: bool  # noqa: N815
    openWorldHint: bool = False  # noqa: N815


class ToolOffer(Frozen):
    """A tool, for an agent that calls it from outside."""

    name: str
    description: str
    parameters: dict[str, Any]
    annotations: ToolHints


def offered(context: ToolContext) -> list[Tool]:
    """Those that are switched on, naming the trackers. A player only reads."""
    tools = [
        each
        for each in TOOLS
        if getattr(context.settings.tools, each.name)
        and (each.read_only or context.view.audience != "player")
    ]
    every = trackers.every(context.runtime, context.view)
    # An empty one is not in the prompt, so its fields are named here.
    typed = [
        f"{each.label} ({', '.join(field.name for field in each.fields)})" if is_empty(each) else each.label
        for each in every
        if each.fields
    ]
    free = [each.label for each in every if not each.fields]
    notes = {track_lore.name: typed, revise_lore.name: free}
    return [
        replace(each, note=f"Trackers to keep current with it: {'; '.join(names)}.")
        if (names := notes.get(each.name))
        else each
        for each in tools
    ]


def offers(context: ToolContext) -> list[ToolOffer]:
    return list(map(offer_of, offered(context)))


def offer_of(tool: Tool) -> ToolOffer:
    hints = ToolHints(readOnlyHint=tool.read_only, destructiveHint=tool.destructive)
    return ToolOffer(
        name=tool.name, description=tool.description, parameters=tool.parameters, annotations=hints
    )


def call(context: ToolContext, name: str, arguments: object) -> ToolUse:
    tools = {each.name: each for each in offered(context)}
    if name not in tools:
        raise NotFoundError(f"There is no tool {name} here. There are: {', '.join(tools)}.")
    return tools[name].call(context, arguments)


def outside_context(
    runtime: Runtime, campaign_id: str, caller: str, viewer: str = "", as_of: str = ""
) -> ToolContext:
    """For an agent that is in no chat: its writes stand on every path, and its notebook is its viewer's.

    `viewer` is an audience, or the name of the character that the writer speaks as. Only the owner sees
    past the chapter that the campaign has reached.
    """
    viewer, settings = viewer.strip() or "owner", runtime.settings(campaign_id)
    audience: Audience = next((each for each in get_args(Audience) if each == viewer.casefold()), "writer")
    view = View(
        campaign_id,
        None,
        audience,
        "" if audience == viewer.casefold() else viewer,
        chat_id=f"agent {viewer.casefold()}",
        alone=settings.memory.keeps_chats_apart and audience in ("writer", "player"),
        as_of=chapters.by_setting(runtime, campaign_id) if audience != "owner" else None,
    )
    view = chapters.no_later_than(runtime, view, as_of)
    return ToolContext(
        runtime, view, settings, caller, no_writing="A player only reads." * (audience == "player")
    )
